package location

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/backup/archive"
	"github.com/chandler-io/chandler/internal/backup/job"
	"github.com/chandler-io/chandler/internal/backup/store"
)

// adopt creates an ApplicationBackup for a stored backup. A create cannot set a status, so it names the files in an
// annotation, which Resolve reads.
func (s *scan) adopt(ctx context.Context, namespace string, path archive.Path) error {
	description, err := s.location.Describe(ctx, path)
	switch {
	case errors.Is(err, store.ErrNotFound): // it has been deleted since the store was listed
		return nil
	case IsLoss(err):
		s.unreadable++
		log.FromContext(ctx).Error(err, "Cannot take up a stored backup", "path", path)
		return nil
	case err != nil:
		return err
	}
	storedAs := s.location.Name + "/" + string(path)
	sum := sha256.Sum256([]byte(path))
	stem := strings.TrimRight(description.Name[:min(len(description.Name), 240)], ".")
	for _, name := range []string{description.Name, fmt.Sprintf("%s-%x", stem, sum[:4])} {
		backup := &chandlerv1.ApplicationBackup{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Annotations: map[string]string{chandlerv1.StoredAsAnnotation: storedAs}},
			Spec:       chandlerv1.ApplicationBackupSpec{ApplicationRef: description.ApplicationRef},
		}
		if err = s.live.Create(ctx, backup); !apierrors.IsAlreadyExists(err) {
			break
		}
		holder := &chandlerv1.ApplicationBackup{}
		if err := s.live.Get(ctx, client.ObjectKeyFromObject(backup), holder); err != nil {
			return client.IgnoreNotFound(err)
		}
		if holder.Annotations[chandlerv1.StoredAsAnnotation] == storedAs && holder.Status.Phase != chandlerv1.BackupFailed {
			return nil // an earlier scan made it
		}
	}
	if err != nil { // what one namespace refuses must not hold up the others
		log.FromContext(ctx).Error(err, "Cannot take up a stored backup", "path", path, "into", namespace)
	}
	return nil
}

// Resolve returns the status of a backup that has StoredAsAnnotation. A tenant can write that too, so it counts only
// for files that belong to the backup's namespace, and the failure does not tell whether others exist.
func (o Opener) Resolve(ctx context.Context, namespace metav1.Object, backup *chandlerv1.ApplicationBackup) (chandlerv1.ApplicationBackupStatus, error) {
	refused := chandlerv1.ApplicationBackupStatus{
		Phase: chandlerv1.BackupFailed, Reason: chandlerv1.ReasonFilesMissing,
		Message: "the annotation " + chandlerv1.StoredAsAnnotation + " names no backup of this application in this namespace",
	}
	name, text, _ := strings.Cut(backup.Annotations[chandlerv1.StoredAsAnnotation], "/")
	path, valid := archive.ParsePath(text)
	if !valid || len(validation.IsDNS1123Subdomain(name)) > 0 {
		return refused, nil
	}
	l, err := o.Open(ctx, name)
	if errors.Is(err, ErrNoLocation) {
		return refused, nil
	}
	if err != nil {
		return refused, err
	}
	defer l.Close()
	if !l.Grants(namespace, path) {
		return refused, nil
	}
	description, err := l.Describe(ctx, path)
	switch {
	case IsLoss(err):
		failure := job.Explain(err, "")
		refused.Reason, refused.Message = failure.Reason, failure.Message
		return refused, nil
	case err != nil || description.ApplicationRef != backup.Spec.ApplicationRef:
		return refused, err
	}
	return l.Completed(description), nil
}

// Completed returns the status of a backup that is in this location.
func (l *Location) Completed(d *archive.Description) chandlerv1.ApplicationBackupStatus {
	return chandlerv1.ApplicationBackupStatus{Phase: chandlerv1.BackupCompleted, Location: l.Name, Path: string(d.Path), BackupContent: d.BackupContent}
}
