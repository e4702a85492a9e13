//go:build long

// Package restore follows the steps of docs/backup.md. Neither Velero nor etcdutl runs: objects are copied as Velero
// copies them, and etcd's directory stands for its snapshot.
package restore

import (
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	"github.com/chandler-io/chandler/internal/sandbox/layout"
	"github.com/chandler-io/chandler/test/internal/metered"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/apps"
	"github.com/chandler-io/chandler/test/internal/testenv/sample"
	"github.com/chandler-io/chandler/test/need"
)

// endedPod has come and gone before the backup, so its usage is in the store alone.
const endedPod = "ended"

// backup is all that docs/backup.md says to save, with what the platform showed at that time.
type backup struct {
	etcd    testenv.EtcdCopy
	objects archive
	// store is the directory of a copy of the usage store.
	store string

	inventory   sample.Inventory
	credentials string
	// billArgs ask for the usage of endedPod, and bill is the answer.
	billArgs []string
	bill     string
}

func TestRestore(t *testing.T) {
	env := testenv.Start(t, testenv.Options{Without: []string{layout.Console}})
	from := time.Now()
	sample.Fill(t, env)
	sample.RunPod(t, env, endedPod)
	b := &backup{billArgs: append(sample.BillArgs(from, time.Now(), "csv"), "--workload", endedPod)}
	startDeletion(t, env)
	sample.WaitStored(t, env, endedPod)

	b.inventory, b.credentials = sample.Take(t, env), credentials(t, env)
	b.bill = sample.Output(t, env.ChandlerCmd(b.billArgs...))
	metered.Must(t, testenv.Lacking(b.bill, endedPod))
	b.etcd, b.objects = env.CopyEtcd(t), saveObjects(t, env)
	b.store = copyStore(t, env)

	t.Run("from a snapshot of etcd", func(t *testing.T) { b.restoreEtcd(t, env) })
	t.Run("object by object, into a new cluster", b.restoreObjects)
}

// startDeletion leaves an application that only its own finalizer keeps.
func startDeletion(t *testing.T, env *testenv.Env) {
	object := sample.App(env, "Redis", "cache").Object(t, "")
	metered.Must(t, env.Client.Delete(t.Context(), object))
}

func credentials(t *testing.T, env *testenv.Env) (text string) {
	testenv.Eventually(t, func() error {
		text = sample.Output(t, env.ChandlerCmd(sample.AsAdmin("credentials", "postgres/db", "--output", "env")...))
		return testenv.Lacking(text, "PASSWORD=")
	})
	return text
}

// copyStore does what vmbackup does: it has the store take a snapshot, and copies that.
func copyStore(t *testing.T, env *testenv.Env) string {
	answer, err := http.Post(env.URL(layout.VictoriaMetrics)+"/snapshot/create", "", nil)
	metered.Must(t, err)
	defer answer.Body.Close()
	var created struct{ Snapshot string }
	metered.Must(t, json.NewDecoder(answer.Body).Decode(&created))
	snapshot, dir := filepath.Join(env.Dir, "data", layout.VictoriaMetrics, "snapshots", created.Snapshot), filepath.Join(t.TempDir(), "store")
	testenv.Command(need.Program(t, "cp"), "-RL", snapshot, dir).OK(t)
	return dir
}

func (b *backup) restoreEtcd(t *testing.T, env *testenv.Env) {
	later := apps.Order(t, env, "Queue", sample.Tenant, "later", "{}").WaitReady(t)
	sample.App(env, "Queue", "mail").Edit(t, "{size: 9Gi}").WaitReady(t)

	controllers := []string{layout.Controller, layout.Server, layout.Flux, layout.ControllerManager, layout.Scheduler, layout.KWOK}
	for _, name := range controllers {
		env.Crash(t, name)
	}
	env.RestoreEtcd(t, b.etcd)
	for _, name := range controllers {
		env.Start(t, name)
	}

	b.inventory.Check(t, env)
	if _, err := later.Get(t); !apierrors.IsNotFound(err) {
		t.Errorf("an application from after the snapshot: %v", err)
	}
	b.checkWorks(t, env)
}

