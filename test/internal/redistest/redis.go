// Package redistest operates the catalog's Redis on the real node.
package redistest

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/test/internal/metered"
	"github.com/chandler-io/chandler/test/internal/tenant"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/apps"
)

// Sentinels names their pods. Here a pod's name is what follows that of the release.
var Sentinels = []string{"sentinel-0", "sentinel-1", "sentinel-2"}

var tenants atomic.Int32

// Redis is an application in a tenant of its own.
type Redis struct {
	App   apps.App
	Admin tenant.Admin
	// Servers names their pods.
	Servers []string
	// Password is what commands sign in with.
	Password string

	t      *testing.T
	client testenv.Pod
}

// Order returns a Redis that is Ready. It is pinned to a chart version unless that is empty.
func Order(t *testing.T, env *testenv.Env, servers int, version string) *Redis {
	t.Helper()
	r := &Redis{t: t, Admin: tenant.New(t, env, fmt.Sprint("r", tenants.Add(1)))}
	r.App = apps.App{Env: env, Kind: "Redis", Namespace: r.Admin.Namespace, Name: "db"}
	t.Cleanup(func() { // to leave the cores to the other tests
		env.KubectlCmd("delete", "-n", r.App.Namespace, "--wait=false", "redis/db", "pod/client").Run(t)
	})
	env.DescribeOnFailure(t, r.App.Namespace)
	for i := range servers {
		r.Servers = append(r.Servers, fmt.Sprint("replica-", i))
	}
	object := r.App.Object(t, fmt.Sprintf("{replicas: %d, resources: {cpu: 50m}}", servers))
	if version != "" {
		object.Object["appVersion"] = version
	}
	metered.Must(t, env.Client.Create(t.Context(), object))
	r.client = env.RunPod(t, r.App.Namespace, "client", tenant.RedisImage, "")
	r.WaitReady()
	r.Password = r.Published()
	return r
}

// WaitReady allows for a restart of every pod in turn.
func (r *Redis) WaitReady() {
	r.t.Helper()
	testenv.EventuallyWithin(r.t, 2*testenv.DefaultTimeout, func() error {
		app, err := r.App.Get(r.t)
		if err == nil && app.Status.Phase != "Ready" {
			return fmt.Errorf("not ready: %+v", app.Status.Conditions)
		}
		return err
	})
}

// Published returns the password in the tenant's Secret.
func (r *Redis) Published() string {
	r.t.Helper()
	return r.Admin.Credentials(r.t, r.App.Release())["password"]
}

// Pod returns a server's or a sentinel's.
func (r *Redis) Pod(name string) testenv.Pod {
	return testenv.Pod{Env: r.App.Env, Namespace: r.App.Namespace, Name: r.App.Release() + "-" + name}
}

func (r *Redis) host(pod string) string {
	return fmt.Sprintf("%s.%s-pods.%s.svc", r.Pod(pod).Name, r.App.Release(), r.App.Namespace)
}

// On returns a command for a server or a sentinel.
func (r *Redis) On(pod string, command ...string) tenant.Query {
	return r.with(r.Password, pod, command...)
}

func (r *Redis) with(password, pod string, command ...string) tenant.Query {
	port := "6379"
	if slices.Contains(Sentinels, pod) {
		port = "26379"
	}
	return tenant.Redis(r.t, r.client, r.host(pod), port, password, command...)
}

// Want fails the test unless a command has this answer now.
func (r *Redis) Want(answer, pod string, command ...string) {
	r.t.Helper()
	if err := r.On(pod, command...).Is(answer)(); err != nil {
		r.t.Fatalf("%s on %s: %v", command, pod, err)
	}
}

// WaitEverywhere waits until each server gives this answer.
func (r *Redis) WaitEverywhere(answer string, command ...string) {
	r.t.Helper()
	for _, server := range r.Servers {
		testenv.Eventually(r.t, r.On(server, command...).Is(answer))
	}
}

// WantOnlyPassword checks that every server and sentinel accepts the password now, and none of the old ones.
func (r *Redis) WantOnlyPassword(old ...string) {
	r.t.Helper()
	for _, pod := range slices.Concat(r.Servers, Sentinels) {
		r.Want("PONG", pod, "ping")
		for _, password := range old {
			if err := r.with(password, pod, "ping").Holds("NOAUTH")(); err != nil {
				r.t.Errorf("an old password on %s: %v", pod, err)
			}
		}
	}
}

