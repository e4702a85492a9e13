package tenants

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/apps"
)

func podCount(t *testing.T, namespaces ...string) (n int) {
	t.Helper()
	for _, namespace := range namespaces {
		var pods corev1.PodList
		must(t, env.Client.List(t.Context(), &pods, client.InNamespace(namespace)))
		n += len(pods.Items)
	}
	return n
}

// belongings identifies the volumes, addresses and passwords of a namespace.
func belongings(t *testing.T, namespace string) string {
	t.Helper()
	return env.Kubectl(t, "get", "pvc,services", "-n", namespace, "-o", `jsonpath={range .items[*]}{.metadata.uid} {.metadata.deletionTimestamp}{"\n"}{end}`) +
		env.Kubectl(t, "get", "secrets", "-n", namespace, "--field-selector=type=Opaque", "-o", "jsonpath={.items[*].data}")
}

func waitPhase(t *testing.T, app apps.App, phase appsv1.Phase) {
	t.Helper()
	app.Wait(t, func(found *appsv1.Application) error { return same("phase", phase, found.Status.Phase) })
}

func TestSuspensionStopsAllBelowAndKeepsItsData(t *testing.T) {
	t.Parallel()
	r := newReseller(t, "late", "{subTenants: {max: 2}}")
	child := newTenant(t, r.namespace, "a", "")
	running := apps.Order(t, env, "Postgres", child, "running", "{replicas: 1}")
	paused := apps.Order(t, env, "Postgres", r.namespace, "paused", "{replicas: 1}")
	// No pause reaches this pod, as none reaches those of some operators.
	defineKind(t, "Unpausable", "operations: {cannotPause: nothing stops it}")
	stubborn := apps.Order(t, env, "Unpausable", child, "a", objects(pod("containers: [{name: c, image: i}]")))
	env.Apply(t, r.namespace, `{apiVersion: apps/v1, kind: Deployment, metadata: {name: loose}, spec: {selector: {matchLabels: {app: loose}},
  template: {metadata: {labels: {app: loose}}, spec: {containers: [{name: c, image: i}]}}}}`)
	// This chart pauses itself, and then renders neither its pod nor its claim.
	defineKind(t, "Napper", "operations: {pause: {values: {objects: []}}}")
	napper := apps.Order(t, env, "Napper", child, "a", objects("{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: nap}, spec: "+claimSpec+"}",
		"{apiVersion: v1, kind: Pod, metadata: {name: nap}, spec: {containers: [{name: c, image: i}]}}"))
	for _, app := range []apps.App{running, paused, stubborn, napper} {
		app.WaitReady(t)
	}
	must(t, r.edit(t, paused, "paused: true"))
	waitPhase(t, paused, appsv1.PhasePaused)
	before := belongings(t, r.namespace) + belongings(t, child)

	own := tenantIn(cozyv1.RootTenant, "late")
	own.Edit(t, "{suspended: true}").WaitReady(t).WaitCondition(t, "Ready", metav1.ConditionTrue, "no pod runs")
	must(t, same("pods", 0, podCount(t, r.namespace, child)))
	running.WaitCondition(t, "Ready", metav1.ConditionFalse, "Its tenant is suspended")
	waitPhase(t, stubborn, appsv1.PhasePaused)
	must(t, refusedWith("tenant-suspended", startPod(t, child, "1")))
	waitRow(t, env.KubectlCmd("get", "tenants", "-n", r.namespace), "true")

	// However its admins got their role, they only read.
	env.Kubectl(t, "create", "rolebinding", "ci", "-n", child, "--clusterrole=chandler-admin", "--user=robot")
	for _, who := range []person{r, adminOf(t, child), {env.ClientFor(t, env.As("robot")), child}} {
		testenv.Eventually(t, func() error { return who.Get(t.Context(), key(child, running.Name), running.Object(t, "")) })
		for what, err := range map[string]error{
			"an edit":    who.edit(t, running, "spec: {replicas: 2}"),
			"a deletion": who.Delete(t.Context(), running.Object(t, "")),
			"an order":   who.Create(t.Context(), apps.App{Kind: "Redis", Namespace: child, Name: "r"}.Object(t, "")),
			"a backup": who.Create(t.Context(), object(t, child,
				"{apiVersion: chandler.io/v1alpha1, kind: ApplicationBackup, metadata: {name: b}, spec: {applicationRef: {kind: Postgres, name: running}}}")),
		} {
			if forbidden(err) != nil || refusedWith("suspended", err) != nil {
				t.Errorf("%s by an admin of %s: got %v, want a refusal for the suspension", what, who.namespace, err)
			}
		}
	}
	must(t, refusedWith("is suspended", r.order(t, "b", "")))
	must(t, forbidden(r.edit(t, own, "spec: {suspended: false}")))
	// Those above may write, and that starts nothing.
	must(t, adminOf(t, cozyv1.RootTenant).edit(t, running, "paused: false"))
	waitPhase(t, running, appsv1.PhasePaused)

	own.Edit(t, "{suspended: false}").WaitReady(t)
	running.WaitReady(t)
	stubborn.WaitReady(t)
	napper.WaitReady(t)
	paused.WaitCondition(t, "Ready", metav1.ConditionFalse, "Resume it")
	testenv.Eventually(t, func() error { return same("pods of the Deployment", 1, podCount(t, r.namespace)) })
	must(t, same("volumes, addresses and passwords", before, belongings(t, r.namespace)+belongings(t, child)))
	testenv.Eventually(t, func() error { return r.edit(t, paused, "paused: false") })
}