func (b *backup) restoreObjects(t *testing.T) {
	env := testenv.Start(t, testenv.Options{
		Without: []string{layout.Console},
		Args:    map[string][]string{layout.VictoriaMetrics: {"-storageDataPath=" + b.store}},
	})
	env.Stop(t, layout.Flux)
	b.objects.platform.restore(t, env)
	env.Kubectl(t, "wait", "--timeout=2m", "--for=condition=Established", "applicationdefinitions", "--all")
	b.objects.tenants.restore(t, env)
	env.Start(t, layout.Flux)
	sample.WaitReady(t, env)

	for _, app := range sample.Applications(env) {
		got, err := app.Get(t)
		metered.Must(t, err)
		if len(got.OwnerReferences) > 0 || got.DeletionTimestamp != nil {
			t.Errorf("%s %s would be deleted: it has owners %v and deletion time %v", app.Kind, app.Name, got.OwnerReferences, got.DeletionTimestamp)
		}
	}
	b.inventory.Without("metadata.uid", "metadata.creationTimestamp", "metadata.ownerReferences", "metadata.deletionTimestamp").Check(t, env)
	if bill := sample.Output(t, env.ChandlerCmd(b.billArgs...)); bill != b.bill {
		t.Errorf("the bill (-before +after):\n%s", cmp.Diff(b.bill, bill))
	}
	metered.Must(t, testenv.Lacking(env.ChandlerCmd(b.billArgs...).Run(t).Stderr, "BeforeMetering"))
	checkMonitorIsAdopted(t, env)
	b.checkWorks(t, env)
	b.checkApplicationsRestoredToo(t, env)
}

// checkMonitorIsAdopted leaves a definition's monitor with no owner, as it is if it is restored before the controller makes it.
func checkMonitorIsAdopted(t *testing.T, env *testenv.Env) {
	monitor := metered.Monitor(sample.Tenant, "queue-orders-broker")
	metered.Patch(t, env, monitor, `{"metadata":{"ownerReferences":null}}`)
	testenv.Eventually(t, func() error {
		owners := env.Kubectl(t, "get", "-n", sample.Tenant, "workloadmonitor", monitor.Name, "-o", "jsonpath={.metadata.ownerReferences}")
		return testenv.Lacking(owners, "queue-orders")
	})
}

// checkWorks checks that the tenant can read its credentials, that edits reach charts, and that pods are counted.
func (b *backup) checkWorks(t *testing.T, env *testenv.Env) {
	sample.App(env, "Postgres", "db").Edit(t, "{replicas: 3}").WaitReady(t).WaitCondition(t, appsv1.ConditionWorkloadsReady, "True", "")
	metered.Workload(t, env, sample.Tenant, "pod-postgres-db-replica-1", nil)
	if got := credentials(t, env); got != b.credentials {
		t.Errorf("credentials (-before +after):\n%s", cmp.Diff(b.credentials, got))
	}
}

// checkApplicationsRestoredToo restores an application as well as its HelmRelease, in either order.
func (b *backup) checkApplicationsRestoredToo(t *testing.T, env *testenv.Env) {
	mail := sample.App(env, "Queue", "mail")
	if err := env.Client.Create(t.Context(), sample.AsRestored(b.objects.applications.find(t, "Queue", mail.Name))); !apierrors.IsAlreadyExists(err) {
		t.Errorf("restoring an application after its HelmRelease: %v", err)
	}

	mail.Delete(t)
	metered.Create(t, env, sample.AsRestored(b.objects.applications.find(t, "Queue", mail.Name)))
	if err := env.Client.Create(t.Context(), sample.AsRestored(b.objects.tenants.find(t, "HelmRelease", mail.Release()))); !apierrors.IsAlreadyExists(err) {
		t.Errorf("restoring a HelmRelease after its application: %v", err)
	}
	mail.WaitReady(t).Wait(t, func(got *appsv1.Application) error {
		if string(got.Spec.Raw) != `{"size":"2Gi"}` {
			return fmt.Errorf("the spec is %s", got.Spec.Raw)
		}
		return nil
	})
}
