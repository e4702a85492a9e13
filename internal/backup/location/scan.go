package location

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/backup/archive"
	"github.com/chandler-io/chandler/internal/backup/job"
	"github.com/chandler-io/chandler/internal/backup/store"
	"github.com/chandler-io/chandler/internal/kube"
)

const (
	maxUnattached = 5000
	// abandoned is how long past the timeout an upload stays in a folder that is no namespace's own. It may be
	// another cluster's, and under way.
	abandoned = 24 * time.Hour
)

// scan is one comparison of a store with the cluster.
type scan struct {
	live     client.Client
	location *Location
	entries  map[archive.Path]archive.Entry
	// owners maps a folder to the namespace that its backups belong to.
	owners map[string]metav1.Object
	// claimed has the paths that some ApplicationBackup stands for.
	claimed map[archive.Path]bool
	// taken are this location's backups, and strays those that another has lost, or whose location is gone.
	taken, strays []*chandlerv1.ApplicationBackup

	backups, unreadable int32
	unattached          map[string]chandlerv1.BackupFolder
}

// scanLocation gives each stored backup of a namespace an ApplicationBackup, marks those whose files or key are gone,
// and removes uploads that nothing will finish. It puts its counts in status.
func scanLocation(ctx context.Context, live client.Client, l *Location, status *chandlerv1.BackupLocationStatus) (err error) {
	s := &scan{
		live: live, location: l,
		owners: map[string]metav1.Object{}, claimed: map[archive.Path]bool{}, unattached: map[string]chandlerv1.BackupFolder{},
	}
	// A backup records its path before it writes a file. With the store read first, a running one is always claimed.
	if s.entries, err = l.List(ctx, ""); err != nil {
		return fmt.Errorf("cannot list the store: %w", err)
	}
	if err := errors.Join(s.readOwners(ctx), s.readBackups(ctx)); err != nil {
		return err
	}
	for _, backup := range s.taken {
		if err := s.review(ctx, backup); err != nil {
			return err
		}
	}
	for _, backup := range s.strays {
		if err := s.takeOver(ctx, backup); err != nil {
			return err
		}
	}
	for _, path := range slices.Sorted(maps.Keys(s.entries)) {
		if err := s.visit(ctx, path, s.entries[path]); err != nil {
			return err
		}
	}
	status.Backups, status.Unreadable, status.Unattached = s.backups, s.unreadable, nil
	folders := slices.Sorted(maps.Keys(s.unattached))
	for _, folder := range folders[:min(len(folders), maxUnattached)] {
		status.Unattached = append(status.Unattached, s.unattached[folder])
	}
	return nil
}

func (s *scan) readOwners(ctx context.Context) error {
	byUID := map[types.UID]metav1.Object{}
	list := &metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "NamespaceList"}}
	_, err := kube.List(ctx, s.live, list, func(namespace *metav1.PartialObjectMetadata) {
		if namespace.DeletionTimestamp == nil {
			byUID[namespace.UID], s.owners[archive.Folder(namespace.Name, namespace.UID)] = namespace, namespace
		}
	})
	for _, attachment := range s.location.Spec.Attachments {
		if s.owners[attachment.Folder] == nil {
			s.owners[attachment.Folder] = byUID[attachment.NamespaceUID]
		}
	}
	return err
}

func (s *scan) readBackups(ctx context.Context) error {
	var locations chandlerv1.BackupLocationList
	if err := s.live.List(ctx, &locations); err != nil {
		return err
	}
	exists := func(name string) bool {
		return slices.ContainsFunc(locations.Items, func(l chandlerv1.BackupLocation) bool { return l.Name == name })
	}
	_, err := kube.List(ctx, s.live, &chandlerv1.ApplicationBackupList{}, func(backup *chandlerv1.ApplicationBackup) {
		// Also in another location, which may be the same store under a second name.
		s.claimed[archive.Path(backup.Status.Path)] = true
		switch status := backup.Status; {
		case !status.Phase.Taken() || backup.DeletionTimestamp != nil:
		case status.Location == s.location.Name:
			s.taken = append(s.taken, backup)
		case status.Phase == chandlerv1.BackupLost || !exists(status.Location):
			s.strays = append(s.strays, backup)
		}
	})
	return err
}

