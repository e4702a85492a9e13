package define

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/define/holds"
	"github.com/chandler-io/chandler/internal/define/load"
	"github.com/chandler-io/chandler/internal/define/locks"
	"github.com/chandler-io/chandler/internal/define/render"
	"github.com/chandler-io/chandler/internal/define/schema"
	"github.com/chandler-io/chandler/internal/define/vary"
	"github.com/chandler-io/chandler/internal/definition"
	"github.com/chandler-io/chandler/internal/values"
)

// CheckOptions say which chart a definition is checked against.
type CheckOptions struct {
	// Request has the definition's version unless it gives one.
	load.Request
	Cluster render.Cluster
	// Worker is as in Options.
	Worker []string
}

// Check renders a definition's chart as Chart does, and returns a line for each way in which the two disagree.
// Errors give wrong prices or show tenants what they should not read.
func Check(ctx context.Context, def *cozyv1.ApplicationDefinition, opts CheckOptions) (errs, warnings []string, _ error) {
	if _, err := opts.Cluster.Capabilities(); err != nil {
		return nil, nil, err
	}
	if named := def.Spec.Release.Chart; named != nil {
		opts.Version = cmp.Or(opts.Version, named.Version)
	}
	chart, origin, err := load.Load(ctx, opts.Request)
	if err != nil {
		return nil, nil, err
	}
	d := draft{def: def.DeepCopy(), chart: chart}
	d.warnOfSize(origin)
	if err := d.work(ctx, opts.Worker, offer{Check: true, Cluster: opts.Cluster}); err != nil {
		return nil, nil, err
	}
	return findings(schema.Fault, d.notes), slices.Concat(findings(schema.Untried, d.notes), findings(schema.Warning, d.notes)), nil
}

// findings gives each note of a level one line.
func findings(level schema.Level, notes []schema.Note) (lines []string) {
	subjects := subjectsByText(level, notes)
	for _, text := range slices.Sorted(maps.Keys(subjects)) {
		line := strings.TrimPrefix(strings.Join(subjects[text], ", ")+": "+text, ": ")
		lines = append(lines, strings.Map(printable, line))
	}
	return lines
}

// check notes where a finished definition and its chart disagree.
func (d *draft) check(ctx context.Context, cluster render.Cluster) error {
	kind, errs := definition.Compile(d.def, definition.Platform{})
	if len(errs) > 0 {
		return errs.ToAggregate()
	}
	published, err := apihelpers.GetSchemaForVersion(kind.CRD, kind.StorageVersion)
	if err != nil {
		return err
	}
	fixed, err := values.Parse(d.def.Spec.Release.Values)
	if err != nil {
		return err
	}
	api := newAdmission(kind)
	bench := render.NewBench(render.Setup{Chart: d.chart, Prefix: d.def.Spec.Release.Prefix, Defaults: api.defaults(), Fixed: fixed, Cluster: cluster})
	proposal, err := bench.Propose(ctx)
	if err != nil || !proposal.Rendered {
		d.warn("nothing was checked against the chart: %s", cmp.Or(proposal.Failure, "it has no templates"))
		return err
	}
	if proposal.Partial {
		d.warn("some templates fail, and were not checked: %s", proposal.Failure)
	}
	study, err := d.study(ctx, bench, published.OpenAPIV3Schema.Properties["spec"])
	if study == nil {
		return err
	}
	d.warnOfUpgrades(ctx, bench, study)
	d.checkExposure(bench, study)
	d.checkWaiting(study)
	d.checkLocks(ctx, api, study)
	if d.def.Spec.Operations.CannotPause == "" {
		d.warnOfPauses(study)
	}
	if err := d.checkNames(ctx, api, bench, study); err != nil || kind.Reserves == nil || proposal.Partial {
		return err
	}
	return d.checkReserves(ctx, api, holds.NewModel(ctx, bench, study))
}

func (d *draft) checkExposure(bench *render.Bench, study *vary.Study) {
	for name, why := range d.leaks(bench, study) {
		d.note(schema.Fault, "Secret "+name, "spec.secrets exposes it, and "+why)
	}
	for _, scene := range study.Scenes {
		for _, o := range scene.Release.Objects {
			if render.Unmarked(o) && render.ExposedByName(d.def.Spec, o) {
				d.note(schema.Warning, o.ID(), "the definition names it, but it is a hook, and so will not be exposed")
			}
		}
	}
}

func (d *draft) checkWaiting(study *vary.Study) {
	release := d.def.Spec.Release
	if d.def.Annotations[cozyv1.DisableWaitAnnotation] != "" || release.WaitStrategy != "" || len(release.HealthCheckExprs) > 0 {
		return
	}
	for _, hook := range postHooks(study) {
		d.note(schema.Warning, hook, "in a first order, this hook starts before the workloads are up; annotate the definition with "+cozyv1.DisableWaitAnnotation+`: "false"`)
	}
}

func (d *draft) checkLocks(ctx context.Context, api admission, study *vary.Study) {
	for _, lock := range locks.Find(study) {
		if lock.Freedom != locks.Unordered && api.allowsEdit(ctx, lock.From, lock.To) {
			d.note(schema.Warning, "spec."+lock.Path.String(), "the schema allows an edit that it should refuse, because "+lock.Why)
		}
	}
}

func (d *draft) checkNames(ctx context.Context, api admission, bench *render.Bench, study *vary.Study) error {
	limit, err := bench.LongestName(ctx, d.def.Spec, specsOf(bench, study))
	if err == nil && limit.Cause != "" && api.allowsName(ctx, strings.Repeat("a", limit.Length+1)) {
		d.warn("spec.application.nameRule allows more than %d characters, with which %s", limit.Length, limit.Cause)
	}
	return err
}

// checkReserves reports the first spec for which reserves are wrong, and names the values that show others.
func (d *draft) checkReserves(ctx context.Context, api admission, model *holds.Model) error {
	var first string
	var culprits []values.Path
	try := func(sample holds.Sample) {
		// What cannot be counted here, as an operator's pods, the definition's author may well know.
		if _, err := holds.Held(sample.Objects); err != nil || !api.allowsOrder(ctx, sample.Spec) {
			return
		}
		if wrong := disagreement(api.kind.Reserves, sample); wrong != nil {
			spec, _ := json.Marshal(sample.Spec)
			first = cmp.Or(first, fmt.Sprintf("spec.reserves is wrong for the spec %.300s: %v", spec, wrong))
			culprits = append(culprits, sample.Changed)
		}
	}
	for _, sample := range model.Singles() {
		try(sample)
	}
	for sample, err := range model.Further(ctx) {
		if err != nil {
			return err
		}
		if first != "" {
			break
		}
		try(sample)
	}
	if len(culprits) > 1 && culprits[0] != nil {
		slices.SortFunc(culprits, slices.Compare)
		first += ". It misses what these values do: " + joinPaths(slices.CompactFunc(culprits, slices.Equal))
	}
	if first != "" {
		d.note(schema.Fault, "", first)
	}
	return nil
}
