// Package define writes the ApplicationDefinition of a Helm chart, and a report for whoever reviews it.
package define

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/define/load"
	"github.com/chandler-io/chandler/internal/define/render"
	"github.com/chandler-io/chandler/internal/define/schema"
	"github.com/chandler-io/chandler/internal/definition"
	"github.com/chandler-io/chandler/internal/values"
)

// Options are the flags of "chandler define".
type Options struct {
	load.Request
	Names
	Fixed
	// Source is an existing Flux source, as KIND/NAME.NAMESPACE.
	Source string
	// ChartPath is where the chart is in a GitRepository or Bucket.
	ChartPath string
	// Namespace is that of the Flux source, unless Source names one.
	Namespace string

	All    bool
	Expose []string
	// FetchRefs allows the remote references of the chart's schema to be downloaded.
	FetchRefs bool
	Cluster   render.Cluster

	// Worker is a command line that calls Work. Without it the chart is rendered in this process, with no
	// limit on memory.
	Worker []string
}

// Chart prints the definition of a chart to out, after its Flux source if it needs one, and the report
// to report. On an error it prints nothing.
func Chart(ctx context.Context, opts Options, out, report io.Writer) error {
	def, err := opts.definition()
	if err != nil {
		return err
	}
	offer, err := opts.offer()
	if err != nil {
		return err
	}
	chart, origin, err := load.Load(ctx, opts.Request)
	if err != nil {
		return err
	}
	d := draft{def: def, chart: chart}
	if err := d.setSource(opts, origin); err != nil {
		return err
	}
	d.warnOfSize(origin)
	if err := d.work(ctx, opts.Worker, offer); err != nil {
		return err
	}
	if _, errs := definition.Compile(def, definition.Platform{}); len(errs) > 0 {
		return fmt.Errorf("the definition would be refused: %w", errs.ToAggregate())
	}
	if err := write(out, append(d.sources, def)); err != nil {
		return err
	}
	_, err = io.WriteString(report, d.report())
	return err
}

// offer is what the flags say about the values that tenants get.
type offer struct {
	All, FetchRefs bool
	Expose         []values.Path
	Fixed          values.Tree
	Cluster        render.Cluster
	// FollowsRange says that the chart's version, and so its defaults, may change under the definition.
	FollowsRange bool
	// Check asks for the definition to be checked against the chart, and not to be filled from it.
	Check bool
}

func (o offer) schemaOptions(ctx context.Context) schema.Options {
	options := schema.Options{All: o.All, Expose: o.Expose, Fixed: o.Fixed}
	if o.FetchRefs {
		fetched := map[string][]byte{} // the schema is built more than once
		options.Fetch = func(url string) (_ []byte, err error) {
			if fetched[url] == nil {
				fetched[url], err = load.Download(ctx, url)
			}
			return fetched[url], err
		}
	}
	return options
}

func (o Options) offer() (offer offer, err error) {
	offer.All, offer.FetchRefs, offer.Cluster, offer.FollowsRange = o.All, o.FetchRefs, o.Cluster, isRange(o.Version)
	if _, err := o.Cluster.Capabilities(); err != nil {
		return offer, err
	}
	for _, text := range o.Expose {
		path, err := values.ParsePath(strings.TrimSpace(text))
		if err != nil {
			return offer, fmt.Errorf("--expose: %w", err)
		}
		offer.Expose = append(offer.Expose, path)
	}
	offer.Fixed, err = o.values()
	return offer, err
}

// draft is a definition in the making.
type draft struct {
	def   *cozyv1.ApplicationDefinition
	chart *helmchart.Chart
	// sources are the Flux objects that are printed before the definition.
	sources []any
	notes   []schema.Note
}

func (d *draft) warn(format string, args ...any) {
	d.notes = append(d.notes, schema.Note{Level: schema.Warning, Text: fmt.Sprintf(format, args...)})
}

func (d *draft) warnOfSize(origin load.Origin) {
	for _, problem := range load.PastFluxLimits(d.chart, origin) {
		d.warn("%s", problem)
	}
}

