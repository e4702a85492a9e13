package status

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/fluxcd/pkg/apis/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	"github.com/chandler-io/chandler/test/internal/tenant"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/apps"
	"github.com/chandler-io/chandler/test/internal/testenv/kinds"
	"github.com/chandler-io/chandler/test/internal/testenv/widget"
)

// awaitBack deletes an object, and waits until there is another of its name.
func awaitBack(t *testing.T, namespace, object string) {
	t.Helper()
	uid := func() string {
		return env.Kubectl(t, "get", "-n", namespace, object, "--ignore-not-found", "-o", "jsonpath={.metadata.uid}")
	}
	before := uid()
	env.Kubectl(t, "delete", "-n", namespace, object, "--wait=false")
	testenv.Eventually(t, func() error {
		if now := uid(); now == "" || now == before {
			return fmt.Errorf("%s is not back", object)
		}
		return nil
	})
}

func awaitRestored(t *testing.T, app apps.App) {
	t.Helper()
	testenv.Eventually(t, func() error {
		if drift := kinds.Release(t, env, app.Namespace, app.Release()).Spec.DriftDetection; drift != nil {
			return fmt.Errorf("drift detection is still %+v", drift)
		}
		return nil
	})
	app.WaitReady(t)
}

// The chart makes a new password each time that it is rendered.
func TestADeletedSecretComesBackAsItWas(t *testing.T) {
	t.Parallel()
	app := widget.Define(t, env, "Robbed").Order(t, env.Namespace(t), "a", "{}").WaitReady(t)
	get := func(object, path string) string {
		return env.Kubectl(t, "get", "-n", app.Namespace, object, "-o", "jsonpath="+path)
	}
	password := get("secret/robbed-a", "{.data.password}")
	env.Kubectl(t, "scale", "-n", app.Namespace, "statefulset/robbed-a", "--replicas=2")
	awaitBack(t, app.Namespace, "secret/robbed-a")
	awaitRestored(t, app)
	if now, replicas := get("secret/robbed-a", "{.data.password}"), get("statefulset/robbed-a", "{.spec.replicas}"); now != password || replicas != "2" {
		t.Errorf("the password was %s and is %s; 2 replicas have become %s", password, now, replicas)
	}
	object := app.Object(t, "")
	kinds.Check(t, env.Client.Get(t.Context(), client.ObjectKeyFromObject(object), object))
	env.AwaitEvents(t, object, "ObjectMissing", "Restoring")
}

func TestATenantGetsItsQuotaAndNamespaceBack(t *testing.T) {
	t.Parallel()
	app := apps.Order(t, env, "Tenant", "tenant-root", "drift", "{quota: {cpu: 2}}").WaitReady(t)
	awaitBack(t, "tenant-drift", "resourcequota/tenant")
	awaitRestored(t, app)
	awaitBack(t, "tenant-drift", "namespace/tenant-drift")
	widget.Await(t, app, appsv1.PhaseReady, "")
	awaitRestored(t, app)
	env.Kubectl(t, "get", "-n", "tenant-drift", "resourcequota/tenant", "networkpolicy/tenant", "limitrange/tenant")
}

func TestALostVolumeIsNotReplacedByAnEmptyOne(t *testing.T) {
	t.Parallel()
	k := widget.Define(t, env, "Emptied")
	app := k.Order(t, env.Namespace(t), "a", "{extra: ["+bigClaim+"]}").WaitReady(t)
	generation := kinds.Release(t, env, app.Namespace, app.Release()).Generation
	env.Kubectl(t, "delete", "-n", app.Namespace, "pvc/c", "secret/emptied-a")
	widget.Await(t, app, appsv1.PhaseDegraded, "ObjectMissing", "PersistentVolumeClaim c has been deleted, and data")
	k.Repository.Add(t, k.Chart(t, "2.0.0", ""))
	kinds.Edit(t, env, k.Definition, func() { k.Definition.Spec.Release.Chart.Version = "2.0.0" })
	testenv.Eventually(t, func() error {
		return testenv.Lacking(kinds.Await(t, env, k.Definition, "RolledOut", "False").Message, "an upgrade would make an empty one")
	})
	testenv.Consistently(t, 2*time.Second, func() error {
		if now := kinds.Release(t, env, app.Namespace, app.Release()).Generation; now != generation {
			return errors.New("a restore or an upgrade was asked for")
		}
		return nil
	})
}

