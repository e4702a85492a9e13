package form

import (
	"math/rand"
	"strings"
	"testing"
	"testing/quick"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/chandler-io/chandler/internal/values"
)

// layoutWith returns the layout of a spec with these properties.
func layoutWith(t testing.TB, properties string) Layout {
	t.Helper()
	spec := Schema{Type: "object"}
	if err := yaml.Unmarshal([]byte(properties), &spec.Properties); err != nil {
		t.Fatal(err)
	}
	return Layout{Schema: &Schema{Type: "object", Properties: map[string]Schema{"spec": spec}}}
}

// definedSchema is written as "chandler define" would, but for its last lines.
const definedSchema = `
annotations: {description: 'Chart default: {}'}
tolerations: {description: 'Chart default: []'}
hosts: {type: array, items: {}, description: 'Its hosts. Chart default: ["a","b"]. It cannot change.'}
long: {type: array, items: {}, description: 'Chart default: [{"a":"b"},{"c":"... It cannot change.'}
merged: {type: object, additionalProperties: {type: string}, description: 'Chart default: {"a":"b"}'}
grace: {description: 'Seconds. Chart default: 30. It cannot change.'}
any: {}
resources: {description: 'Chart default: {}'}
ini: {type: object, x-kubernetes-preserve-unknown-fields: true, properties: {mode: {type: string}}}
limits: {type: object, additionalProperties: {type: integer}, default: {a: 1}}
ports: {type: array, items: {type: object, properties: {port: {type: integer}}}, default: [{port: 22}]}
count: {type: integer}
ratio: {type: number}
password: {type: string}
user: {type: string, x-kubernetes-validations: [{rule: "true"}]}
code: {type: string, pattern: "^[a-z]+$"}
size: {type: string, format: chandler-bytes}
cores: {x-kubernetes-int-or-string: true, format: chandler-cores}
class: {type: string, format: chandler-storage-class}
quota: {type: object, properties: {cpu: {type: integer}, memory: {type: string, pattern: "^[0-9]+[MG]i$"}, storage: {type: integer}}}
`

// steps are the submissions of one user, each given as names and texts in turn.
type steps [][]string

// take returns the last submission, and the form that shows its outcome.
func (all steps) take(t testing.TB, layout Layout, spec string) (last *Submission, form *Form) {
	t.Helper()
	form = New(layout, documentWith(t, spec))
	for _, step := range all {
		typed := map[string]string{}
		for i := 0; i < len(step); i += 2 {
			typed[step[i]] = step[i+1]
		}
		last = submit(form, typed)
		form = New(layout, last.Document)
		form.Restore(last)
	}
	return last, form
}

