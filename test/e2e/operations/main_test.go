// Package operations tests pausing, restarting, rotating and protecting, on simulated nodes and with a chart that
// knows nothing of them.
package operations

import (
	"fmt"
	"os"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	"github.com/chandler-io/chandler/internal/release"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/apps"
	"github.com/chandler-io/chandler/test/internal/testenv/kinds"
	"github.com/chandler-io/chandler/test/internal/testenv/widget"
)

var env *testenv.Env

func TestMain(m *testing.M) {
	os.Exit(testenv.Main(m, &env, testenv.Options{Without: []string{"console", "victoria-metrics"}}))
}

// chandler returns a command for one application, such as pause.
func chandler(app apps.App, command string, args ...string) testenv.Cmd {
	return env.ChandlerCmd(append([]string{command, strings.ToLower(app.Kind) + "/" + app.Name, "-n", app.Namespace}, args...)...)
}

// set merges YAML into the top of an application.
func set(t *testing.T, app apps.App, fields string) error {
	t.Helper()
	return env.Client.Patch(t.Context(), app.Object(t, ""), client.RawPatch(types.MergePatchType, kinds.JSON(t, fields).Raw))
}

func mustSet(t *testing.T, app apps.App, fields string) {
	t.Helper()
	kinds.Check(t, set(t, app, fields))
}

func awaitPaused(t *testing.T, app apps.App) {
	t.Helper()
	widget.Await(t, app, appsv1.PhasePaused, appsv1.ReasonPaused)
}

func pods(t *testing.T, namespace string) []corev1.Pod {
	t.Helper()
	var list corev1.PodList
	kinds.Check(t, env.Client.List(t.Context(), &list, client.InNamespace(namespace)))
	return list.Items
}

// get prints a JSONPath of objects.
func get(t *testing.T, namespace, objects, path string) string {
	t.Helper()
	return env.Kubectl(t, "get", "-n", namespace, objects, "-o", "jsonpath="+path)
}

// possessions identifies a namespace's volumes, addresses and the password of a widget.
func possessions(t *testing.T, app apps.App) string {
	t.Helper()
	return get(t, app.Namespace, "pvc,services", `{range .items[*]}{.metadata.name} {.metadata.uid} {.metadata.deletionTimestamp} {.spec.clusterIP}{"\n"}{end}`) +
		get(t, app.Namespace, "secret/"+app.Release(), "{.data}")
}

func helmRevision(t *testing.T, app apps.App) int {
	t.Helper()
	return release.Latest(kinds.Release(t, env, app.Namespace, app.Release())).Version
}

func want[T comparable](t *testing.T, what string, got, wanted T) {
	t.Helper()
	if got != wanted {
		t.Fatalf("%s: got %v, want %v", what, got, wanted)
	}
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	kinds.Check(t, testenv.Lacking(text, parts...))
}

func wantRefusal(t *testing.T, err error, parts ...string) {
	t.Helper()
	wantText(t, fmt.Sprint(err), parts...)
}

// template is a pod template in YAML, for a widget's extra objects.
func template(name, restartPolicy string) string {
	return fmt.Sprintf(`{metadata: {labels: {app: %s}}, spec: {restartPolicy: %s, terminationGracePeriodSeconds: 0, containers: [{name: main, image: none}]}}`,
		name, restartPolicy)
}

// owner is a controller of pods in YAML, with more of its spec.
func owner(kind, name, more string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: %s, metadata: {name: %s}, spec: {selector: {matchLabels: {app: %[2]s}}, template: %s, %s}}`,
		kind, name, template(name, "Always"), more)
}
