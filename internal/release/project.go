package release

import (
	"bytes"
	"maps"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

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
	operations := OperationsOf(hr)
	app := &appsv1.Application{
		TypeMeta: metav1.TypeMeta{
			APIVersion: settings.Platform.APIGroup() + "/" + StoredVersion(hr, settings),
			Kind:       settings.Definition.Spec.Application.Kind,
		},
		ObjectMeta: readMetadata(hr),
		AppVersion: applied.AppVersion,
		Paused:     operations.Paused,
		Protected:  operations.shownProtected(hr),
		Spec:       shownValues(hr.Spec.Values, applied.Fixed, operations.Overrides),
	}
	app.Status = projectStatus(hr, app.Generation-hr.Generation)
	if app.DeletionTimestamp != nil {
		app.Status.Phase = appsv1.PhaseDeleting // also while its own finalizers keep the chart running
	}
	return app
}

// shownValues hides the values that are the platform's. Values that are no object show as none, so that
// one such release does not fail every list.
func shownValues(stored *apiextensionsv1.JSON, fixed []values.Path, overrides []Override) *apiextensionsv1.JSON {
	if stored == nil || (len(fixed)+len(overrides) == 0 && stored.Raw[0] == '{' && !bytes.Contains(stored.Raw, []byte(`"`+reservedPrefix))) {
		return stored
	}
	tree, _ := values.Parse(stored)
	if tree != nil {
		lift(tree, overrides)
	}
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
	observed, health := ReadObserved(hr), ReadHealth(hr)
	ready := readinessOf(hr, health)
	status := appsv1.ApplicationStatus{Phase: ready.phase, Version: runningVersion(hr, health), Resources: observed.Resources, LastBackup: LastBackup(hr)}
	status.TenantStatus = ReadTenantState(hr).TenantStatus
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
	add(ready.condition(hr))
	add(apimeta.FindStatusCondition(hr.Status.Conditions, appsv1.ConditionReleased))
	if health.Judged() {
		add(health.WorkloadsReady)
	} else {
		add(observed.WorkloadsReady)
	}
	if SuspendedByPlatform(hr) {
		add(&metav1.Condition{
			Type: appsv1.ConditionSuspended, Status: metav1.ConditionTrue, Reason: appsv1.ReasonSuspended,
			Message:            "The platform has suspended this release. Edits are kept, and take effect when it resumes.",
			LastTransitionTime: ptr.Deref(health.SuspendedAt, metav1.Time{}), ObservedGeneration: hr.Generation,
		})
	}
	return status
}
