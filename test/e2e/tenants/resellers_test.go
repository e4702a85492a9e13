package tenants

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/apps"
)

// person acts as someone in the admin group of one tenant.
type person struct {
	client.Client
	namespace string
}

func adminOf(t *testing.T, namespace string) person {
	t.Helper()
	return person{env.ClientFor(t, env.As("someone", namespace+"-admin")), namespace}
}

// newReseller returns the admin of a new tenant below the root, once they may create sub-tenants.
func newReseller(t *testing.T, name, spec string) person {
	t.Helper()
	a := adminOf(t, newTenant(t, cozyv1.RootTenant, name, spec))
	testenv.Eventually(t, func() error {
		if result := env.KubectlCmd("auth", "can-i", "create", "tenants", "-n", a.namespace, "--as=someone", "--as-group="+a.namespace+"-admin").Run(t); result.Code != 0 {
			return errors.New("the reseller may not create tenants yet")
		}
		return nil
	})
	return a
}

func tenantIn(namespace, name string) apps.App {
	return apps.App{Env: env, Kind: "Tenant", Namespace: namespace, Name: name}
}

func (a person) order(t *testing.T, name, spec string, options ...client.CreateOption) error {
	t.Helper()
	return a.Create(t.Context(), tenantIn(a.namespace, name).Object(t, spec), options...)
}

func (a person) edit(t *testing.T, app apps.App, fields string) error {
	t.Helper()
	return a.Patch(t.Context(), app.Object(t, ""), mergePatch(t, fields))
}

func startPod(t *testing.T, namespace, cpu string, options ...client.CreateOption) error {
	t.Helper()
	manifest := "{apiVersion: v1, kind: Pod, metadata: {generateName: p-}, spec: {containers: [{name: c, image: i, resources: {requests: {cpu: " + cpu + "}}}]}}"
	return env.Client.Create(t.Context(), object(t, namespace, manifest), options...)
}

// waitRow waits until a table has a row with these cells in this order.
func waitRow(t *testing.T, cmd testenv.Cmd, cells ...string) {
	t.Helper()
	row := regexp.MustCompile(`(?m)(^| )` + strings.Join(cells, ` +`) + `( |$)`)
	testenv.Eventually(t, func() error {
		if table := cmd.OK(t); !row.MatchString(table) {
			return fmt.Errorf("no row has %q:\n%s", cells, table)
		}
		return nil
	})
}

func TestAResellersQuotaCoversAllBelowIt(t *testing.T) {
	t.Parallel()
	r := newReseller(t, "shop", "{quota: {cpu: 4, memory: 4Gi}, subTenants: {max: 3}}")
	must(t, r.order(t, "a", "{quota: {cpu: 3, memory: 1Gi}, subTenants: {max: 5}}"))
	a := tenantIn(r.namespace, "a").WaitReady(t)

	must(t, refusedWith("needs 900, 1 left of 4", r.order(t, "b", "{quota: {cpu: 900, memory: 1Gi}}")))
	must(t, refusedWith("spec.quota.memory: Required value", r.order(t, "b", "{quota: {cpu: 1}}", client.DryRunAll)))
	if err := r.order(t, "a", "{quota: {cpu: 3, memory: 1Gi}}"); !apierrors.IsAlreadyExists(err) {
		t.Errorf("ordering it again: got %v, want a conflict", err)
	}
	must(t, refusedWith("exceeded quota", startPod(t, r.namespace, "1001m")))
	must(t, refusedWith("exceeded quota", r.Create(t.Context(), apps.App{Kind: "Postgres", Namespace: r.namespace, Name: "db"}.Object(t, "{resources: {cpu: 2}}"))))
	must(t, startPod(t, r.namespace, "1"))

	// The reseller's role reaches its sub-tenant, which is a reseller too.
	testenv.Eventually(t, func() error {
		return r.Create(t.Context(), tenantIn("tenant-shop-a", "b").Object(t, "{quota: {cpu: 2, memory: 512Mi}}"))
	})
	tenantIn("tenant-shop-a", "b").WaitReady(t)
	must(t, startPod(t, "tenant-shop-a-b", "2"))
	must(t, refusedWith("exceeded quota", startPod(t, "tenant-shop-a", "1001m")))
	waitRow(t, env.KubectlCmd("get", "tenants"), "tenant-shop", "3", "4", "256Mi", "4Gi")

	own := tenantIn(cozyv1.RootTenant, "shop")
	must(t, forbidden(r.edit(t, own, "spec: {quota: {cpu: 904}}")))
	must(t, forbidden(r.Delete(t.Context(), &corev1.ResourceQuota{ObjectMeta: metav1.ObjectMeta{Namespace: r.namespace, Name: "tenant-share"}})))
	must(t, refusedWith("its sub-tenants have 3", own.TryEdit(t, "{quota: {cpu: 3}}")))
	must(t, refusedWith("its sub-tenants have 2", r.edit(t, a, "spec: {quota: {cpu: 1}}")))

	must(t, r.Delete(t.Context(), a.Object(t, "")))
	testenv.Eventually(t, func() error { return startPod(t, r.namespace, "3", client.DryRunAll) })
	if err := env.Client.Get(t.Context(), key("", "tenant-shop-a-b"), &corev1.Namespace{}); !apierrors.IsNotFound(err) {
		t.Errorf("the quota came back before the namespace that held it was gone (%v)", err)
	}

	own.Edit(t, "{subTenants: null}")
	must(t, forbidden(r.order(t, "c", "{podSecurity: privileged}")))
	waitGone(t, key(r.namespace, "tenant-share"), &corev1.ResourceQuota{})
}

