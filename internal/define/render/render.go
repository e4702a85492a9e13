// Package render renders a chart without a cluster to learn what it installs, and proposes from that
// the monitors and exposed objects of its definition.
package render

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"helm.sh/helm/v4/pkg/chart/common"
	commonutil "helm.sh/helm/v4/pkg/chart/common/util"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/engine"
	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"
)

const (
	// timeout bounds one rendering.
	timeout = 15 * time.Second
	// kubeVersion is the version that templates are told of. It is fixed so that results are.
	kubeVersion = "v1.37.0"
)

// object is one thing that a chart installs.
type object struct{ unstructured.Unstructured }

func (o object) text(fields ...string) string {
	value, _, _ := unstructured.NestedString(o.Object, fields...)
	return value
}

func (o object) value(fields ...string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(o.Object, fields...)
	return value
}

// stringMap returns a map of labels or data, without the entries that are not text.
func (o object) stringMap(fields ...string) map[string]string {
	entries, _ := o.value(fields...).(map[string]any)
	texts := map[string]string{}
	for key, value := range entries {
		if text, isText := value.(string); isText {
			texts[key] = text
		}
	}
	return texts
}

// rendering is one trial of a chart.
type rendering struct {
	release, namespace string
	values             map[string]any
	// lenient carries on past a template's required and fail.
	lenient bool
}

// render returns the chart's objects, without its tests, in a stable order. It reaches no network.
// A template that never ends is abandoned, since Go's templates cannot be stopped.
func (r rendering) render(ctx context.Context, chart *helmchart.Chart) ([]object, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, errSlow)
	defer cancel()
	type outcome struct {
		objects []object
		err     error
	}
	done := make(chan outcome, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				done <- outcome{err: fmt.Errorf("%v", cause)}
			}
		}()
		objects, err := r.run(ctx, copyChart(chart))
		done <- outcome{objects, err}
	}()
	select {
	case result := <-done:
		return result.objects, result.err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

var errSlow = fmt.Errorf("rendering its templates once takes longer than the limit of %s", timeout)

func (r rendering) run(ctx context.Context, chart *helmchart.Chart) ([]object, error) {
	if err := chartutil.ProcessDependencies(chart, r.values); err != nil {
		return nil, err
	}
	version, err := common.ParseKubeVersion(kubeVersion)
	if err != nil {
		return nil, err
	}
	capabilities := common.DefaultCapabilities.Copy()
	capabilities.KubeVersion = *version
	release := common.ReleaseOptions{Name: r.release, Namespace: r.namespace, Revision: 1, IsInstall: true}
	// Helm's own validation is skipped because it would fetch remote references.
	values, err := commonutil.ToRenderValuesWithSchemaValidation(chart, r.values, release, capabilities, true)
	if err != nil {
		return nil, err
	}
	files, err := engine.Engine{LintMode: r.lenient}.RenderWithContext(ctx, chart, values)
	if err != nil {
		return nil, err
	}
	for _, crd := range chart.CRDObjects() {
		files[crd.Filename] = string(crd.File.Data)
	}
	return parse(files)
}

func parse(files map[string]string) ([]object, error) {
	var objects []object
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if path.Base(name) == "NOTES.txt" {
			continue
		}
		docs := releaseutil.SplitManifests(files[name])
		for _, key := range slices.Sorted(maps.Keys(docs)) {
			var content map[string]any
			if err := yaml.Unmarshal([]byte(docs[key]), &content); err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
			objects = appendObject(objects, content)
		}
	}
	slices.SortStableFunc(objects, func(a, b object) int { return strings.Compare(a.GetKind(), b.GetKind()) })
	return objects, nil
}

func appendObject(objects []object, content map[string]any) []object {
	o := object{unstructured.Unstructured{Object: content}}
	if items, isList := content["items"].([]any); isList && strings.HasSuffix(o.GetKind(), "List") {
		for _, item := range items {
			inner, _ := item.(map[string]any)
			objects = appendObject(objects, inner)
		}
		return objects
	}
	onlyTest := strings.Contains(o.text("metadata", "annotations", "helm.sh/hook"), "test") && !isPostHook(o)
	if o.GetKind() == "" || onlyTest {
		return objects
	}
	return append(objects, o)
}

// copyChart copies what Helm changes when it settles which subcharts are on.
func copyChart(chart *helmchart.Chart) *helmchart.Chart {
	out, metadata := *chart, *chart.Metadata
	out.Metadata, metadata.Dependencies = &metadata, nil
	for _, dependency := range chart.Metadata.Dependencies {
		metadata.Dependencies = append(metadata.Dependencies, new(*dependency))
	}
	out.Values = runtime.DeepCopyJSON(chart.Values)
	out.SetDependencies()
	subcharts := slices.Clone(chart.Dependencies())
	slices.SortFunc(subcharts, func(a, b *helmchart.Chart) int { return strings.Compare(a.Name(), b.Name()) })
	for _, sub := range subcharts {
		out.AddDependency(copyChart(sub))
	}
	return &out
}