func TestAnEditOfWhatToKeepCountsAtDeletion(t *testing.T) {
	t.Parallel()
	admin := tenant.New(t, env, "keeper")
	kept := func(name string) {
		t.Helper()
		if deleted := env.Kubectl(t, "get", "-n", admin.Namespace, "pvc/data-postgres-"+name+"-primary-0", "-o", "jsonpath={.metadata.deletionTimestamp}"); deleted != "" {
			t.Errorf("the volume of %s was deleted at %s", name, deleted)
		}
	}
	t.Run("while an upgrade is stuck", func(t *testing.T) {
		env.Apply(t, admin.Namespace, limitRange)
		app := admin.Order(t, "Postgres", "stuck", "{replicas: 1}").Edit(t, "{resources: {cpu: 2}}")
		widget.Await(t, app, appsv1.PhaseFailed, "LimitRangeViolated")
		app.Edit(t, "{keepVolume: true}")
		testenv.Eventually(t, func() error { return client.IgnoreNotFound(env.Client.Delete(t.Context(), app.Object(t, ""))) })
		env.Kubectl(t, "wait", "-n", admin.Namespace, "postgres/stuck", "--for=delete", "--timeout=2m")
		kept("stuck")
	})
	t.Run("while it cannot be applied", func(t *testing.T) {
		app := admin.Order(t, "Postgres", "frozen", "{replicas: 1}")
		suspend := func(on bool) {
			env.Kubectl(t, "patch", "-n", admin.Namespace, "helmrelease/postgres-frozen", "--type=merge", "-p", fmt.Sprintf(`{"spec":{"suspend":%t}}`, on))
		}
		suspend(true)
		app.Edit(t, "{keepVolume: true}").Edit(t, "{size: 11Gi}")
		for _, dryRun := range []string{"--dry-run=server", "--dry-run=none"} {
			kinds.Check(t, testenv.Lacking(admin.Kubectl("delete", "postgres/frozen", dryRun).Fails(t), "spec.keepVolume", "has not taken effect", "suspended"))
		}
		suspend(false)
		app.WaitReady(t)
		suspend(true) // an edit that has taken effect stands in nobody's way
		app.Delete(t)
		kept("frozen")
	})
}

// The API lets a size or class that never got a volume be changed, and Kubernetes lets neither change in a claim.
func TestADatabaseThatNeverGotAVolumeCanBeMended(t *testing.T) {
	t.Parallel()
	env.Apply(t, "", deadClass)
	namespace := env.Namespace(t)
	postgres := apps.Order(t, env, "Postgres", namespace, "db", "{storageClass: dead, size: 900Gi}")
	redis := apps.Order(t, env, "Redis", namespace, "cache", "{storageClass: dead}")
	for _, app := range []apps.App{postgres, redis} {
		widget.Await(t, app, appsv1.PhaseFailed, "StorageUnavailable")
		app.Edit(t, "{storageClass: standard, size: 1Gi}")
	}
	widget.Await(t, postgres, appsv1.PhaseReady, "")
	widget.Await(t, redis, appsv1.PhaseReady, "")
}

func TestAnUpgradeIsHurriedOnlyOnceTheUnusedClaimsHaveGone(t *testing.T) {
	t.Parallel()
	env.Apply(t, "", deadClass)
	app := apps.Order(t, env, "Postgres", env.Namespace(t), "db", "{replicas: 2, storageClass: dead}")
	widget.Await(t, app, appsv1.PhaseFailed, "StorageUnavailable")
	slow := strings.Fields(env.Kubectl(t, "get", "-n", app.Namespace, "pvc", "-o", "name"))[0]
	setFinalizers := func(list string) {
		env.Kubectl(t, "patch", "-n", app.Namespace, slow, "--type=merge", "-p", `{"metadata":{"finalizers":`+list+`}}`)
	}
	lastRequest := func() string {
		return kinds.Release(t, env, app.Namespace, app.Release()).Annotations[meta.ReconcileRequestAnnotation]
	}
	setFinalizers(`["example.com/slow"]`)

	app.Edit(t, "{replicas: 2, storageClass: standard}")
	before := lastRequest()
	env.Kubectl(t, "wait", "-n", app.Namespace, slow, "--for=jsonpath={.metadata.deletionTimestamp}", "--timeout=2m")
	testenv.Consistently(t, 2*time.Second, func() error {
		if lastRequest() != before {
			return fmt.Errorf("a new try has been asked for while %s is going", slow)
		}
		return nil
	})
	setFinalizers("null")
	widget.Await(t, app, appsv1.PhaseReady, "")
}

func TestARestoreLeavesAloneWhatSomebodyHasPutInPlace(t *testing.T) {
	t.Parallel()
	app := widget.Define(t, env, "Swapped").Order(t, env.Namespace(t), "a", "{extra: [{apiVersion: v1, kind: ConfigMap, metadata: {name: c}}]}").WaitReady(t)
	env.KubectlCmd("replace", "-n", app.Namespace, "-f", "-").Stdin("apiVersion: v1\nkind: Secret\nmetadata: {name: swapped-a}\ndata: {password: bmV3}").OK(t)
	awaitBack(t, app.Namespace, "configmap/c")
	awaitRestored(t, app)
	if password := env.Kubectl(t, "get", "-n", app.Namespace, "secret/swapped-a", "-o", "jsonpath={.data.password}"); password != "bmV3" {
		t.Errorf("the password has become %s", password)
	}
}
