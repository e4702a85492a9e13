package render

import (
	"context"
	"encoding/json"
	"sync"
	"time"

	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"github.com/chandler-io/chandler/internal/values"
)

// Marker is in every text that is made up for a value, so that it can be told from the chart's own.
const Marker = "qzxv"

// Setup is all that decides what a chart renders, but for an application's name and spec.
type Setup struct {
	Chart *helmchart.Chart
	// Prefix goes before an application's name to make that of its release.
	Prefix string
	// Defaults are those of the definition's schema, and Fixed the values that the platform sets.
	Defaults, Fixed values.Tree
	Cluster         Cluster
}

// Bench installs and upgrades one chart without a cluster. Its methods return ErrSlow for a rendering that takes
// too long. That one goes on running, so the bench is of no more use.
type Bench struct {
	Setup
	trial trial
	// observations are those of Propose.
	observations []observation
}

// NewBench prepares to render a chart.
func NewBench(setup Setup) *Bench {
	installed := time.Date(2030, time.January, 1, 1, 1, 1, 0, time.UTC)
	return &Bench{Setup: setup, trial: trial{
		chart: setup.Chart, prefix: setup.Prefix, cluster: setup.Cluster, values: loader.MergeMaps(setup.Defaults, setup.Fixed),
		dice: newDice(installed), laterDice: newDice(installed.AddDate(1, 1, 1).Add(time.Hour + time.Minute + time.Second)),
		parsedCRDs: &sync.Map{}, abort: func(error) {},
	}}
}

// Weight is the size of the chart's templates in bytes, which the time of a rendering follows.
func (b *Bench) Weight() (bytes int) {
	for _, template := range allTemplates(b.Chart) {
		bytes += len(template.Data)
	}
	return bytes
}

// Release is a chart as installed.
type Release struct {
	// Objects have templates in the place of the application's name and namespace.
	Objects []Object
	stored  stored
}

// Install renders a first install. It carries on past required and fail, as Upgrade does, so that the effect of
// one value shows although the chart wants others with it.
func (b *Bench) Install(ctx context.Context, spec values.Tree) (Release, error) {
	t := b.with(spec)
	objects, err := t.render(ctx, t.install(firstName, firstNamespace))
	kept := store(objects, firstNamespace)
	return Release{t.generalize(objects, firstName, firstNamespace), kept}, err
}

// Upgrade renders the upgrade of a release to a spec: chance and the time have moved on, and lookup finds the release.
func (b *Bench) Upgrade(ctx context.Context, from Release, spec values.Tree) ([]Object, error) {
	return b.with(spec).upgrade(ctx, from)
}

func (t trial) upgrade(ctx context.Context, from Release) ([]Object, error) {
	r := t.install(firstName, firstNamespace)
	r.isUpgrade, r.found, r.dice = true, from.stored, t.laterDice
	objects, err := t.render(ctx, r)
	return t.generalize(objects, firstName, firstNamespace), err
}

// with returns the trial of a spec. That passes through JSON as it does in Flux, which makes every number a float.
func (b *Bench) with(spec values.Tree) trial {
	var given values.Tree
	text, _ := json.Marshal(spec) // a tree can be written, and read again
	_ = json.Unmarshal(text, &given)
	t := b.trial
	t.values, t.lenient = loader.MergeMaps(loader.MergeMaps(b.Defaults, given), b.Fixed), true
	return t
}
