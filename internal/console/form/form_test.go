package form

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/chandler-io/chandler/internal/values"
)

const testSchema = `
type: object
properties:
  spec:
    type: object
    properties:
      count: {type: integer, default: 2}
      ratio: {type: number}
      note: {type: string, nullable: true, description: 'A note. Chart default: "hello"'}
      size: {type: string, pattern: Gi$}
      cpu: {x-kubernetes-int-or-string: true}
      enabled: {type: boolean}
      mode: {type: string, nullable: true, allOf: [{enum: ["", "1", fast]}]}
      free: {x-kubernetes-preserve-unknown-fields: true}
      disk:
        type: object
        default: {class: ssd}
        properties: {class: {type: string}, a/b: {type: string}}
      zones: {type: array, items: {type: string}, default: [a]}
      users:
        type: array
        items:
          type: object
          properties: {name: {type: string}, extra: {}}
      labels: {type: object, additionalProperties: {type: string}}
`

func testLayout(t testing.TB) Layout {
	t.Helper()
	var schema Schema
	if err := yaml.Unmarshal([]byte(testSchema), &schema); err != nil {
		t.Fatal(err)
	}
	return Layout{Schema: &schema}
}

func documentWith(t testing.TB, spec string) values.Tree {
	t.Helper()
	value, err := ParseYAML("{kind: Thing, spec: " + spec + "}")
	if err != nil {
		t.Fatal(err)
	}
	if tree := value.(values.Tree); tree["spec"] == nil {
		delete(tree, "spec")
	}
	return value.(values.Tree)
}

// untouched returns what a browser sends for a form that nobody has typed in.
func untouched(form *Form) url.Values {
	input := url.Values{}
	browser := strings.NewReplacer("\r\n", "\r\n", "\r", "\r\n", "\n", "\r\n", "\x00", "\uFFFD")
	form.root.walk(func(f *Field) {
		if !f.Nested() {
			input.Set(f.Name, browser.Replace(f.Content))
		}
		if f.Type != "" {
			input.Set(f.TypeName(), string(f.Type))
		}
		for _, row := range f.Children {
			if f.Widget == Map {
				input.Set(row.KeyName(), strings.ReplaceAll(browser.Replace(row.Key), "\r\n", ""))
			}
		}
	})
	return input
}

func submit(form *Form, typed map[string]string) *Submission {
	input := untouched(form)
	for name, text := range typed {
		input.Set(name, text)
	}
	return form.Read(input)
}

func find(form *Form, name string) (found *Field) {
	form.root.walk(func(f *Field) {
		if f.Name == name {
			found = f
		}
	})
	return found
}

func TestRead(t *testing.T) {
	type typed = map[string]string
	for name, c := range map[string]struct {
		before string
		typed  typed
		after  string
	}{
		"no default is sent":         {"null", nil, "null"},
		"numbers":                    {"null", typed{"/spec/count": " 3 ", "/spec/ratio": "0.5"}, "{count: 3, ratio: 0.5}"},
		"a large number stays exact": {"null", typed{"/spec/count": "9007199254740993"}, "{count: 9007199254740993}"},
		"text stays text":            {"null", typed{"/spec/note": "007", "/spec/mode": "1"}, `{note: "007", mode: "1"}`},
		"an integer":                 {"null", typed{"/spec/cpu": "2"}, "{cpu: 2}"},
		"or a string":                {"null", typed{"/spec/cpu": "1.5"}, `{cpu: "1.5"}`},
		"false and the empty choice": {"null", typed{"/spec/enabled": "false", "/spec/mode": `""`}, `{enabled: false, mode: ""}`},
		"line ends":                  {"null", typed{"/spec/note": "a\r\nb\r\n"}, `{note: "a\nb\n"}`},
		"YAML":                       {"null", typed{"type:/spec/free": "YAML", "/spec/free": "a: [1, x]\r\nb: ~"}, "{free: {a: [1, x], b: null}}"},
		"a key with a slash":         {"null", typed{"/spec/disk/a~1b": "x"}, "{disk: {a/b: x, class: ssd}}"},
		"no default is added later":  {"{disk: {}}", typed{"/spec/disk/a~1b": "x"}, "{disk: {a/b: x}}"},
		"a List stays one":           {"null", typed{"type:/spec/free": "YAML", "/spec/free": "{apiVersion: v1, kind: List, items: [{a: 1}]}"}, "{free: {apiVersion: v1, kind: List, items: [{a: 1}]}}"},
		"clearing unsets":            {"{count: 1, disk: {class: x}}", typed{"/spec/disk/class": ""}, "{count: 1}"},
		"undeclared values stay":     {"{disk: {class: x, other: 1}}", typed{"/spec/disk/class": ""}, "{disk: {other: 1}}"},
		"adding a row":               {"{users: [{name: a}]}", typed{AddButton: "/spec/users"}, "{users: [{name: a}, {}]}"},
		"removing a row": {"{users: [{name: a, x: 1}, {name: b, x: 2}]}",
			typed{RemoveButton: "/spec/users/0", "/spec/users/1/name": "c"}, "{users: [{name: c, x: 2}]}"},
		"removing the last row":        {"{count: 1, users: [{name: a}]}", typed{RemoveButton: "/spec/users/0"}, "{count: 1}"},
		"a default does not come back": {"{zones: [a]}", typed{RemoveButton: "/spec/zones/0"}, "{zones: []}"},
		"naming a row and adding one": {`{labels: {"": ""}}`,
			typed{"key:/spec/labels/": "team", "/spec/labels/": "web", AddButton: "/spec/labels"}, `{labels: {team: web, "": ""}}`},
		"swapping keys": {"{labels: {a: x, b: z}}", typed{"key:/spec/labels/a": "b", "key:/spec/labels/b": "a"}, "{labels: {b: x, a: z}}"},
	} {
		t.Run(name, func(t *testing.T) {
			got := submit(New(testLayout(t), documentWith(t, c.before)), c.typed)
			if diff := cmp.Diff(documentWith(t, c.after), got.Document); diff != "" || !got.Complete() {
				t.Errorf("complete: %t; document (-want +got):\n%s", got.Complete(), diff)
			}
		})
	}
}