func TestRowsAndTypes(t *testing.T) {
	for name, c := range map[string]struct {
		before string
		steps  steps
		after  string
	}{
		"defaults that are left alone stay unset": {"{}", steps{{}}, "{}"},
		"adding to a chart's default":             {"{}", steps{{"add", "/spec/hosts"}, {"/spec/hosts/2", "c"}}, "{hosts: [a, b, c]}"},
		"adding to a schema's default":            {"{}", steps{{"add", "/spec/ports"}, {"/spec/ports/1/port", "80"}}, "{ports: [{port: 22}, {port: 80}]}"},
		"changing a default row":                  {"{}", steps{{"/spec/hosts/1", "c", "/spec/limits/a", "2"}}, "{hosts: [a, c], limits: {a: 2}}"},
		"removing all default rows":               {"{}", steps{{"remove", "/spec/ports/0"}}, "{ports: []}"},
		"adding to a default map":                 {"{}", steps{{"add", "/spec/limits"}, {"key:/spec/limits/", "b", "/spec/limits/", "2"}}, "{limits: {a: 1, b: 2}}"},
		"Helm merges a map by itself":             {"{}", steps{{"add", "/spec/merged"}, {"key:/spec/merged/", "c", "/spec/merged/", "d"}}, "{merged: {c: d}}"},

		"an open map":          {"{}", steps{{"add", "/spec/annotations"}, {"key:/spec/annotations/", "NO", "/spec/annotations/", "1.10"}}, `{annotations: {"NO": "1.10"}}`},
		"a number and a truth": {"{}", steps{{"/spec/grace", "60", "/spec/any", "True", "type:/spec/any", "True/false"}}, "{grace: 60, any: true}"},
		"a change of type":     {`{any: "1", grace: 5}`, steps{{"type:/spec/any", "Number", "type:/spec/grace", "Text"}}, `{any: 1, grace: "5"}`},
		"text becomes a list":  {"{any: a}", steps{{"type:/spec/any", "List"}}, "{any: [a]}"},
		"pasted YAML":          {"{}", steps{{"type:/spec/any", "YAML", "/spec/any", "a: [1, x]"}}, "{any: {a: [1, x]}}"},
		"a list of maps": {"{}", steps{{"add", "/spec/tolerations"}, {"type:/spec/tolerations/0", "Map"},
			{"key:/spec/tolerations/0/", "key", "/spec/tolerations/0/", "a", "add", "/spec/tolerations"},
			{"key:/spec/tolerations/1/", "key", "/spec/tolerations/1/", "b"}}, "{tolerations: [{key: a}, {key: b}]}"},
		"a number follows a number":  {"{any: [80]}", steps{{"add", "/spec/any"}, {"/spec/any/1", "443"}}, "{any: [80, 443]}"},
		"an emptied row can be text": {"{any: [{a: b}]}", steps{{"remove", "/spec/any/0/a"}, {"type:/spec/any/0", "Text"}, {"/spec/any/0", "c"}}, "{any: [c]}"},

		"adding to an open group":  {"{ini: {mode: a}}", steps{{"add", "/spec/ini"}, {"key:/spec/ini/", "b", "/spec/ini/", "0123"}}, `{ini: {mode: a, b: "0123"}}`},
		"its stored entries":       {"{ini: {a: 1, b: {c: d}}}", steps{{"key:/spec/ini/a", "z", "/spec/ini/b/c", "e"}}, "{ini: {z: 1, b: {c: e}}}"},
		"removing its last entry":  {"{count: 1, ini: {a: 1}}", steps{{"remove", "/spec/ini/a"}}, "{count: 1}"},
		"stray spaces are dropped": {"{}", steps{{"/spec/user", "bob ", "/spec/code", " ab\n", "/spec/password", "a "}}, `{user: bob, code: ab, password: "a "}`},

		"quantities":                 {"{}", steps{{"/spec/size", "20 GB", "/spec/cores", "0,5"}}, `{size: 20G, cores: "0.5"}`},
		"whole cores":                {"{}", steps{{"/spec/cores", "2 cores", "/spec/quota/cpu", "2000m"}}, "{cores: 2, quota: {cpu: 2}}"},
		"the spelling for a pattern": {"{}", steps{{"/spec/quota/memory", "1.5 GiB"}}, "{quota: {memory: 1536Mi}}"},
		"a number has its own unit":  {"{}", steps{{"/spec/quota/storage", "20"}}, "{quota: {storage: 20}}"},
		"a stored quantity stays":    {"{size: 512m}", steps{{"/spec/count", "1"}}, "{size: 512m, count: 1}"},
		"a quantity in a row": {"{resources: {limits: {cpu: 1}}}", steps{{"add", "/spec/resources/limits", "/spec/resources/limits/cpu", "{{ .cpu }}", "type:/spec/resources/limits/cpu", "Text"},
			{"/spec/resources/limits/", "1 GiB"}, {"key:/spec/resources/limits/", "memory"}}, `{resources: {limits: {cpu: "{{ .cpu }}", memory: 1Gi}}}`},
	} {
		t.Run(name, func(t *testing.T) {
			got, _ := c.steps.take(t, layoutWith(t, definedSchema), c.before)
			if diff := cmp.Diff(documentWith(t, c.after), got.Document); diff != "" || !got.Complete() {
				t.Errorf("complete: %t; document (-want +got):\n%s", got.Complete(), diff)
			}
		})
	}
}

func TestWhatCannotBeReadStaysWithOneMessage(t *testing.T) {
	for _, c := range []struct {
		name, text string
		as         Type
		want       string
	}{
		{"/spec/count", "three", "", "Must be a whole number, in digits."},
		{"/spec/count", "1,5", "", "Must be a whole number, in digits."},
		{"/spec/ratio", "half", "", "Must be a number, such as 2 or 0.5."},
		{"/spec/ports/0/port", "ssh", "", "Must be a whole number, in digits."},
		{"/spec/size", "512m", "", "To Kubernetes, m is a thousandth of a byte; write 512 MiB or 512 MB."},
		{"/spec/quota/cpu", "0,5", "", "Must be a whole number of cores."},
		{"/spec/any", "1.10", AsNumber, "As a number, this is 1.1. Write that, or choose Text to keep it as it is."},
		{"/spec/any", "0123", AsNumber, "Must be a number. To keep it as it is, choose Text."},
		{"/spec/any", "NO", AsBoolean, "Must be true or false. To keep it as it is, choose Text."},
		{"/spec/any", "a: NO", AsYAML, `YAML: line 1: NO would be read as false. Write "NO" to keep it as text, or else false.`},
	} {
		got, form := steps{{c.name, c.text, "type:" + c.name, string(c.as)}}.take(t, layoutWith(t, definedSchema), "{}")
		f := find(form, c.name)
		form.Place([]Problem{{Path: f.Path, Message: "A value is required."}})
		if got.Complete() || f.Content != c.text || f.Type != c.as || !cmp.Equal(f.Errors, []string{c.want}) {
			t.Errorf("%q in %s: it holds %q as %q, with %q", c.text, c.name, f.Content, f.Type, f.Errors)
		}
	}
}

