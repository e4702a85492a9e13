package holds

import (
	"context"
	"maps"
	"slices"

	"github.com/chandler-io/chandler/internal/define/render"
	"github.com/chandler-io/chandler/internal/define/vary"
)

// Model says how values decide what an application holds. It is a conjecture, to be checked against its samples.
type Model struct {
	study   *vary.Study
	bench   *render.Bench
	entries []*entry
}

// entry is a part, as in the first scene that has it.
type entry struct {
	part
	scene *vary.Scene
	// gates must all hold for it to exist.
	gates []vary.Gate
	// sources are the values that slots take as they are.
	sources map[slot]*vary.Value
	// cases are choices that give slots other figures.
	cases map[slot][]figureCase
}

type figureCase struct {
	when   vary.Gate
	figure string
}

// NewModel explains as much of a study as it can.
func NewModel(ctx context.Context, bench *render.Bench, study *vary.Study) *Model {
	m := &Model{study: study, bench: bench}
	for _, scene := range study.Scenes {
		steady := footprintOf(scene.Steady)
		var fresh []*entry
		for _, p := range steady.parts {
			if m.entry(p.id) == nil {
				fresh = append(fresh, &entry{part: p, scene: scene, gates: scene.Gates(), sources: map[slot]*vary.Value{}, cases: map[slot][]figureCase{}})
			}
		}
		m.entries = append(m.entries, fresh...)
		for _, trial := range scene.Trials {
			changed := footprintOf(trial.Objects)
			for _, e := range fresh {
				e.learn(trial, changed, len(changed.parts) == len(steady.parts))
			}
		}
	}
	for _, e := range m.entries {
		m.learnZero(ctx, e)
	}
	return m
}

func (m *Model) entry(id string) *entry {
	if i := slices.IndexFunc(m.entries, func(e *entry) bool { return e.id == id }); i >= 0 {
		return m.entries[i]
	}
	return nil
}

// learn takes from a trial what it shows of one part. If the trial has as many parts, one that is gone has been renamed.
func (e *entry) learn(trial vary.Trial, changed footprint, asMany bool) {
	after, stays := changed.find(e.id)
	if !stays {
		_, isNumber := trial.To.(int64)
		if _, testable := trial.Avoiding().Read(); testable && (trial.IsChoice || (!asMany && !isNumber)) {
			e.gates = append(e.gates, trial.Avoiding())
		}
		return
	}
	for name, figure := range after.slots {
		chosen := vary.Gate{Setting: trial.Setting}
		_, testable := chosen.Read()
		switch {
		case figure == e.slots[name]:
		case figure != "" && figure == text(trial.To):
			// Of two values that give a figure, the deeper is the part's own, and the other one for the whole chart.
			if known := e.sources[name]; known == nil || known.Path[0] == "global" {
				e.sources[name] = trial.Value
			}
		case trial.IsChoice && testable && figure != "":
			e.cases[name] = append(e.cases[name], figureCase{chosen, figure})
		}
	}
}

// learnZero tries a count of zero, which Helm's default function turns into another.
func (m *Model) learnZero(ctx context.Context, e *entry) {
	source := e.sources[count]
	if source == nil || !source.Allows(0) || source.Enum() != nil {
		return
	}
	zero := vary.Setting{Value: source, To: int64(0)}
	release, err := m.bench.Install(ctx, zero.Over(e.scene.Spec))
	if after, stays := footprintOf(release.Objects).find(e.id); err == nil && stays && after.slots[count] != "0" {
		e.cases[count] = append(e.cases[count], figureCase{vary.Gate{Setting: zero}, after.slots[count]})
	}
}

// input is a value that the model reads, with the settings that are worth trying together with others.
type input struct {
	*vary.Value
	settings []any
}

var samples = map[slot][]any{
	count:         {int64(0), int64(1), int64(2), int64(25)},
	cpuRequest:    {"20m", "3"},
	cpuLimit:      {"70m", "4"},
	memoryRequest: {"48Mi", "3Gi"},
	memoryLimit:   {"96Mi", "5Gi"},
	size:          {"512Mi", "70Gi"},
	class:         {"", render.Marker + "-fast"},
}

// inputs returns every value that had an effect. Those that the model does not read are there to show that it need not.
func (m *Model) inputs() (inputs []input) {
	add := func(s vary.Setting) {
		i := slices.IndexFunc(inputs, func(in input) bool { return in.Value == s.Value })
		if i < 0 {
			i, inputs = len(inputs), append(inputs, input{Value: s.Value})
		}
		inputs[i].settings = append(inputs[i].settings, s.To)
	}
	for _, scene := range m.study.Scenes {
		for _, trial := range scene.Trials {
			add(trial.Setting)
		}
	}
	for _, e := range m.entries {
		for _, setting := range e.extremes() {
			add(setting)
		}
	}
	return inputs
}

// extremes returns low and high settings of the values that give a part its figures, since a chart may bound those.
func (e *entry) extremes() (settings []vary.Setting) {
	for _, name := range slices.Sorted(maps.Keys(e.sources)) {
		for _, sample := range samples[name] {
			if source := e.sources[name]; source.Enum() == nil && suits(source, sample) {
				settings = append(settings, vary.Setting{Value: source, To: sample})
			}
		}
	}
	return settings
}

func suits(v *vary.Value, sample any) bool {
	if n, isNumber := sample.(int64); isNumber {
		return v.Allows(float64(n))
	}
	return v.Schema.Type != "integer" && v.Schema.Type != "number"
}
