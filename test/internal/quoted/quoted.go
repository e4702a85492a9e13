// Package quoted asks for Quotes, and compares them with what the meter then bills.
package quoted

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/shopspring/decimal"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/quoteclient"
	"github.com/chandler-io/chandler/internal/billing/usageclient"
	"github.com/chandler-io/chandler/test/internal/metered"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/apps"
)

// PriceList prices all that the catalog uses, and narrows prices in each way. More can be appended.
const PriceList = `
apiVersion: chandler.io/v1alpha1
kind: PriceList
metadata: {name: default}
spec:
  currency: EUR
  prices:
  - {resourceType: vCPUHours, price: "0.5"}
  - {resourceType: vCPUHours, price: "0.02", effectiveFrom: "2020-01-01"}
  - {resourceType: vCPUHours, price: "0.04", effectiveFrom: "2200-01-01"}
  - {resourceType: vCPUHours, price: "0.035", kind: postgres, type: primary}
  - {resourceType: vCPUHours, price: "0.031", kind: kafka}
  - {resourceType: MemoryGiBHours, price: "0.004"}
  - {resourceType: MemoryGiBHours, price: "0.0061", type: machine}
  - {resourceType: MemoryGiBHours, price: "0.0017", type: sentinel}
  - {resourceType: PersistentVolumeGBHours, price: "0.0001", class: standard}
  - {resourceType: PersistentVolumeGBHours, price: "0.0003", class: other}
  - {resourceType: LoadBalancerHours, price: "0.005"}
  - {resourceType: IPAddressHours, price: "0.0007"}
  - {resourceType: LifetimeHours, price: "0.0011"}
`

// Try asks for a Quote of some manifests, as the user of config.
func Try(t testing.TB, config *rest.Config, namespace string, spec billingv1.QuoteSpec, manifests ...runtime.Object) (billingv1.QuoteStatus, error) {
	t.Helper()
	c, err := quoteclient.New(config)
	metered.Must(t, err)
	for _, manifest := range manifests {
		spec.Applications = append(spec.Applications, runtime.RawExtension{Object: manifest})
	}
	return c.Quote(t.Context(), namespace, spec)
}

// Ask returns the administrator's estimate for an application with a spec in YAML.
func Ask(t testing.TB, app apps.App, spec string) billingv1.Estimate {
	t.Helper()
	status, err := Try(t, app.Env.Config, app.Namespace, billingv1.QuoteSpec{}, app.Object(t, spec))
	metered.Must(t, err)
	return status.Applications[0].Estimate
}

// Report waits until a namespace's usage in a window is final, and returns it for each workload.
func Report(t testing.TB, env *testenv.Env, namespace string, start, end time.Time) billingv1.Report {
	t.Helper()
	metered.Complete(t, env, end)
	answer, err := usageclient.Report(t.Context(), env.Config, billingv1.Query{
		Tenant: namespace, StartTimestamp: billingv1.NewTime(start), EndTimestamp: billingv1.NewTime(end),
	})
	metered.Must(t, err)
	return answer.Report
}

// WantBill meters two seconds of a namespace in which nothing changes. Taken for 730 hours, the bill must be just
// the estimates, which are by release and have no plans. It returns the report.
func WantBill(t testing.TB, env *testenv.Env, namespace string, estimates map[string]billingv1.Estimate) billingv1.Report {
	t.Helper()
	const seconds = 2
	awaitMeter(t, env, namespace)
	start := time.Now().Add(time.Second)
	report := Report(t, env, namespace, start, start.Add(seconds*time.Second))
	bills := map[string]*bill{}
	for release := range estimates {
		bills[release] = newBill(billingv1.HoursInMonth * 3600 / seconds)
	}
	for _, c := range report.Consumers {
		if bills[c.Application] == nil {
			t.Errorf("%s is billed to %q, which has no estimate", c.Workload, c.Application)
			continue
		}
		bills[c.Application].add(c.Kind, c.Type, c.Consumptions)
	}
	for release, estimate := range estimates {
		if err := bills[release].matches(estimate); err != nil {
			t.Errorf("%s: %v", release, err)
		}
	}
	return report
}

// awaitMeter waits until all that a namespace's Workloads ask for is metered: pods have nodes, and claims volumes.
func awaitMeter(t testing.TB, env *testenv.Env, namespace string) {
	t.Helper()
	testenv.Eventually(t, func() error {
		var workloads cozyv1.WorkloadList
		metered.Must(t, env.Client.List(t.Context(), &workloads, client.InNamespace(namespace)))
		for _, w := range workloads.Items {
			if len(w.Status.Resources) > 0 && w.Status.Segment == nil {
				return fmt.Errorf("%s is not metered yet", w.Name)
			}
		}
		return nil
	})
}

// bill sums consumptions, each taken a number of times.
type bill struct {
	times decimal.Decimal
	// seconds has the resource-seconds of each role and resource at each price.
	seconds map[string]decimal.Decimal
	// rounding is how far cost can be off, since each quantity is rounded to nine decimals.
	cost, rounding decimal.Decimal
}

func newBill(times int64) *bill {
	return &bill{times: decimal.NewFromInt(times), seconds: map[string]decimal.Decimal{}}
}

func (b *bill) add(kind, typ string, consumptions []billingv1.Consumption) {
	scaled := func(text string) decimal.Decimal { return decimal.RequireFromString("0" + text).Mul(b.times) }
	for _, c := range consumptions {
		key := fmt.Sprintf("%s/%s %s/%s at %q", kind, typ, c.ResourceType, c.StorageClass, c.UnitPrice)
		b.seconds[key] = b.seconds[key].Add(scaled(c.ResourceSeconds))
		b.cost, b.rounding = b.cost.Add(scaled(c.Cost)), b.rounding.Add(scaled(c.UnitPrice).Shift(-9))
	}
}

func (b *bill) matches(estimate billingv1.Estimate) error {
	if estimate.Incomplete {
		return fmt.Errorf("the estimate is incomplete: %v", estimate.Notes)
	}
	promised := newBill(1)
	for _, part := range estimate.Parts {
		promised.add(part.Kind, part.Type, part.Consumptions)
	}
	if diff := cmp.Diff(promised.seconds, b.seconds); diff != "" {
		return fmt.Errorf("in resource-seconds (-estimate +bill):\n%s", diff)
	}
	if off := decimal.RequireFromString(estimate.MonthlyCost).Sub(b.cost); off.Abs().GreaterThan(b.rounding) {
		return fmt.Errorf("the estimate is %s, and the bill %s give or take %s", estimate.MonthlyCost, b.cost, b.rounding)
	}
	return nil
}
