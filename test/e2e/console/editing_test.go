package console_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/chandler-io/chandler/test/internal/consoletest"
)

const gadgetSchema = `versions: [{name: v1alpha1, served: true, storage: true, deprecated: true, deprecationWarning: Gadgets are going away, schema: {
  type: object, required: [colour], x-kubernetes-preserve-unknown-fields: true, properties: {
    colour: {type: string, enum: [red, green]},
    count: {type: integer, maximum: 9007199254740995},
    fixed: {type: integer},
    note: {type: string, nullable: true},
    script: {type: string},
    tags: {type: object, additionalProperties: {type: string, maxLength: 5}},
    ports: {type: array, items: {type: object, required: [port], properties: {port: {type: integer, minimum: 1}}}},
    extra: {type: object}}}}]`

func TestEditor(t *testing.T) {
	t.Parallel()
	define(t, "Gadget", "gadget", "", gadgetSchema, "")
	// Each case has a namespace of its own, with Gadget one in it if the case gives a spec.
	run := func(name, spec string, test func(t *testing.T, c *consoletest.Client, namespace string, form *consoletest.Page)) {
		t.Run(name, func(t *testing.T) {
			c, namespace, path := administrator(t), env.Namespace(t), "/order/gadgets"
			if spec != "" {
				path = "/apps/gadgets/one/edit"
				create(t, "Gadget", namespace, gadgetMetadata, spec)
			}
			test(t, c, namespace, await(t, c, "/t/"+namespace+path, "", "Review"))
		})
	}
	run("only what was set is sent", "", func(t *testing.T, _ *consoletest.Client, namespace string, form *consoletest.Page) {
		if len(form.All("name", "/spec/fixed")) > 0 {
			t.Error("a value that the platform fixes is offered")
		}
		review := form.Submit("/metadata/name", "one", "/spec/colour", "red", "add", "/spec/ports").
			Submit("/spec/ports/0/port", "80", "add", "/spec/tags").
			Submit("key:/spec/tags/", "a/b", "/spec/tags/", "007", "add", "/spec/extra").
			Submit("key:/spec/extra/", "x", "type:/spec/extra/", "YAML", "/spec/extra/", "[1]", "do", "review").
			Want(http.StatusOK, "Review your order", "Gadgets are going away")
		if _, err := application(t, "Gadget", namespace, "one"); !apierrors.IsNotFound(err) {
			t.Fatalf("after a review: %v", err)
		}
		review.Submit("do", "save").Want(http.StatusOK, "Health", "Gadgets are going away")
		wantSpec(t, "Gadget", namespace, "one", `{colour: red, ports: [{port: 80}], tags: {a/b: "007"}, extra: {x: [1]}}`)
	})
	run("errors are beside their fields", "", func(t *testing.T, _ *consoletest.Client, _ string, form *consoletest.Page) {
		empty := form.Submit("do", "review").Want(http.StatusUnprocessableEntity)
		if got := empty.Error("/metadata/name") + empty.Error("/spec/colour"); got != "A value is required.A value is required." {
			t.Errorf("an empty form: %q", got)
		}
		page := form.Submit("add", "/spec/ports").Submit("add", "/spec/tags").Submit("/metadata/name", "9lives", "/spec/count", "many",
			"/spec/ports/0/port", "0", "key:/spec/tags/", "a.b", "/spec/tags/", "too long", "do", "review").Want(http.StatusUnprocessableEntity)
		for control, want := range map[string]string{
			"/metadata/name": "start with a letter", "/spec/colour": "required", "/spec/count": "Must be a whole number",
			"/spec/ports/0/port": "Must be 1 or more.", "/spec/tags/a.b": "5",
		} {
			if got := page.Error(control); !strings.Contains(got, want) {
				t.Errorf("%s: %q, want %q", control, got, want)
			}
		}
		page = page.Submit("add", "/spec/extra", "/spec/count", "").
			Submit("key:/spec/extra/", "x", "type:/spec/extra/", "YAML", "/spec/extra/", "a: [", "/spec/count", "many", "do", "review").Want(http.StatusUnprocessableEntity)
		if _, kept := page.Form(); kept.Get("/spec/extra/x") != "a: [" || kept.Get("/spec/count") != "many" || page.Error("/spec/extra/x") == "" {
			t.Errorf("after broken YAML the form holds %v", kept)
		}
	})
	const awkward = `count: 9007199254740993, note: null, script: "\na\r\nb\n", tags: {}, extra: {"yes": "no", half: 0.5}, undeclared: [{a: null}]`
	run("an edit drops nothing", "{colour: red, "+awkward+"}", func(t *testing.T, _ *consoletest.Client, namespace string, form *consoletest.Page) {
		before := gadget(t, namespace)
		form.Submit("do", "review").Want(http.StatusOK, "Nothing would change")
		form.Submit("do", "yaml").Submit("do", "form").Submit("/spec/colour", "green", "do", "review").
			Want(http.StatusOK, "Review 1 change", "spec.colour was red becomes green").Submit("do", "save").Want(http.StatusOK)
		after := wantSpec(t, "Gadget", namespace, "one", "{colour: green, "+awkward+"}")
		if kept := fmt.Sprint(after.GetLabels(), after.GetAnnotations(), after.GetFinalizers()); kept != fmt.Sprint(before.GetLabels(), before.GetAnnotations(), before.GetFinalizers()) {
			t.Errorf("metadata became %s", kept)
		}
	})
	run("a concurrent change is reported", "{colour: red, count: 1}", func(t *testing.T, _ *consoletest.Client, namespace string, form *consoletest.Page) {
		review := form.Submit("/spec/colour", "green", "do", "review").Want(http.StatusOK)
		patch(t, gadget(t, namespace), `{"spec":{"count":2}}`)
		page := review.Submit("do", "save").Want(http.StatusConflict, "Someone else changed this", "spec.count was 1 becomes 2")
		wantSpec(t, "Gadget", namespace, "one", "{colour: red, count: 2}")
		page.Submit("do", "review").Want(http.StatusOK, "Review 1 change").Submit("do", "save").Want(http.StatusOK)
		wantSpec(t, "Gadget", namespace, "one", "{colour: green, count: 2}")
	})
	run("a change of status is no conflict", "{colour: red}", func(t *testing.T, c *consoletest.Client, namespace string, form *consoletest.Page) {
		patch(t, &helmv2.HelmRelease{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "gadget-one"}}, `{"spec":{"suspend":true}}`)
		await(t, c, "/t/"+namespace+"/apps", "applications", "Suspended")
		form.Submit("/spec/colour", "green", "do", "save").Want(http.StatusOK, "has suspended")
	})
	run("the whole object as YAML", "{colour: red}", func(t *testing.T, _ *consoletest.Client, namespace string, form *consoletest.Page) {
		page := form.Submit("do", "yaml")
		for text, want := range map[string]string{
			"metadata: {finalizers: []}":              "metadata.finalizers: cannot be set",
			"spec: [":                                 "line 1",
			"just text":                               "must be an object",
			"spec: {colour: red}\nspec: {}":           "already set",
			"kind: Postgres":                          "kind: must be Gadget",
			"metadata: {name: two}":                   "metadata.name: must be one",
			"metadata: {namespace: tenant-root}":      "metadata.namespace",
			"sepc: {colour: red}":                     "sepc.colour: cannot be set",
			"spec: {colour: red, fixed: 2}":           "fixed by the platform",
			"spec: {colour: red, ports: [{prot: 1}]}": "spec.ports[0].prot : There is no such setting",
		} {
			got := page.Submit("yaml", text, "do", "save")
			if _, kept := got.Form(); got.Status < 400 || !strings.Contains(got.Text("problems"), want) || kept.Get("yaml") != strings.ReplaceAll(text, "\n", "\r\n") {
				t.Errorf("%q: status %d, problems %q, text %q", text, got.Status, got.Text("problems"), kept.Get("yaml"))
			}
		}
		page.Submit("yaml", strings.Repeat("x", 9<<20)).Want(http.StatusRequestEntityTooLarge)
		patch(t, gadget(t, namespace), `{"metadata":{"finalizers":null}}`)
		whole, err := yaml.Marshal(gadget(t, namespace))
		must(t, err)
		pasted := strings.Replace(string(whole), "colour: red", "colour: green", 1)
		page.Submit("yaml", "\ufeff---\r\n"+pasted, "do", "review").Want(http.StatusOK, "Review 1 change").Submit("do", "save").Want(http.StatusOK)
		wantSpec(t, "Gadget", namespace, "one", "{colour: green}")
	})
	run("deleting", "{colour: red}", func(t *testing.T, c *consoletest.Client, namespace string, _ *consoletest.Page) {
		path := "/t/" + namespace + "/apps/gadgets/one"
		page := c.Get(path + "/delete")
		page.Submit("name", "two").Want(http.StatusUnprocessableEntity, "Nothing was deleted")
		page.Submit("name", "one", "uid", "of-an-earlier-one").Want(http.StatusConflict, "Nothing was deleted")
		c.Get(path).Want(http.StatusOK, "Delete")
		page.Submit("name", "one").Want(http.StatusOK)
		patch(t, gadget(t, namespace), `{"metadata":{"finalizers":null}}`)
		await(t, c, "/t/"+namespace+"/apps", "applications", "No applications yet")
		c.Get(path).Want(http.StatusNotFound, "one is not here")
	})
}

const gadgetMetadata = `labels: {team: web}, finalizers: [example.com/keep],
  annotations: {owner: web, kubectl.kubernetes.io/last-applied-configuration: "{}"}`

func gadget(t *testing.T, namespace string) *unstructured.Unstructured {
	t.Helper()
	app, err := application(t, "Gadget", namespace, "one")
	must(t, err)
	return app
}
