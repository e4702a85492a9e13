package conversion_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/conversion"
)

// The schemas of spec in three versions of one kind, and the rules between them.
var specs = []string{`
size: {type: string}
hostPort: {type: string}
ha: {type: boolean}
tier: {type: string}
count: {type: integer}
ratio: {type: number}
limit: {type: integer}
legacy: {type: string}
note: {type: string, nullable: true}
max-age: {type: integer}
backup: {type: object, properties: {schedule: {type: string}}}
users: {type: array, items: {type: object, properties: {name: {type: string}, role: {type: string}}}}
rules: {type: array, items: {type: object, properties: {cidr: {type: string}}}}
extra: {type: object, x-kubernetes-preserve-unknown-fields: true}
`, `
storage: {type: object, properties: {size: {type: string}, class: {type: string}}}
host: {type: string}
port: {type: string}
replicas: {type: integer}
cpus: {type: integer}
count: {type: integer}
percent: {type: number}
limit: {x-kubernetes-int-or-string: true}
note: {type: string}
maxAge: {type: integer}
backup: {type: object, properties: {schedule: {type: string}, keep: {type: integer}}}
users: {type: array, items: {type: object, properties: {name: {type: string}, role: {type: string}, quota: {type: integer}}}}
rules: {type: array, items: {type: object, properties: {cidr: {type: string}, log: {type: boolean}}}}
extra: {type: object, additionalProperties: {type: string}}
`, `
storage: {type: object, properties: {disk: {type: object, properties: {size: {type: string}, class: {type: string}}}}}
endpoint: {type: object, properties: {host: {type: string}, port: {type: string}}}
count: {type: integer}
`}

const rules = `
- from: v1
  to: v2
  move: [{from: spec.size, to: spec.storage.size}]
  forward:
    check: [{rule: "self.spec.hostPort.split(':').size() == 2", message: hostPort needs a host and a port}]
    set:
      spec.host: self.spec.hostPort.split(':')[0]
      spec.port: self.spec.hostPort.split(':')[1]
      spec.replicas: "self.spec.ha ? 2 : 1"
      spec.cpus: "{'small': 1, 'large': 8}[self.spec.tier]"
      spec.percent: self.spec.ratio * 100.0
      spec.maxAge: self.spec.` + "`max-age`" + `
  backward:
    set:
      spec.hostPort: self.spec.host + ':' + self.spec.port
      spec.ha: self.spec.replicas > 1
      spec.tier: "self.spec.cpus > 4 ? 'large' : 'small'"
      spec.ratio: self.spec.percent / 100.0
      spec.max-age: self.spec.?maxAge
- from: v2
  to: v3
  move:
  - {from: spec.storage, to: spec.storage.disk}
  - {from: spec.host, to: spec.endpoint.host}
  - {from: spec.port, to: spec.endpoint.port}
  - {from: spec.note, to: metadata.annotations.example.com/note}
`

func versions(t testing.TB, count int) []conversion.Version {
	t.Helper()
	var out []conversion.Version
	for i, name := range []string{"v1", "v2", "v3"}[:count] {
		spec := apiextensionsv1.JSONSchemaProps{Type: "object"}
		if err := yaml.UnmarshalStrict([]byte(specs[i]), &spec.Properties); err != nil {
			t.Fatal(err)
		}
		root := &apiextensionsv1.JSONSchemaProps{Type: "object", Properties: map[string]apiextensionsv1.JSONSchemaProps{"spec": spec}}
		out = append(out, conversion.Version{Name: name, Schema: root})
	}
	return out
}

func compile(t testing.TB, text string, count int) (*conversion.Converter, field.ErrorList) {
	t.Helper()
	var parsed []chandlerv1.ConversionRule
	if err := yaml.UnmarshalStrict([]byte(text), &parsed); err != nil {
		t.Fatal(err)
	}
	return conversion.Compile(parsed, versions(t, count), field.NewPath("rules"))
}

func converter(t testing.TB) *conversion.Converter {
	t.Helper()
	c, errs := compile(t, rules, 3)
	if len(errs) > 0 {
		t.Fatal(errs)
	}
	return c
}

