package define

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/Masterminds/semver/v3"
	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"helm.sh/helm/v4/pkg/registry"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/define/load"
)

// sourceInterval is how often Flux looks at a source that is printed.
var sourceInterval = metav1.Duration{Duration: 10 * time.Minute}

var sourceKinds = []string{
	sourcev1.HelmRepositoryKind, sourcev1.OCIRepositoryKind, sourcev1.GitRepositoryKind,
	sourcev1.BucketKind, sourcev1.HelmChartKind, sourcev1.ExternalArtifactKind,
}

// source names a Flux source.
type source struct{ kind, name, namespace string }

// parseSource reads KIND/NAME.NAMESPACE as the flux command does: a name may itself hold dots.
func parseSource(text, namespace string) (source, error) {
	kind, name, found := strings.Cut(text, "/")
	known := slices.IndexFunc(sourceKinds, func(k string) bool { return strings.EqualFold(k, kind) })
	if !found || known < 0 {
		return source{}, fmt.Errorf("--source %q: give KIND/NAME.NAMESPACE, where KIND is one of %s", text, strings.Join(sourceKinds, ", "))
	}
	if dot := strings.LastIndex(name, "."); dot >= 0 {
		name, namespace = name[:dot], name[dot+1:]
	}
	if problems := append(validation.IsDNS1123Subdomain(name), validation.IsDNS1123Label(namespace)...); len(problems) > 0 {
		return source{}, fmt.Errorf("--source %q: %s", text, problems[0])
	}
	return source{sourceKinds[known], name, namespace}, nil
}

// setSource tells the definition where Flux gets the chart, and makes that source if none was named.
func (d *draft) setSource(opts Options, origin load.Origin) (err error) {
	if problems := validation.IsDNS1123Label(opts.Namespace); len(problems) > 0 {
		return fmt.Errorf("--namespace %q: %s", opts.Namespace, problems[0])
	}
	// A range keeps following the repository. Otherwise the kind stays on the version that its schema describes.
	version, isRange := d.chart.Metadata.Version, isRange(opts.Version)
	if isRange || origin.URL == "" {
		version = cmp.Or(opts.Version, version)
	}
	from := source{sourcev1.HelmRepositoryKind, d.def.Name, opts.Namespace}
	switch {
	case opts.Source != "":
		if from, err = parseSource(opts.Source, opts.Namespace); err != nil {
			return err
		}
	case origin.IsOCI():
		from.kind = sourcev1.OCIRepositoryKind
		d.sources = append(d.sources, ociRepository(from, origin, version, isRange, opts.PlainHTTP))
	case origin.URL != "":
		d.sources = append(d.sources, helmRepository(from, origin))
	default:
		d.warn("Flux cannot read the chart from here. The definition expects it in HelmRepository %s/%s, which is not printed. "+
			"Publish the chart and define it from there, or name its source with --source", from.namespace, from.name)
	}
	if origin.Private && len(d.sources) > 0 {
		d.warn("the chart was read with credentials or certificates, which are not printed: give the %s a secretRef or certSecretRef", from.kind)
	}
	return d.referTo(from, version, opts)
}

func (d *draft) referTo(from source, version string, opts Options) error {
	release := &d.def.Spec.Release
	ref := helmv2.CrossNamespaceObjectReference{Kind: from.kind, Name: from.name, Namespace: from.namespace}
	inTree := from.kind == sourcev1.GitRepositoryKind || from.kind == sourcev1.BucketKind
	switch {
	case inTree:
		path := cmp.Or(opts.ChartPath, opts.Chart)
		if !filepath.IsLocal(path) || opts.ChartPath == "" && (opts.Repository != "" || strings.Contains(path, "://")) {
			return fmt.Errorf("give --chart-path, the chart's path from the root of the %s", from.kind)
		}
		release.Chart = &cozyv1.Chart{Name: filepath.ToSlash(filepath.Clean(path)), SourceRef: ref}
	case opts.ChartPath != "":
		return errors.New("--chart-path needs a --source that is a GitRepository or a Bucket")
	case from.kind == sourcev1.HelmRepositoryKind:
		release.Chart = &cozyv1.Chart{Name: d.chart.Name(), Version: version, SourceRef: ref}
	default:
		release.ChartRef = &helmv2.CrossNamespaceSourceReference{Kind: from.kind, Name: from.name, Namespace: from.namespace}
	}
	return nil
}

func isRange(version string) bool {
	if _, err := semver.NewVersion(version); err == nil {
		return false
	}
	_, err := semver.NewConstraint(version)
	return version != "" && err == nil
}

func (s source) meta() (metav1.TypeMeta, metav1.ObjectMeta) {
	return metav1.TypeMeta{APIVersion: sourcev1.GroupVersion.String(), Kind: s.kind}, metav1.ObjectMeta{Name: s.name, Namespace: s.namespace}
}

func helmRepository(s source, origin load.Origin) *sourcev1.HelmRepository {
	repository := &sourcev1.HelmRepository{Spec: sourcev1.HelmRepositorySpec{URL: origin.URL, Interval: sourceInterval}}
	repository.TypeMeta, repository.ObjectMeta = s.meta()
	return repository
}

func ociRepository(s source, origin load.Origin, version string, isRange, plainHTTP bool) *sourcev1.OCIRepository {
	ref := &sourcev1.OCIRepositoryRef{Tag: origin.Tag}
	if origin.Digest != "" {
		ref = &sourcev1.OCIRepositoryRef{Digest: origin.Digest}
	} else if isRange {
		ref = &sourcev1.OCIRepositoryRef{SemVer: version}
	}
	repository := &sourcev1.OCIRepository{Spec: sourcev1.OCIRepositorySpec{
		URL: origin.URL, Reference: ref, Interval: sourceInterval, Insecure: plainHTTP,
		LayerSelector: &sourcev1.OCILayerSelector{MediaType: registry.ChartLayerMediaType, Operation: sourcev1.OCILayerCopy},
	}}
	repository.TypeMeta, repository.ObjectMeta = s.meta()
	return repository
}
