package restore

import (
	"context"
	"fmt"
	"time"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/backup/job"
	"github.com/chandler-io/chandler/internal/backup/target"
)

const backupPollInterval = 500 * time.Millisecond

// existing returns the application if there is one that may be overwritten, and nil if there is none.
func (r *run) existing(ctx context.Context) (*appsv1.Application, error) {
	app, err := r.target.Get(ctx)
	switch {
	case target.IsMissing(err):
		return nil, nil
	case err != nil:
		return nil, err
	case !r.object.Spec.Overwrite:
		return nil, job.Fail(chandlerv1.ReasonApplicationExists, "%s exists; choose another name, or use --overwrite to replace its data", r.target.Ref)
	case r.object.Spec.Values != nil:
		return nil, job.Fail(chandlerv1.ReasonApplicationExists, "spec.values: %s exists, and keeps its spec; --set is for a new application", r.target.Ref)
	}
	return app, nil
}

// prepare leaves a ready application whose data may be replaced: it has none, or that has been backed up.
func (r *run) prepare(ctx context.Context) error {
	app, err := r.existing(ctx)
	created := app == nil
	if err == nil && created {
		app, err = r.create(ctx)
	}
	if err != nil {
		return err
	}
	r.app = app.UID
	running, err := r.awaitRunning(ctx)
	if err != nil {
		return err
	}
	if created {
		claim, err := r.olderClaim(ctx, running)
		if err != nil || claim == "" {
			return err
		}
		if !r.object.Spec.Overwrite {
			return job.Fail(chandlerv1.ReasonApplicationExists,
				"%s was created, and has taken up the older volume %s; use --overwrite to replace what is on it", r.target.Ref, claim)
		}
	}
	return r.backUp(ctx)
}

func (r *run) create(ctx context.Context) (*appsv1.Application, error) {
	from := *r.backup.Status.Application
	if values := r.object.Spec.Values; values != nil {
		spec := []byte("{}")
		if from.Spec != nil {
			spec = from.Spec.Raw
		}
		spec, err := jsonpatch.MergePatch(spec, values.Raw)
		if err != nil {
			return nil, job.Fail(chandlerv1.ReasonApplicationRefused, "spec.values: %v", err)
		}
		from.Spec = &apiextensionsv1.JSON{Raw: spec}
	}
	return r.target.Create(ctx, from)
}

// olderClaim names a volume of the pod that was there before its application, as when a deleted one had kept it.
func (r *run) olderClaim(ctx context.Context, running *target.Running) (string, error) {
	for _, volume := range running.Pod.Spec.Volumes {
		if volume.PersistentVolumeClaim == nil || volume.PersistentVolumeClaim.ReadOnly {
			continue
		}
		claim := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "PersistentVolumeClaim"}}
		if err := r.live.Get(ctx, client.ObjectKey{Namespace: running.Pod.Namespace, Name: volume.PersistentVolumeClaim.ClaimName}, claim); err != nil {
			return "", err
		}
		if claim.CreationTimestamp.Before(&running.App.CreationTimestamp) {
			return claim.Name, nil
		}
	}
	return "", nil
}

// backUp makes an ordinary backup of the application, which no plan's retention reaches, and waits for it.
func (r *run) backUp(ctx context.Context) error {
	ref := r.target.Ref
	safety := &chandlerv1.ApplicationBackup{
		ObjectMeta: metav1.ObjectMeta{Namespace: r.object.Namespace, GenerateName: ref.Name + "-before-restore-"},
		Spec:       chandlerv1.ApplicationBackupSpec{ApplicationRef: ref},
	}
	if err := r.live.Create(ctx, safety); err != nil {
		return job.Fail(chandlerv1.ReasonBackupFailed, "cannot back up %s first: %v", ref, err)
	}
	r.object.Status.SafetyBackup, r.object.Status.Message = safety.Name, fmt.Sprintf("backing up %s as %s", ref, safety.Name)
	if err := job.WriteStatus(ctx, r.live, r.object, r.object.Status); err != nil {
		return err
	}
	err := wait.PollUntilContextCancel(ctx, backupPollInterval, false, func(ctx context.Context) (bool, error) {
		err := r.live.Get(ctx, client.ObjectKeyFromObject(safety), safety)
		return safety.Status.Phase.Finished(), err
	})
	switch {
	case err != nil:
		return job.Fail(chandlerv1.ReasonBackupFailed, "cannot back up %s first: %v", ref, err)
	case safety.Status.Phase != chandlerv1.BackupCompleted:
		return job.Fail(chandlerv1.ReasonBackupFailed, "cannot back up %s first: %s", ref, safety.Status.Message)
	}
	return nil
}