func TestInputThatDoesNotFitIsKept(t *testing.T) {
	layout := testLayout(t)
	before := documentWith(t, "{labels: {a: x, b: z}, users: [{name: a}, {name: b}]}")
	got := submit(New(layout, before), map[string]string{
		"key:/spec/labels/b": "a", "type:/spec/users/1/extra": "YAML", "/spec/users/1/extra": "a: [", RemoveButton: "/spec/users/0",
	})
	if diff := cmp.Diff(documentWith(t, "{labels: {a: x, b: z}, users: [{name: b}]}"), got.Document); diff != "" || got.Complete() {
		t.Fatalf("complete: %t; document (-want +got):\n%s", got.Complete(), diff)
	}
	next := New(layout, got.Document)
	next.Restore(got)
	if f := find(next, "/spec/users/0/extra"); f.Content != "a: [" || len(f.Errors) != 1 {
		t.Errorf("the broken YAML did not move with its row: %q, %q", f.Content, f.Errors)
	}
	if f := find(next, "/spec/labels/b"); f.Key != "a" || len(f.Errors) != 1 {
		t.Errorf("the repeated key was not kept: %q, %q", f.Key, f.Errors)
	}
}

func randomValue(r *rand.Rand, depth int) any {
	keys := []string{"count", "ratio", "note", "size", "cpu", "enabled", "mode", "free", "disk", "zones", "users", "labels",
		"name", "extra", "class", "a/b", "x\ny", " pad ", "~r"}
	scalars := []any{nil, "", " ", "null", "no", "1", "a\r\nb\r", "\nx\n\n", "\x00\x7f", `""`, "<b>", int64(1 << 60), 0.25, true, false}
	switch n := r.IntN(4); {
	case depth > 0 && n == 0:
		items := make([]any, r.IntN(3))
		for i := range items {
			items[i] = randomValue(r, depth-1)
		}
		return items
	case depth == 4 || depth > 0 && n == 1:
		tree := values.Tree{}
		for range r.IntN(3 * depth) {
			tree[keys[r.IntN(len(keys))]] = randomValue(r, depth-1)
		}
		return tree
	}
	return scalars[r.IntN(len(scalars))]
}

func TestAnEditChangesOnlyWhatWasTyped(t *testing.T) {
	layout, r := testLayout(t), rand.New(rand.NewPCG(1, 2))
	spec := layout.Schema.Properties["spec"]
	for range 500 {
		spec.XPreserveUnknownFields = new(r.IntN(2) == 0)
		layout.Schema.Properties["spec"] = spec
		document := values.Tree{"spec": randomValue(r, 4)}
		want := runtime.DeepCopyJSON(document)
		form := New(layout, document)
		if diff := cmp.Diff(want, submit(form, nil).Document); diff != "" {
			t.Fatalf("an untouched form changed its document (-want +got):\n%s", diff)
		}
		if f := find(form, "/spec/count"); f != nil {
			got := submit(form, map[string]string{f.Name: "77"}).Document
			values.Set(want, values.Path{"spec", "count"}, int64(77))
			if diff := cmp.Diff(want, got); diff != "" {
				t.Fatalf("(-want +got):\n%s", diff)
			}
		}
	}
}

