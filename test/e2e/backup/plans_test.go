package backup

import (
	"fmt"
	"testing"
	"time"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/test/internal/notebook"
	"github.com/chandler-io/chandler/test/internal/tenant"
	"github.com/chandler-io/chandler/test/internal/testenv"
)

// yearly is a plan that makes a backup only when the test says so: its day is half a year away.
var yearly = fmt.Sprintf("{applicationRef: {kind: Notebook, name: diary}, schedule: '0 0 1 %d *', keep: {last: 1}}", (time.Now().Month()+5)%12+1)

func planSays(t *testing.T, admin tenant.Admin, plan, text string) {
	t.Helper()
	testenv.Eventually(t, says(t, admin.Kubectl("get", "backupplan", plan, "-o", "jsonpath={..conditions[0].reason}: {..conditions[0].message}")).Holds(text))
}

func planMetric(t *testing.T, admin tenant.Admin, name string) float64 {
	return admin.Env.Metric(t, "backup-metrics", fmt.Sprintf(`chandler_backup_plan_%s{plan="nightly",tenant=%q}`, name, admin.Namespace))
}

func awaitPlanMetrics(t *testing.T, admin tenant.Admin, failing, late bool) {
	t.Helper()
	testenv.Eventually(t, func() error {
		gotFailing, overdue := planMetric(t, admin, "failing"), planMetric(t, admin, "overdue_seconds")
		if (gotFailing == 1) != failing || (overdue > 7200) != late {
			return fmt.Errorf("failing is %v, and overdue %v", gotFailing, overdue)
		}
		return nil
	})
}

func plansKeepTheLastGoodBackup(t *testing.T, admin tenant.Admin) {
	diary := notebook.Order(t, admin, "diary", "{}", "text")
	byHand := notebook.Backup(t, admin, diary.Ref())
	notebook.Create(t, admin, "BackupPlan", "nightly", yearly)
	hours := time.Duration(10)
	next := func(phase chandlerv1.BackupPhase) *chandlerv1.ApplicationBackup {
		hours--
		return notebook.Await(t, admin, notebook.MakeDue(t, admin, "nightly", hours*time.Hour), phase)
	}
	const failing = "echo half; exit 1"
	diary.Write(t, "dump.sh", failing)
	next(chandlerv1.BackupFailed)
	awaitPlanMetrics(t, admin, true, true)
	awaitAlerts(t, admin, "ChandlerBackupPlanFailing", "ChandlerBackupPlanLate")

	diary.Write(t, "dump.sh", "")
	next(chandlerv1.BackupCompleted)
	second := next(chandlerv1.BackupCompleted)
	awaitFiles(t, admin, byHand, second)

	diary.Write(t, "dump.sh", failing)
	next(chandlerv1.BackupFailed)
	planSays(t, admin, "nightly", "BackupFailed: backup nightly-")
	awaitPlanMetrics(t, admin, true, false)
	if got := planMetric(t, admin, "last_success_timestamp_seconds"); int64(got) != second.Status.StartedAt.Unix() {
		t.Errorf("the last success is at %v", got)
	}
	awaitFiles(t, admin, byHand, second)

	t.Log("backups of an empty successor do not push out the last of the original")
	diary.Delete(t)
	notebook.Order(t, admin, "diary", "{}", "")
	next(chandlerv1.BackupCompleted)
	newest := next(chandlerv1.BackupCompleted)
	awaitFiles(t, admin, byHand, second, newest)
	awaitPlanMetrics(t, admin, false, false)
	awaitAlerts(t, admin)

	admin.Kubectl("delete", "backupplan", "nightly", "--cascade=foreground").OK(t)
	awaitFiles(t, admin, byHand, second, newest)

	plan := func(schedule string) string {
		return notebook.Manifest("BackupPlan", "bad", "{applicationRef: {kind: Notebook, name: diary}, schedule: '"+schedule+"'}")
	}
	wantText(t, admin.Kubectl("create", "-f", "-").Stdin(plan("nightly")).Fails(t), "spec.schedule", "five fields")
	admin.Kubectl("create", "-f", "-").Stdin(plan("61 * * * *")).OK(t)
	planSays(t, admin, "bad", "InvalidSchedule: spec.schedule")
}

func aPausedApplicationOwesNoBackup(t *testing.T, admin tenant.Admin) {
	diary := notebook.Order(t, admin, "diary", "{}", "text")
	backup := notebook.Backup(t, admin, diary.Ref())
	admin.Kubectl("patch", diary.Ref(), "--type=merge", "-p", `{"paused": true}`).OK(t)
	wantText(t, admin.Chandler("backup", diary.Ref()).Fails(t), "notebook/diary is paused")
	wantText(t, admin.Chandler("restore", backup.Name, "--to", diary.Ref(), "--overwrite").Fails(t), "notebook/diary is paused")

	notebook.Create(t, admin, "BackupPlan", "nightly", yearly)
	name := notebook.MakeDue(t, admin, "nightly", 5*time.Hour)
	testenv.Eventually(t, says(t, admin.Kubectl("get", "backupplan/nightly", "-o", "jsonpath={.status.nextBackup}")).Holds("-01T00:00:00Z"))
	planSays(t, admin, "nightly", "Paused")
	awaitPlanMetrics(t, admin, false, false)
	wantText(t, admin.Kubectl("get", "applicationbackup", name).Fails(t), "NotFound")

	admin.Chandler("restore", backup.Name, "--to", "notebook/copy").OK(t)
	notebook.Named(admin, "copy").Holds(t, "text")
}
