package schema

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
)

// specCase gives a chart, and specs that its schema must accept unchanged or must not.
type specCase struct {
	name, values, schema string
	accept, refuse       []string
	// notes are parts of lines "level: subject: text". With none given, nothing may be widened.
	notes []string
}

func (c specCase) check(t *testing.T, chart Chart, opts Options) {
	t.Helper()
	result, err := Build(chart, opts)
	must(t, err)
	engine := newEngine(t, result.Schema)
	for _, spec := range c.accept {
		if err := engine.check(parseValues(t, spec)); err != nil {
			t.Errorf("%s is not accepted: %v", spec, err)
		}
	}
	for _, spec := range c.refuse {
		if engine.check(parseValues(t, spec)) == nil {
			t.Errorf("%s is accepted by %s", spec, compact(result.Schema))
		}
	}
	var lines []string
	for _, note := range result.Notes {
		lines = append(lines, fmt.Sprintf("%s: %s: %s", note.Level, note.Subject, note.Text))
		if c.notes == nil && note.Level != Open {
			t.Errorf("unexpected note %v", note)
		}
	}
	for _, want := range c.notes {
		if !slices.ContainsFunc(lines, func(line string) bool { return strings.Contains(line, want) }) {
			t.Errorf("no note has %q: %q", want, lines)
		}
	}
}

func TestValuesAlone(t *testing.T) {
	for _, c := range []specCase{
		{name: "placeholders are open", values: `{a: null, b: {}, c: [], d: ""}`,
			accept: []string{`{a: {x: [1]}, b: {x: {z: null}}, c: [{x: 1}], d: 3}`, `{a: text, b: [1], c: {x: 1}, d: {x: 1}}`},
			notes:  []string{"open: a:", "open: d:"}},
		{name: "numbers and quantities", values: `{cpu: 1, memory: 1Gi, surge: 25%, flag: "true", port: 80, targetPort: http}`,
			accept: []string{`{cpu: 500m, memory: 1024, surge: 1, flag: true, port: http, targetPort: 80}`, `{cpu: 0.5}`},
			refuse: []string{`{port: true}`, `{memory: {}}`}},
		{name: "plain types are kept", values: `{replicaCount: 1, enabled: true, level: info, password: "", image: {tag: "1.2"}, args: [a]}`,
			refuse: []string{`{replicaCount: many}`, `{enabled: "yes"}`, `{level: {}}`, `{password: [1]}`, `{image: x}`, `{image: {tag: 1.10}}`, `{args: a}`}},
		{name: "null deletes a default", values: `{replicaCount: 1, image: {tag: v1}, args: [a]}`,
			accept: []string{`{replicaCount: null, image: {tag: null}, args: null}`, `{image: null}`}},
		{name: "maps and lists take more than their defaults", values: `{resources: {requests: {cpu: 1m}}, hosts: [{name: a}]}`,
			accept: []string{`{resources: {limits: {cpu: 1}}, hosts: [b, {other: null}]}`}},
		{name: "templates may be YAML", values: `{affinity: "{{ include }}"}`, accept: []string{`{affinity: {a: b}}`}},
	} {
		t.Run(c.name, func(t *testing.T) { c.check(t, chartOf(t, c.values, ""), Options{}) })
	}
}