func parse(t testing.TB, text string) map[string]any {
	t.Helper()
	var out map[string]any
	if err := utilyaml.Unmarshal([]byte(text), &out); err != nil {
		t.Fatal(err)
	}
	return out
}

func object(t testing.TB, version, spec string) map[string]any {
	return parse(t, "{apiVersion: example.com/"+version+", kind: Cache, metadata: {name: a, namespace: b}, spec: "+spec+"}")
}

func convert(t testing.TB, c *conversion.Converter, obj map[string]any, to string) map[string]any {
	t.Helper()
	before := runtime.DeepCopyJSON(obj)
	out, err := c.Convert(obj, to)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(before, obj); diff != "" {
		t.Fatalf("the input changed:\n%s", diff)
	}
	return out
}

func kept(obj map[string]any) string {
	return (&unstructured.Unstructured{Object: obj}).GetAnnotations()[conversion.KeptAnnotation]
}

func TestConvertAndReturn(t *testing.T) {
	c := converter(t)
	for _, tc := range []struct {
		name, from, spec, to, want string
		keeps                      bool
	}{
		{"move", "v1", "{size: 1Gi}", "v2", "{storage: {size: 1Gi}}", false},
		{"split", "v1", "{hostPort: 'db:5432'}", "v2", "{host: db, port: '5432'}", false},
		{"absent inputs", "v1", "{}", "v2", "{}", false},
		{"half of the inputs", "v2", "{port: '80'}", "v1", "{}", true},
		{"large integer", "v1", "{count: 9007199254740993, max-age: 9223372036854775807}", "v2", "{count: 9007199254740993, maxAge: 9223372036854775807}", false},
		{"large integer kept aside", "v2", "{replicas: 9007199254740993}", "v1", "{ha: true}", true},
		{"whole number as a double", "v1", "{ratio: 2}", "v2", "{percent: 200}", false},
		{"field that the target lacks", "v1", "{legacy: ''}", "v2", "{}", true},
		{"false and zero kept aside", "v2", "{backup: {keep: 0}, rules: [{log: false}]}", "v1", "{backup: {}, rules: [{}]}", true},
		{"value of another type", "v2", "{limit: 50%}", "v1", "{}", true},
		{"null where none is allowed", "v1", "{note: null}", "v2", "{}", true},
		{"open object into a typed map", "v1", "{extra: {a: b, c: {d: 1}}}", "v2", "{extra: {a: b}}", true},
		{"field that neither declares", "v1", "{other: {a: 1}}", "v2", "{other: {a: 1}}", false},
		{"result that the way back refuses", "v2", "{host: '::1', port: '80'}", "v1", "{hostPort: '::1:80'}", true},
		{"chain", "v1", "{size: 1Gi, hostPort: 'a:1'}", "v3", "{storage: {disk: {size: 1Gi}}, endpoint: {host: a, port: '1'}}", false},
		{"same version", "v1", "{legacy: a}", "v1", "{legacy: a}", false},
	} {
		t.Run(tc.name, func(t *testing.T) {
			original := object(t, tc.from, tc.spec)
			out := convert(t, c, original, tc.to)
			if diff := cmp.Diff(any(parse(t, tc.want)), out["spec"]); diff != "" || out["apiVersion"] != "example.com/"+tc.to {
				t.Errorf("converted to %v:\n%s", out["apiVersion"], diff)
			}
			if (kept(out) != "") != tc.keeps {
				t.Errorf("kept aside: %q", kept(out))
			}
			if diff := cmp.Diff(original, convert(t, c, out, tc.from)); diff != "" {
				t.Errorf("round trip:\n%s", diff)
			}
		})
	}
}

