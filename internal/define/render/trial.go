package render

import (
	"context"
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"text/template"

	"helm.sh/helm/v4/pkg/chart/common"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"github.com/chandler-io/chandler/internal/values"
)

// Made-up names, unlike anything in a chart, so that they can be found again in what it renders.
const (
	firstName, secondName           = "qzxa", "qzxb"
	firstNamespace, secondNamespace = "qzxns1", "qzxns2"
)

// trial renders one chart with one set of values under several names.
type trial struct {
	chart   *helmchart.Chart
	prefix  string
	values  map[string]any
	lenient bool
	cluster Cluster
	// dice are those of the first application's install, and laterDice those of its upgrade and of the second.
	dice, laterDice template.FuncMap
	parsedCRDs      *sync.Map
	// partial says that templates which fail have been emptied.
	partial bool
	// abort cancels the context of all renderings.
	abort context.CancelCauseFunc
}

// render aborts the trial if a rendering is too slow, since that one goes on running.
func (t trial) render(ctx context.Context, r rendering) ([]Object, error) {
	objects, err := r.render(ctx, t.chart)
	if errors.Is(err, ErrSlow) {
		t.abort(err)
	}
	return objects, err
}

// observation holds a chart's objects, with templates in the place of the release's name and namespace.
type observation struct {
	objects []Object
	// again are those of another application. What differs between the two cannot be predicted.
	again []Object
	// namesake are those of an application whose name holds the chart's, which most charts treat apart.
	namesake []Object
}

func (t trial) observe(ctx context.Context) (seen observation, err error) {
	if seen.objects, err = t.renderAs(ctx, firstName, firstNamespace); err != nil {
		return seen, err
	}
	if seen.again, err = t.renderAs(ctx, secondName, secondNamespace); err != nil {
		return seen, err
	}
	seen.namesake = seen.again
	if !strings.Contains(t.prefix, t.chart.Name()) {
		if namesake, err := t.renderAs(ctx, firstName+"-"+t.chart.Name(), firstNamespace); err == nil {
			seen.namesake = namesake
		}
	}
	return seen, nil
}

// maxSkipped is how many failing templates are given up on before the whole chart is.
const maxSkipped = 5

// salvage observes what can be rendered of a chart that fails. It carries on past required and fail, and
// empties each template that breaks even so. Later renderings of t do the same.
func (t *trial) salvage(ctx context.Context) (observation, bool) {
	t.lenient, t.chart = true, copyChart(t.chart)
	for range maxSkipped + 1 {
		seen, err := t.observe(ctx)
		if err == nil {
			return seen, len(seen.objects) > 0
		}
		if !emptyTemplate(t.chart, templateName.FindString(err.Error())) {
			break
		}
		t.partial = true
	}
	return observation{}, false
}

// templateName matches the first file in an error, which is the one that was being rendered.
var templateName = regexp.MustCompile(`[^\s("]+/templates/[^\s:)"]+`)

func emptyTemplate(chart *helmchart.Chart, name string) bool {
	for i, file := range chart.Templates {
		if path.Join(chart.ChartFullPath(), file.Name) == name && !strings.HasPrefix(path.Base(name), "_") {
			chart.Templates = slices.Clone(chart.Templates)
			chart.Templates[i] = &common.File{Name: file.Name}
			return true
		}
	}
	return slices.ContainsFunc(chart.Dependencies(), func(sub *helmchart.Chart) bool { return emptyTemplate(sub, name) })
}

// install describes the first install of an application.
func (t trial) install(name, namespace string) rendering {
	r := rendering{
		release: t.prefix + name, namespace: namespace, values: t.values, lenient: t.lenient,
		cluster: t.cluster, dice: t.dice, parsedCRDs: t.parsedCRDs,
	}
	if name == secondName {
		r.dice = t.laterDice
	}
	return r
}

func (t trial) renderAs(ctx context.Context, name, namespace string) ([]Object, error) {
	objects, err := t.render(ctx, t.install(name, namespace))
	return t.generalize(objects, name, namespace), err
}

// generalize changes objects to have templates in the place of an application's name and namespace.
func (t trial) generalize(objects []Object, name, namespace string) []Object {
	// The chart's own braces are written as an action, so that they stay text in a definition.
	generalize := strings.NewReplacer("{{", `{{ "{{" }}`, t.prefix+name, releaseTemplate, namespace, namespaceTemplate, name, nameTemplate)
	for _, o := range objects {
		if o.GetKind() != "CustomResourceDefinition" {
			replaceText(o.Object, generalize)
		}
	}
	return objects
}

const (
	releaseTemplate   = "{{ .release }}"
	nameTemplate      = "{{ .name }}"
	namespaceTemplate = "{{ .namespace }}"
)

var plainAction = regexp.MustCompile(`\{\{\s*(\.\w+)\s*\}\}`)

// respell writes the templates of a definition as generalize does.
func respell(text string) string { return plainAction.ReplaceAllString(text, "{{ $1 }}") }

// namesApplication reports whether generalized text differs from one application to the next.
func namesApplication(text string) bool {
	return strings.Contains(text, releaseTemplate) || strings.Contains(text, nameTemplate)
}

func replaceText(v any, replacer *strings.Replacer) any {
	switch v := v.(type) {
	case string:
		return replacer.Replace(v)
	case []any:
		for i, item := range v {
			v[i] = replaceText(item, replacer)
		}
	case map[string]any:
		for key, inner := range v {
			v[key] = replaceText(inner, replacer)
		}
	}
	return v
}

// optionalAccess matches the switches, off by default, that make a chart render credentials or an Ingress.
var optionalAccess = regexp.MustCompile(`(?i)(^|\.)(auth|authentication|ingress)\.enabled$`)

// AccessSwitches returns the spec that turns on credentials and Ingresses which are off by default.
func (b *Bench) AccessSwitches() values.Tree {
	switches := map[string]any{}
	values.Walk(b.Chart.Values, func(path values.Path, v any) {
		if v == false && optionalAccess.MatchString(path.String()) {
			switches = loader.MergeMaps(switches, path.Holding(true))
		}
	})
	return switches
}

// observeWith renders the chart with some switches on, as a tenant might set them.
func (t trial) observeWith(ctx context.Context, switches values.Tree) []observation {
	if len(switches) == 0 {
		return nil
	}
	t.values, t.lenient = loader.MergeMaps(switches, t.values), true
	seen, err := t.observe(ctx)
	if err != nil {
		return nil
	}
	return []observation{seen}
}