func TestChartSchemas(t *testing.T) {
	const draft7 = `$schema: "http://json-schema.org/draft-07/schema#", `
	for _, c := range []specCase{
		{name: "a schema default is never stored", values: `{registry: docker.io}`,
			schema: `{properties: {registry: {type: string, default: REGISTRY_NAME}}}`, accept: []string{`{}`}},
		{name: "required keys that values supply", values: `{hub: {port: 1, token: null}}`,
			schema: `{required: [hub], properties: {hub: {required: [port, token]}}}`, accept: []string{`{}`, `{hub: {}}`}},
		{name: "required keys that they do not", schema: `{required: [name], properties: {name: {type: string}}}`,
			accept: []string{`{name: a}`}, refuse: []string{`{}`, `{name: null}`}},
		{name: "required within lists", values: `{users: [{name: a}]}`,
			schema: `{properties: {users: {type: array, items: {type: object, required: [name], properties: {name: {type: string}}}}}}`,
			accept: []string{`{users: [{name: b}]}`}, refuse: []string{`{users: [{}]}`, `{users: [{name: null}]}`, `{users: [null]}`}},
		{name: "required within a map with a default entry", values: `{ports: {web: {port: 80}}}`,
			schema: `{properties: {ports: {type: object, additionalProperties: {type: object, required: [port]}}}}`,
			accept: []string{`{ports: {web: {tls: true}}}`}, notes: []string{"widened: ports: Kubernetes cannot check both"}},
		{name: "keys that the schema omits", values: `{a: 1, more: {b: true}}`, schema: `{properties: {a: {type: integer}}}`,
			accept: []string{`{more: {b: false, c: 1}, other: 1}`}, refuse: []string{`{a: x}`}},
		{name: "closed objects", schema: `{additionalProperties: false, properties: {a: {type: object, additionalProperties: false}}}`,
			accept: []string{`{a: {}}`}, refuse: []string{`{b: 1}`, `{a: {b: 1}}`}},
		{name: "maps", values: `{labels: {a: b}}`, schema: `{properties: {labels: {type: object, additionalProperties: {type: string}}}}`,
			accept: []string{`{labels: {a: null, c: d}}`}, refuse: []string{`{labels: {c: 1}}`}},
		{name: "maps of choices", values: `{levels: {a: low}}`, schema: `{properties: {levels: {type: object, additionalProperties: {enum: [low, high]}}}}`,
			accept: []string{`{levels: {a: null, b: high}}`}, refuse: []string{`{levels: {b: top}}`}},
		{name: "integer or string", schema: `{properties: {a: {type: [integer, string, "null"]}, b: {oneOf: [{type: integer, minimum: 1}, {type: string, pattern: "%$"}]}}}`,
			accept: []string{`{a: 1, b: 5%}`, `{a: x, b: 1}`, `{a: null}`}, refuse: []string{`{a: true}`, `{b: 0}`, `{b: x}`}},
		{name: "other type lists", schema: `{properties: {a: {type: [object, string]}}}`,
			accept: []string{`{a: x}`, `{a: {b: 1}}`}, notes: []string{"widened: a: Kubernetes cannot state"}},
		{name: "enum and const", values: `{mode: fast}`, schema: `{properties: {mode: {enum: [fast, safe]}, v: {const: 2}, w: {oneOf: [{const: a}, {const: b}]}}}`,
			accept: []string{`{mode: safe, v: 2, w: b}`, `{mode: null}`}, refuse: []string{`{mode: slow}`, `{v: 3}`, `{w: c}`}},
		{name: "bounds", schema: `{properties: {a: {type: integer, exclusiveMinimum: -0.5, maximum: 2.5}, b: {type: string, minLength: 2}, c: {type: array, maxItems: 1}}}`,
			accept: []string{`{a: 0, b: ab, c: [1]}`, `{a: 2}`}, refuse: []string{`{a: -1}`, `{a: 3}`, `{b: a}`, `{c: [1, 2]}`}},
		{name: "what is loosened on the way out", schema: `{properties: {a: {type: number, exclusiveMaximum: 1.5}, b: {additionalProperties: false, properties: {c: {}}}}}`,
			accept: []string{`{a: 1, b: text}`}, refuse: []string{`{a: 1.6}`}, notes: []string{"a: a bound with a fraction", "b: without a type"}},
		{name: "references", schema: `{$defs: {port: {type: integer, maximum: 9}}, properties: {a: {$ref: "#/$defs/port", minimum: 1}, b: {allOf: [{$ref: "#/$defs/port"}]}}}`,
			accept: []string{`{a: 1, b: 0}`}, refuse: []string{`{a: 0}`, `{b: 10}`}},
		{name: "old drafts ignore what stands beside a reference", schema: `{` + draft7 + `definitions: {p: {type: integer}}, properties: {a: {$ref: "#/definitions/p", minimum: 1, if: {}, then: {const: 1}, else: {const: 2}}}}`,
			accept: []string{`{a: 0}`}, refuse: []string{`{a: x}`}, notes: []string{"a: only Helm checks if"}},
		{name: "embedded documents", schema: `{$id: "https://charts.invalid/s.json", $defs: {p: {$id: p.json, type: integer}}, properties: {a: {$ref: p.json}}}`,
			accept: []string{`{a: 1}`}, refuse: []string{`{a: x}`}},
		{name: "recursion", schema: `{$defs: {node: {type: object, properties: {size: {type: integer}, next: {$ref: "#/$defs/node"}}}}, properties: {a: {$ref: "#/$defs/node"}}}`,
			accept: []string{`{a: {next: {next: {size: 1}}}}`}, refuse: []string{`{a: {size: x}}`}, notes: []string{"widened: a.next: the schema is recursive"}},
		{name: "patternProperties", schema: `{properties: {env: {type: object, additionalProperties: false, patternProperties: {"^[A-Z]+$": {type: string}}}}}`,
			accept: []string{`{env: {HOME: x}}`}, refuse: []string{`{env: {HOME: 1}}`}, notes: []string{"widened: env: patternProperties"}},
		{name: "alternative objects", schema: `{properties: {s: {oneOf: [{type: object, required: [a], additionalProperties: false, properties: {a: {type: string}}},
				{type: object, required: [b], additionalProperties: false, properties: {b: {type: integer}}}]}}}`,
			accept: []string{`{s: {a: x}}`, `{s: {b: 1}}`}, refuse: []string{`{s: {b: x}}`, `{s: {c: 1}}`}, notes: []string{"widened: s: the alternatives of oneOf"}},
		{name: "what only Helm checks", schema: `{` + draft7 + `properties: {a: {type: array, uniqueItems: true}, b: {type: string, format: uri}, c: {items: [{type: string}, {type: integer}]}}}`,
			accept: []string{`{a: [1], c: [x, 1, true]}`}, notes: []string{"a: only Helm checks uniqueItems", "b: only Helm checks format", "c[]: the items of a tuple"}},
		{name: "a remote reference", schema: `{properties: {env: {$ref: "https://charts.invalid/k8s.json#/definitions/Env"}, f: {$ref: "other.json"}}}`,
			accept: []string{`{env: [{name: a}], f: 1}`}, notes: []string{"env: $ref to https://charts.invalid/k8s.json was not fetched", "f: $ref to other.json"}},
		{name: "a pattern that Go lacks", schema: `{properties: {a: {type: string, pattern: "^(?!x)"}}}`,
			accept: []string{`{a: b}`}, refuse: []string{`{a: 1}`}, notes: []string{"a: the pattern is not a Go regular expression"}},
		{name: "defaults that break the schema", values: `{a: "", b: [1]}`, schema: `{properties: {a: {type: integer}, b: {items: {type: string}}}}`,
			accept: []string{`{a: "", b: [1]}`, `{a: 1, b: [x]}`}, notes: []string{"a: values.yaml does not satisfy", "b: values.yaml does not satisfy"}},
		{name: "a schema that is not one", values: `{enabled: true}`, schema: `{properties: {enabled: {type: bool}}}`,
			accept: []string{`{enabled: false}`}, refuse: []string{`{enabled: 1}`}, notes: []string{"not valid JSON Schema at /properties/enabled/type"}},
		{name: "a dangling reference", values: `{a: 1}`, schema: `{properties: {a: {$ref: "#/nowhere"}}}`,
			accept: []string{`{a: 2}`}, notes: []string{"warning: : values.schema.json cannot be used"}},
	} {
		t.Run(c.name, func(t *testing.T) { c.check(t, chartOf(t, c.values, c.schema), Options{All: true}) })
	}
}