// Master waits until the first sentinel names a server that is a master, and returns that.
func (r *Redis) Master() (master string) {
	r.t.Helper()
	testenv.Eventually(r.t, func() error {
		address, err := r.On(Sentinels[0], "sentinel", "get-master-addr-by-name", "mymaster")()
		if err != nil {
			return err
		}
		master, _, _ = strings.Cut(strings.TrimPrefix(address, r.App.Release()+"-"), ".")
		return r.On(master, "role").Holds("master\n")()
	})
	return master
}

// FailOver kills the master, keeps it down until another has taken over, and returns that one when all are ready.
func (r *Redis) FailOver() string {
	r.t.Helper()
	old := r.Master()
	r.WaitReplicasKnown()
	release := r.Hold(old)
	r.Pod(old).Crash(r.t)
	r.Stop(old)
	master := r.Master()
	release()
	r.Pod(old).WaitReady(r.t)
	return master
}

// WaitReplicasKnown waits until each sentinel has seen every replica follow the master.
func (r *Redis) WaitReplicasKnown() {
	r.t.Helper()
	for _, sentinel := range Sentinels {
		testenv.Eventually(r.t, func() error {
			known, err := r.On(sentinel, "sentinel", "replicas", "mymaster")()
			if err == nil && strings.Count(known, "master-link-status\nok") != len(r.Servers)-1 {
				return fmt.Errorf("%s knows:\n%s", sentinel, known)
			}
			return err
		})
	}
}

// Hold keeps a pod from being replaced, once it is deleted, until release is called.
func (r *Redis) Hold(pod string) (release func()) {
	r.t.Helper()
	held := r.Pod(pod).Get(r.t)
	metered.Patch(r.t, r.App.Env, held, `{"metadata": {"finalizers": ["example.com/down"]}}`)
	return func() {
		r.t.Helper()
		metered.Patch(r.t, r.App.Env, held, `{"metadata": {"finalizers": null}}`)
		r.Pod(pod).WaitReplaced(r.t, held.UID)
	}
}

// Stop deletes a pod that is held, and waits until its container has ended.
func (r *Redis) Stop(pod string) {
	r.t.Helper()
	metered.Must(r.t, r.App.Env.Client.Delete(r.t.Context(), r.Pod(pod).Get(r.t)))
	r.WaitStopped(pod)
}

// WaitStopped waits until the container of a pod that is held has ended.
func (r *Redis) WaitStopped(pod string) {
	r.t.Helper()
	r.Pod(pod).Wait(r.t, "down", func(pod *corev1.Pod) bool {
		return pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded
	})
}

// Do runs a command of chandler on the application, as the tenant's admin.
func (r *Redis) Do(command string, flags ...string) {
	r.t.Helper()
	r.Admin.Chandler(append([]string{command, "redis/" + r.App.Name}, flags...)...).OK(r.t)
}

// RequestRotation returns the new password, without waiting for the pods.
func (r *Redis) RequestRotation() (password string) {
	r.t.Helper()
	old := r.Published()
	r.Do("rotate", "--wait=false")
	testenv.Eventually(r.t, func() error {
		if password = r.Published(); password == old {
			return fmt.Errorf("the password of %s has not changed", r.App.Name)
		}
		return nil
	})
	return password
}

func (r *Redis) commands() *cozyv1.BackupOperation {
	r.t.Helper()
	var def cozyv1.ApplicationDefinition
	metered.Must(r.t, r.App.Env.Client.Get(r.t.Context(), client.ObjectKey{Name: "redis"}, &def))
	return def.Spec.Operations.Backup
}

func (r *Redis) exec(pod string, command []string) testenv.Cmd {
	return r.App.Env.KubectlCmd(append([]string{"exec", "-i", "-n", r.App.Namespace, r.Pod(pod).Name, "-c", r.commands().Container, "--"}, command...)...)
}

// Dump returns the definition's command, to be run in a server's pod.
func (r *Redis) Dump(pod string) testenv.Cmd { return r.exec(pod, r.commands().Dump) }

// Restore returns the definition's command, to be run in a server's pod.
func (r *Redis) Restore(pod, dump string) testenv.Cmd {
	return r.exec(pod, r.commands().Restore).Stdin(dump)
}
