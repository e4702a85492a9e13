package plan

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
)

// keptFailures is how many failed backups stay, to be read. They hold no data.
const keptFailures = 3

// timeOf returns the time of a backup's data, or for one that has not begun, of its creation.
func timeOf(backup *chandlerv1.ApplicationBackup) time.Time {
	return cmp.Or(backup.Status.StartedAt, &backup.CreationTimestamp).Time
}

func sortNewestFirst(backups []*chandlerv1.ApplicationBackup) {
	slices.SortFunc(backups, func(a, b *chandlerv1.ApplicationBackup) int {
		return cmp.Or(timeOf(b).Compare(timeOf(a)), cmp.Compare(b.Name, a.Name))
	})
}

// WouldDelete counts the good backups among a plan's that its spec does not keep.
func WouldDelete(plan *chandlerv1.BackupPlan, all []chandlerv1.ApplicationBackup, now time.Time) int {
	var good []*chandlerv1.ApplicationBackup
	for i := range all {
		if backup := &all[i]; belongs(backup, plan) && backup.Status.Phase == chandlerv1.BackupCompleted && !plan.Spec.Suspend {
			good = append(good, backup)
		}
	}
	sortNewestFirst(good)
	return len(expired(good, plan.Spec.Keep, now))
}

// belongs reports whether a plan's retention applies to a backup.
func belongs(backup *chandlerv1.ApplicationBackup, plan *chandlerv1.BackupPlan) bool {
	return backup.Labels[chandlerv1.BackupPlanLabel] == plan.Name && backup.Spec.ApplicationRef == plan.Spec.ApplicationRef && backup.DeletionTimestamp == nil
}

// expired returns those of a plan's backups, given newest first, that should go.
//
// The newest good backup of each application stays. An application that was deleted by mistake and ordered again has
// the same name and no data, and its backups must not push out the last one that has the data. A lost backup neither
// counts nor goes, since it may return.
func expired(backups []*chandlerv1.ApplicationBackup, keep chandlerv1.BackupRetention, now time.Time) (gone []*chandlerv1.ApplicationBackup) {
	var good, failed int32
	seen := sets.New[types.UID]()
	for _, backup := range backups {
		switch backup.Status.Phase {
		case chandlerv1.BackupFailed:
			failed++
			if failed > keptFailures {
				gone = append(gone, backup)
			}
		case chandlerv1.BackupCompleted:
			good++
			newest := !seen.Has(backup.Status.Application.UID)
			seen.Insert(backup.Status.Application.UID)
			young := keep.Days > 0 && now.Sub(timeOf(backup)) <= time.Duration(keep.Days)*24*time.Hour
			if keep != (chandlerv1.BackupRetention{}) && !newest && !young && good > keep.Last {
				gone = append(gone, backup)
			}
		}
	}
	return gone
}
