package holds

import (
	"context"
	"errors"
	"iter"
	"math/rand/v2"

	"github.com/chandler-io/chandler/internal/define/render"
	"github.com/chandler-io/chandler/internal/define/vary"
	"github.com/chandler-io/chandler/internal/values"
)

// Sample is a spec, and what the chart makes of it.
type Sample struct {
	Spec    values.Tree
	Objects []render.Object
	// Changed is the value that sets it apart from an earlier sample. It is nil for the defaults and for a mixture.
	Changed values.Path
}

// Singles returns the samples that a study has rendered, the defaults first.
func (m *Model) Singles() (samples []Sample) {
	for _, scene := range m.study.Scenes {
		samples = append(samples, Sample{scene.Spec, scene.Release.Objects, scene.Cause()})
		for _, trial := range scene.Trials {
			samples = append(samples, Sample{trial.Over(scene.Spec), trial.Objects, trial.Path})
		}
	}
	return samples
}

// Further installs more specs, always the same ones: each figure at its extremes, and then mixtures of many values,
// which show what values do only in combination. An error ends them.
func (m *Model) Further(ctx context.Context) iter.Seq2[Sample, error] {
	return func(yield func(Sample, error) bool) {
		for _, sample := range m.furtherSpecs() {
			release, err := m.bench.Install(ctx, sample.Spec)
			if errors.Is(err, render.ErrSlow) || ctx.Err() != nil {
				yield(Sample{}, errors.Join(err, context.Cause(ctx)))
				return
			}
			sample.Objects = release.Objects
			if err == nil && !yield(sample, nil) {
				return
			}
		}
	}
}

func (m *Model) furtherSpecs() (samples []Sample) {
	const mostMixtures = 48
	for _, e := range m.entries {
		for _, setting := range e.extremes() {
			samples = append(samples, Sample{Spec: setting.Over(e.scene.Spec), Changed: setting.Path})
		}
	}
	inputs := m.inputs()
	chance := rand.New(rand.NewPCG(1, 1))
	for i := range min(mostMixtures, 6+6*len(inputs)) {
		samples = append(samples, Sample{Spec: mixture(chance, inputs, m.study.Inert, i%3)})
	}
	return samples
}

// mixture sets about two thirds of the inputs, and none, half or all of the inert values.
func mixture(chance *rand.Rand, inputs []input, inert []vary.Setting, halves int) values.Tree {
	spec := values.Tree{}
	for _, setting := range inert {
		if chance.IntN(2) < halves {
			spec = setting.Over(spec)
		}
	}
	for _, in := range inputs {
		if chance.IntN(3) > 0 {
			spec = vary.Setting{Value: in.Value, To: in.settings[chance.IntN(len(in.settings))]}.Over(spec)
		}
	}
	return spec
}
