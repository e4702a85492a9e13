package vary

import (
	"context"
	"maps"
	"regexp"
	"slices"

	"github.com/chandler-io/chandler/internal/define/render"
	"github.com/chandler-io/chandler/internal/values"
)

// explore finds the probes that have an effect in a scene, and queues the scenes that they open.
func (s *student) explore(ctx context.Context, scene *Scene, probes []*probe) error {
	defer s.queueScenes(scene)
	for _, group := range s.groups(scene, probes) {
		if _, err := s.search(ctx, scene, group, false); err != nil {
			return err
		}
	}
	return nil
}

// displacing matches the keys of values that take the place of something which the chart would make.
var displacing = regexp.MustCompile(`(?i)existing|external|override`)

// groups sorts probes into those that are made together. A value with no effect of its own can hide another's, as
// existingClaim hides the switch of a volume. So probes go alone where the limits allow that, switches before others,
// and the rest go with their like.
func (s *student) groups(scene *Scene, probes []*probe) (groups [][]*probe) {
	type likeness struct {
		round               int
		isChoice, displaces bool
	}
	places := map[likeness]int{}
	section := scene.section()
	for _, p := range probes {
		isNearSwitch := p.isChoice && p.value.Path.Within(section) && (scene.Parent == nil || len(section) > 0)
		if scene.active[p] || s.allAlone || (isNearSwitch && s.switchesAlone) {
			groups = append(groups, []*probe{p})
			continue
		}
		like := likeness{p.round, p.isChoice, displacing.MatchString(p.value.Path.String())}
		if _, placed := places[like]; !placed {
			places[like], groups = len(groups), append(groups, nil)
		}
		groups[places[like]] = append(groups[places[like]], p)
	}
	return groups
}

// search halves a group down to the probes that have an effect, and reports whether it has any. If that is known
// already, the whole is not rendered.
func (s *student) search(ctx context.Context, scene *Scene, group []*probe, known bool) (bool, error) {
	if len(group) == 0 {
		return false, nil
	}
	if len(group) == 1 {
		return s.tryAlone(ctx, scene, group[0])
	}
	if !known {
		spec := scene.Spec
		for _, p := range group {
			spec = Setting{p.value, p.forms[0]}.Over(spec)
		}
		objects, err := s.upgrade(ctx, scene, spec)
		if isFatal(ctx, err) {
			return false, err
		}
		if err == nil && !s.judge.Matters(scene, objects) {
			s.settle(group...)
			return false, nil
		}
	}
	half := len(group) / 2
	inFirst, err := s.search(ctx, scene, group[:half], false)
	if err == nil {
		_, err = s.search(ctx, scene, group[half:], !inFirst)
	}
	return true, err
}

// tryAlone records the effect of one probe. It also reports true if the first form fails, as that spoils a group too.
func (s *student) tryAlone(ctx context.Context, scene *Scene, p *probe) (bool, error) {
	for _, form := range p.forms {
		setting := Setting{p.value, form}
		objects, err := s.upgrade(ctx, scene, setting.Over(scene.Spec))
		if isFatal(ctx, err) {
			return false, err
		}
		// A further key that the chart cannot take is no value that was missed.
		entries, _ := p.value.Default.(values.Tree)
		s.rendered[p.value] = s.rendered[p.value] || err == nil || len(entries) > 0
		if err != nil {
			scene.active[p] = true
			continue
		}
		if s.judge.Matters(scene, objects) {
			scene.active[p] = true
			scene.Trials = append(scene.Trials, Trial{setting, p.isChoice, objects})
		}
		break
	}
	s.settle(p)
	return scene.active[p], nil
}

func (s *student) settle(probes ...*probe) {
	for _, p := range probes {
		s.settled[p] = true
	}
}

func (s *student) upgrade(ctx context.Context, scene *Scene, spec values.Tree) ([]render.Object, error) {
	if s.spent() {
		return nil, errSpent
	}
	s.limits.Renderings--
	return s.bench.Upgrade(ctx, scene.Release, spec)
}

// queueScenes opens a scene for each choice that brings a part which no scene has.
func (s *student) queueScenes(scene *Scene) {
	for _, trial := range scene.Trials {
		if !trial.IsChoice {
			continue
		}
		parts := s.judge.Parts(trial.Objects)
		maps.DeleteFunc(parts, func(name string, _ bool) bool {
			_, seen := s.seenParts[name]
			return seen
		})
		if len(parts) == 0 {
			continue
		}
		if len(scene.Switches) == maxSwitches {
			s.Unopened = append(s.Unopened, trial.Path)
			continue
		}
		maps.Copy(s.seenParts, parts)
		s.waiting = append(s.waiting, &Scene{
			Switches: append(slices.Clone(scene.Switches), trial.Setting), Parent: scene, Spec: trial.Over(scene.Spec),
			active: maps.Clone(scene.active), urgent: slices.Contains(slices.Collect(maps.Values(parts)), true),
		})
	}
}
