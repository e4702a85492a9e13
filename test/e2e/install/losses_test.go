package install

import (
	"net/http"
	"net/http/httptest"
	"os"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/sandbox/layout"
	"github.com/chandler-io/chandler/test/internal/metered"
	"github.com/chandler-io/chandler/test/internal/testenv"
)

// TestLosses takes from a platform first its usage store, then its namespace.
func TestLosses(t *testing.T) {
	t.Parallel()
	env := testenv.Start(t, testenv.Options{Without: []string{"console", "victoria-metrics"}})
	t.Run("no store", func(t *testing.T) { restartWithoutAStore(t, env) })
	t.Run("no namespace", func(t *testing.T) { uninstallWithoutANamespace(t, env) })
}

// brokenStore returns the flag for a store that takes nothing, which is enough for metering to be on.
func brokenStore(t *testing.T) string {
	server := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(server.Close)
	return "--usage-store=" + server.URL
}

func restartWithoutAStore(t *testing.T, env *testenv.Env) {
	first, second := brokenStore(t), brokenStore(t)
	meterTo := func(store string) chandlerv1.LedgerStatus {
		env.Restart(t, "controller", store)
		awaitCheck(t, env, 1, "is unreachable or unusable")
		return metered.Ledger(t, env, func(chandlerv1.LedgerStatus) bool { return true }).Status
	}
	switchOff := func() {
		env.Restart(t, "controller")
		awaitCheck(t, env, 0, "metering is off")
	}
	name := meterTo(first).Stores[0].Name
	switchOff()
	if absences := meterTo(first).Absences; len(absences) > 0 {
		t.Errorf("the store has missed nothing, and has absences %+v", absences)
	}
	switchOff()
	if absences := meterTo(second).Absences; len(absences) != 1 || absences[0].Store != name || absences[0].Until != nil {
		t.Errorf("%s has been replaced, and the absences are %+v", name, absences)
	}
}

func uninstallWithoutANamespace(t *testing.T, env *testenv.Env) {
	env.Restart(t, "controller", brokenStore(t))
	ns := metered.Tenant(t, env)
	metered.Create(t, env, metered.Pod(ns, "db", "1"))
	held := metered.Workload(t, env, ns, "pod-db", func(w *cozyv1.Workload) bool { return w.Status.Segment != nil })
	metered.Ledger(t, env, func(s chandlerv1.LedgerStatus) bool { return s.CompleteThrough.Unix() > held.Status.Segment.Start })
	env.Stop(t, "controller")
	// Nothing must wait for it to be ready again, since it loses its rights.
	t.Cleanup(func() { must(t, os.Remove(layout.Dir(env.Dir).HoldFile("controller"))) })

	blocker := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: home, Name: "blocker", Finalizers: []string{"example.com/hold"}}}
	metered.Create(t, env, blocker)
	env.Kubectl(t, "delete", "usagebatches", "--all", "-n", home)
	env.Kubectl(t, "delete", "namespace", home, "--wait=false")
	uninstall := func() {
		t.Helper()
		wantText(t, env.Chandler(t, "uninstall"), "warning: namespace "+home+" has been deleted", "Chandler is uninstalled")
		if w := metered.Workload(t, env, ns, "pod-db", nil); len(w.Finalizers) > 0 {
			t.Errorf("finalizers %v are left", w.Finalizers)
		}
	}
	uninstall()

	metered.Patch(t, env, blocker, `{"metadata": {"finalizers": null}}`)
	metered.Gone(t, env, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: home}})
	held.ResourceVersion = metered.Workload(t, env, ns, "pod-db", nil).ResourceVersion
	must(t, env.Client.Update(t.Context(), held))
	uninstall()
}
