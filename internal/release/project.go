package release

import (
	"bytes"
	"maps"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	"github.com/chandler-io/chandler/internal/definition"
	"github.com/chandler-io/chandler/internal/values"
)

// reservedPrefix starts the top-level keys of values that belong to the platform.
const reservedPrefix = "_"

// Project returns the application that a HelmRelease stores, in the version that it records and not yet
// pruned or defaulted. It is a function of its arguments alone.
func Project(hr *helmv2.HelmRelease, settings *definition.Settings) *appsv1.Application {
	applied, err := readApplied(hr)
	if err != nil {
		applied.Fixed = settings.FixedPaths
	}
	app := &appsv1.Application{
		TypeMeta: metav1.TypeMeta{
			APIVersion: settings.Platform.APIGroup() + "/" + StoredVersion(hr, settings),
			Kind:       settings.Definition.Spec.Application.Kind,
		},
		ObjectMeta: readMetadata(hr),
		AppVersion: applied.AppVersion,
		Spec:       shownValues(hr.Spec.Values, applied.Fixed),
	}
	app.Status = projectStatus(hr, app.Generation-hr.Generation)
	return app
}

// shownValues hides the values that are the platform's. Values that are no object show as none, so that
// one such release does not fail every list.
func shownValues(stored *apiextensionsv1.JSON, fixed []values.Path) *apiextensionsv1.JSON {
	if stored == nil || (len(fixed) == 0 && stored.Raw[0] == '{' && !bytes.Contains(stored.Raw, []byte(`"`+reservedPrefix))) {
		return stored
	}
	tree, _ := values.Parse(stored)
	hide(tree, fixed)
	return values.Encode(tree)
}

func hide(tree values.Tree, fixed []values.Path) {
	for _, path := range fixed {
		values.Remove(tree, path)
	}
	maps.DeleteFunc(tree, func(key string, _ any) bool { return strings.HasPrefix(key, reservedPrefix) })
}

// projectStatus derives the status. The application's generation is the HelmRelease's plus offset.
func projectStatus(hr *helmv2.HelmRelease, offset int64) appsv1.ApplicationStatus {
	observed := ReadObserved(hr)
	status := appsv1.ApplicationStatus{Version: hr.Status.LastAttemptedRevision, Resources: observed.Resources}
	if hr.Status.ObservedGeneration > 0 {
		status.ObservedGeneration = hr.Status.ObservedGeneration + offset
	}
	add := func(condition *metav1.Condition) {
		if condition == nil {
			return
		}
		shown := *condition
		if shown.ObservedGeneration > 0 {
			shown.ObservedGeneration += offset
		}
		status.Conditions = append(status.Conditions, shown)
	}
	ready := readyCondition(hr)
	add(&ready)
	add(apimeta.FindStatusCondition(hr.Status.Conditions, appsv1.ConditionReleased))
	add(observed.WorkloadsReady)
	if hr.Spec.Suspend {
		add(&metav1.Condition{
			Type: appsv1.ConditionSuspended, Status: metav1.ConditionTrue, Reason: "Suspended",
			Message:            "The platform has suspended this release. Edits are kept, and take effect when it resumes.",
			LastTransitionTime: ready.LastTransitionTime, ObservedGeneration: hr.Generation,
		})
	}
	return status
}

// EditUnapplied reports whether Flux has acted on a release, but not successfully on its latest edit.
func EditUnapplied(hr *helmv2.HelmRelease) bool {
	acted := apimeta.FindStatusCondition(hr.Status.Conditions, appsv1.ConditionReady) != nil
	return acted && hr.Generation != 1 && readyCondition(hr).Status != metav1.ConditionTrue
}

// readyCondition is Flux's, unless Flux has yet to see the current spec.
func readyCondition(hr *helmv2.HelmRelease) metav1.Condition {
	ready := metav1.Condition{
		Type: appsv1.ConditionReady, Status: metav1.ConditionUnknown, Reason: "Pending",
		Message:            "Waiting for Flux to act on the current spec.",
		LastTransitionTime: hr.CreationTimestamp, ObservedGeneration: hr.Generation,
	}
	if flux := apimeta.FindStatusCondition(hr.Status.Conditions, appsv1.ConditionReady); flux != nil {
		seen := flux.ObservedGeneration
		if seen == 0 {
			seen = hr.Status.ObservedGeneration
		}
		if seen >= hr.Generation {
			return *flux
		}
		ready.LastTransitionTime = flux.LastTransitionTime
	}
	switch {
	case hr.DeletionTimestamp != nil:
		ready.Status, ready.Reason, ready.Message = metav1.ConditionFalse, "Deleting", "The chart is being uninstalled."
	case hr.Spec.Suspend:
		ready.Reason, ready.Message = "Suspended", "The release is suspended, so Flux does not act on it."
	}
	return ready
}
