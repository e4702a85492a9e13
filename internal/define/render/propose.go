package render

import (
	"context"
	"fmt"
	"slices"
	"strings"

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
	// Rendered says that the chart has templates that run, and Partial that some of its templates failed.
	Rendered, Partial bool
	// Failure says why the chart cannot be rendered with its defaults, or is empty.
	Failure string
	Notes   []schema.Note
}

func (p *Proposal) note(level schema.Level, subject, format string, args ...any) {
	p.Notes = append(p.Notes, schema.Note{Level: level, Subject: subject, Text: fmt.Sprintf(format, args...)})
}

// Propose renders the chart with its defaults and the fixed values. A chart that fails to render gives a note, and
// the bench then does without the templates that fail. A rendering that takes too long, or the end of ctx, gives an error.
func (b *Bench) Propose(ctx context.Context) (Proposal, error) {
	var p Proposal
	chart := b.Chart
	if len(chart.Templates)+len(chart.Dependencies()) == 0 {
		p.note(schema.Warning, "", "the chart has no templates, so no monitors, Secrets or Services are proposed")
		return p, nil
	}
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	t := &b.trial
	t.abort = abort
	seen, err := t.observe(ctx)
	if err != nil {
		p.Failure = oneLine(err)
		if partial, ok := t.salvage(ctx); ok {
			p.note(schema.Warning, "", "the chart cannot be rendered with its defaults, so tenants or --set must give more, and the proposals may be incomplete: %s", oneLine(err))
			seen, err = partial, nil
		}
	}
	if err != nil {
		p.note(schema.Warning, "", "the chart cannot be rendered, so no monitors, Secrets or Services are proposed and its reach is unchecked: %s", oneLine(err))
		return p, context.Cause(ctx)
	}
	p.Rendered, p.Partial = b.Weight() > 0, t.partial
	p.checkCluster(chart, b.Cluster, seen.objects)
	p.checkReach(seen)
	p.proposeWorkloads(seen, chart.Name())
	observations := append([]observation{seen}, t.observeWith(ctx, b.AccessSwitches())...)
	b.observations = observations
	p.proposeExposure(observations, b.Fixed)
	for _, seen := range observations {
		p.PostHooks = append(p.PostHooks, PostHooks(seen.objects, seen.again)...)
	}
	p.ObjectValues = t.findObjectValues(ctx)
	return p, context.Cause(ctx)
}

// ProposeSecrets proposes the Secrets again, with those that appear for some specs. Propose must have rendered the chart.
func (b *Bench) ProposeSecrets(ctx context.Context, specs []values.Tree) (cozyv1.Exposure, []schema.Note) {
	observations := slices.Clone(b.observations)
	for _, spec := range specs {
		observations = append(observations, b.trial.observeWith(ctx, spec)...)
	}
	var p Proposal
	p.proposeSecrets(observations, b.Fixed)
	return p.Secrets, p.Notes
}

func oneLine(err error) string {
	const limit = 400
	text := []rune(strings.Join(strings.Fields(err.Error()), " "))
	if len(text) > limit {
		return string(text[:limit]) + "..."
	}
	return string(text)
}