func TestOnlyThoseAboveASuspensionLiftIt(t *testing.T) {
	t.Parallel()
	r := newReseller(t, "judge", "{subTenants: {max: 2}}")
	must(t, r.order(t, "a", "{subTenants: {max: 1}}"))
	a := tenantIn(r.namespace, "a").WaitReady(t)
	must(t, r.edit(t, a, "spec: {suspended: true}"))
	a.WaitCondition(t, "Ready", metav1.ConditionTrue, "no pod runs")
	must(t, r.edit(t, a, "spec: {suspended: false}"))

	for name, suspend := range map[string]func(){
		"by the platform": func() { a.Edit(t, "{suspended: true}") },
		"by the reseller and then the platform": func() {
			must(t, r.edit(t, a, "spec: {suspended: true}"))
			must(t, env.Client.Patch(t.Context(), a.Object(t, ""), mergePatch(t, "{metadata: {labels: {unpaid: 'true'}}, spec: {suspended: true}}")))
		},
	} {
		suspend()
		must(t, r.edit(t, a, "spec: {billing: {name: "+name+"}}"))
		for what, err := range map[string]error{
			"false":      r.edit(t, a, "spec: {suspended: false}"),
			"no field":   r.edit(t, a, "spec: {suspended: null}"),
			"a deletion": r.Delete(t.Context(), a.Object(t, "")),
		} {
			if problem := refusedWith("suspended from tenant-root", err); problem != nil {
				t.Error(fmt.Errorf("suspended %s, %s: %w", name, what, problem))
			}
		}
		a.Edit(t, "{suspended: false}").WaitReady(t)
	}

	apps.Order(t, env, "Tenant", "tenant-judge-a", "b", "{suspended: true}").WaitReady(t)
	must(t, refusedWith("tenant-judge-a-b was suspended from tenant-root", r.Delete(t.Context(), a.Object(t, ""))))

	// Neither the garbage collector nor the removal of a finalizer deletes it for the reseller.
	must(t, r.edit(t, a, "metadata: {ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: absent, uid: none}]}"))
	must(t, refusedWith("remove metadata.ownerReferences", env.Client.Delete(t.Context(), a.Object(t, ""), client.DryRunAll)))
	must(t, r.edit(t, a, "metadata: {ownerReferences: null, finalizers: [example.com/hold]}"))
	must(t, env.Client.Delete(t.Context(), a.Object(t, "")))
	must(t, refusedWith("suspended from tenant-root", r.edit(t, a, "metadata: {finalizers: null}")))
	must(t, env.Client.Patch(t.Context(), a.Object(t, ""), mergePatch(t, "metadata: {finalizers: null}")))
	waitGone(t, key("", "tenant-judge-a-b"), &corev1.Namespace{})
}
