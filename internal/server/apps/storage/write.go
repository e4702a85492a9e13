package storage

import (
	"context"
	"errors"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/storage"

	"github.com/chandler-io/chandler/internal/release"
	"github.com/chandler-io/chandler/internal/server/apps/capacity"
	"github.com/chandler-io/chandler/internal/server/apps/mirror"
	"github.com/chandler-io/chandler/internal/server/apps/tenants"
)

// errRace means that the release changed between being read and being written.
var errRace = errors.New("the release has changed")

// Create makes the application's release. It never takes over one that exists.
func (s *Store) Create(ctx context.Context, _ string, in, out runtime.Object, _ uint64) error {
	app := in.(*unstructured.Unstructured)
	if app.GetResourceVersion() != "" {
		return storage.ErrResourceVersionSetOnCreate
	}
	record, err := s.create(ctx, app, false)
	if err != nil || out == nil {
		return err
	}
	return s.view.decode(record, out)
}

func (b *Backend) planCreate(ctx context.Context, app *unstructured.Unstructured) (*helmv2.HelmRelease, error) {
	hr, err := b.plan(ctx, release.Blank(&b.Kind().Settings, app.GetNamespace(), app.GetName()), change{after: app})
	if err != nil {
		return nil, err
	}
	// The clash is with another namespace's release, of which a quote must tell nothing.
	if err := b.checkChartName(hr, app.GetName()); err != nil && !capacity.InTrial(ctx) {
		return nil, err
	}
	return hr, b.checkOffered(ctx, hr, app.GetName())
}

// checkOffered answers the create of an application that exists with a conflict, which tells a client to edit it.
func (b *Backend) checkOffered(ctx context.Context, hr *helmv2.HelmRelease, name string) error {
	refusal := b.gate.Order(ctx, b.Kind(), name, hr)
	if apierrors.IsForbidden(refusal) {
		if own, _ := b.live(ctx, b.scope(hr.Namespace, name), ""); own != nil {
			return apierrors.NewAlreadyExists(b.groupResource(), name)
		}
	}
	return refusal
}

func (b *Backend) create(ctx context.Context, app *unstructured.Unstructured, dryRun bool) (*mirror.Record, error) {
	hr, err := b.planCreate(ctx, app)
	if err != nil {
		return nil, err
	}
	write := capacity.Write{Kind: b.Kind(), Name: app.GetName(), After: hr, DryRun: dryRun}
	return b.guarded(ctx, write, func(hr *helmv2.HelmRelease) (*mirror.Record, error) { return b.createRelease(ctx, hr, app, dryRun) })
}

// guarded stores a write that breaks no rule of tenants and fits its quota.
func (b *Backend) guarded(ctx context.Context, write capacity.Write, store tenants.Store) (*mirror.Record, error) {
	return b.tenants.Do(ctx, write, func(hr *helmv2.HelmRelease) (*mirror.Record, error) {
		return b.guard.Do(ctx, write, func() (*mirror.Record, error) { return store(hr) })
	})
}

func (b *Backend) createRelease(ctx context.Context, hr *helmv2.HelmRelease, app *unstructured.Unstructured, dryRun bool) (*mirror.Record, error) {
	record, err := b.mirror.Create(ctx, hr, dryRun)
	if apierrors.IsAlreadyExists(err) {
		return nil, b.existsError(ctx, b.scope(app.GetNamespace(), app.GetName()), app.GetName())
	} else if err != nil {
		return nil, b.writeError(err, app.GetName())
	}
	if release.IsProtected(hr) && !dryRun {
		b.markNamespaces(ctx, hr)
	}
	if len(app.GetOwnerReferences()) > 0 && !dryRun {
		// The application exists even if this fails. Its next edit then records the UID.
		if patched, err := b.mirror.Patch(ctx, record.Release, release.UIDPatch(record.Release), false); err == nil {
			return patched, nil
		}
	}
	return record, nil
}

// GuaranteedUpdate edits the live release, and tries again whenever someone else got there first.
func (s *Store) GuaranteedUpdate(ctx context.Context, key string, out runtime.Object, ignoreNotFound bool,
	preconditions *storage.Preconditions, tryUpdate storage.UpdateFunc, _ runtime.Object) error {
	scope := s.scope(key)
	result, err := s.attempt(ctx, scope, func(record *mirror.Record) (*mirror.Record, error) {
		before, response := s.view.New(), storage.ResponseMeta{}
		var err error
		switch {
		case record != nil:
			response.ResourceVersion, err = record.Revision, s.view.decode(record, before)
		case ignoreNotFound:
			err = runtime.SetZeroValue(before)
		default:
			err = storage.NewKeyNotFoundError(key, 0)
		}
		if err == nil {
			err = preconditions.Check(key, before)
		}
		if err != nil {
			return nil, err
		}
		updated, _, err := tryUpdate(before.DeepCopyObject(), response)
		if err != nil {
			return nil, err
		}
		after := updated.(*unstructured.Unstructured)
		if record == nil {
			return s.createByApply(ctx, scope, after)
		}
		return s.update(ctx, record, change{before: before.(*unstructured.Unstructured), after: after}, false)
	})
	if err != nil {
		return err
	}
	return s.view.decode(result, out)
}

