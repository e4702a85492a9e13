package reserves

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/apps"
	"github.com/chandler-io/chandler/test/internal/testenv/kinds"
)

// This runs alone, since it counts kube-apiserver's requests. Every read of the cluster includes a list of classes.
func TestOnlyARefusalReadsTheCluster(t *testing.T) {
	lists := func() (total string) {
		for line := range strings.Lines(env.Kubectl(t, "get", "--raw", "/metrics")) {
			if strings.HasPrefix(line, "apiserver_request_total") && strings.Contains(line, `resource="storageclasses"`) && strings.Contains(line, `verb="LIST"`) {
				total += line
			}
		}
		return total
	}
	namespace := limitedNamespace(t, "{requests.cpu: 1}")
	before := lists()
	app := apps.Order(t, env, "Postgres", namespace, "db", "{replicas: 1}").Edit(t, "{replicas: 2, size: 11Gi}")
	if after := lists(); after != before {
		t.Errorf("writes that fit made requests: from %q to %q", before, after)
	}
	wantRefusal(t, app.TryEdit(t, "{replicas: 3}"), http.StatusForbidden, "CPU")
	if lists() == before {
		t.Error("a refusal made no request, so this test counts the wrong thing")
	}
}

func TestEveryVerbIsRefusedPastTheQuota(t *testing.T) {
	t.Parallel()
	namespace := limitedNamespace(t, "{requests.cpu: 2, requests.storage: 25Gi, requests.memory: 8Gi}")
	app, fresh := apps.Order(t, env, "Postgres", namespace, "db", "{replicas: 1}").WaitReady(t), named("Postgres", namespace, "new")
	const (
		large    = "{resources: {cpu: 4}}"
		forOrder = `exceeded quota "q": CPU: needs 8, 1500m left of 2; storage: needs 20Gi, 15Gi left of 25Gi. Ask for less`
		forEdit  = `exceeded quota "q": storage: needs 20Gi more, 15Gi left of 25Gi. Ask for less`
	)
	for _, c := range []client.Client{env.Client, client.NewDryRunClient(env.Client)} {
		apply := func(app apps.App, spec string) error {
			return c.Apply(t.Context(), client.ApplyConfigurationFromUnstructured(app.Object(t, spec)), client.FieldOwner("test"), client.ForceOwnership)
		}
		wantRefusal(t, c.Create(t.Context(), fresh.Object(t, large)), http.StatusForbidden, forOrder)
		wantRefusal(t, apply(fresh, large), http.StatusForbidden, forOrder)
		wantRefusal(t, apply(app, "{replicas: 3}"), http.StatusForbidden, forEdit)
		wantRefusal(t, c.Patch(t.Context(), app.Object(t, "{size: 30Gi}"), client.Merge), http.StatusForbidden, forEdit)
		wantRefusal(t, retry.RetryOnConflict(retry.DefaultBackoff, func() error {
			current, err := app.Get(t)
			kinds.Check(t, err)
			replacement := app.Object(t, "{replicas: 3}")
			replacement.SetResourceVersion(current.ResourceVersion)
			return c.Update(t.Context(), replacement)
		}), http.StatusForbidden, forEdit)
		wantRefusal(t, c.Create(t.Context(), app.Object(t, large)), http.StatusConflict, "already exists")
	}
	for _, dryRun := range []string{"none", "server"} {
		if said := env.KubectlCmd("scale", "-n", namespace, "postgres/db", "--replicas=3", "--dry-run="+dryRun).Fails(t); !strings.Contains(said, forEdit) {
			t.Errorf("scale, with dry run %s: %s", dryRun, said)
		}
	}
	env.Kubectl(t, "scale", "-n", namespace, "postgres/db", "--replicas=2")

	t.Log("over its quota, an application can still be edited if that adds nothing")
	setQuota(t, namespace, "{requests.cpu: 100m, requests.storage: 1Gi}")
	app.Edit(t, "{users: [{name: a}]}").Edit(t, "{resources: {cpu: 400m, memory: 1Gi}}").Edit(t, "{replicas: 1}")
	wantRefusal(t, app.TryEdit(t, "{resources: {cpu: 4}}"), http.StatusForbidden, "0 left of 100m")

	t.Log("a raised quota counts at once")
	env.Apply(t, namespace, "{apiVersion: v1, kind: ResourceQuota, metadata: {name: q}, spec: {hard: {requests.cpu: 20}}}")
	kinds.Check(t, order(t, fresh, large, client.DryRunAll))
}

