package sandbox

import (
	"fmt"
	"net/netip"
	"syscall"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/chandler-io/chandler/internal/sandbox/layout"
	"github.com/chandler-io/chandler/test/internal/testenv"
)

// await reads an object until done says so.
func await(t *testing.T, namespace, name string, object client.Object, done func() bool) {
	t.Helper()
	testenv.Eventually(t, func() error {
		if err := env.Client.Get(t.Context(), client.ObjectKey{Namespace: namespace, Name: name}, object); err != nil {
			return err
		}
		if !done() {
			return fmt.Errorf("not there yet: %+v", object)
		}
		return nil
	})
}

func awaitGone(t *testing.T, object client.Object) {
	t.Helper()
	testenv.Eventually(t, func() error {
		if err := env.Client.Get(t.Context(), client.ObjectKeyFromObject(object), object); !apierrors.IsNotFound(err) {
			return fmt.Errorf("%s is still there (%w)", object.GetName(), err)
		}
		return nil
	})
}

func wantLoopback(t *testing.T, what, address string) {
	t.Helper()
	if ip, err := netip.ParseAddr(address); err != nil || !ip.IsLoopback() {
		t.Errorf("%s is %q, want a loopback address", what, address)
	}
}

func TestAVolumeBindsExpandsAndGoes(t *testing.T) {
	t.Parallel()
	ns := env.Namespace(t)
	claimOf := func(size string) string {
		return `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data},
  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: ` + size + `}}}}`
	}
	claim, volume := &corev1.PersistentVolumeClaim{}, &corev1.PersistentVolume{}
	for _, size := range []string{"1Gi", "5Gi"} {
		env.Apply(t, ns, claimOf(size))
		await(t, ns, "data", claim, func() bool {
			return claim.Status.Phase == corev1.ClaimBound && claim.Status.Capacity.Storage().String() == size
		})
		await(t, "", claim.Spec.VolumeName, volume, func() bool { return volume.Spec.Capacity.Storage().String() == size })
	}
	must(t, env.Client.Delete(t.Context(), claim))
	awaitGone(t, claim)
	awaitGone(t, volume)
}

func TestAPodRunsOnceItIsNoLongerHeld(t *testing.T) {
	t.Parallel()
	ns := env.Namespace(t)
	podOf := func(hold bool) string {
		return fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: p, annotations: {sandbox.chandler.io/hold: "%t"}}, spec: {
  initContainers: [{name: init, image: i}, {name: sidecar, image: s, restartPolicy: Always}], containers: [{name: main, image: m, resources: {requests: {cpu: 1}}}]}}`, hold)
	}
	env.Apply(t, ns, podOf(true))
	pod := &corev1.Pod{}
	await(t, ns, "p", pod, func() bool { return pod.Spec.NodeName != "" })
	testenv.Consistently(t, time.Second, func() error {
		must(t, env.Client.Get(t.Context(), client.ObjectKeyFromObject(pod), pod))
		if pod.Status.Phase != corev1.PodPending {
			return fmt.Errorf("a held pod is %s", pod.Status.Phase)
		}
		return nil
	})
	env.Apply(t, ns, podOf(false))
	await(t, ns, "p", pod, func() bool { return pod.Status.Phase == corev1.PodRunning })
	wantLoopback(t, "the pod's address", pod.Status.PodIP)
	wantLoopback(t, "the node's address", pod.Status.HostIP)
	if inits := pod.Status.InitContainerStatuses; len(inits) != 2 || inits[0].State.Terminated == nil || inits[1].State.Running == nil {
		t.Errorf("want the init container done and the sidecar running, got %+v", inits)
	}
	env.Kubectl(t, "patch", "-n", ns, "pod/p", "--subresource=resize", "-p", `{"spec": {"containers": [{"name": "main", "resources": {"requests": {"cpu": 2}}}]}}`)
	must(t, env.Client.Delete(t.Context(), pod))
	awaitGone(t, pod)
}

// The simulated nodes fall behind here, so this runs alone.
func TestTheEndOfAPodSparesTheNextOfItsName(t *testing.T) {
	ns, pods := env.Namespace(t), make([]*corev1.Pod, 40)
	create := func(i int, node string) {
		pods[i] = &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: ns, Name: fmt.Sprint("p", i)},
			Spec:       corev1.PodSpec{NodeName: node, Containers: []corev1.Container{{Name: "c", Image: "i"}}},
		}
		must(t, env.Client.Create(t.Context(), pods[i]))
	}
	awaitAll := func() {
		for _, pod := range pods {
			await(t, ns, pod.Name, pod, func() bool { return pod.Status.Phase == corev1.PodRunning })
		}
	}
	for i := range pods {
		create(i, "")
	}
	awaitAll()

	nodes := env.PID(t, layout.KWOK)
	must(t, syscall.Kill(nodes, syscall.SIGSTOP))
	resume := func() { must(t, syscall.Kill(nodes, syscall.SIGCONT)) }
	defer resume()
	for i, pod := range pods {
		must(t, env.Client.Delete(t.Context(), pod, client.GracePeriodSeconds(0)))
		create(i, pod.Spec.NodeName)
	}
	resume()
	awaitAll()
}

func TestAJobSucceeds(t *testing.T) {
	t.Parallel()
	ns := env.Namespace(t)
	env.Apply(t, ns, `{apiVersion: batch/v1, kind: Job, metadata: {name: j}, spec: {template: {spec: {restartPolicy: Never, containers: [{name: c, image: i}]}}}}`)
	job := &batchv1.Job{}
	await(t, ns, "j", job, func() bool { return job.Status.CompletionTime != nil })
}

func TestALoadBalancerGetsALoopbackAddress(t *testing.T) {
	t.Parallel()
	ns := env.Namespace(t)
	env.Apply(t, ns, `{apiVersion: v1, kind: Service, metadata: {name: s}, spec: {type: LoadBalancer, ports: [{port: 80}]}}`)
	service := &corev1.Service{}
	await(t, ns, "s", service, func() bool { return len(service.Status.LoadBalancer.Ingress) == 1 })
	wantLoopback(t, "the load balancer", service.Status.LoadBalancer.Ingress[0].IP)
}
