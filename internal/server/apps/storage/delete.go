package storage

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apiserver/pkg/storage"
	"k8s.io/apiserver/pkg/warning"

	"github.com/chandler-io/chandler/internal/release"
	"github.com/chandler-io/chandler/internal/server/apps/mirror"
)

// editPatience is how long a deletion waits for Flux to apply an edit.
const editPatience = 5 * time.Second

// Delete is called once an application has no finalizers of its own, or as its last one is removed.
// Until then its deletion shows only in its metadata, and its chart keeps running.
func (s *Store) Delete(ctx context.Context, key string, out runtime.Object, preconditions *storage.Preconditions,
	validate storage.ValidateObjectFunc, _ runtime.Object, _ storage.DeleteOptions) error {
	scope := s.scope(key)
	if preconditions == nil || preconditions.ResourceVersion == nil {
		s.awaitEdit(ctx, scope)
	}
	deleted, err := s.attempt(ctx, scope, func(record *mirror.Record) (*mirror.Record, error) {
		if record == nil {
			return nil, storage.NewKeyNotFoundError(key, 0)
		}
		if err := s.view.decode(record, out); err != nil {
			return nil, err
		}
		if err := preconditions.Check(key, out); err != nil {
			return nil, err
		}
		if err := validate(ctx, out); err != nil {
			return nil, err
		}
		return s.deleteRelease(ctx, record)
	})
	if err != nil || !slices.Contains(deleted.Release.Finalizers, release.GuardFinalizer) {
		return err
	}
	// The guard goes second, so that a crash in between leaves a deletion that can simply be repeated.
	return s.unguard(ctx, scope, deleted)
}

// deleteRelease returns the same record if the release is being deleted already, and else another.
func (b *Backend) deleteRelease(ctx context.Context, record *mirror.Record) (*mirror.Record, error) {
	if err := release.Writable(record.Release); err != nil {
		return nil, apierrors.NewInternalError(err)
	}
	if record.Release.DeletionTimestamp != nil {
		return record, nil
	}
	found := record.Release
	// Admission does not see the deletion that follows the removal of a last finalizer.
	if err := b.tenants.CheckDelete(ctx, b.Kind(), record.ID.Name, found); err != nil {
		return nil, err
	}
	if err := b.checkUninstall(ctx, record); err != nil {
		return nil, err
	}
	if err := b.recordAccount(ctx, found); err != nil {
		return nil, err
	}
	// Flux does not uninstall a suspended release, which would leave its pods running with no owner.
	if record.Release.Spec.Suspend {
		if err := b.raceOrRefusal(ctx, b.mirror.Delete(ctx, record.Release, true), record); err != nil {
			return nil, err // a deletion that is refused must not lift the suspension
		}
		resumed := record.Release.DeepCopy()
		resumed.Spec.Suspend = false
		var err error
		if record, err = b.patch(ctx, record, resumed, false); err != nil {
			return nil, err
		}
		if release.SuspendedByPlatform(found) {
			warning.AddWarning(ctx, "", "the release was suspended, and has been resumed so that its chart is uninstalled")
		}
	}
	if err := b.raceOrRefusal(ctx, b.mirror.Delete(ctx, record.Release, false), record); err != nil {
		return nil, err
	}
	warnIfUnapplied(ctx, found)
	return &mirror.Record{Release: record.Release, ID: record.ID}, nil
}

// awaitEdit gives Flux a moment to apply an edit that came just before a deletion, since it may say what to keep.
// Whatever goes wrong here, the deletion meets it again and reports it.
func (b *Backend) awaitEdit(ctx context.Context, scope mirror.Scope) {
	_ = wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, editPatience, true, func(ctx context.Context) (bool, error) {
		record, err := b.live(ctx, scope, "")
		return record == nil || record.Release.DeletionTimestamp != nil || !release.EditUnderWay(record.Release), err
	})
}

// checkUninstall refuses a deletion that would not uninstall everything, would go by an older choice of what to keep,
// or would take away what another application uses.
func (b *Backend) checkUninstall(ctx context.Context, record *mirror.Record) error {
	if err := b.checkUnused(ctx, record); err != nil {
		return err
	}
	if release.RestoredWhilePaused(record.Release) {
		return apierrors.NewConflict(b.groupResource(), record.ID.Name,
			errors.New("it was paused when the platform was restored, and a deletion would leave its volumes behind; resume it first"))
	}
	operations := release.OperationsOf(record.Release)
	if operations.IsPaused() && operations.Pause.Leftover != "" {
		return apierrors.NewConflict(b.groupResource(), record.ID.Name,
			fmt.Errorf("it is paused, and a deletion would leave %s behind; resume it first", operations.Pause.Leftover))
	}
	if !release.KeepEditPending(record.Release) {
		return nil
	}
	state := release.FluxVerdict(record.Release).Message
	if operations.IsPaused() {
		state = "It is paused: resume it first."
	}
	refusal := apierrors.NewConflict(b.groupResource(), record.ID.Name, nil)
	refusal.ErrStatus.Message = fmt.Sprintf("%s %q cannot be deleted yet: the last edit of what to keep (spec.%s) has not taken effect. %s",
		b.groupResource(), record.ID.Name, strings.Join(b.Kind().Definition.Spec.Release.KeepFields, ", spec."), state)
	return refusal
}

// warnIfUnapplied warns of deleting a release whose spec has changed since Flux last applied it. Helm
// decides what to keep from the manifest that it stored then.
func warnIfUnapplied(ctx context.Context, hr *helmv2.HelmRelease) {
	// A pause is a new generation that Flux does not act on, and no edit.
	if release.EditUnapplied(hr) && release.OperationsOf(hr).Pause == nil {
		warning.AddWarning(ctx, "", "Flux has not applied the latest spec, so an edit of what to keep on deletion may have no effect")
	}
}

func (b *Backend) unguard(ctx context.Context, scope mirror.Scope, deleted *mirror.Record) error {
	for {
		record, err := b.live(ctx, scope, "")
		if err != nil || record == nil || record.Release.UID != deleted.Release.UID {
			return err
		}
		next, err := release.Unguard(record.Release)
		if err != nil {
			return err
		}
		if _, err := b.patch(ctx, record, next, false); !errors.Is(err, errRace) {
			return err
		}
	}
}
