package billing

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/kube/helmrecord"
	"github.com/chandler-io/chandler/internal/sandbox/layout"
	"github.com/chandler-io/chandler/test/internal/invoiced"
	"github.com/chandler-io/chandler/test/internal/metered"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/apps"
)

const tenants, workloads, months = 1000, 10_000, 3

// BenchmarkClose times "chandler invoice close" for 1,000 tenants with ten workloads each, of five kinds, that ran all
// month. It has a sandbox of its own, because it locks the prices.
func BenchmarkClose(b *testing.B) {
	env := testenv.Start(b, testenv.Options{Without: []string{"console", "flux", "kwok", "kube-scheduler"}})
	env.Kubectl(b, "apply", "-f", "examples/pricelist.yaml")
	createTenants(b, env)
	start, end := invoiced.MonthsAgo(months).Start(), invoiced.MonthsAgo(1).End()
	records := make([]chandlerv1.UsageRecord, workloads)
	for i := range records {
		records[i] = invoiced.Pod(fmt.Sprint("tenant-t", i%tenants), fmt.Sprint("pod-", i), resources, start, end.Sub(start))
		records[i].Kind = fmt.Sprint("kind", i/tenants%5)
	}
	invoiced.Backfill(b, env, records...)

	apiserverCPU := func() float64 { return env.Metric(b, layout.APIServer, "process_cpu_seconds_total") }
	var took, spent []float64
	for i := range months {
		began, before := time.Now(), apiserverCPU()
		invoiced.Close(env, invoiced.MonthsAgo(months-i)).OK(b)
		took, spent = append(took, time.Since(began).Seconds()), append(spent, apiserverCPU()-before)
	}
	b.Logf("the months took %.1f s, and %.1f s of kube-apiserver's processor time", took, spent)
	slices.Sort(took)
	slices.Sort(spent)
	var copies chandlerv1.InvoiceList
	metered.Must(b, env.Client.List(b.Context(), &copies))
	if len(copies.Items) != months*tenants || copies.Items[0].Spec.Discount == "0" || len(copies.Items[0].Spec.Lines) != 20 {
		b.Fatalf("the tenants have %d invoices, want %d with a discount and 20 lines", len(copies.Items), months*tenants)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(took[months/2], "s")
	b.ReportMetric(spent[months/2], "apiserver-cpu-s")
	b.ReportMetric(float64(len(env.Kubectl(b, "get", "--raw", "/apis/chandler.io/v1alpha1/invoicerecords/"+copies.Items[0].Name)))/1024, "KiB/invoice")
}

// createTenants orders the tenants, and makes their namespaces as their chart would. It returns once the controller has caught up.
func createTenants(b *testing.B, env *testenv.Env) {
	var group errgroup.Group
	group.SetLimit(8)
	for i := range tenants {
		tenant := apps.App{Env: env, Kind: "Tenant", Namespace: cozyv1.RootTenant, Name: fmt.Sprint("t", i)}
		object := tenant.Object(b, "{billing: {name: Customer, reference: PO-1, discountPercent: 5}}")
		namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
			Name:        tenant.Release(),
			Labels:      map[string]string{cozyv1.TenantLabel(cozyv1.RootTenant): "", cozyv1.TenantLabel(tenant.Release()): ""},
			Annotations: map[string]string{helmrecord.NamespaceAnnotation: cozyv1.RootTenant, helmrecord.NameAnnotation: tenant.Release()},
		}}
		group.Go(func() error {
			return errors.Join(env.Client.Create(b.Context(), object), env.Client.Create(b.Context(), namespace))
		})
	}
	metered.Must(b, group.Wait())
	testenv.EventuallyWithin(b, 10*time.Minute, func() error {
		var accounts chandlerv1.BillingAccountList
		var bindings rbacv1.RoleBindingList
		err := errors.Join(env.Client.List(b.Context(), &accounts), env.Client.List(b.Context(), &bindings, client.MatchingFields{"metadata.name": "chandler-tenant-view"}))
		if err == nil && min(len(accounts.Items), len(bindings.Items)) < tenants {
			return fmt.Errorf("%d accounts and %d bindings", len(accounts.Items), len(bindings.Items))
		}
		return err
	})
}
