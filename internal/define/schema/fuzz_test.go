package schema

import (
	"math/rand/v2"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/chandler-io/chandler/internal/values"
)

// FuzzBuild checks that any chart gives an error or a schema that Kubernetes takes, and that under All the
// schema accepts the chart's own values unless the chart requires more.
func FuzzBuild(f *testing.F) {
	f.Add(offerValues, "", "image.tag")
	f.Add("# -- text\na: &x {b: 1} # more\nc: *x\n", `{"$ref": "https://charts.invalid/a#/b"}`, `a\.b`)
	for seed := range uint64(20) {
		chart := generator{rand.New(rand.NewPCG(seed, 2))}.chart()
		f.Add(compact(chart.Values), string(chart.Schema), "a.b")
	}
	f.Fuzz(func(t *testing.T, defaults, schema, exposed string) {
		chart := Chart{Name: "app", ValuesText: []byte(defaults), Schema: []byte(schema)}
		if yaml.Unmarshal([]byte(defaults), &chart.Values) != nil {
			chart.Values = nil
		}
		path, _ := values.ParsePath(exposed)
		for _, opts := range []Options{{All: true}, {MaxSize: 600}, {Expose: []values.Path{path}}, {Fixed: chart.Values}} {
			result, err := Build(chart, opts)
			if err != nil {
				continue
			}
			engine := newEngine(t, result.Schema)
			if opts.All && !requiresAnything(result.Schema) {
				must(t, engine.check(withoutPlatformKeys(chart.Values)))
			}
		}
	})
}

func requiresAnything(schema props) bool {
	for _, field := range schema.Properties {
		if requiresAnything(field) {
			return true
		}
	}
	return len(schema.Required) > 0
}

func withoutPlatformKeys(values object) object {
	spec := object{}
	for key, v := range values {
		if key == "" || key[0] != '_' {
			spec[key] = v
		}
	}
	return spec
}