func TestAnOtherEntryCannotReplaceAField(t *testing.T) {
	got, form := steps{{"key:/spec/ini/b", "mode"}}.take(t, layoutWith(t, definedSchema), "{ini: {mode: a, b: c}}")
	if diff := cmp.Diff(documentWith(t, "{ini: {mode: a, b: c}}"), got.Document); diff != "" || len(find(form, "/spec/ini/b").Errors) != 1 {
		t.Errorf("errors: %q; document (-want +got):\n%s", find(form, "/spec/ini/b").Errors, diff)
	}
}

func TestTypedTextStaysText(t *testing.T) {
	layout := layoutWith(t, definedSchema)
	pieces := []string{"0", "1", ".", "10", "e3", "x", "NO", "true", "null", "~", ": ", "- ", "[", "]", `"`, "#", "_", " "}
	property := func(first, second, third uint8) bool {
		text := pieces[int(first)%len(pieces)] + strings.Repeat(pieces[int(second)%len(pieces)], int(third)%3)
		got, _ := steps{{"/spec/any", text, "/spec/annotations/a", text, "/spec/hosts/0", text, "/spec/ini/a", text}}.
			take(t, layout, "{annotations: {a: b}, hosts: [b], ini: {a: b}}")
		want := values.Tree{"any": text, "annotations": values.Tree{"a": text}, "hosts": []any{text}, "ini": values.Tree{"a": text}}
		back, err := ParseYAML(ToYAML(want))
		return strings.TrimSpace(text) == "" || (cmp.Equal(want, got.Document["spec"]) && err == nil && cmp.Equal(want, back))
	}
	if err := quick.Check(property, &quick.Config{MaxCount: 500, Rand: rand.New(rand.NewSource(1))}); err != nil {
		t.Error(err)
	}
}

func TestDefaultsInDescriptions(t *testing.T) {
	form := New(layoutWith(t, definedSchema), values.Tree{})
	for name, want := range map[string]struct {
		Widget                         Widget
		Rows                           int
		Description, Placeholder, Note string
	}{
		"/spec/hosts":       {List, 2, "Its hosts. It cannot change.", `["a","b"]`, "These rows are the default. If you change any, all are saved."},
		"/spec/long":        {List, 0, "It cannot change.", `[{"a":"b"},{"c":"…`, "Rows replace the whole default, of which only the start is known here:"},
		"/spec/merged":      {Map, 0, "", `{"a":"b"}`, "Entries are added to the default:"},
		"/spec/annotations": {Map, 0, "", "", ""},
	} {
		f, got := find(form, name), want
		got.Widget, got.Rows, got.Description, got.Placeholder, got.Note = f.Widget, len(f.Children), f.Description, f.Placeholder, f.DefaultNote()
		if got != want {
			t.Errorf("%s: %+v, want %+v", name, got, want)
		}
	}
	if f := find(form, "/spec/grace"); f.Description != "Seconds. It cannot change." || f.Placeholder != "30" || f.Type != AsNumber {
		t.Errorf("a number: description %q, placeholder %q, type %q", f.Description, f.Placeholder, f.Type)
	}
}

func TestABrowserMayKeepNoFreeText(t *testing.T) {
	form := New(layoutWith(t, definedSchema), values.Tree{})
	for name, want := range map[string]bool{"/spec/count": true, "/spec/size": true, "/spec/password": false, "/spec/code": false,
		"/spec/any": false, "/spec/ports/0/port": false} {
		if got := find(form, name).Restorable(); got != want {
			t.Errorf("%s is restorable: %t", name, got)
		}
	}
}

func TestStorageClasses(t *testing.T) {
	layout := layoutWith(t, definedSchema)
	if got := find(New(layout, values.Tree{}), "/spec/class").Widget; got != Line {
		t.Errorf("with no classes to choose from, the field is a %s", got)
	}
	layout.StorageClasses = []StorageClass{{Name: "fast"}, {Name: "slow", Default: true}}
	got, form := steps{{}}.take(t, layout, "{class: gone}")
	want := []Option{{"", "Cluster's default (now slow)"}, {"fast", "fast"}, {"slow", "slow"}, {"gone", "gone (not in this cluster)"}}
	if diff := cmp.Diff(want, find(form, "/spec/class").Options); diff != "" || !cmp.Equal(documentWith(t, "{class: gone}"), got.Document) {
		t.Errorf("document %v; options (-want +got):\n%s", got.Document, diff)
	}
}