// review moves a backup between Completed and Lost.
func (s *scan) review(ctx context.Context, backup *chandlerv1.ApplicationBackup) error {
	if detached, err := s.detach(ctx, backup); detached || err != nil {
		return err
	}
	if backup.Status.Reason == chandlerv1.ReasonDamaged { // only reading all of it, as a restore does, can clear that
		s.unreadable++
		return nil
	}
	path, status := archive.Path(backup.Status.Path), backup.Status
	status.Phase, status.Reason, status.Message = chandlerv1.BackupCompleted, "", ""
	if entry := s.entries[path]; !entry.Described || entry.Size != status.Size || !s.location.Keys.Has(status.KeyID) {
		// It may have been completed since the store was listed, so ask again.
		_, err := s.location.Describe(ctx, path)
		if err != nil && !IsLoss(err) {
			return err
		}
		if err != nil {
			s.unreadable++
			failure := job.Explain(err, "")
			status.Phase, status.Reason, status.Message = chandlerv1.BackupLost, failure.Reason, failure.Message
		}
		if errors.Is(err, archive.ErrDamaged) { // such as a file that is being copied back, which the next scan may find whole
			status.Reason = chandlerv1.ReasonFilesMissing
		}
	}
	if status.Phase == backup.Status.Phase && status.Reason == backup.Status.Reason {
		return nil
	}
	return client.IgnoreNotFound(job.WriteStatus(ctx, s.live, backup, status))
}

// detach takes its files from a backup whose attachment the platform has removed. The object stays, as a failed one:
// to delete it while it has a path could delete the files.
func (s *scan) detach(ctx context.Context, backup *chandlerv1.ApplicationBackup) (bool, error) {
	path := archive.Path(backup.Status.Path)
	if owner := s.owners[path.Folder()]; owner != nil && owner.GetName() == backup.Namespace {
		return false, nil
	}
	namespace := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"}}
	if err := s.live.Get(ctx, client.ObjectKey{Name: backup.Namespace}, namespace); err != nil || s.location.Grants(namespace, path) {
		return false, client.IgnoreNotFound(err)
	}
	delete(s.claimed, path)
	return true, client.IgnoreNotFound(job.WriteStatus(ctx, s.live, backup, chandlerv1.ApplicationBackupStatus{
		Phase: chandlerv1.BackupFailed, Reason: chandlerv1.ReasonFilesMissing, Message: "the platform has detached its files from this namespace",
	}))
}

// takeOver moves a stray backup to this location if its files are here, as when the default location has been pointed
// at a new store and this one at the old.
func (s *scan) takeOver(ctx context.Context, backup *chandlerv1.ApplicationBackup) error {
	path, status := archive.Path(backup.Status.Path), backup.Status
	entry := s.entries[path]
	switch {
	case entry.Described && entry.Size == status.Size && s.location.Keys.Has(status.KeyID) && status.Reason != chandlerv1.ReasonDamaged:
		status.Phase, status.Reason, status.Message, status.Location = chandlerv1.BackupCompleted, "", "", s.location.Name
	case status.Phase == chandlerv1.BackupCompleted:
		status.Phase, status.Reason, status.Message = chandlerv1.BackupLost, chandlerv1.ReasonFilesMissing, "its BackupLocation has been deleted"
	default:
		return nil
	}
	return client.IgnoreNotFound(job.WriteStatus(ctx, s.live, backup, status))
}

// IsLoss reports whether an error in reading a backup lies in the backup, and not in the way to its store.
func IsLoss(err error) bool {
	return errors.Is(err, store.ErrNotFound) || errors.Is(err, archive.ErrNoKey) || errors.Is(err, archive.ErrDamaged)
}

func (s *scan) visit(ctx context.Context, path archive.Path, entry archive.Entry) error {
	if entry.Described {
		s.backups++
	}
	owner := s.owners[path.Folder()]
	switch {
	case s.claimed[path]:
	case entry.Described && owner != nil:
		return s.adopt(ctx, owner.GetName(), path)
	case entry.Described:
		folder := s.unattached[path.Folder()]
		folder.Folder, folder.Backups, folder.Size = path.Folder(), folder.Backups+1, folder.Size+entry.Size
		if entry.Written.After(folder.Newest.Time) {
			folder.Newest = metav1.NewTime(entry.Written)
		}
		s.unattached[path.Folder()] = folder
	case entry.HasDump:
		s.unreadable++ // it may be whole, and only have lost its description
	case owner != nil && path.Folder() == archive.Folder(owner.GetName(), owner.GetUID()):
		return s.location.Remove(ctx, path)
	case !entry.Written.IsZero() && time.Since(entry.Written) > abandoned+time.Duration(s.location.Spec.Limits.TimeoutSeconds)*time.Second:
		return s.location.Remove(ctx, path)
	}
	return nil
}
