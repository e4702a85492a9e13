package define

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/chandler-io/chandler/internal/define/holds"
	"github.com/chandler-io/chandler/internal/define/locks"
	"github.com/chandler-io/chandler/internal/define/render"
	"github.com/chandler-io/chandler/internal/define/schema"
	"github.com/chandler-io/chandler/internal/define/vary"
	"github.com/chandler-io/chandler/internal/values"
)

// Limits on trying values. The count of renderings depends on the chart alone, so that the result does. The time is
// for a slow machine, and leaves the rest of maxWorkerTime to what follows.
const (
	maxTrials     = 3000
	maxTrialBytes = 600 << 20
	maxTrialTime  = 3 * time.Minute
)

// study tries the values that a schema offers. It returns nil, after a warning, if the chart cannot be upgraded at all.
func (d *draft) study(ctx context.Context, bench *render.Bench, spec apiextensionsv1.JSONSchemaProps) (*vary.Study, error) {
	limits := vary.Limits{Renderings: min(maxTrials, maxTrialBytes/(bench.Weight()+1)), Deadline: time.Now().Add(maxTrialTime)}
	study, err := vary.Run(ctx, bench, vary.Offered(bench.Setup, spec), judge{bench}, limits)
	switch {
	case errors.Is(err, render.ErrSlow) || (err != nil && ctx.Err() != nil):
		return nil, err
	case err != nil:
		d.warn("an upgrade of the chart cannot be rendered, so edits may fail, and none was tried: %.400s", err)
		return nil, nil
	}
	const unknown = "so it is not known whether Kubernetes can carry out such an edit"
	d.noteEach(schema.Untried, study.Failed, "the chart did not render with what was made up for these values, "+unknown)
	d.noteEach(schema.Untried, study.Untried, "the limits left no room to change these values, "+unknown+"; --expose makes room")
	d.noteEach(schema.Untried, study.Unopened, "the limits left no room to try all values with these switches on; --expose makes room")
	if fault := bench.UpgradeFault(ctx, study.Scenes[0].Release); fault != "" {
		d.warn("the chart installs, and then refuses an upgrade with the same values, so edits will fail: %s", fault)
	}
	return study, nil
}

func (d *draft) note(level schema.Level, subject, text string) {
	d.notes = append(d.notes, schema.Note{Level: level, Subject: subject, Text: text})
}

func (d *draft) noteEach(level schema.Level, paths []values.Path, text string) {
	for _, path := range paths {
		d.note(level, path.String(), text)
	}
}

// judge takes for an effect all that a definition depends on.
type judge struct{ bench *render.Bench }

func (j judge) Matters(scene *vary.Scene, upgraded []render.Object) bool {
	return locks.Matters(scene, upgraded) || holds.Differ(scene.Steady, upgraded) || !slices.Equal(j.traits(scene.Steady), j.traits(upgraded))
}

// traits lists what objects mean for waiting, for pausing and for which Secrets are exposed.
func (j judge) traits(objects []render.Object) []string {
	traits := slices.Concat(render.PostHooks(objects, nil), lostOnScaling(objects))
	for _, o := range objects {
		if o.GetKind() == "Secret" && j.bench.WhyHide(o) != "" {
			traits = append(traits, o.ID())
		}
	}
	return traits
}

func (judge) Parts(objects []render.Object) map[string]bool {
	parts := locks.Parts(objects)
	maps.Copy(parts, holds.Parts(objects))
	return parts
}

// eachRendering calls visit with the objects of every install and upgrade that a study has kept, and with the value
// that brought them about, if any.
func eachRendering(study *vary.Study, visit func(objects []render.Object, cause values.Path)) {
	for _, scene := range study.Scenes {
		visit(scene.Release.Objects, scene.Cause())
		visit(scene.Steady, scene.Cause())
		for _, trial := range scene.Trials {
			visit(trial.Objects, trial.Path)
		}
	}
}

// specsOf returns the specs that between them have every object that was seen.
func specsOf(bench *render.Bench, study *vary.Study) (specs []values.Tree) {
	for _, scene := range study.Scenes {
		specs = append(specs, scene.Spec)
	}
	return append(specs, secretSpecs(bench, study)...)
}

// secretSpecs returns specs with switches that bring further Secrets.
func secretSpecs(bench *render.Bench, study *vary.Study) (specs []values.Tree) {
	const most = 12
	if access := bench.AccessSwitches(); len(access) > 0 {
		specs = append(specs, access)
	}
	seen := map[string]bool{}
	addSecrets := func(objects []render.Object) (isNew bool) {
		for _, o := range objects {
			if o.GetKind() == "Secret" && !seen[o.GetName()] {
				seen[o.GetName()], isNew = true, true
			}
		}
		return isNew
	}
	addSecrets(study.Scenes[0].Steady)
	for _, scene := range study.Scenes {
		for _, trial := range scene.Trials {
			if trial.IsChoice && len(specs) < most && addSecrets(trial.Objects) {
				specs = append(specs, trial.Over(scene.Spec))
			}
		}
	}
	return specs
}

func joinPaths(paths []values.Path) string {
	texts := make([]string, len(paths))
	for i, path := range paths {
		texts[i] = fmt.Sprint(path)
	}
	return strings.Join(texts, ", ")
}
