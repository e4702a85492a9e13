// Package vary finds out what each value that tenants may set does to a release.
//
// A large chart has a thousand values and takes a tenth of a second to render, and few of its values matter. So many
// are changed at once, and only a group that has an effect is halved. A switch that brings something new, such as a
// volume, opens a scene in which the values are tried again.
package vary

import (
	"context"
	"errors"
	"slices"
	"time"

	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"github.com/chandler-io/chandler/internal/define/render"
	"github.com/chandler-io/chandler/internal/values"
)

// Setting gives a value a content.
type Setting struct {
	*Value
	To any
}

// Over returns a spec with the setting made. It shares maps with the given one.
func (s Setting) Over(spec values.Tree) values.Tree {
	return loader.MergeMaps(spec, s.Path.Holding(s.To))
}

// Trial is an edit of one value that had an effect.
type Trial struct {
	Setting
	// IsChoice says that the value has a few settings, of which this is one. Otherwise it stands for all others.
	IsChoice bool
	// Objects are those of the upgrade.
	Objects []render.Object
}

// Scene is an application that was ordered with some switches on, and the edits of it that had an effect.
type Scene struct {
	// Switches are empty in the first scene, which has the defaults.
	Switches []Setting
	// Parent is the scene without the last switch.
	Parent  *Scene
	Spec    values.Tree
	Release render.Release
	// Steady are the objects of an upgrade that changes nothing.
	Steady []render.Object
	Trials []Trial

	// active has the probes that had an effect here or in a scene that led here.
	active map[*probe]bool
	// urgent scenes are studied before the others.
	urgent bool
}

// Cause returns the path of the last switch, or nil for the first scene.
func (s *Scene) Cause() values.Path {
	if s.Parent == nil {
		return nil
	}
	return s.Switches[len(s.Switches)-1].Path
}

// section returns the path of the values beside the last switch.
func (s *Scene) section() values.Path {
	cause := s.Cause()
	return cause[:max(0, len(cause)-1)]
}

// Study is what came of trying all values.
type Study struct {
	Scenes []*Scene
	// Inert has a setting of each value that had no effect in any scene.
	Inert []Setting
	// Failed are the values with which the chart could not be rendered.
	Failed []values.Path
	// Untried are the values that the limits left no room for, and Unopened the switches behind which some were not tried.
	Untried, Unopened []values.Path
}

// Judge says what counts as an effect.
type Judge interface {
	// Matters reports whether an upgrade differs from the steady one in a way that is of interest.
	Matters(scene *Scene, upgraded []render.Object) bool
	// Parts names what is worth a scene of its own when a switch brings it. Those that map to true are urgent.
	Parts(objects []render.Object) map[string]bool
}

// Limits bound a study. With the same count of renderings it gives the same result, unless the deadline comes first.
type Limits struct {
	Renderings int
	Deadline   time.Time
}

const (
	maxSwitches = 3
	// fewProbes is up to how many probes with a known effect are all tried again in each scene.
	fewProbes = 24
)

var errSpent = errors.New("the limits are reached")

// probe is one change of one value.
type probe struct {
	value *Value
	change
	// round is its place among the changes of its value. Only probes of the same round can be made together.
	round int
}

type student struct {
	Study
	bench  *render.Bench
	judge  Judge
	limits Limits
	probes []*probe
	// allAlone and switchesAlone say which probes there is room to make each by itself.
	allAlone, switchesAlone bool
	// settled has the probes that have been tried in the first scene.
	settled map[*probe]bool
	// rendered says of each value that was tried by itself whether the chart ever rendered with it.
	rendered  map[*Value]bool
	seenParts map[string]bool
	waiting   []*Scene
}

// Run tries the values. It fails if the chart cannot be installed and upgraded as it is, or at the end of ctx.
func Run(ctx context.Context, bench *render.Bench, offered []*Value, judge Judge, limits Limits) (*Study, error) {
	s := &student{bench: bench, judge: judge, limits: limits, settled: map[*probe]bool{}, rendered: map[*Value]bool{}}
	for _, v := range offered {
		for round, c := range v.changes {
			s.probes = append(s.probes, &probe{v, c, round})
		}
	}
	switches := slices.DeleteFunc(slices.Clone(s.probes), func(p *probe) bool { return !p.isChoice })
	s.allAlone, s.switchesAlone = len(s.probes) <= limits.Renderings/20, len(switches) <= limits.Renderings/4
	first := &Scene{Spec: values.Tree{}, active: map[*probe]bool{}}
	if err := s.stage(ctx, first); err != nil {
		return nil, err
	}
	s.seenParts = judge.Parts(first.Steady)
	err := s.explore(ctx, first, s.probes)
	for err == nil && len(s.waiting) > 0 {
		next := max(0, slices.IndexFunc(s.waiting, func(scene *Scene) bool { return scene.urgent }))
		scene := s.waiting[next]
		if err = s.open(ctx, scene); err == nil {
			s.waiting = slices.Delete(s.waiting, next, next+1)
		}
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if errors.Is(err, render.ErrSlow) {
		return nil, err
	}
	s.account(offered)
	return &s.Study, nil
}

// stage orders the scene's application.
func (s *student) stage(ctx context.Context, scene *Scene) (err error) {
	s.limits.Renderings -= 2
	if scene.Release, err = s.bench.Install(ctx, scene.Spec); err != nil {
		return err
	}
	if scene.Steady, err = s.bench.Upgrade(ctx, scene.Release, scene.Spec); err == nil {
		s.Scenes = append(s.Scenes, scene)
	}
	return err
}

// open studies a scene behind a switch. A probe with a known effect would only be found again, at the cost of many
// renderings, so of those it takes just the ones beside the switch.
func (s *student) open(ctx context.Context, scene *Scene) error {
	if s.spent() {
		return errSpent
	}
	if err := s.stage(ctx, scene); isFatal(ctx, err) {
		return err
	} else if err != nil {
		s.Failed = append(s.Failed, scene.Cause())
		return nil
	}
	section := scene.section()
	return s.explore(ctx, scene, slices.DeleteFunc(slices.Clone(s.probes), func(p *probe) bool {
		isSwitch := slices.ContainsFunc(scene.Switches, func(on Setting) bool { return on.Value == p.value })
		return isSwitch || (scene.active[p] && len(scene.active) > fewProbes && !p.value.Path.Within(section))
	}))
}

func (s *student) spent() bool {
	return s.limits.Renderings <= 0 || time.Now().After(s.limits.Deadline)
}

// isFatal tells an error that ends the study from one that says only that the chart does not take a setting.
func isFatal(ctx context.Context, err error) bool {
	return err != nil && (ctx.Err() != nil || errors.Is(err, errSpent) || errors.Is(err, render.ErrSlow))
}

// account fills in what had no effect, and what is not known.
func (s *student) account(offered []*Value) {
	unsettled, active := map[*Value]bool{}, map[*Value]bool{}
	for _, p := range s.probes {
		unsettled[p.value] = unsettled[p.value] || !s.settled[p]
		active[p.value] = active[p.value] || slices.ContainsFunc(s.Scenes, func(scene *Scene) bool { return scene.active[p] })
	}
	for _, v := range offered {
		switch rendered, triedAlone := s.rendered[v]; {
		case unsettled[v]:
			s.Untried = append(s.Untried, v.Path)
		case triedAlone && !rendered:
			s.Failed = append(s.Failed, v.Path)
		case !active[v]:
			s.Inert = append(s.Inert, Setting{v, v.changes[0].forms[0]})
		}
	}
	for _, scene := range s.waiting {
		s.Unopened = append(s.Unopened, scene.Cause())
	}
}
