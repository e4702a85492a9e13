package tenants

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/apps"
)

func namespaceLabels(t *testing.T, name string) labels.Set {
	t.Helper()
	var namespace corev1.Namespace
	must(t, env.Client.Get(t.Context(), key("", name), &namespace))
	return namespace.Labels
}

// refusedWith returns nil if err holds the text.
func refusedWith(text string, err error) error {
	if err == nil || !strings.Contains(err.Error(), text) {
		return fmt.Errorf("want an error with %q, got: %w", text, err)
	}
	return nil
}

func pod(spec string) string {
	return "{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {" + spec + "}}"
}

func TestTenantNames(t *testing.T) {
	t.Parallel()
	long := newTenant(t, cozyv1.RootTenant, strings.Repeat("n", 46), "")
	for _, c := range []struct{ namespace, name, want string }{
		{cozyv1.RootTenant, "a-b", "lower-case letters and digits"},
		{cozyv1.RootTenant, "root", "not be root"},
		{cozyv1.RootTenant, "1a", "metadata.name"},
		{"default", "a", "a Tenant goes in tenant-root"},
		{long, "abcdefghij", "longer than 63 characters"},
	} {
		err := env.Client.Create(t.Context(), apps.App{Kind: "Tenant", Namespace: c.namespace, Name: c.name}.Object(t, ""))
		if !apierrors.IsInvalid(err) || refusedWith(c.want, err) != nil {
			t.Errorf("Tenant %s in %s: got %v, want a refusal with %q", c.name, c.namespace, err, c.want)
		}
	}
	longest := newTenant(t, long, "abcdefghi", "")
	must(t, same("ancestors", []string{cozyv1.RootTenant, long}, cozyv1.Ancestors(longest, namespaceLabels(t, longest))))
}

func TestTenantDoesNotTakeOverANamespace(t *testing.T) {
	t.Parallel()
	env.Apply(t, "", "{apiVersion: v1, kind: Namespace, metadata: {name: tenant-taken}}")
	apps.Order(t, env, "Tenant", cozyv1.RootTenant, "taken", "").WaitCondition(t, "Ready", metav1.ConditionFalse, "tenant-taken").Delete(t)
	var namespace corev1.Namespace
	must(t, env.Client.Get(t.Context(), key("", "tenant-taken"), &namespace))
	if namespace.DeletionTimestamp != nil || cozyv1.IsTenant(namespace.Name, namespace.Labels) {
		t.Errorf("the namespace was touched: %+v", namespace.ObjectMeta)
	}
}

func TestTenantLimits(t *testing.T) {
	t.Parallel()
	namespace := newTenant(t, cozyv1.RootTenant, "limited", "{quota: {cpu: 2, memory: 1Gi, storage: 1Gi, loadBalancers: 0, applications: 0}}")
	for manifest, want := range map[string]string{
		pod("containers: [{name: c, image: i, resources: {requests: {cpu: 3}}}]"):                                                                         "exceeded quota",
		pod("containers: [{name: c, image: i, resources: {requests: {memory: 2Gi}}}]"):                                                                    "exceeded quota",
		pod("containers: [{name: c, image: i, securityContext: {privileged: true}}]"):                                                                     "violates PodSecurity",
		pod("containers: [{name: c, image: i}], priorityClassName: system-node-critical"):                                                                 "no-system-priority",
		"{apiVersion: v1, kind: Service, metadata: {name: s}, spec: {type: LoadBalancer, ports: [{port: 80}]}}":                                           "exceeded quota",
		"{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: c}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}}": "exceeded quota",
		"{apiVersion: apps.cozystack.io/v1alpha1, kind: Redis, metadata: {name: r}}":                                                                      "exceeded quota",
	} {
		testenv.Eventually(t, func() error {
			return refusedWith(want, env.Client.Create(t.Context(), object(t, namespace, manifest), client.DryRunAll))
		})
	}

	// A pod that asks for nothing and that no monitor selects is billed all the same.
	must(t, env.Client.Create(t.Context(), object(t, namespace, pod("containers: [{name: c, image: i}]"))))
	testenv.Eventually(t, func() error {
		var workload cozyv1.Workload
		if err := env.Client.Get(t.Context(), key(namespace, "pod-p"), &workload); err != nil {
			return err
		}
		cpu := workload.Status.Resources["cpu"]
		return same("workload", "unmonitored 100m", workload.Status.Kind+" "+cpu.String())
	})
}

// No network plugin runs in the sandbox, so this evaluates the policy's selectors against the real namespaces.
func TestTenantNetworkPolicy(t *testing.T) {
	t.Parallel()
	parent := newTenant(t, cozyv1.RootTenant, "net", "")
	self, sibling := newTenant(t, parent, "a", "{allowFrom: [192.0.2.0/24]}"), newTenant(t, parent, "b", "{isolated: false}")
	child := newTenant(t, self, "c", "")

	var policy networkingv1.NetworkPolicy
	must(t, env.Client.Get(t.Context(), key(self, "tenant"), &policy))
	admitted := map[string]bool{}
	for _, peer := range policy.Spec.Ingress[0].From {
		if peer.IPBlock != nil {
			admitted[peer.IPBlock.CIDR] = true
			continue
		}
		selector, err := metav1.LabelSelectorAsSelector(peer.NamespaceSelector)
		must(t, err)
		for _, namespace := range []string{cozyv1.RootTenant, parent, self, sibling, child, "kube-system"} {
			admitted[namespace] = admitted[namespace] || selector.Matches(namespaceLabels(t, namespace))
		}
	}
	must(t, same("admitted", map[string]bool{
		cozyv1.RootTenant: true, parent: true, self: true, "kube-system": true, "192.0.2.0/24": true, sibling: false, child: false,
	}, admitted))
	waitGone(t, key(sibling, "tenant"), &policy)
	must(t, refusedWith("spec.allowFrom[0]", apps.App{Env: env, Kind: "Tenant", Namespace: parent, Name: "a"}.TryEdit(t, "{allowFrom: [anywhere]}")))
}

func TestDeletingATenantRemovesAllBelowIt(t *testing.T) {
	t.Parallel()
	top := newTenant(t, cozyv1.RootTenant, "leaving", "")
	child := newTenant(t, top, "child", "")
	grandchild := newTenant(t, child, "last", "")
	kept := apps.Order(t, env, "Postgres", top, "db", "{replicas: 1, keepVolume: true}")
	defineKind(t, "Leaver", "")
	apps.Order(t, env, "Leaver", grandchild, "a", objects(secret("name: s"))).WaitReady(t)
	kept.WaitReady(t)
	for _, app := range []apps.App{kept, {Kind: "Leaver", Namespace: grandchild, Name: "a"}} {
		setFinalizers(t, app, "[example.com/hold]")
	}

	apps.App{Env: env, Kind: "Tenant", Namespace: cozyv1.RootTenant, Name: "leaving"}.Delete(t)
	for _, namespace := range []string{top, child, grandchild} {
		waitGone(t, key("", namespace), &corev1.Namespace{})
	}
}
