package define

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/chandler-io/chandler/internal/define/locks"
	"github.com/chandler-io/chandler/internal/define/render"
	"github.com/chandler-io/chandler/internal/define/schema"
	"github.com/chandler-io/chandler/internal/define/vary"
	"github.com/chandler-io/chandler/internal/values"
)

// warnOfUpgrades says what any upgrade does, whichever value has changed.
func (d *draft) warnOfUpgrades(ctx context.Context, bench *render.Bench, study *vary.Study) {
	warned := map[string]bool{}
	var unset []values.Path
	for _, v := range vary.Offered(bench.Setup, vary.AnyValue) {
		if v.Default == nil || v.Default == "" {
			unset = append(unset, v.Path)
		}
	}
	warnOfDrifts := func(spec values.Tree, installed render.Release, steady []render.Object) {
		for _, drift := range render.Drifts(installed, steady) {
			if !warned[drift.Secret] {
				warned[drift.Secret] = true
				d.note(schema.Warning, "Secret "+drift.Secret, describeDrift(drift, bench.Pins(ctx, spec, drift, unset)))
			}
		}
	}
	for _, scene := range study.Scenes {
		warnOfDrifts(scene.Spec, scene.Release, scene.Steady)
		for _, c := range locks.Conflicts(scene.Release.Objects, scene.Steady) {
			d.note(schema.Warning, c.Before.ID(), fmt.Sprintf("the chart gives it another %s in each upgrade, which Kubernetes refuses, so every edit will fail", c.Field))
		}
	}
	for _, spec := range secretSpecs(bench, study) {
		installed, err := bench.Install(ctx, spec)
		if steady, upgradeErr := bench.Upgrade(ctx, installed, spec); err == nil && upgradeErr == nil {
			warnOfDrifts(spec, installed, steady)
		}
	}
}

func describeDrift(drift render.Drift, pins []values.Path) string {
	if len(drift.Keys) == 0 {
		return "the chart has it only in an install, so the first edit deletes it; have the chart annotate it with helm.sh/resource-policy: keep"
	}
	text := fmt.Sprintf("every edit or upgrade gives it a new %s, while the application's data may still want the old. ", strings.Join(drift.Keys, " and "))
	if len(pins) > 0 {
		return text + fmt.Sprintf("Have each order set %s, or have the chart keep what lookup finds", joinPaths(pins))
	}
	return text + "Have the chart keep what lookup finds in it"
}

// lostOnPause names the sets of pods with ephemeral volumes, whose claims go with the pods.
func lostOnPause(objects []render.Object) (sets []string) {
	for _, o := range objects {
		isEphemeral := func(volume render.Object) bool {
			return volume.Value("ephemeral") != nil && volume.Text("name") != render.Marker
		}
		stays := !o.IsHook() && o.GetKind() != "Job" && o.GetKind() != "CronJob"
		if stays && slices.ContainsFunc(o.Pod().List("spec", "volumes"), isEphemeral) {
			sets = append(sets, o.ID())
		}
	}
	return sets
}

// lostOnScaling names the StatefulSets that delete claims when they get fewer replicas.
func lostOnScaling(objects []render.Object) (sets []string) {
	for _, o := range objects {
		if o.Text("spec", "persistentVolumeClaimRetentionPolicy", "whenScaled") == "Delete" && len(o.List("spec", "volumeClaimTemplates")) > 0 {
			sets = append(sets, o.ID())
		}
	}
	return sets
}

// eachFirst calls visit for what find returns for the renderings of a study, once for each. What a rendering has in
// the place of something known is taken for that, renamed.
func eachFirst(study *vary.Study, find func([]render.Object) []string, visit func(subject, when string)) {
	var known []string
	most := 0
	eachRendering(study, func(objects []render.Object, cause values.Path) {
		found := find(objects)
		for _, subject := range found {
			if slices.Contains(known, subject) || (len(found) <= most && strings.Contains(subject, render.Marker)) {
				continue
			}
			known = append(known, subject)
			if cause == nil {
				visit(subject, "")
			} else {
				visit(subject, fmt.Sprintf("with %s set, ", cause))
			}
		}
		most = max(most, len(found))
	})
}

func (d *draft) warnOfPauses(study *vary.Study) {
	eachFirst(study, lostOnPause, func(set, when string) {
		d.note(schema.Warning, set, when+"a pause deletes the claims of its ephemeral volumes, and so does a restart; if they hold data, set operations.cannotPause")
	})
}

// warnOfDeletions says which edits delete claims. They are not refused, as a tenant may mean them.
func (d *draft) warnOfDeletions(study *vary.Study, locked []locks.Lock) {
	eachFirst(study, lostOnScaling, func(set, when string) {
		d.note(schema.Warning, set, when+"it has whenScaled: Delete. A pause keeps its claims, but an edit that lowers its replicas deletes some")
	})
	isFrozen := func(path values.Path) bool {
		return slices.ContainsFunc(locked, func(l locks.Lock) bool { return slices.Equal(l.Path, path) && l.Freedom == locks.Frozen })
	}
	for _, scene := range study.Scenes {
		for _, trial := range scene.Trials {
			if !isFrozen(trial.Path) && len(locks.DeletedClaims(scene.Steady, trial.Objects)) > 0 {
				d.note(schema.Warning, trial.Path.String(), deletesClaim)
			}
		}
		if scene.Parent != nil && !isFrozen(scene.Cause()) && len(locks.DeletedClaims(scene.Steady, scene.Parent.Steady)) > 0 {
			d.note(schema.Warning, scene.Cause().String(), deletesClaim)
		}
	}
}

const deletesClaim = "an edit of this value can delete a claim with its data; if tenants should not do that, fix it with --set"

// postHooks names the hooks that follow an install or upgrade in any rendering of a study.
func postHooks(study *vary.Study) (hooks []string) {
	steady := study.Scenes[0].Steady
	eachRendering(study, func(objects []render.Object, _ values.Path) {
		if found := render.PostHooks(objects, steady); len(found) > len(hooks) {
			hooks = found
		}
	})
	return hooks
}

// leaks returns why each Secret that the definition exposes should not be, in some rendering of a study.
func (d *draft) leaks(bench *render.Bench, study *vary.Study) map[string]string {
	leaks := map[string]string{}
	eachRendering(study, func(objects []render.Object, cause values.Path) {
		for _, o := range objects {
			if o.GetKind() != "Secret" || leaks[o.GetName()] != "" || !render.Exposed(d.def.Spec, o) {
				continue
			}
			if why := bench.WhyHide(o); why != "" && cause != nil {
				leaks[o.GetName()] = fmt.Sprintf("with %s set, %s", cause, why)
			} else if why != "" {
				leaks[o.GetName()] = why
			}
		}
	})
	return leaks
}
