package flux

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/cli-runtime/pkg/resource"
)

// createMissing is the part of Flux's drift correction that makes deleted objects again, from the stored manifest.
func (h *helm) createMissing(last *releasev1.Release) error {
	drift := h.hr.GetDriftDetection()
	if drift.GetMode() != helmv2.DriftDetectionEnabled {
		return nil
	}
	resources, err := h.config.KubeClient.Build(strings.NewReader(last.Manifest), false)
	if err != nil {
		return err
	}
	for _, info := range resources {
		object := info.Object.(*unstructured.Unstructured)
		if slices.ContainsFunc(drift.Ignore, func(rule helmv2.IgnoreRule) bool { return ignoresWhole(rule, object) }) {
			continue
		}
		object.SetLabels(labels.Merge(object.GetLabels(), labels.Set{"app.kubernetes.io/managed-by": "Helm"}))
		object.SetAnnotations(labels.Merge(object.GetAnnotations(), labels.Set{"meta.helm.sh/release-name": last.Name, "meta.helm.sh/release-namespace": last.Namespace}))
		_, err := resource.NewHelper(info.Client, info.Mapping).WithFieldManager(fieldManager).Create(info.Namespace, true, object)
		if err != nil && !apierrors.IsAlreadyExists(err) {
			return fmt.Errorf("%s/%s creation failure: %w", object.GetKind(), object.GetName(), err)
		}
	}
	return nil
}

func ignoresWhole(rule helmv2.IgnoreRule, object *unstructured.Unstructured) bool {
	target := rule.Target
	if !slices.Contains(rule.Paths, "") || target == nil {
		return slices.Contains(rule.Paths, "")
	}
	fits := func(pattern, text string) bool {
		matched, _ := regexp.MatchString("^(?:"+pattern+")$", text)
		return pattern == "" || matched
	}
	selects := func(selector string, set labels.Set) bool {
		parsed, err := labels.Parse(selector)
		return err == nil && parsed.Matches(set)
	}
	kind := object.GroupVersionKind()
	return fits(target.Group, kind.Group) && fits(target.Version, kind.Version) && fits(target.Kind, kind.Kind) &&
		fits(target.Namespace, object.GetNamespace()) && fits(target.Name, object.GetName()) &&
		selects(target.LabelSelector, object.GetLabels()) && selects(target.AnnotationSelector, object.GetAnnotations())
}
