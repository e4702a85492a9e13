package vary

import (
	"maps"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/util/json"

	"github.com/chandler-io/chandler/internal/define/render"
	"github.com/chandler-io/chandler/internal/values"
)

const marker = render.Marker

// change is one way to set a value.
type change struct {
	// forms are tried in turn until the chart renders.
	forms []any
	// isChoice says that the value has a few settings, of which this is one. Otherwise it stands for all others.
	isChoice bool
}

func madeUp(forms ...any) []change { return []change{{forms: forms}} }

// kubernetesChoices are settings that charts pass on to Kubernetes without naming the others.
var kubernetesChoices = [][]string{{"ClusterIP", "LoadBalancer", "NodePort"}, {"OrderedReady", "Parallel"}, {"Retain", "Delete"}}

var (
	switchKey = regexp.MustCompile(`(?i)^(enabled?|create)$|enabled$`)
	countKey  = regexp.MustCompile(`(?i)replica(s|count)$`)
	sizeKey   = regexp.MustCompile(`(?i)(size|storage|capacity|memory)$`)
	amount    = regexp.MustCompile(`^([0-9]{1,9})(?:\.[0-9]+)?([A-Za-z]{0,2})$`)
)

// alternatives returns the changes of a value that has no known keys. Templates compare it with some texts.
func (v *Value) alternatives(compared []string) []change {
	if enum := v.Enum(); enum != nil {
		return v.choices(enum)
	}
	switch example := v.example().(type) {
	case bool:
		if v.Default == nil { // a template may take either for granted
			return v.choices([]any{true, false})
		}
		return v.choices([]any{!example})
	case float64:
		return v.otherNumber(example)
	case string:
		return v.otherTexts(example, compared)
	case []any:
		return longerList(example)
	case values.Tree:
		return []change{furtherKey(example)}
	}
	return append(v.choices(anyOf(compared)), madeUp(marker, values.Tree{marker: marker}, []any{item()})...)
}

// Enum returns all that the schema allows for a value, or nil.
func (v *Value) Enum() (allowed []any) {
	enum := v.Schema.Enum
	for _, part := range v.Schema.AllOf {
		enum = slices.Concat(enum, part.Enum)
	}
	for _, raw := range enum {
		var setting any
		if json.Unmarshal(raw.Raw, &setting) == nil && setting != nil {
			allowed = append(allowed, setting)
		}
	}
	return allowed
}

// example returns the default, or for lack of one an empty value of the likeliest type. A number is a float.
func (v *Value) example() any {
	key := v.Path[len(v.Path)-1]
	switch number, isWhole := v.Default.(int64); {
	case isWhole:
		return float64(number)
	case v.Default != nil:
		return v.Default
	case v.Schema.Type == "boolean", v.Schema.Type == "" && switchKey.MatchString(key):
		return false
	case v.Schema.Type == "integer", v.Schema.Type == "number", v.Schema.Type == "" && countKey.MatchString(key):
		return 1.0
	case v.Schema.Type == "string", v.Schema.XIntOrString, v.Schema.Type == "" && (key == "cpu" || sizeKey.MatchString(key)):
		return ""
	case v.Schema.Type == "array":
		return []any{}
	case v.Schema.Type == "object":
		return values.Tree{}
	}
	return nil
}

func (v *Value) choices(settings []any) (changes []change) {
	for _, setting := range settings {
		if !Same(setting, v.Default) {
			changes = append(changes, change{forms: []any{setting}, isChoice: true})
		}
	}
	return changes
}

// Same compares two settings, whichever Go type their numbers have.
func Same(a, b any) bool {
	asFloat := func(v any) any {
		if whole, isWhole := v.(int64); isWhole {
			return float64(whole)
		}
		return v
	}
	return reflect.DeepEqual(asFloat(a), asFloat(b))
}

// Allows reports whether a number is within the schema's bounds.
func (v *Value) Allows(n float64) bool {
	s := v.Schema
	tooLow := s.Minimum != nil && (n < *s.Minimum || (s.ExclusiveMinimum && n == *s.Minimum))
	tooHigh := s.Maximum != nil && (n > *s.Maximum || (s.ExclusiveMaximum && n == *s.Maximum))
	return !tooLow && !tooHigh
}

func (v *Value) otherNumber(n float64) []change {
	n = math.Floor(n)
	for _, other := range []float64{n + 2, n + 1, n - 1} {
		if v.Allows(other) && !Same(other, v.Default) {
			return madeUp(int64(other))
		}
	}
	if v.Default == nil && v.Schema.Minimum != nil {
		return madeUp(int64(math.Ceil(*v.Schema.Minimum)))
	}
	return nil
}

func (v *Value) otherTexts(text string, compared []string) []change {
	for _, settings := range kubernetesChoices {
		if slices.Contains(settings, text) {
			return v.choices(anyOf(settings))
		}
	}
	other := marker
	switch key, parts := v.Path[len(v.Path)-1], amount.FindStringSubmatch(text); {
	case parts != nil:
		n, _ := strconv.Atoi(parts[1])
		other = strconv.Itoa(2*n+1) + parts[2]
	case text == "" && key == "cpu":
		other = "700m"
	case text == "" && sizeKey.MatchString(key):
		other = "777Gi"
	}
	return append(madeUp(other, "99.0.0"), v.choices(anyOf(compared))...)
}

func anyOf(texts []string) (settings []any) {
	for _, text := range slices.Compact(slices.Sorted(slices.Values(texts))) {
		settings = append(settings, text)
	}
	return settings
}

// item passes for a container, a volume, a claim template, a variable and a whole object.
func item() values.Tree {
	claim := values.Tree{"resources": values.Tree{"requests": values.Tree{"storage": "1Gi"}}}
	return values.Tree{
		"name": marker, "value": marker, "apiVersion": "v1", "kind": "Pod", "metadata": values.Tree{"name": marker},
		"spec": claim, "ephemeral": values.Tree{"volumeClaimTemplate": values.Tree{"spec": claim}},
	}
}

func longerList(list []any) []change {
	if len(list) == 0 {
		return madeUp([]any{item()}, []any{marker}, values.Tree{marker: marker})
	}
	return madeUp(append(slices.Clone(list), renamed(list[len(list)-1])))
}

// furtherKey adds an entry to a map. Where all its entries are maps, the new one is like them.
func furtherKey(preset any) change {
	entries, _ := preset.(values.Tree)
	var like any
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		if _, isMap := entries[key].(values.Tree); !isMap {
			like = nil
			break
		}
		like = entries[key]
	}
	if like != nil {
		return change{forms: []any{values.Tree{marker: renamed(like)}, values.Tree{marker: marker}}}
	}
	return change{forms: []any{values.Tree{marker: marker}, values.Tree{marker: item()}, []any{item()}}}
}

// renamed returns an entry like another, with its own name.
func renamed(entry any) any {
	switch entry := entry.(type) {
	case values.Tree:
		other := maps.Clone(entry)
		if _, named := other["name"]; named {
			other["name"] = marker
		}
		return other
	case string:
		return marker
	}
	return entry
}
