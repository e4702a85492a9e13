package chartrender

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/chartschema"
)

// Proposal is what rendering a chart suggests for its definition.
type Proposal struct {
	Workloads                    []cozyv1.WorkloadTemplate
	Secrets, Services, Ingresses cozyv1.Exposure
	// ObjectValues are the values that were seen to install whatever object they are given.
	ObjectValues []chartschema.Path
	Notes        []chartschema.Note
}

func (p *Proposal) note(level chartschema.Level, subject, format string, args ...any) {
	p.Notes = append(p.Notes, chartschema.Note{Level: level, Subject: subject, Text: fmt.Sprintf(format, args...)})
}

// Propose renders the chart with its defaults and the fixed values, for releases named with prefix.
// A chart that cannot be rendered gives a note, not an error: only the end of ctx does that.
func Propose(ctx context.Context, chart *helmchart.Chart, prefix string, fixed map[string]any) (Proposal, error) {
	var p Proposal
	if len(chart.Templates)+len(chart.Dependencies()) == 0 {
		p.note(chartschema.Warning, "", "the chart has no templates, so no monitors, Secrets or Services are proposed")
		return p, nil
	}
	t := trial{chart: chart, prefix: prefix, values: fixed}
	seen, err := t.observe(ctx)
	if err != nil && !errors.Is(err, errSlow) {
		t.lenient = true
		if partial, again := t.observe(ctx); again == nil {
			p.note(chartschema.Warning, "", "the chart does not render with its defaults, so tenants or --set must give more, and the proposals may be incomplete: %s", oneLine(err))
			seen, err = partial, nil
		}
	}
	if err != nil {
		p.note(chartschema.Warning, "", "the chart cannot be rendered, so no monitors, Secrets or Services are proposed and its reach is unchecked: %s", oneLine(err))
		return p, ctx.Err()
	}
	p.checkReach(seen)
	p.proposeWorkloads(seen, chart.Name())
	p.proposeExposure(append([]observation{seen}, t.observeOptional(ctx)...), fixed)
	p.ObjectValues = t.findObjectValues(ctx)
	return p, ctx.Err()
}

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
}

// observation holds a chart's objects, with templates in the place of the release's name and namespace.
type observation struct {
	objects []object
	// again are those of another application. What differs between the two cannot be predicted.
	again []object
	// namesake are those of an application whose name holds the chart's, which most charts treat apart.
	namesake []object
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

func (t trial) renderAs(ctx context.Context, name, namespace string) ([]object, error) {
	objects, err := rendering{t.prefix + name, namespace, t.values, t.lenient}.render(ctx, t.chart)
	// The chart's own braces are written as an action, so that they stay text in a definition.
	generalize := strings.NewReplacer("{{", `{{ "{{" }}`, t.prefix+name, releaseTemplate, namespace, namespaceTemplate, name, nameTemplate)
	for _, o := range objects {
		if o.GetKind() != "CustomResourceDefinition" {
			replaceText(o.Object, generalize)
		}
	}
	return objects, err
}

const (
	releaseTemplate   = "{{ .release }}"
	nameTemplate      = "{{ .name }}"
	namespaceTemplate = "{{ .namespace }}"
)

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

// observeOptional renders the chart with those switches on, as a tenant might set them.
func (t trial) observeOptional(ctx context.Context) []observation {
	switches := map[string]any{}
	chartschema.Leaves(t.chart.Values, func(path chartschema.Path, v any) {
		if v == false && optionalAccess.MatchString(path.String()) {
			switches = loader.MergeMaps(switches, path.Holding(true))
		}
	})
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

// has reports whether objects hold one of the same kind and name as o.
func has(objects []object, o object) bool {
	return slices.ContainsFunc(objects, func(other object) bool {
		return other.GetKind() == o.GetKind() && other.GetName() == o.GetName()
	})
}

func oneLine(err error) string {
	const limit = 400
	text := []rune(strings.Join(strings.Fields(err.Error()), " "))
	if len(text) > limit {
		return string(text[:limit]) + "..."
	}
	return string(text)
}
