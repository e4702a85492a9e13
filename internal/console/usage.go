package console

import (
	"fmt"
	"net/http"
	"slices"
	"time"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/render"
	"github.com/chandler-io/chandler/internal/billing/usageclient"
	"github.com/chandler-io/chandler/internal/console/spending"
)

type usagePage struct {
	Periods    []spending.Period
	Period     spending.Period
	SubTenants bool
	// OwnOnly is set if the user may not see every sub-tenant, so a report with them would be refused.
	OwnOnly bool
	// Failure says why there is no report. A report is whole or missing, never partial.
	Failure string
	Report  *billingv1.Report
	*spending.View
}

func (v *visit) askUsage() (usagePage, *billingv1.UsageReport, error) {
	query := v.r.URL.Query()
	data := usagePage{Periods: spending.Periods(time.Now()), SubTenants: query.Get("subtenants") != ""}
	data.Period = data.Periods[max(0, slices.IndexFunc(data.Periods, func(p spending.Period) bool { return p.Key == query.Get("period") }))]
	report, err := usageclient.Report(v.ctx, v.client.Config, billingv1.Query{
		Tenant: v.scope.Namespace, IncludeSubTenants: data.SubTenants, GroupBy: billingv1.ByApplication, Step: billingv1.StepDay,
		StartTimestamp: billingv1.NewTime(data.Period.Start), EndTimestamp: billingv1.NewTime(data.Period.End),
	})
	return data, report, err
}

func (v *visit) showUsage() error {
	data, report, err := v.askUsage()
	data.OwnOnly = !data.SubTenants && !v.seesAllBelow()
	if err != nil {
		data.Failure = err.Error()
		return v.render(statusOf(err), "usage", "Usage", data)
	}
	data.Report, data.View = &report.Report, spending.New(report, v.r.URL.Query().Get("measure"))
	return v.render(http.StatusOK, "usage", "Usage", data)
}

func (v *visit) downloadUsage() error {
	data, report, err := v.askUsage()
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