func TestLayout(t *testing.T) {
	layout := testLayout(t)
	layout.First = [][]string{{"kind"}, {"spec", "size"}, {"spec", "gone"}, {"spec", "disk", "class"}, {"spec", "count"}}
	layout.Hidden = [][]string{{"spec", "cpu"}}
	form := New(layout, values.Tree{})
	var featured []string
	for _, f := range form.Featured {
		featured = append(featured, f.Label+"="+f.Placeholder)
	}
	if diff := cmp.Diff([]string{"Size=", "Disk › Class=ssd", "Count=2"}, featured); diff != "" {
		t.Errorf("featured (-want +got):\n%s", diff)
	}
	if got := form.Rest.Size(); got != 9 || find(form, "/spec/cpu") != nil {
		t.Errorf("%d other settings, want 9 and no cpu", got)
	}
	if f := find(form, "/spec/note"); f.Description != "A note." || f.Placeholder != "hello" {
		t.Errorf("the chart's default: description %q, placeholder %q", f.Description, f.Placeholder)
	}
	if got := form.Unknown(url.Values{"/spec/cpu": {"1"}, "/spec/old": {""}, "/spec/size": {"1"}}); !cmp.Equal(got, []string{"spec.cpu"}) {
		t.Errorf("unknown controls: %q", got)
	}
	long := documentWith(t, "{zones: ["+strings.Repeat("a,", MaxRows+1)+"]}")
	if got := find(New(layout, long), "/spec/zones").Widget; got != YAML {
		t.Errorf("a long list is edited as %s", got)
	}
}

func TestOnlyDefaultsThatApplyAreShown(t *testing.T) {
	for _, c := range []struct{ spec, name, want string }{
		{"{}", "/spec/disk/class", "ssd"}, {"{disk: {a/b: x}}", "/spec/disk/class", ""},
		{"{}", "/spec/note", "hello"}, {`{note: ""}`, "/spec/note", `""`}, {"{note: null}", "/spec/note", "null"},
	} {
		if got := find(New(testLayout(t), documentWith(t, c.spec)), c.name).Placeholder; got != c.want {
			t.Errorf("%s in %s shows %q, want %q", c.name, c.spec, got, c.want)
		}
	}
}

func TestLongKeysAreNotMultiplied(t *testing.T) {
	key := strings.Repeat("é", 250_000)
	changes := Changes(nil, values.Tree{key: slices.Repeat([]any{true}, 200_000)})
	if len(changes) != maxChanges+1 || len(changes[7].Path) > 2*maxPath || !strings.HasSuffix(changes[7].Path, "é[7]") || changes[maxChanges].After != "" {
		t.Errorf("%d changes, the last %.50q", len(changes), changes[len(changes)-1].Path)
	}
	if got := find(New(testLayout(t), values.Tree{"spec": values.Tree{"labels": values.Tree{key: ""}}}), "/spec/labels").Widget; got != YAML {
		t.Errorf("a map with a long key is edited as %s", got)
	}
}

func TestRowsCannotMakeAFormHuge(t *testing.T) {
	item := &Schema{Type: "object", Properties: map[string]Schema{}}
	for i := range 1000 {
		item.Properties[fmt.Sprint(i)] = Schema{Type: "string"}
	}
	layout := testLayout(t)
	layout.Schema.Properties["spec"].Properties["users"].Items.Schema = item
	for rows, want := range map[int]Widget{2: List, MaxRows: YAML} {
		if got := find(New(layout, documentWith(t, "{users: ["+strings.Repeat("{},", rows)+"]}")), "/spec/users").Widget; got != want {
			t.Errorf("%d large rows are edited as %s", rows, got)
		}
	}
}

func TestDeepRowsGiveWayToYAML(t *testing.T) {
	form := New(testLayout(t), documentWith(t, "{free: "+strings.Repeat("[", 20)+strings.Repeat("]", 20)+"}"))
	if got := find(form, "/spec/free"+strings.Repeat("/0", maxNesting)).Widget; got != YAML {
		t.Errorf("it is edited as %s", got)
	}
}

