package console

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/render"
	"github.com/chandler-io/chandler/internal/billing/usageclient"
	"github.com/chandler-io/chandler/internal/console/directory"
	"github.com/chandler-io/chandler/internal/console/form"
	"github.com/chandler-io/chandler/internal/console/spending"
)

type usagePage struct {
	Periods    []spending.Period
	Period     spending.Period
	SubTenants bool
	// OwnOnly is set if the user may not see every sub-tenant, so a report with them would be refused.
	OwnOnly bool
	// Failure says why there is no report. A report is whole or missing, never partial.
	Failure *failurePage
	Report  *billingv1.Report
	*spending.View
}

// readUsageQuery refuses a period that it does not know, where another in its place would mislead.
func (v *visit) readUsageQuery() (data usagePage, _ error) {
	if !v.pages.Usage {
		return data, v.cannot("see usage")
	}
	query, found := v.r.URL.Query(), false
	if data.Period, data.Periods, found = spending.Choose(query.Get("period"), time.Now()); !found {
		return data, &refusal{http.StatusNotFound, "There is no such period", "It must be 7d, 30d, 90d, or a month that has begun, such as " + data.Periods[3].Key + "."}
	}
	data.SubTenants = query.Get("subtenants") != ""
	return data, nil
}

func (v *visit) askUsage(data usagePage) (*billingv1.UsageReport, error) {
	report, err := usageclient.Report(v.ctx, v.client.Config, billingv1.Query{
		Tenant: v.scope.Namespace, IncludeSubTenants: data.SubTenants, GroupBy: billingv1.ByApplication, Step: billingv1.StepDay,
		StartTimestamp: billingv1.NewTime(data.Period.Start), EndTimestamp: billingv1.NewTime(data.Period.End),
	})
	if why := whyNoUsage(err, data.SubTenants); why != "" {
		err = &refusal{statusOf(err), "Usage cannot be shown", why}
	}
	return report, err
}

// whyNoUsage restates the refusal of a report, which speaks of the fields of a query.
func whyNoUsage(err error, subTenants bool) string {
	if apierrors.IsForbidden(err) && subTenants {
		return "Your role does not show the usage of every sub-tenant. Leave them out to see this tenant's own."
	}
	refused, _ := errors.AsType[*apierrors.StatusError](err)
	if !apierrors.IsInvalid(err) || refused.ErrStatus.Details == nil || len(refused.ErrStatus.Details.Causes) == 0 {
		return ""
	}
	switch cause := refused.ErrStatus.Details.Causes[0]; {
	case cause.Field == "query.startTimestamp":
		return "Usage is not kept for that long. Choose a later period. The invoices of closed months stay."
	case strings.Contains(cause.Message, "the currency changes"):
		return form.Sentence(cause.Message[strings.Index(cause.Message, "the currency changes"):])
	}
	return "This period holds too much for one report. Choose a shorter one, or leave the sub-tenants out."
}

func (v *visit) showUsage() error {
	data, err := v.readUsageQuery()
	if err != nil {
		return err
	}
	data.OwnOnly = !data.SubTenants && !v.seesAllBelow()
	report, err := v.askUsage(data)
	if err != nil {
		data.Failure = new(v.failureOf(err))
		return v.render(data.Failure.Status, "usage", "Usage", data)
	}
	data.Report, data.View = &report.Report, spending.New(report, v.r.URL.Query().Get("measure"), v.namer(report.Report.Consumers))
	return v.render(http.StatusOK, "usage", "Usage", data)
}

// namer calls releases what the other pages call their applications. A release is its kind's prefix and then the name.
func (v *visit) namer(consumers []billingv1.Consumer) spending.Namer {
	kinds := v.kindsWhere(func(k *directory.Kind) bool {
		return slices.ContainsFunc(consumers, func(c billingv1.Consumer) bool {
			return c.Application != "" && strings.HasPrefix(c.Application, k.Prefix)
		})
	})
	living, titles := v.list(v.scope, kinds), map[string]spending.Title{}
	for _, row := range living.Rows {
		titles[row.Kind.Prefix+row.Name] = spending.Title{Name: row.Name, Note: row.Kind.Singular, Path: row.Path}
	}
	slices.SortStableFunc(kinds, func(a, b *directory.Kind) int { return len(b.Prefix) - len(a.Prefix) })
	return func(tenant, release string) spending.Title {
		own := tenant == v.scope.Namespace
		if title, lives := titles[release]; lives && own {
			return title
		}
		at := slices.IndexFunc(kinds, func(k *directory.Kind) bool { return k.Prefix != "" && strings.HasPrefix(release, k.Prefix) })
		if at < 0 {
			return spending.Title{Name: release}
		}
		title := spending.Title{Name: strings.TrimPrefix(release, kinds[at].Prefix), Note: kinds[at].Singular}
		switch {
		case !own && v.pages.Applications:
			title.Path = appPathIn(tenant, kinds[at], title.Name)
		case own && !slices.Contains(slices.Concat(living.Failures, living.Closed), kinds[at].Singular):
			title.Note += ", deleted"
		}
		return title
	}
}

func (v *visit) downloadUsage() error {
	data, err := v.readUsageQuery()
	if err != nil {
		return err
	}
	report, err := v.askUsage(data)
	if err != nil {
		return err
	}
	v.w.Header().Set("Content-Type", "text/csv; charset=utf-8")
	v.w.Header().Set("Content-Disposition", fmt.Sprintf(`attachment; filename="usage-%s-%s.csv"`, v.scope.Namespace, data.Period.Key))
	if render.CSV(v.w, report) != nil {
		panic(http.ErrAbortHandler) // so that half a bill does not pass for a whole one
	}
	return nil
}

// seesAllBelow tells whether the user can see each tenant under that of the path, as far as is known.
func (v *visit) seesAllBelow() bool {
	countBelow := func(namespaces []directory.Namespace) (n int) {
		for _, namespace := range namespaces {
			if namespace.Name != v.scope.Namespace && slices.Contains(namespace.Ancestors, v.scope.Namespace) {
				n++
			}
		}
		return n
	}
	all, _ := v.directory.Namespaces()
	below := countBelow(all)
	if below == 0 {
		return true
	}
	visible, _, err := v.visibleNamespaces()
	return err != nil || countBelow(visible) >= below
}
