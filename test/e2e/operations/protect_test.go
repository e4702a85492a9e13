package operations

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/apps"
	"github.com/chandler-io/chandler/test/internal/testenv/kinds"
	"github.com/chandler-io/chandler/test/internal/testenv/widget"
)

func TestProtectionHoldsAgainstEveryDeletion(t *testing.T) {
	t.Parallel()
	top := apps.Order(t, env, "Tenant", "tenant-root", "safe", "{}").WaitReady(t)
	apps.Order(t, env, "Tenant", "tenant-safe", "inner", "{}").WaitReady(t)
	sibling := apps.Order(t, env, "Tenant", "tenant-safe", "other", "{}").WaitReady(t)
	const namespace = "tenant-safe-inner"
	env.Apply(t, namespace, "{apiVersion: apps.cozystack.io/v1alpha1, kind: Postgres, metadata: {name: db}, protected: true, spec: {replicas: 1}}")
	db := apps.App{Env: env, Kind: "Postgres", Namespace: namespace, Name: "db"}

	deletions := []string{
		"namespace tenant-safe-inner", "namespace tenant-safe", "namespace tenant-root",
		"helmrelease tenant-inner -n tenant-safe", "helmrelease tenant-safe -n tenant-root",
		"tenant inner -n tenant-safe", "tenant safe -n tenant-root", "postgres db -n " + namespace, "helmrelease postgres-db -n " + namespace,
		"postgres db --force --grace-period=0 -n " + namespace, "postgres db --cascade=orphan -n " + namespace, "postgres db --cascade=foreground -n " + namespace,
		"--raw /apis/apps.cozystack.io/v1alpha1/namespaces/" + namespace + "/postgreses",
	}
	for _, deletion := range deletions {
		wantText(t, env.KubectlCmd(strings.Fields("delete "+deletion)...).Fails(t), "protected")
	}
	wantText(t, env.KubectlCmd("delete", "tenant", "safe", "--dry-run=server").Fails(t), "Postgres db in namespace "+namespace)
	// A protected Tenant keeps its own namespace.
	mustSet(t, sibling, "protected: true")
	wantText(t, env.KubectlCmd("delete", "namespace", "tenant-safe-other").Fails(t), "Tenant other in namespace tenant-safe")
	mustSet(t, sibling, "protected: false")
	sibling.Delete(t)
	wantRefusal(t, env.Client.DeleteAllOf(t.Context(), top.Object(t, ""), client.InNamespace("tenant-safe")), "protected")
	// With a finalizer, a deletion is only an update of the release.
	mustSet(t, db, "metadata: {finalizers: [example.com/hold]}")
	wantRefusal(t, env.Client.Delete(t.Context(), db.Object(t, "")), "protected")
	mustSet(t, db.WaitReady(t), "metadata: {finalizers: null}")

	// A mark that is removed by hand comes back.
	env.Kubectl(t, "label", "namespace", "tenant-safe", "chandler.io/holds-protected-")
	testenv.Eventually(t, func() error {
		return testenv.Lacking(env.KubectlCmd("delete", "namespace", "tenant-safe", "--dry-run=server").Run(t).Stderr, "protected")
	})

	// Lifting it holds at once, and starts no upgrade.
	mustSet(t, db, "protected: false")
	env.Kubectl(t, "delete", "namespace", "tenant-safe", "--dry-run=server")
	want(t, "Helm revision", helmRevision(t, db.WaitReady(t)), 1)
	kinds.Check(t, env.Client.Delete(t.Context(), top.Object(t, "")))
	env.Kubectl(t, "wait", "--for=delete", "namespace/"+namespace, "--timeout=2m")
}

func TestANamespaceIsHeldUntilItsLastProtectionIsLifted(t *testing.T) {
	t.Parallel()
	kind, namespace := widget.Define(t, env, "Keeper"), env.Namespace(t)
	a, b := kind.Order(t, namespace, "a", "{}"), kind.Order(t, namespace, "b", "{}")
	deletion := env.KubectlCmd("delete", "namespace", namespace, "--dry-run=server")
	mustSet(t, a, "protected: true")
	mustSet(t, b, "protected: true")
	mustSet(t, a, "protected: null")
	wantText(t, deletion.Fails(t), "Keeper b")
	// An administrator can lift it without Chandler.
	env.Kubectl(t, "label", "-n", namespace, "helmrelease", b.Release(), "chandler.io/protected-")
	want(t, "protected", get(t, namespace, "keeper/b", "{.protected}"), "false")
	testenv.Eventually(t, func() error { return testenv.Lacking(deletion.Run(t).Stdout, "deleted") })

	mustSet(t, a, "metadata: {finalizers: [example.com/hold]}")
	kinds.Check(t, env.Client.Delete(t.Context(), a.Object(t, "")))
	wantRefusal(t, set(t, a, "protected: true"), "protected", "being deleted")
}

func TestNothingIsProtectedInADeletedNamespace(t *testing.T) {
	t.Parallel()
	app := widget.Define(t, env, "Latecomer").Order(t, env.Namespace(t), "a", "{}")
	// Kubernetes does not empty a namespace that has lost its own finalizer, so this one stays as it is just after a deletion.
	namespace := &corev1.Namespace{}
	testenv.Eventually(t, func() error {
		kinds.Check(t, env.Client.Get(t.Context(), client.ObjectKey{Name: app.Namespace}, namespace))
		namespace.Finalizers, namespace.Spec.Finalizers = []string{"example.com/hold"}, nil
		return env.Client.SubResource("finalize").Update(t.Context(), namespace)
	})
	kinds.Check(t, env.Client.Delete(t.Context(), namespace))
	wantRefusal(t, set(t, app, "protected: true"), "protected", "being deleted")
	want(t, "the application's own deletion", get(t, app.Namespace, "latecomer/a", "{.metadata.deletionTimestamp}"), "")
}
