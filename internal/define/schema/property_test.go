package schema

import (
	"io"
	"log"
	"math/rand/v2"
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"
	commonutil "helm.sh/helm/v4/pkg/chart/common/util"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
)

type object = map[string]any

// generator draws from few keys and scalars, so that schemas and values meet often.
type generator struct{ *rand.Rand }

func pick[T any](g generator, from ...T) T { return from[g.IntN(len(from))] }

func (g generator) key() string { return pick(g, "a", "b", "c") }

func (g generator) scalar() any {
	return pick[any](g, nil, true, false, -1.0, 0.0, 1.0, 2.0, 0.5, 1.5, "", "1", "10m", "x")
}

// placeholder is a default from which no type is guessed, so that only the schema may refuse a value.
func (g generator) placeholder() any {
	return pick[any](g, nil, 0.0, 1.0, 1.5, "", "1", "10m", []any{})
}

func (g generator) value(depth int) any {
	switch n := g.IntN(6); {
	case depth > 0 && n < 2:
		return g.object(depth - 1)
	case depth > 0 && n == 2:
		list := []any{}
		for range g.IntN(3) {
			list = append(list, g.value(depth-1))
		}
		return list
	}
	return g.scalar()
}

func (g generator) object(depth int) object {
	o := object{}
	for range g.IntN(3) {
		o[g.key()] = g.value(depth)
	}
	return o
}

func (g generator) defaults(depth int) object {
	o := object{}
	for range g.IntN(3) {
		if key := g.key(); depth > 0 && g.IntN(2) == 0 {
			o[key] = g.defaults(depth - 1)
		} else {
			o[key] = g.placeholder()
		}
	}
	return o
}

func (g generator) schema(depth int) any {
	if g.IntN(12) == 0 {
		return g.IntN(3) > 0
	}
	s := object{}
	for range 1 + g.IntN(3) {
		if depth > 0 && g.IntN(2) == 0 {
			g.addApplicator(s, depth-1)
		} else {
			g.addAssertion(s)
		}
	}
	return s
}

func (g generator) addAssertion(s object) {
	switch g.IntN(10) {
	case 0, 1:
		s["type"] = pick(g, "boolean", "integer", "number", "string", "array", "object", "object")
	case 2:
		s["type"] = []any{pick(g, "integer", "number", "object"), pick(g, "string", "array", "null", "boolean")}
	case 3:
		s["enum"] = []any{g.scalar(), pick[any](g, 7.0, "seven", []any{})}
	case 4:
		s["const"] = g.scalar()
	case 5:
		s[pick(g, "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")] = pick(g, -0.5, 0, 1, 1.5, 1e30)
	case 6:
		s[pick(g, "minLength", "maxLength", "minItems", "maxItems", "minProperties")] = g.IntN(3)
	case 7:
		s["pattern"] = pick(g, "^1", "x|m")
	case 8:
		s["required"] = []any{g.key()}
	case 9:
		s["$ref"] = pick(g, "#/$defs/shared", "#/$defs/shared", "#")
	}
}

func (g generator) addApplicator(s object, depth int) {
	switch g.IntN(7) {
	case 0, 1:
		s["properties"] = object{g.key(): g.schema(depth), g.key(): g.schema(depth)}
	case 2:
		s["additionalProperties"] = pick(g, false, g.schema(depth))
	case 3:
		s[pick(g, "patternProperties", "dependentSchemas")] = object{g.key(): g.schema(depth)}
	case 4:
		s[pick(g, "items", "items", "not", "unevaluatedProperties")] = g.schema(depth)
	case 5:
		s[pick(g, "allOf", "anyOf", "oneOf", "prefixItems")] = []any{g.schema(depth), g.schema(depth)}
	case 6:
		s["if"], s["then"], s[pick(g, "else", "then")] = g.schema(depth), g.schema(depth), g.schema(depth)
	}
}

func (g generator) chart() Chart {
	root := object{"properties": object{"a": g.schema(3), "b": g.schema(2)}, "$defs": object{"shared": g.schema(2)}}
	if g.IntN(2) == 0 {
		g.addApplicator(root, 2)
	}
	if g.IntN(4) == 0 {
		root["required"] = []any{g.key()}
	}
	if g.IntN(3) == 0 {
		root["$schema"] = "http://json-schema.org/draft-07/schema#"
	}
	return Chart{Name: "app", Values: g.defaults(2), Schema: []byte(compact(root))}
}

// replacesMap reports whether a spec puts something else where the defaults have a map with entries.
// There values.yaml is taken to show the type, although Helm would let the chart find out.
func replacesMap(spec, defaults object) bool {
	for key, v := range spec {
		preset, _ := defaults[key].(object)
		if given, isMap := v.(object); len(preset) > 0 && v != nil && (!isMap || replacesMap(given, preset)) {
			return true
		}
	}
	return false
}

func helmAccepts(t *testing.T, chart Chart, spec object) bool {
	merged, err := commonutil.CoalesceValues(&helmchart.Chart{Metadata: &helmchart.Metadata{Name: chart.Name}, Values: chart.Values}, spec)
	must(t, err)
	return commonutil.ValidateAgainstSingleSchema(merged, chart.Schema) == nil
}

func TestAcceptsWhatHelmAccepts(t *testing.T) {
	log.SetOutput(io.Discard) // Helm logs each clash of a map with something else
	defer log.SetOutput(os.Stderr)
	var accepted, refusedByHelm, refusedByBoth int
	for seed := range uint64(400) {
		g := generator{rand.New(rand.NewPCG(seed, 1))}
		chart := g.chart()
		result, err := Build(chart, Options{All: true})
		must(t, err)
		again, _ := Build(chart, Options{All: true})
		if diff := cmp.Diff(result, again); diff != "" {
			t.Fatalf("seed %d gives two results:\n%s", seed, diff)
		}
		engine := newEngine(t, result.Schema)
		for range 15 {
			spec := g.object(3)
			switch err := engine.check(spec); {
			case replacesMap(spec, chart.Values):
			case !helmAccepts(t, chart, spec):
				if refusedByHelm++; err != nil {
					refusedByBoth++
				}
			case err != nil:
				t.Fatalf("seed %d: Helm accepts %s, but: %v\nvalues: %s\nchart's schema: %s\nours: %s",
					seed, compact(spec), err, compact(chart.Values), chart.Schema, compact(result.Schema))
			default:
				accepted++
			}
		}
	}
	// A schema that accepted everything would pass the above.
	if t.Logf("accepted %d; Helm refused %d, and the schema %d of those", accepted, refusedByHelm, refusedByBoth); accepted < 1000 || refusedByBoth < refusedByHelm/5 {
		t.Error("the cases are too one-sided to show anything")
	}
}
