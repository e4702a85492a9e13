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
	"sync"
	"text/template"
	"time"

	"helm.sh/helm/v4/pkg/chart/common"
	commonutil "helm.sh/helm/v4/pkg/chart/common/util"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/engine"
	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"
)

// timeout bounds one rendering.
const timeout = 15 * time.Second

// rendering is one trial of a chart.
type rendering struct {
	release, namespace string
	values             map[string]any
	// lenient carries on past a template's required and fail.
	lenient bool
	cluster Cluster
	dice    template.FuncMap
	// found is what lookup finds.
	found     stored
	isUpgrade bool
	// parsedCRDs maps a file to its objects, which nothing may change.
	parsedCRDs *sync.Map
}

// render returns the chart's objects, without its tests, in a stable order. It reaches no network.
// A template that never ends is abandoned, since Go's templates cannot be stopped.
func (r rendering) render(ctx context.Context, chart *helmchart.Chart) ([]Object, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, ErrSlow)
	defer cancel()
	type outcome struct {
		objects []Object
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

// ErrSlow is the error of a rendering that was abandoned.
var ErrSlow = fmt.Errorf("rendering its templates once takes longer than the limit of %s", timeout)

func (r rendering) run(ctx context.Context, chart *helmchart.Chart) ([]Object, error) {
	if err := chartutil.ProcessDependencies(chart, r.values); err != nil {
		return nil, err
	}
	crds, err := r.crds(chart)
	if err != nil {
		return nil, err
	}
	capabilities, err := r.cluster.with(crds).Capabilities()
	if err != nil {
		return nil, err
	}
	release := common.ReleaseOptions{Name: r.release, Namespace: r.namespace, Revision: 1, IsInstall: true}
	if r.isUpgrade {
		release.Revision, release.IsInstall, release.IsUpgrade = 2, false, true
	}
	// Helm's own validation is skipped because it would fetch remote references.
	values, err := commonutil.ToRenderValuesWithSchemaValidation(chart, r.values, release, capabilities, true)
	if err != nil {
		return nil, err
	}
	functions := template.FuncMap{"lookup": r.found.lookup}
	maps.Copy(functions, r.dice)
	files, err := engine.Engine{LintMode: r.lenient, CustomTemplateFuncs: functions}.RenderWithContext(ctx, chart, values)
	if err != nil {
		return nil, err
	}
	objects, err := parse(files)
	return append(objects, crds...), err
}

// crds returns the objects of the chart's crds folders. They are large and never change, so each file is parsed once.
func (r rendering) crds(chart *helmchart.Chart) ([]Object, error) {
	var all []Object
	for _, crd := range chart.CRDObjects() {
		objects, parsed := r.parsedCRDs.Load(crd.File)
		if !parsed {
			var err error
			if objects, err = parse(map[string]string{crd.Filename: string(crd.File.Data)}); err != nil {
				return nil, err
			}
			r.parsedCRDs.Store(crd.File, objects)
		}
		all = append(all, objects.([]Object)...)
	}
	return all, nil
}

func parse(files map[string]string) ([]Object, error) {
	var objects []Object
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
			objects = appendObject(objects, content, subchartOf(name))
		}
	}
	slices.SortStableFunc(objects, func(a, b Object) int { return strings.Compare(a.GetKind(), b.GetKind()) })
	return objects, nil
}

// subchartOf returns the subchart that a file, named from the root of the chart, is in. Those of a subchart count as its own.
func subchartOf(file string) string {
	if parts := strings.Split(file, "/"); len(parts) > 2 && parts[1] == "charts" {
		return parts[2]
	}
	return ""
}

func appendObject(objects []Object, content map[string]any, subchart string) []Object {
	o := Part(content)
	o.subchart = subchart
	if items, isList := content["items"].([]any); isList && strings.HasSuffix(o.GetKind(), "List") {
		for _, item := range items {
			inner, _ := item.(map[string]any)
			objects = appendObject(objects, inner, subchart)
		}
		return objects
	}
	onlyTest := strings.Contains(o.Text("metadata", "annotations", "helm.sh/hook"), "test") && !isPostHook(o)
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
