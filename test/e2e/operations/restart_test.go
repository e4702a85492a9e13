package operations

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/controller/readiness/objects"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/kinds"
	"github.com/chandler-io/chandler/test/internal/testenv/widget"
)

func TestARestartReplacesEachPodInTurn(t *testing.T) {
	t.Parallel()
	app := widget.Define(t, env, "Roller").Order(t, env.Namespace(t), "a", "{replicas: 2, extra: ["+
		owner("StatefulSet", "manual", "replicas: 2, updateStrategy: {type: OnDelete}")+", "+owner("Deployment", "web", "replicas: 2")+"]}").WaitReady(t)
	var before corev1.PodList
	kinds.Check(t, env.Client.List(t.Context(), &before, client.InNamespace(app.Namespace)))
	had, revision := possessions(t, app), helmRevision(t, app)
	changes, err := env.Client.Watch(t.Context(), &corev1.PodList{},
		&client.ListOptions{Namespace: app.Namespace, Raw: &metav1.ListOptions{ResourceVersion: before.ResourceVersion, TimeoutSeconds: new(int64(600))}})
	kinds.Check(t, err)
	defer changes.Stop()

	result := chandler(app, "restart").Run(t)
	want(t, "output", result.Stdout, "roller/a restarted\n")
	wantText(t, result.Stderr, "no container runs")
	want(t, "possessions", possessions(t, app), had)
	want(t, "Helm revision", helmRevision(t, app), revision)

	// Replay what happened, until every old pod has gone and all are ready again.
	ready, old := map[types.UID]bool{}, map[types.UID]bool{}
	for _, pod := range before.Items {
		ready[pod.UID], old[pod.UID] = true, true
	}
	if now := pods(t, app.Namespace); slices.ContainsFunc(now, func(pod corev1.Pod) bool { return old[pod.UID] && pod.DeletionTimestamp == nil }) {
		t.Fatal("an old pod was left when the command returned")
	}
	for change := range changes.ResultChan() {
		pod, ok := change.Object.(*corev1.Pod)
		if !ok {
			t.Fatal(change.Object)
		}
		delete(ready, pod.UID)
		if change.Type == watch.Deleted {
			delete(old, pod.UID)
		} else if pod.DeletionTimestamp == nil && objects.IsReady(pod) {
			ready[pod.UID] = true
		}
		if len(ready) < len(before.Items)-1 {
			t.Fatalf("only %d of %d pods were ready after a change of %s", len(ready), len(before.Items), pod.Name)
		}
		if len(old) == 0 && len(ready) == len(before.Items) {
			return
		}
	}
	t.Fatalf("%d old pods were never replaced", len(old))
}

func TestPodsThatDoNotComeBackSpareTheRest(t *testing.T) {
	t.Parallel()
	app := widget.Define(t, env, "Stuck").Order(t, env.Namespace(t), "a", "{extra: ["+owner("StatefulSet", "the-last", "")+"]}").WaitReady(t)
	spared := get(t, app.Namespace, "pod/the-last-0", "{.metadata.uid}")
	env.Apply(t, app.Namespace, "{apiVersion: v1, kind: ResourceQuota, metadata: {name: q}, spec: {hard: {pods: 0}}}")
	env.Kubectl(t, "wait", "-n", app.Namespace, "quota/q", "--for=jsonpath={.status.used.pods}=2", "--timeout=2m")
	want(t, "output", chandler(app, "restart", "--wait=false").OK(t), "stuck/a: restart requested\n")
	widget.Await(t, app, "", appsv1.ReasonQuotaExceeded)
	want(t, "the later pod", get(t, app.Namespace, "pod/the-last-0", "{.metadata.uid}"), spared)

	env.Kubectl(t, "delete", "-n", app.Namespace, "quota/q")
	app.WaitReady(t)
	if get(t, app.Namespace, "pod/the-last-0", "{.metadata.uid}") == spared {
		t.Error("it was ready before the last pod had been restarted")
	}
}

func TestARestartReplacesPodsThatHang(t *testing.T) {
	t.Parallel()
	app := widget.Define(t, env, "Hanger").Order(t, env.Namespace(t), "a",
		"{extra: ["+owner("StatefulSet", "manual", "updateStrategy: {type: OnDelete}")+", "+owner("StatefulSet", "partly", "replicas: 2")+"]}").WaitReady(t)
	for _, pod := range []string{"hanger-a-0", "manual-0", "partly-0"} {
		env.Kubectl(t, "annotate", "-n", app.Namespace, "pod", pod, "--overwrite", "sandbox.chandler.io/hold=true")
		env.Kubectl(t, "patch", "-n", app.Namespace, "pod", pod, "--subresource=status", "-p", `{"status":{"conditions":[{"type":"Ready","status":"False"}]}}`)
	}
	widget.Await(t, app, appsv1.PhaseDegraded, "")
	chandler(app, "restart", "--timeout=2m").OK(t)
}

func TestStampsReachTheChartAndStayHidden(t *testing.T) {
	t.Parallel()
	kind := widget.Define(t, env, "Stamper", func(def *cozyv1.ApplicationDefinition) {
		def.Spec.Operations.Restart = &cozyv1.StampOperation{Stamp: "restartedAt"}
		def.Spec.Operations.Rotate = &cozyv1.StampOperation{Stamp: "auth.rotatedAt"}
	})
	app := kind.Order(t, env.Namespace(t), "a", "{auth: {user: me}}").WaitReady(t)
	stamps := func() []string {
		return strings.Fields(get(t, app.Namespace, "helmrelease/"+app.Release(), "{.spec.values.auth.rotatedAt} {.spec.values.restartedAt}"))
	}
	chandler(app, "rotate").OK(t)
	want(t, "Helm revision when rotate returns", helmRevision(t, app), 2)
	chandler(app, "restart").OK(t)
	first := stamps()
	want(t, "stamps", len(first), 2)
	for _, stamp := range first {
		_, err := time.Parse(time.RFC3339Nano, stamp)
		kinds.Check(t, err)
	}
	want(t, "spec", get(t, app.Namespace, "stamper/a", "{.spec}"), `{"auth":{"user":"me"}}`)
	wantRefusal(t, app.TryEdit(t, "{auth: {rotatedAt: now}}"), "spec.auth.rotatedAt", "fixed")

	// Neither an edit that removes the object around a stamp, nor a dry run, nor a rollout is a request.
	app.Edit(t, "{auth: null}").WaitReady(t)
	env.KubectlCmd("create", "--raw", fmt.Sprintf("/apis/apps.cozystack.io/v1alpha1/namespaces/%s/stampers/a/rotate?dryRun=All", app.Namespace), "-f", "-").OK(t)
	kind.Repository.Add(t, kind.Chart(t, "1.1.0", ""))
	kinds.Edit(t, env, kind.Definition, func() {
		kind.Definition.Spec.Release.Chart.Version, kind.Definition.Spec.Release.Values = "1.1.0", kinds.JSON(t, "{cpu: 20m}")
	})
	app.Wait(t, func(got *appsv1.Application) error { return testenv.Lacking(got.Status.Version, "1.1.0") })
	want(t, "stamps", fmt.Sprint(stamps()), fmt.Sprint(first))

	// An older chart might ignore the stamp, and the user would believe that the old password is dead.
	mustSet(t, app, "appVersion: 1.0.0")
	app.WaitReady(t)
	wantText(t, chandler(app, "rotate").Fails(t), "appVersion pins it to chart version 1.0.0")
	chandler(app, "restart").OK(t)
	want(t, "stamps", fmt.Sprint(stamps()), fmt.Sprint(first))
}
