package console

import (
	"cmp"
	"net/http"
	"slices"

	corev1 "k8s.io/api/core/v1"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/console/directory"
	"github.com/chandler-io/chandler/internal/console/quota"
	"github.com/chandler-io/chandler/internal/console/user"
)

// maxRestoresShown is how many of the latest restores a tenant's page links to.
const maxRestoresShown = 5

// tenantPage is a tenant as its own people see it.
type tenantPage struct {
	directory.Namespace
	Groups     []group
	Meters     section[quota.Meter]
	SubTenants section[subTenant]
	// AddPath leads to the order of a sub-tenant, if the user may place one.
	AddPath string
	// Orphans are the backups whose application is gone.
	Orphans section[backupRow]
	// Idle are the schedules whose application is gone.
	Idle      []scheduleRow
	Restores  []restoreRow
	Leftovers section[leftoverRow]
	Invoices  section[invoiceRow]
	// Payer is the tenant whose invoices have this one's usage, if that is another.
	Payer string
}

// group is one of those that have a role in a tenant.
type group struct{ Name, May string }

func groupsOf(namespace string) []group {
	return []group{
		{namespace + "-view", "Sees applications, usage and invoices"},
		{namespace + "-use", "Also reads credentials and logs"},
		{namespace + "-admin", "Also orders, edits and deletes"},
	}
}

// tenantCard is a tenant as those above it see it.
type tenantCard struct {
	appsv1.TenantStatus
	Groups []group
	Meters []quota.Meter
}

func tenantCardOf(app *appsv1.Application) *tenantCard {
	return &tenantCard{TenantStatus: app.Status.TenantStatus, Groups: groupsOf(app.Status.Namespace), Meters: quota.OfTenant(app)}
}

type subTenant struct {
	applicationRow
	*tenantCard
}

func (v *visit) showTenant() error {
	if !v.pages.Tenant {
		return v.cannot("see this tenant's quota or invoices")
	}
	data := tenantPage{Namespace: v.place}
	if v.place.Tenant {
		data.Groups = groupsOf(v.place.Name)
	}
	if len(v.place.Ancestors) > 1 {
		data.Payer = v.place.Ancestors[1]
	}
	inParallel([]func(*tenantPage){v.addHoldings, v.addSubTenants, v.addOrphans, v.addInvoices}, func(_ int, add func(*tenantPage)) { add(&data) })
	return v.render(http.StatusOK, "tenant", "Tenant", data)
}

func (v *visit) addHoldings(data *tenantPage) {
	workloads, err := user.All[cozyv1.Workload](v.ctx, v.scope, user.Workloads)
	data.Leftovers.set(v.leftoversAmong(workloads), err)
	if err != nil {
		data.Meters.set(nil, err)
		return
	}
	quotas, err := user.All[corev1.ResourceQuota](v.ctx, v.scope, user.Quotas)
	data.Meters.set(nil, err)
	if err == nil {
		data.Meters.Items = quota.Meters(quotas, workloads)
	}
}

func (v *visit) addSubTenants(data *tenantPage) {
	kinds := v.kindsWhere(func(k *directory.Kind) bool { return k.MakesTenants && v.scope.Can(v.ctx, "list", k.Resource, "") })
	found := v.list(v.scope, kinds)
	data.SubTenants = section[subTenant]{Withheld: len(kinds) == 0 || !v.place.Tenant, Failed: len(found.Failures) > 0}
	for _, row := range found.Rows {
		data.SubTenants.Items = append(data.SubTenants.Items, subTenant{row, tenantCardOf(row.App)})
	}
	if i := slices.IndexFunc(kinds, func(k *directory.Kind) bool { return v.scope.Can(v.ctx, "create", k.Resource, "") }); i >= 0 {
		data.AddPath = v.path("order/" + kinds[i].Resource.Resource)
	}
}

func (v *visit) addOrphans(data *tenantPage) {
	backups, err := v.backups()
	schedules, schedulesErr := v.schedules()
	if err := cmp.Or(err, schedulesErr); err != nil {
		data.Orphans.set(nil, err)
		return
	}
	kinds := v.kindsWhere(func(k *directory.Kind) bool {
		return slices.ContainsFunc(backups, func(b backupRow) bool { return b.Service == k }) ||
			slices.ContainsFunc(schedules, func(s scheduleRow) bool { return s.Spec.ApplicationRef.Kind == k.Kind })
	})
	living := v.list(v.scope, kinds)
	// Without the whole list, the backups of a living application would be offered for deletion as a dead one's.
	data.Orphans.Withheld, data.Orphans.Failed = len(living.Closed) > 0, len(living.Failures) > 0
	if !data.Orphans.None() {
		return
	}
	data.Orphans.Items = slices.DeleteFunc(backups, func(b backupRow) bool {
		return slices.ContainsFunc(living.Rows, func(row applicationRow) bool { return b.isOf(row.App) })
	})
	data.Idle = slices.DeleteFunc(schedules, func(s scheduleRow) bool {
		return slices.ContainsFunc(living.Rows, func(row applicationRow) bool { return s.Spec.ApplicationRef == referenceTo(row.App) })
	})
	restores, _ := v.restores() // each has a page of its own, and this is only a way there
	data.Restores = restores[:min(len(restores), maxRestoresShown)]
}
