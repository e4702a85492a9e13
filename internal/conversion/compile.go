package conversion

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/google/cel-go/cel"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
)

// Limits on a set of rules.
const (
	// MaxRules bounds the rules of a kind.
	MaxRules = 32
	// maxEntries bounds each of the moves, checks and assignments of one direction.
	maxEntries = 256
)

// limits are what a compiler holds rules to.
type limits struct {
	rules, entries, expressionLength int
	estimatedCost                    uint64
}

var (
	limited   = limits{rules: MaxRules, entries: maxEntries, expressionLength: maxExpressionLength, estimatedCost: maxEstimatedCost}
	unlimited = limits{rules: math.MaxInt, entries: math.MaxInt, expressionLength: math.MaxInt, estimatedCost: math.MaxUint64}
)

// Version is one version of a kind.
type Version struct {
	Name string
	// Schema is the schema of the whole object. Nil admits anything.
	Schema *apiextensionsv1.JSONSchemaProps
}

// VersionsOf returns the versions of a CRD.
func VersionsOf(crd *apiextensionsv1.CustomResourceDefinition) []Version {
	versions := make([]Version, len(crd.Spec.Versions))
	for i, version := range crd.Spec.Versions {
		versions[i].Name = version.Name
		if version.Schema != nil {
			versions[i].Schema = version.Schema.OpenAPIV3Schema
		}
	}
	return versions
}

// Compile checks rules, found at path, against the schemas of the versions they join. Unless there are no
// rules, exactly one chain of them must lead from each version to each other.
func Compile(rules []chandlerv1.ConversionRule, versions []Version, path *field.Path) (*Converter, field.ErrorList) {
	return compile(rules, versions, path, limited).finish(rules, versions, path)
}

// CompileAccepted is Compile for rules that were accepted before. It ignores the limits on their number, length
// and estimated cost, which may have become stricter since. The limit on cost at run time stays.
func CompileAccepted(rules []chandlerv1.ConversionRule, versions []Version, path *field.Path) (*Converter, field.ErrorList) {
	return compile(rules, versions, path, unlimited).finish(rules, versions, path)
}

func (b *compiler) finish(rules []chandlerv1.ConversionRule, versions []Version, path *field.Path) (*Converter, field.ErrorList) {
	if len(b.errs) == 0 && len(rules) > 0 {
		b.requireJoined(versions, path)
	}
	if len(b.errs) > 0 {
		return nil, b.errs
	}
	return b.Converter, nil
}

// Salvage compiles those of the rules that still fit the versions. A CRD and its rules cannot change in one
// write, and meanwhile the versions that are still joined must keep converting. The others give an error.
func Salvage(rules []chandlerv1.ConversionRule, versions []Version) *Converter {
	path := field.NewPath("rules")
	fitting := slices.DeleteFunc(slices.Clone(rules), func(rule chandlerv1.ConversionRule) bool {
		return len(compile([]chandlerv1.ConversionRule{rule}, versions, path, limited).errs) > 0
	})
	c := compile(fitting, versions, path, limited).Converter
	c.renameOnly = false
	return c
}

func compile(rules []chandlerv1.ConversionRule, versions []Version, path *field.Path, limits limits) *compiler {
	c := &Converter{versions: map[string]*shape{}, routes: map[string]map[string][]*step{}, renameOnly: len(rules) == 0}
	for _, version := range versions {
		c.versions[version.Name] = rootShape(version.Schema)
		c.routes[version.Name] = map[string][]*step{version.Name: nil}
	}
	b := &compiler{Converter: c, limits: limits, types: map[string]*typeProvider{}, envs: map[string]*cel.Env{}}
	if len(rules) > limits.rules {
		b.errs = append(b.errs, field.TooMany(path, len(rules), limits.rules))
		return b
	}
	for i, rule := range rules {
		b.addRule(rule, path.Index(i))
	}
	return b
}

// compiler fills a Converter and collects the errors.
type compiler struct {
	*Converter
	limits limits
	types  map[string]*typeProvider
	envs   map[string]*cel.Env
	errs   field.ErrorList
}

func (b *compiler) invalid(path *field.Path, value any, format string, args ...any) {
	b.errs = append(b.errs, field.Invalid(path, value, fmt.Sprintf(format, args...)))
}

func (b *compiler) known(version string, path *field.Path) bool {
	if b.versions[version] == nil {
		b.errs = append(b.errs, field.NotSupported(path, version, slices.Sorted(maps.Keys(b.versions))))
	}
	return b.versions[version] != nil
}

func (b *compiler) fewEnough(count int, path *field.Path) bool {
	if count > b.limits.entries {
		b.errs = append(b.errs, field.TooMany(path, count, b.limits.entries))
	}
	return count <= b.limits.entries
}

func (b *compiler) addRule(rule chandlerv1.ConversionRule, path *field.Path) {
	if from, to := b.known(rule.From, path.Child("from")), b.known(rule.To, path.Child("to")); !from || !to {
		return
	}
	if rule.From == rule.To {
		b.invalid(path.Child("to"), rule.To, "must differ from the version in from")
		return
	}
	if _, joined := b.routes[rule.From][rule.To]; joined {
		b.invalid(path.Child("to"), rule.To, "earlier rules already join it to %s, and two ways could disagree", rule.From)
		return
	}
	forward, backward := b.newStep(rule.From, rule.To), b.newStep(rule.To, rule.From)
	forward.reverse, backward.reverse = backward, forward
	if b.fewEnough(len(rule.Move), path.Child("move")) {
		for i, m := range rule.Move {
			b.addMove(forward, m, path.Child("move").Index(i))
		}
	}
	b.addExpressions(forward, rule.Forward, path.Child("forward"))
	b.addExpressions(backward, rule.Backward, path.Child("backward"))
	b.join(forward)
}

func (b *compiler) newStep(from, to string) *step {
	return &step{from: from, to: to, source: b.versions[from], target: b.versions[to], sources: &pathTree{}, targets: &pathTree{}}
}

// join adds the routes that a new step opens, in both directions.
func (b *compiler) join(s *step) {
	near, far := slices.Collect(maps.Keys(b.routes[s.from])), slices.Collect(maps.Keys(b.routes[s.to]))
	for _, x := range near {
		for _, y := range far {
			b.routes[x][y] = slices.Concat(b.routes[x][s.from], []*step{s}, b.routes[s.to][y])
			b.routes[y][x] = slices.Concat(b.routes[y][s.to], []*step{s.reverse}, b.routes[s.from][x])
		}
	}
}

func (b *compiler) requireJoined(versions []Version, path *field.Path) {
	first := versions[0].Name
	for _, version := range versions[1:] {
		if _, joined := b.routes[first][version.Name]; !joined {
			b.errs = append(b.errs, field.Required(path, fmt.Sprintf("no chain of rules joins %s and %s", first, version.Name)))
		}
	}
}
