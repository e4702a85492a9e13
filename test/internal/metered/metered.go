// Package metered makes the objects that the tests and benchmarks of Workloads and billing share.
package metered

import (
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/test/internal/testenv"
)

// System is Chandler's own namespace in a sandbox.
const System = "chandler-system"

// RunAllAtOnce lifts the default limit on parallel tests, for a package whose tests mostly wait.
func RunAllAtOnce() { _ = flag.Set("test.parallel", "32") }

// Must fails the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Tenant returns a new namespace that is labelled as that of a tenant below these.
func Tenant(t testing.TB, env *testenv.Env, ancestors ...string) string {
	t.Helper()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: env.Namespace(t)}}
	for _, name := range append(ancestors, namespace.Name) {
		Patch(t, env, namespace, fmt.Sprintf(`{"metadata": {"labels": {%q: ""}}}`, cozyv1.TenantLabel(name)))
	}
	return namespace.Name
}

// Pod returns a pod with the label app=db that requests some CPU. It is born on a node.
func Pod(namespace, name, cpu string) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: map[string]string{"app": "db"}},
		Spec: corev1.PodSpec{NodeName: "node-1", Containers: []corev1.Container{{
			Name: "main", Image: "example.invalid/db",
			Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(cpu)}},
		}}},
	}
}

// Claim returns a claim with the label app=db.
func Claim(namespace, name, size string) *corev1.PersistentVolumeClaim {
	return &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: map[string]string{"app": "db"}},
		Spec: corev1.PersistentVolumeClaimSpec{
			AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
			Resources:   corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse(size)}},
		},
	}
}

// Service returns a Service with the label app=db.
func Service(namespace, name string, typ corev1.ServiceType) *corev1.Service {
	return &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: map[string]string{"app": "db"}},
		Spec:       corev1.ServiceSpec{Type: typ, Ports: []corev1.ServicePort{{Port: 5432}}},
	}
}

// Monitor returns a monitor of the label app=db, whose kind is its name.
func Monitor(namespace, name string) *cozyv1.WorkloadMonitor {
	return &cozyv1.WorkloadMonitor{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		Spec:       cozyv1.WorkloadMonitorSpec{Kind: name, Type: "primary", Selector: map[string]string{"app": "db"}},
	}
}

// Create creates objects in order.
func Create(t testing.TB, env *testenv.Env, objects ...client.Object) {
	t.Helper()
	for _, object := range objects {
		Must(t, env.Client.Create(t.Context(), object))
	}
}

// Patch applies a JSON merge patch.
func Patch(t testing.TB, env *testenv.Env, object client.Object, patch string) {
	t.Helper()
	Must(t, env.Client.Patch(t.Context(), object, client.RawPatch(types.MergePatchType, []byte(patch))))
}

// Workload waits until a Workload exists and passes a check, which may be nil.
func Workload(t testing.TB, env *testenv.Env, namespace, name string, check func(*cozyv1.Workload) bool) (w *cozyv1.Workload) {
	t.Helper()
	testenv.Eventually(t, func() error {
		w = &cozyv1.Workload{}
		err := env.Client.Get(t.Context(), client.ObjectKey{Namespace: namespace, Name: name}, w)
		if err == nil && check != nil && !check(w) {
			return fmt.Errorf("the Workload %s has owners %v, finalizers %v and status %+v", name, w.OwnerReferences, w.Finalizers, w.Status)
		}
		return err
	})
	return w
}

// Gone waits until an object does not exist.
func Gone(t testing.TB, env *testenv.Env, object client.Object) {
	t.Helper()
	testenv.Eventually(t, func() error {
		if err := env.Client.Get(t.Context(), client.ObjectKeyFromObject(object), object); err != nil {
			return client.IgnoreNotFound(err)
		}
		return fmt.Errorf("%T %s is still there, with finalizers %v", object, object.GetName(), object.GetFinalizers())
	})
}

// Ledger waits until the ledger exists and passes a check.
func Ledger(t testing.TB, env *testenv.Env, check func(chandlerv1.LedgerStatus) bool) *chandlerv1.UsageLedger {
	t.Helper()
	ledger := &chandlerv1.UsageLedger{}
	testenv.Eventually(t, func() error {
		err := env.Client.Get(t.Context(), client.ObjectKey{Namespace: System, Name: chandlerv1.LedgerName}, ledger)
		if err == nil && !check(ledger.Status) {
			return fmt.Errorf("the ledger says %+v", ledger.Status)
		}
		return err
	})
	return ledger
}

// Complete waits until usage before a time is final.
func Complete(t testing.TB, env *testenv.Env, through time.Time) {
	t.Helper()
	Ledger(t, env, func(s chandlerv1.LedgerStatus) bool { return s.CompleteThrough.Unix() >= through.Unix() })
}

// Outbox returns the batches that are waiting.
func Outbox(t testing.TB, env *testenv.Env) []chandlerv1.UsageBatch {
	t.Helper()
	var list chandlerv1.UsageBatchList
	Must(t, env.Client.List(t.Context(), &list, client.InNamespace(System)))
	return list.Items
}

// Get returns the body of a page, or an error unless its status is 200.
func Get(url string) (string, error) {
	response, err := http.Get(url)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %.300s", response.Status, body)
	}
	return string(body), err
}

// Metric returns the value of a series on a page of metrics, or zero if it is not there.
func Metric(page, series string) float64 {
	_, rest, _ := strings.Cut(page, "\n"+series+" ")
	text, _, _ := strings.Cut(rest, "\n")
	value, _ := strconv.ParseFloat(text, 64)
	return value
}

// PeakMiB returns the most memory that a component has had resident since it started.
func PeakMiB(t testing.TB, env *testenv.Env, component string) float64 {
	t.Helper()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", env.PID(t, component)))
	if err != nil { // only Linux keeps the peak
		return float64(env.RSS(t, component)) / (1 << 20)
	}
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kib float64
	_, err = fmt.Sscan(rest, &kib)
	Must(t, err)
	return kib / 1024
}
