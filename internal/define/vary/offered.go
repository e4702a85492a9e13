package vary

import (
	"maps"
	"regexp"
	"slices"

	"helm.sh/helm/v4/pkg/chart/v2/loader"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/chandler-io/chandler/internal/define/load"
	"github.com/chandler-io/chandler/internal/define/render"
	"github.com/chandler-io/chandler/internal/values"
)

type props = apiextensionsv1.JSONSchemaProps

// AnyValue is the schema that takes anything.
var AnyValue = props{XPreserveUnknownFields: new(true)}

// Value is one that tenants may set.
type Value struct {
	Path   values.Path
	Schema props
	// Default is what the chart gets if the spec says nothing. It may be nil.
	Default any
	changes []change
}

// Offered lists the values that a schema lets tenants set, in order of path. Where an object is open, these are the
// keys that the chart's defaults have or its templates read. The object is itself a value, which further keys change.
func Offered(setup render.Setup, spec props) []*Value {
	used := &usage{}
	used.addChart(setup.Chart)
	l := lister{fixed: setup.Fixed}
	l.visit(nil, spec, loader.MergeMaps(load.Defaults(setup.Chart), setup.Defaults), used)
	return l.values
}

type lister struct {
	fixed  values.Tree
	values []*Value
}

func (l *lister) visit(path values.Path, schema props, preset any, used *usage) {
	const maxDepth = 32
	fixed, isFixed := values.Get(l.fixed, path)
	if _, isMap := fixed.(values.Tree); len(path) > maxDepth || (isFixed && !isMap) {
		return
	}
	v := &Value{Path: path, Schema: schema, Default: preset}
	keys := v.keys(used)
	switch {
	case len(path) == 0:
	case len(keys) == 0:
		v.changes = v.alternatives(used.compared)
	case isOpen(schema):
		v.changes = []change{furtherKey(preset)}
	}
	if used.mayBeSwitch && len(path) > 0 && schema.Type == "" && !schema.XIntOrString && !v.isSwitch() {
		v.changes = append(v.changes, change{forms: []any{true}, isChoice: true})
	}
	if len(v.changes) > 0 {
		l.values = append(l.values, v)
	}
	presets, _ := preset.(values.Tree)
	for _, key := range keys {
		l.visit(path.Child(key), schemaOf(schema, key), presets[key], used.at(values.Path{key}))
	}
}

func (v *Value) isSwitch() bool {
	_, isBoolean := v.example().(bool)
	return isBoolean
}

var resourcesKey = regexp.MustCompile(`(?i)resources$`)

// keys returns those of a value that are tried each by itself.
func (v *Value) keys(used *usage) []string {
	presets, isMap := v.Default.(values.Tree)
	canBeMap := v.Schema.Type == "object" || (v.Schema.Type == "" && !v.Schema.XIntOrString && (isMap || v.Default == nil))
	if !canBeMap {
		return nil
	}
	keys := slices.Collect(maps.Keys(v.Schema.Properties))
	if isOpen(v.Schema) {
		keys = slices.Concat(keys, slices.Collect(maps.Keys(presets)), slices.Collect(maps.Keys(used.keys)), resourceKeys(v.Path, presets))
	}
	slices.Sort(keys)
	return slices.DeleteFunc(slices.Compact(keys), func(key string) bool {
		refused := v.Schema.Not != nil && slices.ContainsFunc(v.Schema.Not.AnyOf, func(p props) bool { return slices.Contains(p.Required, key) })
		return refused || key == "" || (len(v.Path) == 0 && key[0] == '_')
	})
}

// resourceKeys returns the keys of a container's resources, which charts pass on whole and so never name.
func resourceKeys(path values.Path, presets values.Tree) []string {
	n := len(path)
	switch {
	case presets["storage"] != nil:
	case n > 0 && resourcesKey.MatchString(path[n-1]):
		return []string{"limits", "requests"}
	case n > 1 && resourcesKey.MatchString(path[n-2]) && (path[n-1] == "limits" || path[n-1] == "requests"):
		return []string{"cpu", "memory"}
	}
	return nil
}

func isOpen(schema props) bool {
	preserves := schema.XPreserveUnknownFields != nil && *schema.XPreserveUnknownFields
	return preserves || schema.AdditionalProperties != nil || (len(schema.Properties) == 0 && schema.MaxProperties == nil)
}

func schemaOf(parent props, key string) props {
	if declared, found := parent.Properties[key]; found {
		return declared
	}
	if parent.AdditionalProperties != nil && parent.AdditionalProperties.Schema != nil {
		return *parent.AdditionalProperties.Schema
	}
	return AnyValue
}
