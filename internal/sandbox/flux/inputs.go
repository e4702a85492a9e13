package flux

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/meta"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/strvals"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

const (
	sourceNotReadyReason = "SourceNotReady"
	valuesErrorReason    = "ValuesError"
)

// inputs is what a HelmRelease asks Helm to install.
type inputs struct {
	chart  *chart.Chart
	values map[string]any
}

// obstacle is why a release cannot be attempted yet.
type obstacle struct {
	reason string
	err    error
}

func (r *releaseReconciler) inputs(ctx context.Context, hr *helmv2.HelmRelease) (inputs, *obstacle) {
	if err := r.checkDependencies(ctx, hr); err != nil {
		return inputs{}, &obstacle{helmv2.DependencyNotReadyReason, err}
	}
	packaged, blocked := r.archive(ctx, hr)
	if blocked != nil {
		return inputs{}, blocked
	}
	values, err := r.values(ctx, hr)
	if err != nil {
		return inputs{}, &obstacle{valuesErrorReason, err}
	}
	loaded, err := loader.LoadArchive(bytes.NewReader(packaged.content))
	if err != nil {
		return inputs{}, &obstacle{helmv2.ArtifactFailedReason, fmt.Errorf("could not load chart: %w", err)}
	}
	// A tag can be pushed again, so Flux makes the digest part of the version.
	if _, hash, ok := strings.Cut(packaged.ociDigest, ":"); ok {
		version, _, _ := strings.Cut(loaded.Metadata.Version, "+")
		loaded.Metadata.Version = fmt.Sprintf("%s+%.12s", version, hash)
	}
	return inputs{chart: loaded, values: values}, nil
}

func (r *releaseReconciler) checkDependencies(ctx context.Context, hr *helmv2.HelmRelease) error {
	for _, ref := range hr.Spec.DependsOn {
		key, other := client.ObjectKey{Namespace: cmp.Or(ref.Namespace, hr.Namespace), Name: ref.Name}, &helmv2.HelmRelease{}
		if err := r.client.Get(ctx, key, other); err != nil {
			return fmt.Errorf("unable to get '%s' dependency: %w", key, err)
		}
		if other.Generation != other.Status.ObservedGeneration || !apimeta.IsStatusConditionTrue(other.Status.Conditions, meta.ReadyCondition) {
			return fmt.Errorf("dependency '%s' is not ready", key)
		}
	}
	return nil
}

// sourceOf returns the kind and the name of the object that a release takes its chart from.
func sourceOf(hr *helmv2.HelmRelease) (string, client.ObjectKey) {
	if ref := hr.Spec.ChartRef; ref != nil {
		return ref.Kind, client.ObjectKey{Namespace: cmp.Or(ref.Namespace, hr.Namespace), Name: ref.Name}
	}
	ref := hr.Spec.Chart.Spec.SourceRef // the CRD demands one of the two
	return ref.Kind, client.ObjectKey{Namespace: cmp.Or(ref.Namespace, hr.Namespace), Name: ref.Name}
}

func (r *releaseReconciler) archive(ctx context.Context, hr *helmv2.HelmRelease) (packaged archive, blocked *obstacle) {
	get := func(key client.ObjectKey, object client.Object) bool {
		if err := r.client.Get(ctx, key, object); err != nil {
			blocked = &obstacle{helmv2.ArtifactFailedReason, fmt.Errorf("could not get Source object: %w", err)}
		}
		return blocked == nil
	}
	var err error
	switch kind, key := sourceOf(hr); kind {
	case sourcev1.OCIRepositoryKind:
		if repository := new(sourcev1.OCIRepository); get(key, repository) {
			packaged, err = r.sources.fromOCIRepository(ctx, repository)
		}
	case sourcev1.HelmChartKind:
		if helmChart := new(sourcev1.HelmChart); get(key, helmChart) {
			packaged, err = r.sources.fromHelmChart(ctx, helmChart)
		}
	default:
		template := cmp.Or(hr.Spec.Chart, &helmv2.HelmChartTemplate{}).Spec
		packaged, err = r.sources.fromRepository(ctx, kind, key, template.Chart, template.Version)
	}
	if err != nil {
		blocked = &obstacle{sourceNotReadyReason, err}
	}
	return packaged, blocked
}

// values merges valuesFrom in order, and spec.values over them.
func (r *releaseReconciler) values(ctx context.Context, hr *helmv2.HelmRelease) (map[string]any, error) {
	merged := map[string]any{}
	for _, ref := range hr.Spec.ValuesFrom {
		content, err := r.referenced(ctx, hr.Namespace, ref)
		if apierrors.IsNotFound(err) && ref.Optional {
			continue
		}
		var values map[string]any
		switch {
		case err != nil:
		case ref.TargetPath == "":
			err = yaml.Unmarshal(content, &values)
			merged = loader.MergeMaps(merged, values)
		case ref.Literal:
			err = strvals.ParseLiteralInto(ref.TargetPath+"="+string(content), merged)
		default:
			err = strvals.ParseInto(ref.TargetPath+"="+string(content), merged)
		}
		if err != nil {
			return nil, fmt.Errorf("could not resolve %s chart values reference '%s/%s' with key '%s': %w",
				ref.Kind, hr.Namespace, ref.Name, ref.GetValuesKey(), err)
		}
	}
	return loader.MergeMaps(merged, hr.GetValues()), nil
}

func (r *releaseReconciler) referenced(ctx context.Context, namespace string, ref meta.ValuesReference) ([]byte, error) {
	var (
		secret    corev1.Secret
		configMap corev1.ConfigMap
		object    client.Object = &secret
	)
	if ref.Kind == "ConfigMap" {
		object = &configMap
	}
	if err := r.live.Get(ctx, client.ObjectKey{Namespace: namespace, Name: ref.Name}, object); err != nil {
		return nil, err
	}
	if content, ok := secret.Data[ref.GetValuesKey()]; ok {
		return content, nil
	}
	if content, ok := configMap.Data[ref.GetValuesKey()]; ok {
		return []byte(content), nil
	}
	return nil, apierrors.NewNotFound(corev1.Resource("key"), ref.GetValuesKey())
}
