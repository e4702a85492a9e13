//go:build long

// Package overlap upgrades Chandler from the released build under many databases, while old and new controllers run
// side by side.
package overlap

import (
	"fmt"
	"sync"
	"syscall"
	"testing"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	"github.com/chandler-io/chandler/internal/release"
	"github.com/chandler-io/chandler/internal/sandbox/layout"
	"github.com/chandler-io/chandler/test/internal/metered"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/apps"
)

const (
	databases = 30
	// atOnce is the default maxUnavailable of so many.
	atOnce     = databases / 10
	oldVersion = "1.0.0"
)

// witness follows every change of the databases' releases.
type witness struct {
	mu sync.Mutex
	// versions holds, for each release, the chart versions that Flux has tried, in order.
	versions map[string][]string
	// upgrading holds the releases that have left the old version, and have not been ready on another.
	upgrading map[string]bool
	peak      int
}

func watch(t *testing.T, env *testenv.Env, namespace string) *witness {
	w := &witness{versions: map[string][]string{}, upgrading: map[string]bool{}}
	events, err := env.Client.Watch(t.Context(), &helmv2.HelmReleaseList{}, &client.ListOptions{
		Namespace: namespace, Raw: &metav1.ListOptions{TimeoutSeconds: new(int64(3600))},
	})
	metered.Must(t, err)
	t.Cleanup(events.Stop)
	go func() {
		for event := range events.ResultChan() {
			if hr, ok := event.Object.(*helmv2.HelmRelease); ok {
				w.see(hr)
			}
		}
	}()
	return w
}

func (w *witness) see(hr *helmv2.HelmRelease) {
	w.mu.Lock()
	defer w.mu.Unlock()
	tried, last := hr.Status.LastAttemptedRevision, release.ReadHealth(hr).LastReady
	if seen := w.versions[hr.Name]; len(seen) == 0 || seen[len(seen)-1] != tried {
		w.versions[hr.Name] = append(seen, tried)
	}
	asked := hr.Spec.Chart.Spec.Version
	left := tried != oldVersion || (asked != oldVersion && asked != "1.x")
	if left && (last == nil || last.ChartVersion == oldVersion) {
		w.upgrading[hr.Name] = true
	} else {
		delete(w.upgrading, hr.Name)
	}
	w.peak = max(w.peak, len(w.upgrading))
}

// moved returns how many releases Flux has tried another version on.
func (w *witness) moved() (count int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, seen := range w.versions {
		if len(seen) > 1 {
			count++
		}
	}
	return count
}

func TestDatabasesAreUpgradedAFewAtATimeAndOnceEach(t *testing.T) {
	chart, err := chartutil.LoadChartfile(testenv.RepoPath("catalog", "postgres", "chart", "Chart.yaml"))
	metered.Must(t, err)
	options := testenv.Options{Dir: t.TempDir(), Without: []string{layout.Console, layout.VictoriaMetrics}}
	env := testenv.StartReleased(t, options)
	namespace := env.Namespace(t)
	var all []apps.App
	for i := range databases {
		all = append(all, apps.Order(t, env, "Postgres", namespace, fmt.Sprint("db", i), "{replicas: 1}"))
	}
	for _, app := range all {
		app.WaitReady(t)
	}
	d := newDeployment(t, env)
	metered.Must(t, env.Signal(syscall.SIGTERM))

	// The new chart and the new server are there first, and the old controller still leads.
	options.Without = append(options.Without, layout.Controller)
	env = testenv.Start(t, options)
	d.env = env
	w := watch(t, env, namespace)
	oldLeader := d.start(testenv.ReleasedBinary(t))
	oldLeader.awaitLead(t)
	firstNew := d.start(env.Binary)
	asks := 0
	testenv.Consistently(t, 10*time.Second, func() error {
		asks++
		env.Kubectl(t, "annotate", "--overwrite", "-n", "chandler-system", "helmrepository/chandler-catalog", fmt.Sprint("reconcile.fluxcd.io/requestedAt=", asks))
		if moved := w.moved(); moved > 0 {
			return fmt.Errorf("%d databases have followed a replica that does not lead", moved)
		}
		return nil
	})

	oldLeader.stop()
	firstNew.awaitLead(t)
	oldStandby := d.start(testenv.ReleasedBinary(t))
	testenv.EventuallyWithin(t, 5*time.Minute, func() error {
		if moved := w.moved(); moved <= 2*atOnce {
			return fmt.Errorf("%d databases have moved", moved)
		}
		return nil
	})

	// Midway the new leader goes, and only an old controller is there to take over.
	firstNew.stop()
	oldStandby.awaitLog(t, "a newer controller has led")
	if leader := d.leader(); leader != "" {
		t.Fatalf("%s leads", leader)
	}
	d.start(env.Binary).awaitLead(t)
	oldStandby.stop()
	env.Kubectl(t, "wait", "appdef/postgres", "--timeout=10m", fmt.Sprint("--for=jsonpath={.status.rollout.updated}=", databases))

	for _, app := range all {
		app.Env = env
		got, err := app.WaitReady(t).Get(t)
		metered.Must(t, err)
		hr := &helmv2.HelmRelease{}
		metered.Must(t, env.Client.Get(t.Context(), client.ObjectKey{Namespace: namespace, Name: app.Release()}, hr))
		w.mu.Lock()
		versions := fmt.Sprint(w.versions[hr.Name])
		w.mu.Unlock()
		if want := fmt.Sprint([]string{oldVersion, chart.Version}); versions != want || release.Latest(hr).Version != 2 ||
			got.Status.Version != chart.Version || got.Status.Phase != appsv1.PhaseReady {
			t.Errorf("%s went through %s to Helm revision %d, and shows %+v", app.Name, versions, release.Latest(hr).Version, got.Status)
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if t.Logf("at most %d of %d were upgrading at once", w.peak, databases); w.peak == 0 || w.peak > atOnce {
		t.Errorf("%d were upgrading at once, want 1 to %d", w.peak, atOnce)
	}
}