// work does all that runs the chart's templates: in a worker, if there is a command for one.
func (d *draft) work(ctx context.Context, worker []string, offer offer) error {
	switch {
	case len(worker) > 0:
		return d.inWorker(ctx, worker, offer)
	case offer.Check:
		return d.check(ctx, offer.Cluster)
	}
	return d.fill(ctx, offer)
}

// waitForHooks has Flux wait for the chart's objects if it has hooks that follow them. Otherwise Helm would start
// those hooks at once.
func (d *draft) waitForHooks(hooks []string) {
	if len(hooks) == 0 {
		return
	}
	metav1.SetMetaDataAnnotation(&d.def.ObjectMeta, cozyv1.DisableWaitAnnotation, "false")
	for _, hook := range hooks {
		d.notes = append(d.notes, schema.Note{Level: schema.Warning, Subject: hook, Text: "post-install and post-upgrade hooks expect the workloads to be up, " +
			"so the definition has " + cozyv1.DisableWaitAnnotation + `: "false". Flux then waits, and each stuck application holds one of its workers`})
	}
}

// fill completes the definition from the chart. The schema comes last, and gets the room that is left.
func (d *draft) fill(ctx context.Context, offer offer) error {
	if d.chart.Metadata.Type == "library" {
		return fmt.Errorf("chart %s is a library, which cannot be installed", d.chart.Name())
	}
	if d.chart.Metadata.Deprecated {
		d.warn("the chart is marked deprecated")
	}
	spec := &d.def.Spec
	spec.Dashboard.Description, spec.Dashboard.Tags = d.chart.Metadata.Description, d.chart.Metadata.Keywords
	for _, path := range offer.Expose {
		spec.Dashboard.KeysOrder = append(spec.Dashboard.KeysOrder, slices.Concat([]string{"spec"}, path))
	}
	if len(offer.Fixed) > 0 {
		raw, err := json.Marshal(offer.Fixed)
		if err != nil {
			return err
		}
		spec.Release.Values = &apiextensionsv1.JSON{Raw: raw}
	}
	bench := render.NewBench(render.Setup{Chart: d.chart, Prefix: spec.Release.Prefix, Fixed: offer.Fixed, Cluster: offer.Cluster})
	proposal, err := bench.Propose(ctx)
	if err != nil {
		return fmt.Errorf("chart %s: %w", d.chart.Name(), err)
	}
	spec.Workloads, spec.Secrets, spec.Services, spec.Ingresses = proposal.Workloads, proposal.Secrets, proposal.Services, proposal.Ingresses
	d.notes = append(d.notes, proposal.Notes...)
	options := offer.schemaOptions(ctx)
	options.ObjectValues = proposal.ObjectValues
	parts, err := d.describeValues(d.chart, d.chart.Name())
	if err != nil {
		return err
	}
	if proposal.Rendered {
		if err := d.tryValues(ctx, bench, proposal, offer, parts, &options); err != nil {
			return err
		}
	}
	return d.setSchema(parts, options)
}

// tryValues completes the definition, and the options of its schema, from what each offered value does.
func (d *draft) tryValues(ctx context.Context, bench *render.Bench, proposal render.Proposal, offer offer, parts schema.Chart, options *schema.Options) error {
	whole, err := schema.Build(parts, *options)
	if err != nil {
		return err
	}
	study, err := d.study(ctx, bench, whole.Schema)
	if study == nil {
		d.waitForHooks(proposal.PostHooks)
		return err
	}
	if len(proposal.PostHooks) == 0 {
		proposal.PostHooks = postHooks(study)
	}
	d.waitForHooks(proposal.PostHooks)
	switch err := d.guard(ctx, bench, study, options); {
	case err != nil:
		return err
	case proposal.Partial:
		d.withoutReserves("some templates cannot be rendered")
	case offer.FollowsRange:
		d.withoutReserves("they would hold the defaults of one version, and --version is a range")
	default:
		return d.proposeReserves(ctx, bench, study, parts, options)
	}
	return nil
}
