//go:build long

// Package resellers runs seeded random sequences against a reseller's quota, through two servers, while controllers are killed.
package resellers

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/apps"
	"github.com/chandler-io/chandler/test/internal/testenv/kinds"
)

const (
	quota = 12
	// Each of the actors takes this many steps in each round. A controller is killed in each.
	actors, steps, rounds = 3, 25, 4
)

var env *testenv.Env

func TestMain(m *testing.M) {
	os.Exit(testenv.Main(m, &env, testenv.Options{Without: []string{"console", "victoria-metrics"}, Replicas: 2}))
}

// tree is a reseller and what is below it.
type tree struct {
	t    *testing.T
	top  string
	self client.Client
}

func (tr tree) namespaces() (names []string) {
	var list corev1.NamespaceList
	_ = env.Client.List(tr.t.Context(), &list, client.HasLabels{cozyv1.TenantLabel(tr.top)}) // an actor then skips a step
	for _, namespace := range list.Items {
		names = append(names, namespace.Name)
	}
	return names
}

// act takes one step as the reseller, and reports whether it was accepted.
func (tr tree) act(random *rand.Rand) bool {
	ctx, namespaces := tr.t.Context(), append(tr.namespaces(), tr.top)
	child := apps.App{Kind: "Tenant", Namespace: namespaces[random.IntN(len(namespaces))], Name: string(rune('a' + random.IntN(3)))}
	cpu := fmt.Sprintf(`{"quota":{"cpu":%d}}`, random.IntN(7))
	var err error
	switch action := random.IntN(10); {
	case action < 3:
		err = tr.self.Create(ctx, child.Object(tr.t, fmt.Sprintf("{quota: {cpu: %d}, subTenants: {max: 8}}", random.IntN(5))))
	case action < 5:
		err = tr.self.Patch(ctx, child.Object(tr.t, ""), client.RawPatch(types.MergePatchType, []byte(`{"spec":`+cpu+`}`)))
	case action < 7:
		// No server judges this one, as if it had won a race.
		release := &metav1.PartialObjectMetadata{
			TypeMeta:   metav1.TypeMeta{APIVersion: "helm.toolkit.fluxcd.io/v2", Kind: "HelmRelease"},
			ObjectMeta: metav1.ObjectMeta{Namespace: child.Namespace, Name: child.Release()},
		}
		err = env.Client.Patch(ctx, release, client.RawPatch(types.MergePatchType, []byte(`{"spec":{"values":`+cpu+`}}`)))
	case action < 8:
		err = tr.self.Delete(ctx, child.Object(tr.t, ""))
	default:
		err = env.Client.DeleteAllOf(ctx, &corev1.Pod{}, client.InNamespace(child.Namespace))
	}
	return err == nil
}

// grab starts a pod of one CPU in each namespace that has room for it, and checks the bound after each. Nothing else
// starts pods. It returns how often Kubernetes had miscounted.
func (tr tree) grab(ctx context.Context) (miscounts int) {
	for _, namespace := range tr.namespaces() {
		err := env.Client.Create(ctx, &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, GenerateName: "p-", Labels: map[string]string{"tree": tr.top}},
			Spec: corev1.PodSpec{Containers: []corev1.Container{{
				Name: "c", Image: "none", Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("1")}},
			}}},
		})
		if err != nil {
			continue
		}
		pods := tr.pods()
		if len(pods) <= quota {
			continue
		}
		uncounted := tr.uncounted(pods)
		if len(pods)-len(uncounted) > quota {
			tr.t.Errorf("under a quota of %d, pods hold %d CPUs: %s", quota, len(pods), tr.describe())
		}
		for _, pod := range uncounted {
			miscounts++
			_ = env.Client.Delete(ctx, &pod, client.GracePeriodSeconds(0)) // it may have gone
		}
	}
	return miscounts
}

// uncounted returns pods that their namespace's quota does not count. When kube-controller-manager counts anew, it
// takes the pods from its cache, and so forgets one that has just been admitted. That holds for any ResourceQuota.
func (tr tree) uncounted(pods []corev1.Pod) (uncounted []corev1.Pod) {
	counted := map[string]int64{}
	for _, share := range tr.shares() {
		used := share.Status.Used[corev1.ResourceRequestsCPU]
		counted[share.Namespace] = used.Value()
	}
	for _, pod := range pods {
		switch left, hasShare := counted[pod.Namespace]; {
		case left > 0:
			counted[pod.Namespace]--
		case hasShare:
			uncounted = append(uncounted, pod)
		}
	}
	return uncounted
}

func (tr tree) pods() []corev1.Pod {
	var list corev1.PodList
	if err := env.Client.List(tr.t.Context(), &list, client.MatchingLabels{"tree": tr.top}); err != nil {
		tr.t.Error(err)
	}
	return list.Items
}

func (tr tree) shares() []corev1.ResourceQuota {
	var list corev1.ResourceQuotaList
	if err := env.Client.List(tr.t.Context(), &list, client.MatchingLabels{"chandler.io/branch": tr.top}); err != nil {
		tr.t.Error(err)
	}
	return list.Items
}

