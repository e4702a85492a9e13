package store

import (
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apiserver/pkg/admission"
)

// Admit gives storage's verdict where the engine would not ask for it, or too late. A dry run never
// reaches storage, so it is rehearsed on the host from here; and a create must be refused before it
// is counted against a quota.
func (b *Backend) Admit(ctx context.Context, a admission.Attributes) error {
	if a.GetSubresource() == "status" {
		return apierrors.NewMethodNotSupported(b.groupResource(), "writing status")
	}
	after, _ := a.GetObject().(*unstructured.Unstructured)
	before, _ := a.GetOldObject().(*unstructured.Unstructured)
	var err error
	switch {
	case a.GetOperation() == admission.Create && a.IsDryRun():
		if _, err = b.create(ctx, after.DeepCopy(), true); apierrors.IsAlreadyExists(err) {
			if own, _ := b.live(ctx, b.scope(after.GetNamespace(), after.GetName()), ""); own != nil {
				return nil // the engine finds that out itself, and words it as for a CRD
			}
		}
	case a.GetOperation() == admission.Create:
		_, err = b.planCreate(ctx, after)
	case a.IsDryRun() && before != nil:
		err = b.rehearse(ctx, change{before: before.DeepCopy(), after: after.DeepCopy()})
	}
	return err
}

// rehearse tries an update, or a deletion if nothing comes after, without effect.
func (b *Backend) rehearse(ctx context.Context, c change) error {
	record, err := b.live(ctx, b.scope(c.before.GetNamespace(), c.before.GetName()), "")
	if err != nil || record == nil {
		return err
	}
	if c.after != nil {
		_, err = b.update(ctx, record, c, true)
	} else if len(c.before.GetFinalizers()) == 0 {
		err = b.raceOrRefusal(ctx, b.mirror.Delete(ctx, record.Release, true), record)
	}
	if errors.Is(err, errRace) {
		return nil // the real write would try again, and nothing has been found against it
	}
	return err
}
