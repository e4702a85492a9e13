package status

import (
	"errors"
	"fmt"
	"syscall"
	"testing"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/prometheus/procfs"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/release"
	"github.com/chandler-io/chandler/test/internal/metered"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/apps"
	"github.com/chandler-io/chandler/test/internal/testenv/widget"
)

const (
	applications, podsEach, namespaces = 1000, 10, 50
	// restarts pods are each unready for downtime, and one starts in each interval.
	restarts = 500
	downtime = 10 * time.Second
	interval = 40 * time.Millisecond
)

// BenchmarkApplicationPods gives the released controller, and then this one, the same 10,000 pods of real releases.
// Each is started afresh on them, and then sees pods restart.
func BenchmarkApplicationPods(b *testing.B) {
	options := testenv.Options{Dir: b.TempDir(), Without: []string{"console"}}
	env := testenv.StartReleased(b, options)
	k := widget.Define(b, env, "Bench", func(def *cozyv1.ApplicationDefinition) {
		def.Spec.Workloads = []cozyv1.WorkloadTemplate{{Type: "main", MinReplicas: new(int32(1)), Selector: map[string]string{"app": "{{ .release }}"}}}
		def.Annotations = map[string]string{cozyv1.RolloutAnnotation: cozyv1.RolloutPaused}
	})
	var all []apps.App
	for range namespaces {
		namespace := metered.Tenant(b, env)
		for range applications / namespaces {
			all = append(all, k.Order(b, namespace, fmt.Sprint("a", len(all)), fmt.Sprintf("{replicas: %d}", podsEach)))
		}
		for _, app := range all[max(0, len(all)-2*applications/namespaces) : len(all)-applications/namespaces] {
			app.WaitReady(b)
		}
	}
	for _, app := range all {
		app.WaitReady(b)
	}
	b.Run("released", func(b *testing.B) { measure(b, env, all) })

	metered.Must(b, env.Signal(syscall.SIGTERM))
	env = testenv.Start(b, options)
	testenv.EventuallyWithin(b, 10*time.Minute, func() error {
		var releases helmv2.HelmReleaseList
		metered.Must(b, env.Client.List(b.Context(), &releases, client.HasLabels{appsv1.KindLabel}))
		for _, hr := range releases.Items {
			if health := release.ReadHealth(&hr); health.Status != metav1.ConditionTrue {
				return fmt.Errorf("%s is judged %+v", hr.Name, health)
			}
		}
		return nil
	})
	b.Run("current", func(b *testing.B) { measure(b, env, all) })
}

// controller is read from the kernel, since the released one has no metrics.
func controller(b *testing.B, env *testenv.Env) procfs.Proc {
	process, err := procfs.NewProc(env.PID(b, "controller"))
	metered.Must(b, err)
	return process
}

// peakMiB leaves out the pages of the binary. How many of those count as resident depends on how the file was written.
func peakMiB(b *testing.B, env *testenv.Env) float64 {
	status, err := controller(b, env).NewStatus()
	metered.Must(b, err)
	return float64(status.VmHWM-status.RssFile) / (1 << 20)
}

func cpuSeconds(b *testing.B, env *testenv.Env) float64 {
	stat, err := controller(b, env).Stat()
	metered.Must(b, err)
	return stat.CPUTime()
}

// awaitIdle returns the controller's processor time once that has all but stopped growing.
func awaitIdle(b *testing.B, env *testenv.Env) (cpu float64) {
	const window, idle = 3 * time.Second, 0.15
	testenv.EventuallyWithin(b, 5*time.Minute, func() error {
		before := cpuSeconds(b, env)
		<-time.After(window)
		if cpu = cpuSeconds(b, env); cpu-before > idle {
			return fmt.Errorf("the controller took %.2f s in %s", cpu-before, window)
		}
		return nil
	})
	return cpu
}

func measure(b *testing.B, env *testenv.Env, all []apps.App) {
	env.Restart(b, "controller")
	started := awaitIdle(b, env)
	b.ReportMetric(started, "start-cpu-s")

	var changes errgroup.Group
	tick := time.Tick(interval)
	for _, app := range all[:restarts] {
		<-tick
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: app.Namespace, Name: app.Release() + "-3"}}
		report := func(ready metav1.ConditionStatus) error {
			patch := fmt.Appendf(nil, `{"status": {"conditions": [{"type": "Ready", "status": %q}]}}`, ready)
			return env.Client.Status().Patch(b.Context(), pod, client.RawPatch(types.StrategicMergePatchType, patch))
		}
		changes.Go(func() error {
			err := report(metav1.ConditionFalse)
			<-time.After(downtime)
			return errors.Join(err, report(metav1.ConditionTrue))
		})
	}
	metered.Must(b, changes.Wait())
	b.ReportMetric(1000*(awaitIdle(b, env)-started)/(2*restarts), "controller-cpu-ms/change")
	b.ReportMetric(peakMiB(b, env), "controller-peak-MiB")
	b.ReportMetric(0, "ns/op")
}