// checkShares adds up the limits that are in force at one moment.
func (tr tree) checkShares() {
	var sum int64
	for _, share := range tr.shares() {
		enforced := share.Status.Hard[corev1.ResourceRequestsCPU]
		sum += enforced.Value()
	}
	if sum > quota {
		tr.t.Errorf("under a quota of %d, the shares allow %d CPUs: %s", quota, sum, tr.describe())
	}
}

func (tr tree) describe() string {
	return env.KubectlCmd("get", "quota", "-A", "-l", "chandler.io/branch="+tr.top).Run(tr.t).Stdout + env.KubectlCmd("get", "pods", "-A", "-l", "tree="+tr.top).Run(tr.t).Stdout
}

// every calls f again and again, until ctx ends.
func every(ctx context.Context, interval time.Duration, f func()) {
	for ticks := time.Tick(interval); ctx.Err() == nil; <-ticks {
		f()
	}
}

func TestATreeNeverHoldsMoreThanItsReseller(t *testing.T) {
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { run(t, seed) })
	}
}

func run(t *testing.T, seed uint64) {
	name := fmt.Sprint("r", seed)
	reseller := apps.Order(t, env, "Tenant", cozyv1.RootTenant, name, fmt.Sprintf("{quota: {cpu: %d}, subTenants: {max: 8}}", quota)).WaitReady(t)
	tr := tree{t: t, top: "tenant-" + name, self: env.ClientFor(t, env.As("someone", "tenant-"+name+"-admin"))}

	ctx, stop := context.WithCancel(t.Context())
	var watchers sync.WaitGroup
	defer watchers.Wait()
	defer stop()
	var looks, miscounts int
	watchers.Go(func() { every(ctx, 200*time.Millisecond, func() { miscounts += tr.grab(ctx) }) })
	watchers.Go(func() {
		every(ctx, 100*time.Millisecond, func() {
			looks++
			if tr.checkShares(); t.Failed() {
				stop()
			}
		})
	})

	var accepted [actors]int
	for round := range uint64(rounds) {
		var acting sync.WaitGroup
		for actor := range uint64(actors) {
			random := rand.New(rand.NewPCG(seed, round*actors+actor))
			acting.Go(func() {
				pace := time.Tick(600 * time.Millisecond)
				for step := range steps {
					if <-pace; tr.act(random) {
						accepted[actor]++
					}
					if actor == 0 && step == steps/2 {
						env.Kill(t, "controller")
						env.Kill(t, "controller-2")
					}
				}
			})
		}
		acting.Wait()
		// Nothing is lost either: once all is at rest, pods can take the whole quota.
		testenv.EventuallyWithin(t, 3*time.Minute, func() error {
			if pods := len(tr.pods()); pods != quota && ctx.Err() == nil {
				return fmt.Errorf("pods hold %d CPUs of %d: %s", pods, quota, tr.describe())
			}
			return nil
		})
	}
	tr.checkStatus()
	stop()
	watchers.Wait()
	t.Logf("%v steps of %d were accepted; the shares were added up %d times; Kubernetes miscounted %d pods", accepted, actors*steps*rounds, looks, miscounts)
	reseller.Delete(t)
}

// checkStatus waits until each tenant is ready, or says that it lacks quota.
func (tr tree) checkStatus() {
	testenv.EventuallyWithin(tr.t, 3*time.Minute, func() error {
		for _, namespace := range tr.namespaces() {
			reasons := env.Kubectl(tr.t, "get", "tenants", "-n", namespace, "-o", `jsonpath={range .items[*]}{.status.phase}/{.status.conditions[0].reason} {end}`)
			for state := range strings.FieldsSeq(reasons) {
				phase, reason, _ := strings.Cut(state, "/")
				if phase != string(appsv1.PhaseReady) && reason != appsv1.ReasonQuotaExceeded && reason != appsv1.ReasonBeyondReseller {
					return fmt.Errorf("a tenant in %s is %s", namespace, state)
				}
			}
		}
		return nil
	})
}

func TestRevocationNeedsNoController(t *testing.T) {
	apps.Order(t, env, "Tenant", cozyv1.RootTenant, "keys", "").WaitReady(t)
	person := []string{"--tenant=keys", "--as=ada", "--as-group=tenant-keys-admin"}
	path := t.TempDir() + "/kubeconfig"
	kinds.Check(t, os.WriteFile(path, []byte(env.Chandler(t, append(person, "kubeconfig", "--name=ci")...)), 0o600))
	use := env.KubectlCmd("--kubeconfig", path, "get", "workloads")
	use.OK(t)
	env.Stop(t, "controller")
	env.Stop(t, "controller-2")
	env.Chandler(t, append(person, "kubeconfig", "revoke", "ci")...)
	began := time.Now()
	testenv.EventuallyWithin(t, time.Minute, func() error { return testenv.Lacking(use.Run(t).Stderr, "must be logged in") })
	t.Logf("the token was taken for %s more", time.Since(began).Round(100*time.Millisecond))
}