// createByApply creates, and starts over as an update if someone has just made the same application.
func (b *Backend) createByApply(ctx context.Context, scope mirror.Scope, app *unstructured.Unstructured) (*mirror.Record, error) {
	record, err := b.create(ctx, app, false)
	if apierrors.IsAlreadyExists(err) {
		if holder, readErr := b.mirror.Live(ctx, scope, ""); b.owns(holder) || isAbsent(readErr, scope.Name) {
			return nil, errRace
		}
	}
	return record, err
}

// update stores a change, and returns the same record if there was nothing to write.
func (b *Backend) update(ctx context.Context, record *mirror.Record, c change, dryRun bool) (*mirror.Record, error) {
	next, err := b.plan(ctx, record.Release, c)
	if err != nil {
		return nil, err
	}
	if err := b.gate.Edit(ctx, b.Kind(), record.ID.Name, record.Release, next); err != nil {
		return nil, err
	}
	write := capacity.Write{Kind: b.Kind(), Name: record.ID.Name, Before: record.Release, After: next, DryRun: dryRun}
	return b.guarded(ctx, write, func(hr *helmv2.HelmRelease) (*mirror.Record, error) { return b.patch(ctx, record, hr, dryRun) })
}

func (b *Backend) patch(ctx context.Context, record *mirror.Record, next *helmv2.HelmRelease, dryRun bool) (*mirror.Record, error) {
	patch, err := release.Patch(record.Release, next)
	if err != nil || patch == nil {
		return record, err
	}
	written, err := b.mirror.Patch(ctx, next, patch, dryRun)
	if err == nil && !dryRun && release.IsProtected(next) != release.IsProtected(record.Release) {
		b.markNamespaces(ctx, next)
	}
	return written, b.raceOrRefusal(ctx, err, record)
}

func (b *Backend) raceOrRefusal(ctx context.Context, err error, record *mirror.Record) error {
	hr := record.Release
	if err == nil {
		return nil
	}
	if (apierrors.IsConflict(err) && !isDenial(err)) || isAbsent(err, hr.Name) {
		return errRace
	}
	// kube-apiserver applies a patch before it compares resourceVersions, so a stale one can fail as invalid.
	if apierrors.IsInvalid(err) {
		if live, readErr := b.live(ctx, b.scope(hr.Namespace, record.ID.Name), ""); readErr == nil && (live == nil || live.Revision != record.Revision) {
			return errRace
		}
	}
	return b.writeError(err, record.ID.Name)
}

// attempt calls try with an application's record, or nil if there is none, until it is not outrun. Try
// returns the record that it wrote, or the one that it was given.
//
// The first try starts from the mirror, which saves a read. A write is then safe, because kube-apiserver
// checks the revision. Before returning an error or a no-op, it checks that the mirror's record was current.
func (b *Backend) attempt(ctx context.Context, scope mirror.Scope, try func(*mirror.Record) (*mirror.Record, error)) (*mirror.Record, error) {
	record, current, queued := b.cached(scope), false, false
	for contended := b.writers.Contended(scope); ; {
		// Many writers of one object would all lose to one of them, round after round, so they queue.
		if contended && !queued {
			done, err := b.writers.Take(ctx, scope)
			if err != nil {
				return nil, unavailable(err)
			}
			defer done()
			record, queued = nil, true
		}
		var err error
		if record == nil {
			if record, err = b.live(ctx, scope, ""); err != nil {
				return nil, err
			}
			current = true
		}
		result, err := try(record)
		switch {
		case errors.Is(err, errRace):
			record, contended = nil, true
		case current || (err == nil && result != record) || mayHaveWritten(err):
			return result, err
		default:
			live, readErr := b.live(ctx, scope, "")
			if readErr != nil {
				return nil, readErr
			}
			if live != nil && live.Revision == record.Revision {
				return result, err
			}
			record, current = live, true
		}
	}
}

// mayHaveWritten reports whether kube-apiserver failed in a way that leaves the outcome open. Trying again
// could then apply a patch twice.
func mayHaveWritten(err error) bool {
	return apierrors.IsServiceUnavailable(err) || apierrors.IsTimeout(err)
}