func TestOrdersMadeAtOnceAreCounted(t *testing.T) {
	t.Parallel()
	// Nothing of this kind ever runs, so the quota's own count stays at zero.
	def := kinds.New(t, "Ghost", "")
	def.Spec.Reserves = parseReserves(t, "[{type: a, cpu: self.cpu}]")
	kinds.Define(t, env, def)
	namespace := limitedNamespace(t, "{cpu: 3}")
	var accepted atomic.Int32
	var orders sync.WaitGroup
	for i := range 10 {
		orders.Go(func() {
			if err := order(t, named("Ghost", namespace, fmt.Sprint("g", i)), "{cpu: 1}"); err != nil {
				wantRefusal(t, err, http.StatusForbidden, "CPU: needs 1, 0 left of 3")
			} else {
				accepted.Add(1)
			}
		})
	}
	if orders.Wait(); accepted.Load() != 3 {
		t.Errorf("%d orders were accepted, want 3", accepted.Load())
	}
	postgres := named("Postgres", namespace, "db")
	wantRefusal(t, order(t, postgres, ""), http.StatusForbidden, "0 left of 3")

	t.Log("those that are being deleted do not count")
	kinds.Check(t, kinds.Resource(env, def).Namespace(namespace).DeleteCollection(t.Context(), metav1.DeleteOptions{}, metav1.ListOptions{}))
	kinds.Check(t, order(t, postgres, "", client.DryRunAll))
}

func TestReservesFollowTheirDefinition(t *testing.T) {
	t.Parallel()
	def := kinds.New(t, "Gadget", "{properties: {workers: {type: integer, default: 2}}}")
	kinds.Define(t, env, def)
	namespace := limitedNamespace(t, "{pods: 3}")
	apps.Order(t, env, "Gadget", namespace, "first", "{}")
	second := named("Gadget", namespace, "second")
	awaitRefusal := func(want string) {
		t.Helper()
		testenv.Eventually(t, func() error {
			if err := order(t, second, "{}", client.DryRunAll); !apierrors.IsForbidden(err) || !strings.Contains(err.Error(), want) {
				return fmt.Errorf("want %q, got %w", want, err)
			}
			return nil
		})
	}
	kinds.Edit(t, env, def, func() { def.Spec.Reserves = parseReserves(t, `[{type: a, count: self.workers, cpu: "1"}]`) })
	awaitRefusal("pods: needs 2, 1 left of 3")
	kinds.Edit(t, env, def, func() { def.Spec.Reserves[0].Count = "self.workers + 1" })
	awaitRefusal("pods: needs 3, 0 left of 3")

	kinds.Edit(t, env, def, func() { def.Spec.Reserves[0].Count = "self.wrokers" })
	if c := kinds.Await(t, env, def, cozyv1.ConditionAccepted, metav1.ConditionFalse); !strings.Contains(c.Message, "spec.reserves[0].count") {
		t.Error(c.Message)
	}

	t.Log("what cannot be evaluated passes with a warning, and so does the edit that mends it")
	listening, heard := listeningClient(t)
	kinds.Check(t, listening.Create(t.Context(), second.Object(t, "{workers: -5}")))
	if !strings.Contains(heard.String(), `not checked against quotas and storage classes: definition "gadget": spec.reserves[0].count: gives -4`) {
		t.Errorf("warnings: %q", heard)
	}
	second.Edit(t, "{workers: 5}")
}

func TestAKeptVolumeIsNotChargedTwice(t *testing.T) {
	t.Parallel()
	namespace := limitedNamespace(t, "{requests.storage: 15Gi, persistentvolumeclaims: 1}")
	const kept = "{replicas: 1, keepVolume: true}"
	app := apps.Order(t, env, "Postgres", namespace, "db", kept).WaitReady(t)
	awaitBound(t, app, 1)
	app.Delete(t)
	awaitQuota(t, namespace, func(q *corev1.ResourceQuota) bool { return !q.Status.Used.Name("requests.storage", "").IsZero() })
	wantRefusal(t, order(t, named("Postgres", namespace, "other"), kept), http.StatusForbidden, "storage: needs 10Gi, 5Gi left of 15Gi")
	wantRefusal(t, order(t, app, "{replicas: 1, keepVolume: true, size: 16Gi}"), http.StatusForbidden, `"q": storage: needs 6Gi, 5Gi left of 15Gi`)
	apps.Order(t, env, "Postgres", namespace, "db", kept).WaitReady(t)
}

