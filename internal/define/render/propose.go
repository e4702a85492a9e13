package render

import (
	"context"
	"fmt"
	"strings"

	helmchart "helm.sh/helm/v4/pkg/chart/v2"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/define/schema"
	"github.com/chandler-io/chandler/internal/values"
)

// Proposal is what rendering a chart suggests for its definition.
type Proposal struct {
	Workloads                    []cozyv1.WorkloadTemplate
	Secrets, Services, Ingresses cozyv1.Exposure
	// ObjectValues are the values that were seen to install whatever object they are given.
	ObjectValues []values.Path
	// PostHooks names the chart's post-install and post-upgrade hooks.
	PostHooks []string
	Notes     []schema.Note
}

func (p *Proposal) note(level schema.Level, subject, format string, args ...any) {
	p.Notes = append(p.Notes, schema.Note{Level: level, Subject: subject, Text: fmt.Sprintf(format, args...)})
}

// Propose renders the chart with its defaults and the fixed values, for releases named with prefix.
// A chart that fails to render gives a note. A rendering that takes too long, or the end of ctx, gives an error.
func Propose(ctx context.Context, chart *helmchart.Chart, prefix string, fixed map[string]any) (Proposal, error) {
	var p Proposal
	if len(chart.Templates)+len(chart.Dependencies()) == 0 {
		p.note(schema.Warning, "", "the chart has no templates, so no monitors, Secrets or Services are proposed")
		return p, nil
	}
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	t := trial{chart: chart, prefix: prefix, values: fixed, abort: abort}
	seen, err := t.observe(ctx)
	if err != nil {
		if partial, ok := t.salvage(ctx); ok {
			p.note(schema.Warning, "", "the chart cannot be rendered with its defaults, so tenants or --set must give more, and the proposals may be incomplete: %s", oneLine(err))
			seen, err = partial, nil
		}
	}
	if err != nil {
		p.note(schema.Warning, "", "the chart cannot be rendered, so no monitors, Secrets or Services are proposed and its reach is unchecked: %s", oneLine(err))
		return p, context.Cause(ctx)
	}
	p.checkReach(seen)
	p.proposeWorkloads(seen, chart.Name())
	observations := append([]observation{seen}, t.observeOptional(ctx)...)
	p.proposeExposure(observations, fixed)
	p.PostHooks = postHooks(observations)
	p.ObjectValues = t.findObjectValues(ctx)
	return p, context.Cause(ctx)
}

func oneLine(err error) string {
	const limit = 400
	text := []rune(strings.Join(strings.Fields(err.Error()), " "))
	if len(text) > limit {
		return string(text[:limit]) + "..."
	}
	return string(text)
}
