package storage

import (
	"context"
	"errors"
	"strings"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apiserver/pkg/admission"

	"github.com/chandler-io/chandler/internal/server/apps/capacity"
	"github.com/chandler-io/chandler/internal/values"
)

// Admit gives storage's verdict where the engine would not ask for it, or too late. A dry run never
// reaches storage, so it is rehearsed on kube-apiserver from here; and a create must be refused before it
// is counted against a quota.
func (b *Backend) Admit(ctx context.Context, a admission.Attributes) error {
	if a.GetSubresource() == "status" {
		return apierrors.NewMethodNotSupported(b.groupResource(), "writing status")
	}
	if scale, ok := a.GetObject().(*autoscalingv1.Scale); ok && a.IsDryRun() {
		return b.rehearseScale(ctx, a.GetResource().Version, scale)
	}
	after, _ := a.GetObject().(*unstructured.Unstructured)
	before, _ := a.GetOldObject().(*unstructured.Unstructured)
	if before != nil {
		restoreOldSpec(before)
	}
	if a.GetOperation() == admission.Delete && before != nil {
		if err := b.checkDeletable(ctx, before); err != nil {
			return err
		}
	}
	var err error
	switch {
	case a.GetOperation() == admission.Create && a.IsDryRun():
		if _, err = b.create(ctx, after.DeepCopy(), true); apierrors.IsAlreadyExists(err) {
			if own, _ := b.live(ctx, b.scope(after.GetNamespace(), after.GetName()), ""); own != nil {
				return nil // the engine finds that out itself, and words it as for a CRD
			}
		}
	case a.GetOperation() == admission.Create:
		err = b.checkCreate(ctx, after)
	case a.IsDryRun() && before != nil:
		err = b.rehearse(ctx, change{before: before.DeepCopy(), after: after.DeepCopy()})
	}
	return err
}

func (b *Backend) checkCreate(ctx context.Context, app *unstructured.Unstructured) error {
	hr, err := b.planCreate(ctx, app)
	if err != nil {
		return err
	}
	return b.guard.Check(ctx, capacity.Write{Kind: b.Kind(), Name: app.GetName(), After: hr})
}

// rehearseScale rehearses the edit of spec that a Scale stands for.
func (b *Backend) rehearseScale(ctx context.Context, version string, scale *autoscalingv1.Scale) error {
	before, err := b.liveInVersion(ctx, scale.Namespace, scale.Name, version)
	if err != nil || before == nil {
		return err
	}
	subresources, err := apihelpers.GetSubresourcesForVersion(b.Kind().CRD, version)
	if err != nil || subresources.Scale == nil {
		return err
	}
	after := before.DeepCopy()
	values.Set(after.Object, strings.Split(subresources.Scale.SpecReplicasPath, ".")[1:], int64(scale.Spec.Replicas))
	return b.rehearse(ctx, change{before: before, after: after})
}

// rehearse tries an update, or a deletion if nothing comes after, without effect.
func (b *Backend) rehearse(ctx context.Context, c change) error {
	scope := b.scope(c.before.GetNamespace(), c.before.GetName())
	if c.after == nil {
		b.awaitEdit(ctx, scope)
	}
	record, err := b.live(ctx, scope, "")
	if err != nil || record == nil {
		return err
	}
	if c.after != nil {
		_, err = b.update(ctx, record, c, true)
	} else if len(c.before.GetFinalizers()) == 0 {
		if err := b.checkUninstall(ctx, record); err != nil {
			return err
		}
		warnIfUnapplied(ctx, record.Release)
		b.warnOfKept(ctx, record.Release)
		err = b.raceOrRefusal(ctx, b.mirror.Delete(ctx, record.Release, true), record)
	}
	if errors.Is(err, errRace) {
		return nil // the real write would try again, and nothing has been found against it
	}
	return err
}
