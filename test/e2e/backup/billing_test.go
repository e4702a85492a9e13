package backup

import (
	"fmt"
	"testing"
	"time"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/usageclient"
	"github.com/chandler-io/chandler/test/internal/metered"
	"github.com/chandler-io/chandler/test/internal/notebook"
	"github.com/chandler-io/chandler/test/internal/tenant"
)

func storedBytesAreBilled(t *testing.T, admin tenant.Admin) {
	diary := notebook.Order(t, admin, "diary", "{}", "text")
	backup := notebook.Backup(t, admin, diary.Ref())
	workload := metered.Workload(t, admin.Env, admin.Namespace, "backup-"+backup.Name, func(w *cozyv1.Workload) bool { return w.Status.Segment != nil })
	// totals waits for the final report on two seconds.
	totals := func(start time.Time) []billingv1.Consumption {
		end := start.Add(2 * time.Second)
		metered.Complete(t, admin.Env, end)
		answer, err := usageclient.Report(t.Context(), admin.Env.Config, billingv1.Query{
			Tenant: admin.Namespace, Workload: backup.Name, StartTimestamp: billingv1.NewTime(start), EndTimestamp: billingv1.NewTime(end)})
		must(t, err)
		return answer.Report.Totals
	}
	diary.Delete(t)
	got := totals(time.Unix(workload.Status.Segment.Start, 0))
	if len(got) != 1 || got[0].ResourceType != billingv1.BackupGBHours || got[0].ResourceSeconds != fmt.Sprint(2*backup.Status.Size) {
		t.Errorf("two seconds of %d bytes are billed as %+v", backup.Status.Size, got)
	}

	admin.Kubectl("delete", "applicationbackup", backup.Name).OK(t)
	metered.Gone(t, admin.Env, workload)
	if got := totals(time.Now().Truncate(time.Second)); len(got) != 0 {
		t.Errorf("a deleted backup is billed as %+v", got)
	}
}