func TestEditThroughAnOlderVersion(t *testing.T) {
	c := converter(t)
	const users = "{users: [{name: a, quota: 1}, {name: b, quota: 2}]}"
	const cidrs = "{rules: [{cidr: a, log: true}, {cidr: b, log: false}]}"
	for _, tc := range []struct{ name, v2, edited, want string }{
		{"another field", "{replicas: 5, count: 1}", "{ha: true, count: 2}", "{replicas: 5, count: 2}"},
		{"the input of a rule", "{replicas: 5}", "{ha: false}", "{replicas: 1}"},
		{"the input removed", "{replicas: 5}", "{}", "{}"},
		{"a moved sibling", "{storage: {size: 1Gi, class: ssd}}", "{size: 2Gi}", "{storage: {size: 2Gi, class: ssd}}"},
		{"a moved sibling removed", "{storage: {size: 1Gi, class: ssd}}", "{}", "{storage: {class: ssd}}"},
		{"a moved sibling added", "{storage: {class: ssd}}", "{size: 2Gi}", "{storage: {size: 2Gi, class: ssd}}"},
		{"the parent removed", "{backup: {schedule: daily, keep: 3}}", "{}", "{}"},
		{"over a value that did not fit", "{limit: 50%}", "{limit: 7}", "{limit: 7}"},
		{"items reordered and edited", users, "{users: [{name: b, role: x}, {name: a}]}", "{users: [{name: b, role: x, quota: 2}, {name: a, quota: 1}]}"},
		{"an item replaced", users, "{users: [{name: c}, {name: b}]}", "{users: [{name: c}, {name: b, quota: 2}]}"},
		{"an item without a key removed", cidrs, "{rules: [{cidr: b}]}", "{rules: [{cidr: b, log: false}]}"},
		{"an item without a key edited", cidrs, "{rules: [{cidr: c}, {cidr: b}]}", "{rules: [{cidr: c, log: true}, {cidr: b, log: false}]}"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			old := convert(t, c, object(t, "v2", tc.v2), "v1")
			old["spec"] = parse(t, tc.edited)
			if diff := cmp.Diff(object(t, "v2", tc.want), convert(t, c, old, "v2")); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestFailuresNameTheObject(t *testing.T) {
	c := converter(t)
	for _, tc := range []struct{ from, spec, to, want string }{
		{"v1", "{hostPort: db}", "v2", "hostPort needs a host and a port"},
		{"v1", "{hostPort: db}", "v3", "hostPort needs a host and a port"},
		{"v1", "{tier: huge}", "v2", "setting spec.cpus: no such key: huge"},
		{"v1", "{ratio: 1.0e+308}", "v2", "+Inf cannot be stored"},
		{"v1", "{legacy: " + strings.Repeat("x", 300_000) + "}", "v2", "over the limit of 262144"},
		{"v1", "{}", "v9", `no version "v9"`},
		{"v9", "{}", "v1", `no version "v9"`},
	} {
		_, err := c.Convert(object(t, tc.from, tc.spec), tc.to)
		if err == nil || !strings.Contains(err.Error(), tc.want) || !strings.Contains(err.Error(), "Cache b/a") {
			t.Errorf("want %q, got %v", tc.want, err)
		}
	}
}

func TestWithoutRulesOnlyTheVersionChanges(t *testing.T) {
	c, errs := compile(t, "[]", 3)
	if len(errs) > 0 {
		t.Fatal(errs)
	}
	if diff := cmp.Diff(object(t, "v3", "{legacy: a}"), convert(t, c, object(t, "v1", "{legacy: a}"), "v3")); diff != "" {
		t.Error(diff)
	}
}

// Objects in clusters hold this text, so every release must read it the same way.
func TestFormatOneStaysReadable(t *testing.T) {
	old := &unstructured.Unstructured{Object: object(t, "v1", "{ha: true, hostPort: '::1:80', users: [{name: a}]}")}
	old.SetAnnotations(map[string]string{conversion.KeptAnnotation: `{"format":1,"versions":{"v2":{"fields":{"spec":{"fields":{"host":{"value":"::1","if":"955WBc8k5jXH"},"port":{"value":"80","if":"955WBc8k5jXH"},"replicas":{"value":5,"if":"J1g_XMIO3whx"},"storage":{"fields":{"class":{"value":"ssd"}},"create":true},"users":{"list":{"keys":["name"],"items":[{"id":"HwAzqpele4XX","patch":{"fields":{"quota":{"value":1}},"create":true}}]}}}}},"waived":["lymM8R5Zfz5j"]}}}`})
	want := parse(t, "{replicas: 5, host: '::1', port: '80', storage: {class: ssd}, users: [{name: a, quota: 1}]}")
	if diff := cmp.Diff(any(want), convert(t, converter(t), old.Object, "v2")["spec"]); diff != "" {
		t.Error(diff)
	}
}
