// Package quota says how much of its limits a tenant uses.
package quota

import (
	"encoding/json"
	"math"
	"slices"
	"strconv"

	"github.com/dustin/go-humanize"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/tenancy"
)

// Meter is the use of one resource.
type Meter struct {
	Label, Used string
	// Limit is empty if there is none. Delegated is the part of the tenant's quota that its sub-tenants have.
	Limit, Delegated string
	// Percent is how full the limit is, up to 100.
	Percent int
}

var labels = map[tenancy.Resource]string{
	tenancy.CPU: "CPU", tenancy.Memory: "Memory", tenancy.Storage: "Storage", tenancy.LoadBalancers: "Load balancers", tenancy.Applications: "Applications",
}

// Meters returns a namespace's meters. Of several limits the one with the least room counts. What has no limit is
// added up from the Workloads.
func Meters(quotas []corev1.ResourceQuota, workloads []cozyv1.Workload) (meters []Meter) {
	held := tenancy.HeldBy(workloads)
	for _, r := range tenancy.Resources {
		meter := Meter{Label: labels[r], Used: spell(r, held[r])}
		limit, used, limited := tightest(quotas, r)
		switch {
		case limited:
			meter.Used, meter.Limit, meter.Percent, meter.Delegated = spell(r, used), spell(r, limit), percent(used, limit), delegated(quotas, r)
		case r == tenancy.Applications: // no Workload counts those
			continue
		}
		meters = append(meters, meter)
	}
	return meters
}

// OfTenant returns the meters of an application that is a tenant. At and below a reseller, they include the tenants below it.
func OfTenant(app *appsv1.Application) (meters []Meter) {
	var spec struct {
		Quota tenancy.Quota `json:"quota"`
	}
	if app.Spec != nil {
		_ = json.Unmarshal(app.Spec.Raw, &spec) // the kind's schema has checked it
	}
	for _, r := range tenancy.Resources {
		used := app.Status.Used[string(r)]
		meter := Meter{Label: labels[r], Used: spell(r, used)}
		if limit, limited := spec.Quota[r]; limited {
			meter.Limit, meter.Percent = spell(r, limit), percent(used, limit)
		}
		if given := app.Status.Delegated[string(r)]; !given.IsZero() {
			meter.Delegated = spell(r, given)
		}
		meters = append(meters, meter)
	}
	return meters
}

func tightest(quotas []corev1.ResourceQuota, r tenancy.Resource) (limit, used resource.Quantity, found bool) {
	least := math.Inf(1)
	for _, q := range quotas {
		hard, limited := tenancy.QuotaOf(q.Spec.Hard)[r]
		if !limited || len(q.Spec.Scopes) > 0 || q.Spec.ScopeSelector != nil {
			continue
		}
		taken := tenancy.QuotaOf(q.Status.Used)[r]
		if room := hard.AsApproximateFloat64() - taken.AsApproximateFloat64(); room < least {
			least, limit, used, found = room, hard, taken, true
		}
	}
	return limit, used, found
}

func delegated(quotas []corev1.ResourceQuota, r tenancy.Resource) string {
	hard := func(name string) (resource.Quantity, bool) {
		i := slices.IndexFunc(quotas, func(q corev1.ResourceQuota) bool { return q.Name == name })
		if i < 0 {
			return resource.Quantity{}, false
		}
		amount, limited := tenancy.QuotaOf(quotas[i].Spec.Hard)[r]
		return amount.DeepCopy(), limited
	}
	whole, hasQuota := hard(tenancy.OwnQuota)
	share, hasShare := hard(tenancy.ShareQuota)
	if !hasQuota || !hasShare || whole.Cmp(share) <= 0 {
		return ""
	}
	whole.Sub(share)
	return spell(r, whole)
}

// percent is 100 only when nothing is left.
func percent(used, limit resource.Quantity) int {
	if used.Cmp(limit) >= 0 {
		return 100
	}
	return min(99, int(100*used.AsApproximateFloat64()/limit.AsApproximateFloat64()))
}

func spell(r tenancy.Resource, amount resource.Quantity) string {
	if r != tenancy.Memory && r != tenancy.Storage {
		return strconv.FormatFloat(float64(amount.MilliValue())/1000, 'f', -1, 64)
	}
	size, unit := amount.AsApproximateFloat64()/humanize.GiByte, " GiB"
	if size > 0 && size < 1 {
		size, unit = size*1024, " MiB"
	}
	return humanize.CommafWithDigits(math.Round(size*100)/100, 2) + unit
}