func TestLabels(t *testing.T) {
	for key, want := range map[string]string{
		"storageClass": "Storage class", "cpu": "CPU", "max_connections": "Max connections", "externalIPs": "External IPs",
		"useHTTPProxy": "Use HTTP proxy", "a.b/c": "a.b/c", "_": "_", "": "", "éTé": "É té",
	} {
		if got := label(key); got != want {
			t.Errorf("label(%q) = %q, want %q", key, got, want)
		}
	}
}

func TestProblemsGoBesideTheirFields(t *testing.T) {
	form := New(testLayout(t), documentWith(t, "{users: [{name: a}], labels: {a.b: x}}"))
	all := form.Place(Problems([]metav1.StatusCause{
		{Field: "spec.count", Message: `Invalid value: "string": spec.count in body must be of type integer: "string"`},
		{Field: "spec.users[0].name", Message: `Invalid value: "a: \"b\"": this name is reserved`},
		{Field: "spec.labels[a.b]", Message: "Required value"},
		{Field: "spec.free.deep[2]", Message: "Forbidden: is fixed by the platform"},
		{Field: "spec", Message: "Invalid value: needs two zones"},
		{Field: "<nil>", Message: "Invalid value: null: some validation rules were not checked because the object was invalid"},
	}))
	for name, want := range map[string]string{
		"/spec/count": "Must be a whole number.", "/spec/users/0/name": "This name is reserved.",
		"/spec/labels/a.b": "A value is required.", "/spec/free": "spec.free.deep[2]: Is fixed by the platform.",
	} {
		if got := find(form, name).Errors; !cmp.Equal(got, []string{want}) {
			t.Errorf("%s: %q, want %q", name, got, want)
		}
	}
	if !slices.ContainsFunc(all, func(p Problem) bool { return p.Path == "Users 1 › Name" }) || len(all) != 5 || all[0].Path != "spec" || all[0].Message != "Needs two zones." {
		t.Errorf("all problems: %+v", all)
	}
}

func TestChanges(t *testing.T) {
	got := Changes(documentWith(t, `{a: 1, b: "1", c: [x, z], d: [x], e: null, h: [x, z], same: 1}`), documentWith(t, `{a: 2, b: 1, c: [x, w], d: [], f: {g: ""}, h: [z], same: 1}`))
	want := []Change{{"spec.a", "1", "2"}, {"spec.b", `"1"`, "1"}, {"spec.c[1]", "z", "w"}, {"spec.d", "- x", "[]"}, {"spec.e", "null", ""}, {"spec.f.g", "", `""`}, {"spec.h[0]", "x", ""}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestYAMLLimits(t *testing.T) {
	for text, want := range map[string]string{
		"a: 1.10":     "read as 1.1",
		"a: [0123]":   "read as 83",
		"a:\n  NO: b": "line 2: NO would be read as false",
		"a: [1.5, -2, 1e+21, '1.10', !!str 0123, 1.2.3, 10.0.0.1, True, 2026-01-01]": "",
		"a: 1\na: 2":       "already set",
		"a: 1\n---\nb: 1":  "2 documents",
		"a: &x [*x]":       "aliases",
		"a: 1\n\tb: 2":     "line 2",
		"a: &x 1\nb: *x\n": "",
		fmt.Sprintf("a: &x %s\nb: [%s]", strings.Repeat("z", 5000), strings.Repeat("*x,", 200)): "aliases",
		strings.Repeat("[", 200) + strings.Repeat("]", 200):                                     "deeper",
		strings.Repeat("z", MaxBytes+1):                                                         "1 MiB",
	} {
		if _, err := ParseYAML(text); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q: error %v, want %q", text, err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(`{"spec":{"users":[{"name":"a"}],"labels":{"a":"b"}}}`, "add=/spec/users&/spec/free=a:+[1]&key:/spec/labels/a=c&/spec/ratio=1e9")
	layout := testLayout(f)
	f.Fuzz(func(t *testing.T, text, query string) {
		value, _ := ParseJSON([]byte(text))
		document, _ := value.(values.Tree)
		input, _ := url.ParseQuery(query)
		before := runtime.DeepCopyJSON(document)
		got := New(layout, document).Read(input)
		if _, err := json.Marshal(got.Document); err != nil || !cmp.Equal(before, document) {
			t.Fatalf("encoding the result: %v; change to the input: %s", err, cmp.Diff(before, document))
		}
		New(layout, got.Document).Restore(got)
	})
}
