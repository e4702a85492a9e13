package repair

import (
	"context"
	"encoding/json"
	"regexp"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/kustomize"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/chandler-io/chandler/internal/controller/readiness/objects"
	"github.com/chandler-io/chandler/internal/release"
)

// A restore turns Flux's drift detection on for one pass, and for the missing objects alone. Flux then creates them
// from the manifest that Helm stored, as the release's own account. A forced upgrade would render the chart again,
// which makes new passwords and runs hooks. Drift detection that stayed on would undo what operators and
// autoscalers do, and cost a request for each object at each interval.

// restoreMark is in a rule that matches no object. It tells Chandler's drift detection from someone else's.
const restoreMark = "chandler.io/restoring"

func ignore(target kustomize.Selector) helmv2.IgnoreRule {
	return helmv2.IgnoreRule{Paths: []string{""}, Target: &target}
}

// CanRestore reports whether Flux would act, and drift detection is free to be used.
func CanRestore(hr *helmv2.HelmRelease) bool {
	return !hr.Spec.Suspend && hr.Spec.DriftDetection == nil
}

// BeginRestore has Flux create every object of a release but the present ones. It fails if the release has changed.
func BeginRestore(ctx context.Context, c client.Client, hr *helmv2.HelmRelease, present []objects.Ref) error {
	drift := &helmv2.DriftDetection{Mode: helmv2.DriftDetectionEnabled, Ignore: []helmv2.IgnoreRule{ignore(kustomize.Selector{AnnotationSelector: restoreMark})}}
	for _, ref := range present {
		drift.Ignore = append(drift.Ignore, ignore(kustomize.Selector{
			Kind: regexp.QuoteMeta(ref.Kind.Value().Kind), Namespace: regexp.QuoteMeta(ref.Namespace), Name: regexp.QuoteMeta(ref.Name),
		}))
	}
	return setDriftDetection(ctx, c, hr, drift)
}

// RestoreHasEnded reports whether Flux has made its pass, with whatever result.
func RestoreHasEnded(hr *helmv2.HelmRelease) bool {
	ours := slices.ContainsFunc(hr.GetDriftDetection().Ignore, func(rule helmv2.IgnoreRule) bool {
		return rule.Target != nil && rule.Target.AnnotationSelector == restoreMark
	})
	return ours && (hr.Status.ObservedGeneration >= hr.Generation || release.FluxVerdict(hr).Status == metav1.ConditionFalse)
}

// EndRestore turns drift detection off again.
func EndRestore(ctx context.Context, c client.Client, hr *helmv2.HelmRelease) error {
	return setDriftDetection(ctx, c, hr, nil)
}

func setDriftDetection(ctx context.Context, c client.Client, hr *helmv2.HelmRelease, drift *helmv2.DriftDetection) error {
	patch, err := json.Marshal(map[string]any{
		"metadata": map[string]string{"resourceVersion": hr.ResourceVersion},
		"spec":     map[string]*helmv2.DriftDetection{"driftDetection": drift},
	})
	if err != nil {
		return err
	}
	return patchRelease(ctx, c, hr, patch)
}