func TestAResellerCannotWeakenASubTenant(t *testing.T) {
	t.Parallel()
	r := newReseller(t, "strict", "{podSecurity: restricted, allowFrom: [192.0.2.0/24], subTenants: {max: 1}}")
	must(t, refusedWith("spec.podSecurity", r.order(t, "a", "")))
	must(t, r.order(t, "a", "{podSecurity: restricted, allowFrom: [192.0.2.0/25]}"))
	a := tenantIn(r.namespace, "a").WaitReady(t)
	for edit, want := range map[string]string{
		"spec: {podSecurity: null}":      "spec.podSecurity",
		"spec: {isolated: false}":        "spec.isolated",
		"spec: {allowFrom: [0.0.0.0/0]}": "spec.allowFrom",
		// A paused release would not take a stricter level from above.
		"paused: true": "set spec.suspended",
	} {
		must(t, refusedWith(want, r.edit(t, a, edit)))
	}
	must(t, refusedWith("may have 1 sub-tenants", r.order(t, "b", "{podSecurity: restricted}")))
	must(t, refusedWith("tenant-strict-a would be less secure", tenantIn(cozyv1.RootTenant, "strict").TryEdit(t, "{allowFrom: []}")))

	customer := adminOf(t, "tenant-strict-a")
	must(t, forbidden(customer.order(t, "b", "{podSecurity: restricted}")))
	for _, manifest := range []string{
		`kind: TenantAccount, spec: {role: view, holder: a, expiresAt: "2100-01-01T00:00:00Z"}`,
		`kind: BackupPlan, spec: {applicationRef: {kind: Postgres, name: a}, schedule: "0 0 * * *"}`,
	} {
		held := object(t, customer.namespace, "{apiVersion: chandler.io/v1alpha1, metadata: {name: a, finalizers: [example.com/hold]}, "+manifest+"}")
		testenv.Eventually(t, func() error {
			return refusedWith("metadata.finalizers", customer.Create(t.Context(), held, client.DryRunAll))
		})
	}
	must(t, forbidden(customer.edit(t, a, "spec: {billing: {discountPercent: 100}}")))
}

func TestConcurrentOrdersShareWhatIsLeft(t *testing.T) {
	t.Parallel()
	r := newReseller(t, "rush", "{quota: {cpu: 4}, subTenants: {max: 10}}")
	errs := make([]error, 6)
	var orders sync.WaitGroup
	for i := range errs {
		orders.Go(func() { errs[i] = r.order(t, fmt.Sprint("t", i), "{quota: {cpu: 2}}") })
	}
	orders.Wait()
	var winners []apps.App
	for i, err := range errs {
		if err == nil {
			winners = append(winners, tenantIn(r.namespace, fmt.Sprint("t", i)).WaitReady(t))
		}
	}
	must(t, same("orders taken", 2, len(winners)))

	// This is what an order comes to that has raced the others through another server.
	env.Kubectl(t, "patch", "helmrelease", winners[0].Release(), "-n", r.namespace, "--type=merge", "-p", `{"spec":{"values":{"quota":{"cpu":3}}}}`)
	winners[0].WaitCondition(t, "Ready", metav1.ConditionFalse, "cpu: needs 3, 2 left")
	grower := r.namespace + "-" + winners[0].Name
	must(t, refusedWith("exceeded quota", startPod(t, grower, "3")))
	winners[1].Edit(t, "{quota: {cpu: 1}}")
	winners[0].WaitReady(t)
	must(t, startPod(t, grower, "3"))

	// So is a namespace that the controller has yet to see.
	env.Apply(t, "", `{apiVersion: v1, kind: Namespace, metadata: {name: tenant-rush-early, labels: {
  tenant.cozystack.io/tenant-root: "", tenant.cozystack.io/tenant-rush: "", tenant.cozystack.io/tenant-rush-early: ""}}}`)
	testenv.Eventually(t, func() error {
		return refusedWith("has no share of the quota of tenant-rush", startPod(t, "tenant-rush-early", "0"))
	})
}

func TestATenantWithSubTenantsBecomesAReseller(t *testing.T) {
	t.Parallel()
	parent := newTenant(t, cozyv1.RootTenant, "grown", "{quota: {cpu: 2}}")
	child := newTenant(t, parent, "a", "")
	must(t, startPod(t, child, "3"))
	must(t, forbidden(adminOf(t, parent).order(t, "b", "")))
	waitRow(t, env.KubectlCmd("get", "tenants", "-n", parent), child, "3")

	own := tenantIn(cozyv1.RootTenant, "grown")
	must(t, refusedWith("tenant-grown-a has no limit", own.TryEdit(t, "{subTenants: {max: 1}}")))
	tenantIn(parent, "a").Edit(t, "{quota: {cpu: 4}}").WaitReady(t)
	must(t, refusedWith("its sub-tenants have 4", own.TryEdit(t, "{subTenants: {max: 1}}")))
	own.Edit(t, "{quota: {cpu: 5}, subTenants: {max: 1}}").WaitReady(t)
	must(t, startPod(t, child, "1"))
	must(t, refusedWith("exceeded quota", startPod(t, parent, "2")))
}

func TestEveryRoleReadsItsQuotaAndTheStorageClasses(t *testing.T) {
	t.Parallel()
	namespace := newTenant(t, cozyv1.RootTenant, "reader", "{quota: {cpu: 2}}")
	as := []string{"-n", namespace, "--as=someone", "--as-group=" + namespace + "-view"}
	testenv.Eventually(t, func() error {
		return testenv.Lacking(env.KubectlCmd(append(as, "get", "resourcequotas,storageclasses")...).Run(t).Stdout, "requests.cpu: 0/2", "standard")
	})
	env.KubectlCmd(append(as, "get", "resourcequotas", "-n", cozyv1.RootTenant)...).Fails(t)
}
