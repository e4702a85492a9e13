package storage

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/admission"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	"github.com/chandler-io/chandler/internal/server/apps/capacity"
	"github.com/chandler-io/chandler/internal/values"
)

// trueSpecKey is where an old object holds its real spec between WaiveRules and Admit. No client can set it,
// since old objects come from releases. It also keeps the old object unlike the new, so the generation moves.
const trueSpecKey = "chandler.io/true-spec"

// WaiveRules lets an application that is not Ready take back a size or a storage class that no volume got,
// although its schema says that a size cannot shrink or a class cannot change.
//
// The engine has no way to skip a transition rule, and runs them on the old object that it shows to mutating
// admission. So this, the last mutating step, gives that object the new values of those fields. Admit, the first
// validating step, restores it, so that policies and webhooks see the truth.
func (b *Backend) WaiveRules(ctx context.Context, a admission.Attributes) error {
	kind := b.Kind()
	before, isUpdate := a.GetOldObject().(*unstructured.Unstructured)
	after, isObject := a.GetObject().(*unstructured.Unstructured)
	if kind.Reserves == nil || !isUpdate || !isObject || a.GetSubresource() != "" ||
		a.GetKind().Version != kind.StorageVersion || !isFailing(before) {
		return nil
	}
	edit := capacity.SpecEdit{
		Kind: kind, Namespace: a.GetNamespace(), Release: b.scope(a.GetNamespace(), a.GetName()).Name,
		Before: specOf(before), After: specOf(after),
	}
	if len(edit.VolumeFields()) == 0 {
		return nil
	}
	if only, err := b.breaksOnlyTransitionRules(ctx, before, after); err != nil || !only {
		return err
	}
	if paths := b.guard.Retractable(ctx, edit); len(paths) > 0 {
		before.Object[trueSpecKey], before.Object["spec"] = before.Object["spec"], withFields(edit.Before, edit.After, paths)
	}
	return nil
}

// restoreOldSpec undoes WaiveRules.
func restoreOldSpec(old *unstructured.Unstructured) {
	spec, waived := old.Object[trueSpecKey]
	if !waived {
		return
	}
	delete(old.Object, trueSpecKey)
	if old.Object["spec"] = spec; spec == nil {
		delete(old.Object, "spec")
	}
}

// breaksOnlyTransitionRules reports whether an edit would be refused, though its result has no fault that the old
// spec lacks. The engine forgives faults in what looks unchanged, so a waiver would let such a fault through.
func (b *Backend) breaksOnlyTransitionRules(ctx context.Context, before, after *unstructured.Unstructured) (bool, error) {
	if refusals, err := b.versions.validateSpec(ctx, after, before); err != nil || len(refusals) == 0 {
		return false, err
	}
	faults, err := b.versions.validateSpec(ctx, after, nil)
	if err != nil {
		return false, err
	}
	oldFaults, err := b.versions.validateSpec(ctx, before, nil)
	if err != nil {
		return false, err
	}
	for _, fault := range faults {
		if !slices.ContainsFunc(oldFaults, func(old *field.Error) bool { return old.Error() == fault.Error() }) {
			return false, nil
		}
	}
	return true, nil
}

// withFields returns a copy of spec in which some fields are as they are in other.
func withFields(spec, other values.Tree, paths []values.Path) values.Tree {
	mixed := values.Tree{}
	if spec != nil {
		mixed = runtime.DeepCopyJSON(spec)
	}
	for _, path := range paths {
		if value, found := values.Get(other, path); found {
			values.Set(mixed, path, value)
		} else {
			unstructured.RemoveNestedField(mixed, path...)
		}
	}
	return mixed
}

// isFailing reports whether an application's Ready condition is False.
func isFailing(app *unstructured.Unstructured) bool {
	found, _ := values.Get(app.Object, values.Path{"status", "conditions"})
	conditions, _ := found.([]any)
	return slices.ContainsFunc(conditions, func(item any) bool {
		condition, _ := item.(values.Tree)
		return condition["type"] == appsv1.ConditionReady && condition["status"] == string(metav1.ConditionFalse)
	})
}
