// Package commands tests "chandler status" and "chandler rollout" as a tenant and a provider use them.
package commands

import (
	"fmt"
	"os"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/apps"
	"github.com/chandler-io/chandler/test/internal/testenv/kinds"
)

// home is Chandler's own namespace.
const home = "chandler-system"

var env *testenv.Env

func TestMain(m *testing.M) {
	os.Exit(testenv.Main(m, &env, testenv.Options{Without: []string{"console", "kwok", "kube-scheduler", "victoria-metrics"}}))
}

// fixture is a kind, and a namespace for its applications.
type fixture struct {
	*testing.T
	def       *cozyv1.ApplicationDefinition
	namespace string
}

// template fails with the value "complaint", and in version 2.0.0 for each application whose name starts with "frail".
const template = `
{{- with .Values.complaint }}{{ fail . }}{{ end }}
{{- if and (eq .Chart.Version "2.0.0") (contains "-frail" .Release.Name) }}{{ fail "this version is bad" }}{{ end }}
apiVersion: v1
kind: ConfigMap
metadata: {name: "{{ .Release.Name }}"}
data: {version: "{{ .Chart.Version }}"}
`

// define adds a kind at version 1.0.0 of its chart. Versions 1.1.0 and 2.0.0 are published too.
func define(t *testing.T, kind string) fixture {
	t.Helper()
	def, repository := kinds.New(t, kind, ""), env.ChartRepository(t, "default")
	for _, version := range []string{"1.0.0", "1.1.0", "2.0.0"} {
		repository.Add(t, testenv.Chart{Name: def.Name, Version: version, Files: map[string]string{"templates/all.yaml": template}})
	}
	def.Spec.Release.Chart.SourceRef.Name = repository.Name
	kinds.Define(t, env, def)
	f := fixture{T: t, def: def, namespace: env.Namespace(t)}
	f.rollout("status").OK(t)
	return f
}

func (f fixture) order(name, spec string) apps.App {
	f.Helper()
	return apps.Order(f, env, f.def.Spec.Application.Kind, f.namespace, name, spec)
}

func (f fixture) rollout(verb string, flags ...string) testenv.Cmd {
	return env.ChandlerCmd(append([]string{"rollout", verb, f.def.Name}, flags...)...)
}

func (f fixture) edit(change func()) {
	f.Helper()
	kinds.Edit(f, env, f.def, change)
}

// rollOut edits the definition, and waits until that has reached every application.
func (f fixture) rollOut(change func()) {
	f.Helper()
	f.edit(change)
	kinds.Await(f, env, f.def, cozyv1.ConditionRolledOut, metav1.ConditionTrue)
}

func (f fixture) awaitReason(reason string) {
	f.Helper()
	testenv.Eventually(f, func() error {
		return testenv.Lacking(kinds.Await(f, env, f.def, cozyv1.ConditionRolledOut, metav1.ConditionFalse).Reason, reason)
	})
}

func (f fixture) field(path string) string {
	f.Helper()
	return env.Kubectl(f, "get", "applicationdefinition", f.def.Name, "-o", "jsonpath="+path)
}

// refusesUndo checks that an undo fails with some words, and changes nothing.
func (f fixture) refusesUndo(words ...string) {
	f.Helper()
	const content = "{.metadata.generation} {.metadata.annotations}"
	before := f.field(content)
	mentions(f.T, f.rollout("undo").Fails(f), append(words, "nothing was changed")...)
	same(f.T, f.field(content), before)
}

func runs(version string) func(*appsv1.Application) error {
	return func(app *appsv1.Application) error {
		if app.Status.Phase != appsv1.PhaseReady || app.Status.Version != version {
			return fmt.Errorf("%s is not ready on %s: %+v", app.Name, version, app.Status)
		}
		return nil
	}
}

func mentions(t *testing.T, text string, parts ...string) {
	t.Helper()
	kinds.Check(t, testenv.Lacking(text, parts...))
}

func omits(t *testing.T, text, part string) {
	t.Helper()
	if strings.Contains(text, part) {
		t.Errorf("want no %q in:\n%s", part, text)
	}
}

func same(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
