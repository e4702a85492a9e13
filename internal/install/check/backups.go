package check

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
)

// uncheckedAfter is far above the interval at which the backup controller tests a location, and its longest scan.
const uncheckedAfter = 15 * time.Minute

// backups reads how the backup controller's last test of each location went, since this command may not reach them.
func (c Cluster) backups(ctx context.Context) (Findings, error) {
	var locations chandlerv1.BackupLocationList
	if err := c.Client.List(ctx, &locations); err != nil && !meta.IsNoMatchError(err) { // an older install has no such kind
		return nil, err
	}
	var found Findings
	if !slices.ContainsFunc(locations.Items, func(l chandlerv1.BackupLocation) bool { return l.Name == chandlerv1.DefaultBackupLocation }) {
		found.add(Warning, "to have them, run chandler install with backup.s3 or backup.volume.enabled=true",
			"there is no BackupLocation %q, so applications have no backups", chandlerv1.DefaultBackupLocation)
	}
	for _, location := range locations.Items {
		found = append(found, c.judgeLocation(location, time.Now())...)
	}
	return found, nil
}

func (c Cluster) judgeLocation(location chandlerv1.BackupLocation, now time.Time) (found Findings) {
	name, status := location.Name, location.Status
	ready := meta.FindStatusCondition(status.Conditions, chandlerv1.ConditionReady)
	checked := location.CreationTimestamp
	if status.CheckedAt != nil {
		checked = *status.CheckedAt
	}
	switch idle := now.Sub(checked.Time); {
	case idle > uncheckedAfter:
		found.add(Problem, c.logsOf("backup")+"; if backups are off on purpose, delete the location, which deletes no backup",
			"backup location %s has not been tested for %s", name, idle.Round(time.Minute))
	case ready == nil || ready.ObservedGeneration != location.Generation:
		found.add(Warning, "try again in a moment", "backup location %s has not been tested yet", name)
	case ready.Reason == chandlerv1.ReasonKeyMissing:
		found.add(Problem, "put your copy of the key there; if it is lost for good, so are the backups, and one from age-keygen starts afresh",
			"backup location %s: %s", name, ready.Message)
	case ready.Status != metav1.ConditionTrue:
		found.add(Problem, "bring the store back, or correct the location and its credentials", "backup location %s: %s", name, ready.Message)
	case status.Unreadable > 0:
		found.add(Problem, "see chandler backup list -A; bring their files back, add their key to Secret "+location.Spec.KeySecret+", or delete them",
			"the last scan of backup location %s found %d backup(s) that cannot be read", name, status.Unreadable)
	default: // status.backups is left out, since it is as old as the last scan
		found.add(OK, "", "backup location %s can be written and read", name)
	}
	return found
}