// This runs alone, since it changes the default class.
func TestVolumesKeepTheirClassWhenTheDefaultChanges(t *testing.T) {
	namespace := env.Namespace(t)
	setQuota(t, namespace, "{newer.storageclass.storage.k8s.io/requests.storage: 50Gi}")
	old := apps.Order(t, env, "Postgres", namespace, "old", "{replicas: 1, size: 100Gi}").WaitReady(t)
	env.Apply(t, "", `{apiVersion: storage.k8s.io/v1, kind: StorageClass, provisioner: sandbox.chandler.io,
		metadata: {name: newer, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}}`)
	t.Cleanup(func() { env.Kubectl(t, "delete", "storageclass", "newer") })
	next := named("Postgres", namespace, "next")
	testenv.Eventually(t, func() error {
		return testenv.Lacking(fmt.Sprint(order(t, next, "{replicas: 1, size: 60Gi}", client.DryRunAll)), "needs 60Gi, 50Gi left of 50Gi")
	})
	kinds.Check(t, order(t, next, "{replicas: 1, size: 50Gi}", client.DryRunAll))
	old.Edit(t, "{size: 200Gi}").WaitReady(t)
}

func TestAClassMustExist(t *testing.T) {
	t.Parallel()
	app := named("Redis", env.Namespace(t), "r")
	for _, options := range [][]client.CreateOption{nil, {client.DryRunAll}} {
		err := order(t, app, "{storageClass: fast-ssd}", options...)
		wantRefusal(t, err, http.StatusUnprocessableEntity, `is invalid: spec.storageClass: Invalid value: "fast-ssd": there is no such storage class; choose from: `)
		wantRefusal(t, err, http.StatusUnprocessableEntity, "standard (the default)")
	}
	env.Apply(t, "", "{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: fast-ssd}, provisioner: sandbox.chandler.io}")
	kinds.Check(t, order(t, app, "{storageClass: fast-ssd, replicas: 1}"))

	t.Log("once its class is gone, an application can be edited and cannot grow")
	env.Kubectl(t, "delete", "storageclass", "fast-ssd")
	testenv.Eventually(t, func() error {
		if err := client.NewDryRunClient(env.Client).Patch(t.Context(), app.Object(t, "{replicas: 2}"), client.Merge); !apierrors.IsInvalid(err) {
			return fmt.Errorf("want a refusal, got %w", err)
		}
		return nil
	})
	app.Edit(t, "{resources: {cpu: 1}}")
}

func TestAFullQuotaOfApplications(t *testing.T) {
	t.Parallel()
	// Kubernetes can miss, for five minutes, an object that comes just as it counts for a new quota.
	namespace := apps.Order(t, env, "Postgres", env.Namespace(t), "db", "{replicas: 1}").WaitReady(t).Namespace
	setQuota(t, namespace, "{count/helmreleases.helm.toolkit.fluxcd.io: 1}")
	awaitQuota(t, namespace, func(q *corev1.ResourceQuota) bool {
		return !q.Status.Used.Name("count/helmreleases.helm.toolkit.fluxcd.io", "").IsZero()
	})
	// kube-apiserver enforces the count from its own cache.
	redis := named("Redis", namespace, "r")
	testenv.Eventually(t, func() error {
		return testenv.Lacking(fmt.Sprint(order(t, redis, "", client.DryRunAll)), "exceeded quota")
	})
	err := order(t, redis, "")
	wantRefusal(t, err, http.StatusForbidden, `"r" is forbidden: exceeded quota "q": applications: the limit is 1, and this namespace has 1. Delete one`)
	if strings.Contains(strings.ToLower(fmt.Sprint(err)), "helm") {
		t.Error(err)
	}
}
