package take

import (
	"context"
	"errors"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/backup/archive"
	"github.com/chandler-io/chandler/internal/backup/job"
	"github.com/chandler-io/chandler/internal/backup/location"
)

const (
	crdName       = "applicationbackups.chandler.io"
	inUseInterval = 5 * time.Second
)

var errInUse = errors.New("a restore is reading the backup")

// finalize lets a deleted backup go. A completed one takes its files along only if it was deleted by itself.
func (r *reconciler) finalize(ctx context.Context, backup *chandlerv1.ApplicationBackup) error {
	if backup.Status.Phase.Taken() {
		swept, err := r.sweptAlong(ctx, backup)
		if err != nil {
			return err
		}
		if swept {
			return r.release(ctx, backup)
		}
		if err := r.checkUnused(ctx, backup); err != nil {
			return err
		}
		own, err := r.ownsFiles(ctx, backup)
		if err != nil {
			return err
		}
		if !own {
			return r.release(ctx, backup)
		}
	}
	if err := r.removeFiles(ctx, backup); err != nil {
		return err
	}
	return r.release(ctx, backup)
}

// sweptAlong reports whether the backup's namespace, or its CRD, is being deleted. Either deletes every backup in it,
// and whoever asked for that has not asked to lose the data.
func (r *reconciler) sweptAlong(ctx context.Context, backup *chandlerv1.ApplicationBackup) (bool, error) {
	namespace, err := r.namespaceOf(ctx, backup)
	if err != nil {
		return false, err
	}
	crd := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition"}}
	if err := r.live.Get(ctx, client.ObjectKey{Name: crdName}, crd); err != nil {
		return false, err
	}
	return namespace.DeletionTimestamp != nil || crd.DeletionTimestamp != nil, nil
}

// ownsFiles reports whether a backup's files are still its namespace's, and no other backup stands for them.
func (r *reconciler) ownsFiles(ctx context.Context, backup *chandlerv1.ApplicationBackup) (bool, error) {
	if twin, err := r.twinOf(ctx, backup, backup.Status.Path); err != nil || twin != "" {
		return false, err
	}
	namespace, err := r.namespaceOf(ctx, backup)
	if err != nil {
		return false, err
	}
	l, err := r.locations.OpenStore(ctx, backup.Status.Location)
	if errors.Is(err, location.ErrNoLocation) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	defer l.Close()
	return l.Grants(namespace, archive.Path(backup.Status.Path)), nil
}

// twinOf names another backup in the same namespace that stands for a path, or returns nothing.
func (r *reconciler) twinOf(ctx context.Context, backup *chandlerv1.ApplicationBackup, path string) (string, error) {
	var others chandlerv1.ApplicationBackupList
	err := r.live.List(ctx, &others, client.InNamespace(backup.Namespace))
	for _, other := range others.Items {
		if other.UID != backup.UID && other.DeletionTimestamp == nil && other.Status.Path == path {
			return other.Name, err
		}
	}
	return "", err
}

func (r *reconciler) checkUnused(ctx context.Context, backup *chandlerv1.ApplicationBackup) error {
	var restores chandlerv1.ApplicationRestoreList
	if err := r.live.List(ctx, &restores, client.InNamespace(backup.Namespace)); err != nil {
		return err
	}
	if slices.ContainsFunc(restores.Items, func(restore chandlerv1.ApplicationRestore) bool {
		return restore.Spec.BackupRef.Name == backup.Name && !restore.Status.Phase.Finished()
	}) {
		return errInUse
	}
	return nil
}

// cleanUp removes what a failed backup has left, and then its finalizer.
func (r *reconciler) cleanUp(ctx context.Context, backup *chandlerv1.ApplicationBackup) error {
	if backup.Status.Path == "" {
		return r.release(ctx, backup)
	}
	if err := r.removeFiles(ctx, backup); err != nil {
		return err
	}
	backup.Status.Location, backup.Status.Path = "", ""
	return job.WriteStatus(ctx, r.live, backup, backup.Status)
}

// removeFiles succeeds if the location no longer exists: the platform has then taken its store out of Chandler's hands.
func (r *reconciler) removeFiles(ctx context.Context, backup *chandlerv1.ApplicationBackup) error {
	if backup.Status.Path == "" {
		return nil
	}
	l, err := r.locations.OpenStore(ctx, backup.Status.Location)
	if errors.Is(err, location.ErrNoLocation) {
		return nil
	}
	if err != nil {
		return err
	}
	defer l.Close()
	return l.Remove(ctx, archive.Path(backup.Status.Path))
}

func (r *reconciler) release(ctx context.Context, backup *chandlerv1.ApplicationBackup) error {
	controllerutil.RemoveFinalizer(backup, chandlerv1.BackupFinalizer)
	return r.live.Update(ctx, backup)
}
