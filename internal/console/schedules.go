package console

import (
	"cmp"
	"net/url"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/console/health"
	"github.com/chandler-io/chandler/internal/console/timetable"
	"github.com/chandler-io/chandler/internal/console/user"
)

type scheduleRow struct {
	*chandlerv1.BackupPlan
	When, Keeps string
	State       health.State
	Next        time.Time
	// EditPath and RemovePath are empty if the user may not do that.
	EditPath, RemovePath string
}

func (v *visit) scheduleRowOf(p *chandlerv1.BackupPlan) scheduleRow {
	row := scheduleRow{BackupPlan: p, When: timetable.Describe(p.Spec.Schedule) + ", " + cmp.Or(p.Spec.TimeZone, "UTC"), Keeps: describeKeep(p.Spec.Keep), State: health.OfPlan(p)}
	if p.Status.NextBackup != nil && row.State.Tone == health.Good {
		row.Next = p.Status.NextBackup.Time
	}
	if kind := v.kindCalled(p.Spec.ApplicationRef.Kind); kind != nil && v.scope.Can(v.ctx, "update", user.BackupPlans, p.Name) {
		row.EditPath = v.appPath(kind, p.Spec.ApplicationRef.Name) + "/schedule?" + url.Values{"plan": {p.Name}}.Encode()
	}
	if v.scope.Can(v.ctx, "delete", user.BackupPlans, p.Name) {
		row.RemovePath = v.path("schedules/" + p.Name + "/delete")
	}
	return row
}

// schedules returns the namespace's BackupPlans.
func (v *visit) schedules() (rows []scheduleRow, _ error) {
	plans, err := user.All[chandlerv1.BackupPlan](v.ctx, v.scope, user.BackupPlans)
	for i := range plans {
		rows = append(rows, v.scheduleRowOf(&plans[i]))
	}
	return rows, err
}

func (v *visit) schedulesOf(app *appsv1.Application) ([]scheduleRow, error) {
	rows, err := v.schedules()
	return slices.DeleteFunc(rows, func(row scheduleRow) bool { return row.Spec.ApplicationRef != referenceTo(app) }), err
}

func describeKeep(keep chandlerv1.BackupRetention) string {
	last, days := "the last "+count(int(keep.Last), "backup"), "all of the last "+count(int(keep.Days), "day")
	switch {
	case keep.Last > 0 && keep.Days > 0:
		return "Keeps " + last + ", and " + days
	case keep.Last > 0:
		return "Keeps " + last
	case keep.Days > 0:
		return "Keeps " + days
	}
	return "Keeps every backup"
}

func (v *visit) removeSchedule() error {
	p, err := user.One[chandlerv1.BackupPlan](v.ctx, v.scope, user.BackupPlans, v.name)
	if v.submitted() && apierrors.IsNotFound(err) { // as after a double click
		return v.redirect(v.path("tenant"))
	} else if err != nil {
		return err
	}
	row, ref, page := v.scheduleRowOf(p), p.Spec.ApplicationRef, v.path("tenant")
	if row.RemovePath == "" {
		return v.cannot("remove this schedule")
	}
	if app := v.applicationAt(ref); app != nil {
		page = v.appPath(v.kindCalled(ref.Kind), ref.Name) + "/backups"
	}
	c := confirmation{Kind: v.kindCalled(ref.Kind), Question: "Remove the backup schedule of " + ref.Name + "?", Subject: row.When,
		Effect: "It takes no more backups. Those that it has taken stay, and are billed until you delete them.", Button: "Remove schedule", Back: page, Next: page, UID: p.UID}
	return v.confirm(c, func() error { return v.scope.Delete(v.ctx, user.BackupPlans, p.Name, p.UID, false) })
}
