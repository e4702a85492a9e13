//go:build long

package servers

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/chandler-io/chandler/test/internal/metered"
	"github.com/chandler-io/chandler/test/internal/tenant"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/apps"
)

// small lets all the tests' servers fit on two cores. The node enforces no limit.
const small = "resources: {cpu: 50m, memory: 256Mi}"

var tenants atomic.Int32

// running is an application that a tenant's admin has ordered on the real node.
type running struct {
	t      *testing.T
	admin  tenant.Admin
	app    apps.App
	secret map[string]string
	// client is another pod of the tenant's, from which the tests connect.
	client testenv.Pod
}

func run(t *testing.T, kind, spec, clientImage string) running {
	t.Helper()
	env := realNode.Get(t)
	r := running{t: t, admin: tenant.New(t, env, fmt.Sprint("t", tenants.Add(1)))}
	t.Cleanup(func() { // to leave the cores to the other tests
		env.KubectlCmd("delete", "-n", r.admin.Namespace, "--wait=false", strings.ToLower(kind)+"/db", "pod/client").Run(t)
	})
	env.DescribeOnFailure(t, r.admin.Namespace)
	r.app = r.admin.Order(t, kind, "db", spec)
	r.secret = r.admin.Credentials(t, r.app.Release())
	r.client = env.RunPod(t, r.admin.Namespace, "client", clientImage, "")
	return r
}

func (r running) must(err error) {
	r.t.Helper()
	metered.Must(r.t, err)
}

func (r running) eventually(check func() error) {
	r.t.Helper()
	testenv.Eventually(r.t, check)
}

func (r running) pod(suffix string) testenv.Pod {
	return testenv.Pod{Env: r.admin.Env, Namespace: r.admin.Namespace, Name: r.app.Release() + "-" + suffix}
}

// host returns the DNS name of one pod.
func (r running) host(suffix string) string {
	return fmt.Sprintf("%s.%s-pods.%s.svc", r.pod(suffix).Name, r.app.Release(), r.admin.Namespace)
}

// crash kills pods and keeps them down until start. A finalizer keeps each one's StatefulSet from replacing it.
func (r running) crash(suffixes ...string) {
	r.t.Helper()
	for _, suffix := range suffixes {
		metered.Patch(r.t, r.admin.Env, r.pod(suffix).Get(r.t), `{"metadata": {"finalizers": ["example.com/down"]}}`)
	}
	for _, suffix := range suffixes {
		r.pod(suffix).Crash(r.t)
		r.must(r.admin.Env.Client.Delete(r.t.Context(), r.pod(suffix).Get(r.t)))
	}
	for _, suffix := range suffixes {
		r.pod(suffix).Wait(r.t, "down", func(pod *corev1.Pod) bool {
			return pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded
		})
	}
}

// start has crashed pods replaced by new ones, which get new addresses.
func (r running) start(suffixes ...string) {
	r.t.Helper()
	for _, suffix := range suffixes {
		old := r.pod(suffix).Get(r.t)
		metered.Patch(r.t, r.admin.Env, old, `{"metadata": {"finalizers": null}}`)
		r.pod(suffix).WaitReplaced(r.t, old.UID)
	}
}

func (r running) waitReady(suffixes ...string) {
	r.t.Helper()
	for _, suffix := range suffixes {
		r.pod(suffix).WaitReady(r.t)
	}
}

// loseVolume empties the claim of a pod that is down.
func (r running) loseVolume(suffix string) {
	r.t.Helper()
	eraser := r.admin.Env.RunPod(r.t, r.admin.Namespace, "erase-"+suffix, tenant.RedisImage, "data-"+r.pod(suffix).Name)
	_, err := eraser.Exec(r.t, "find", "/data", "-mindepth", "1", "-delete")
	r.must(err)
	r.must(r.admin.Env.Client.Delete(r.t.Context(), eraser.Get(r.t)))
}