func TestSubcharts(t *testing.T) {
	cache := chartOf(t, `{size: 1, extraDeploy: [], global: {zone: a}}`, `{required: [token], properties: {size: {type: integer}}}`)
	cache.Name = "cache"
	chart := chartOf(t, `{cache: {size: 2}}`, "")
	chart.Subcharts = []Chart{cache, {Name: "db", Absent: true}}
	chart.Switches, chart.Reads = paths(t, "cache.enabled", "tags.backend"), paths(t, "nameOverride")
	specCase{
		accept: []string{`{cache: {size: 3, enabled: false}}`, `{db: {any: {thing: 1}}}`, `{global: {zone: b}, tags: {backend: true}, nameOverride: x}`},
		refuse: []string{`{cache: {size: x}}`, `{cache: {extraDeploy: []}}`, `{cach: {}}`},
		notes:  []string{"left out: cache.extraDeploy", "warning: db: the subchart is not in charts/"},
	}.check(t, chart, Options{})
}

func TestRemoteReferencesAreFetchedOnRequest(t *testing.T) {
	chart := chartOf(t, "", `{$ref: "https://charts.invalid/a.json"}`)
	documents := map[string]string{
		"https://charts.invalid/a.json": `{"properties": {"size": {"$ref": "b.json#/$defs/size"}, "key": {"$ref": "file:///key.json"}}}`,
		"https://charts.invalid/b.json": `{"$defs": {"size": {"type": "integer"}}}`,
	}
	opts := Options{All: true, Fetch: func(url string) ([]byte, error) {
		if text, found := documents[url]; found {
			return []byte(text), nil
		}
		return nil, errors.New("no such document")
	}}
	specCase{accept: []string{`{size: 1}`}, refuse: []string{`{size: x}`}, notes: []string{"key: $ref to key.json leads outside"}}.check(t, chart, opts)

	delete(documents, "https://charts.invalid/b.json")
	if _, err := Build(chart, opts); err == nil || !strings.Contains(err.Error(), "b.json: no such document") {
		t.Errorf("a failed download gives %v", err)
	}
}

func TestSchemaThatIsNotJSON(t *testing.T) {
	_, err := Build(Chart{Name: "app", Schema: []byte("{\n\"type\": \"object\",\n}")}, Options{})
	if err == nil || !strings.Contains(err.Error(), "values.schema.json of chart app: not JSON: line 3") {
		t.Errorf("got %v", err)
	}
}
