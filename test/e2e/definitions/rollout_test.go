package definitions

import (
	"fmt"
	"strings"
	"testing"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/test/internal/testenv/kinds"
)

func TestRolloutIsBoundedAndSkipsPins(t *testing.T) {
	t.Parallel()
	const releases, defaultRate = 16, 5
	f := define(t, kinds.New(t, "Rolled", ""))
	for i := range releases {
		f.create(fmt.Sprint("a", i), "{}")
	}
	f.create("pinned", "{}")
	f.patch("pinned", "{appVersion: 0.9.0}")
	f.edit(func() {
		f.def.Annotations = map[string]string{cozyv1.RolloutAnnotation: cozyv1.RolloutPaused}
		f.def.Spec.Release.Chart.Version = "2.0.0"
	})
	f.awaitRollout(cozyv1.Rollout{Total: releases + 1, Pinned: 1}, "Paused")

	started := time.Now()
	f.edit(func() { f.def.Annotations = nil })
	f.awaitRollout(cozyv1.Rollout{Total: releases + 1, Updated: releases, Pinned: 1}, "Complete")
	// A slow machine can only make this longer.
	if took, least := time.Since(started), (releases-defaultRate)*time.Second/defaultRate; took < least {
		t.Errorf("the rollout took %v, and its rate allows no less than %v", took, least)
	}
	same(t, "followed", f.release("a0").Spec.Chart.Spec.Version, "2.0.0")

	f.patch("pinned", "{spec: {size: 2}}")
	same(t, "pinned", f.release("pinned").Spec.Chart.Spec.Version, "0.9.0")
	f.patch("pinned", "{appVersion: null}")
	same(t, "unpinned", f.release("pinned").Spec.Chart.Spec.Version, "2.0.0")
}

func TestSettingsReachReleasesAndLeaveThem(t *testing.T) {
	t.Parallel()
	f := define(t, kinds.New(t, "Tuned", ""))
	f.create("a", "{size: 1, image: {tag: mine, pull: always}}")
	plain := f.release("a")
	f.edit(func() {
		f.def.Annotations = map[string]string{cozyv1.InstallTimeoutAnnotation: "15m", cozyv1.DisableWaitAnnotation: "true"}
		f.def.Spec.Release.Labels = map[string]string{"shard": "one"}
		f.def.Spec.Release.ValuesFrom = []helmv2.ValuesReference{{Kind: "ConfigMap", Name: "defaults"}}
		f.def.Spec.Release.Values = kinds.JSON(t, "{image: {tag: fixed}, security: {strict: true}}")
	})
	f.awaitRollout(cozyv1.Rollout{Total: 1, Updated: 1}, "Complete")
	hr := f.release("a")
	same(t, "settings", []any{hr.Labels["shard"], hr.Spec.ValuesFrom, hr.Spec.Install.Timeout, hr.Spec.Upgrade.Timeout, hr.Spec.Upgrade.DisableWait},
		"[one, [{kind: ConfigMap, name: defaults}], 15m0s, 15m0s, true]")
	same(t, "spec", f.get("a").Object["spec"], "{size: 1, image: {pull: always}}")

	refused(t, f.tryPatch("a", "{spec: {image: {tag: mine}}}"), 422, "spec.image.tag")
	refused(t, f.tryCreate("b", "{security: null}"), 422, "spec.security")
	f.patch("a", "{spec: {size: 2}}")
	same(t, "values", f.release("a").Spec.Values, "{size: 2, image: {tag: fixed, pull: always}, security: {strict: true}}")

	f.edit(func() {
		f.def.Annotations, f.def.Spec.Release.Labels, f.def.Spec.Release.ValuesFrom, f.def.Spec.Release.Values = nil, nil, nil, nil
	})
	f.awaitRollout(cozyv1.Rollout{Total: 1, Updated: 1}, "Complete")
	hr = f.release("a")
	same(t, "values", hr.Spec.Values, "{size: 2, image: {pull: always}}")
	if hr.Spec.Values = plain.Spec.Values; !equality.Semantic.DeepEqual([]any{hr.Spec, hr.Labels}, []any{plain.Spec, plain.Labels}) {
		t.Errorf("settings were left behind: %+v", hr)
	}
}

func TestChartSwitchWaitsForLeave(t *testing.T) {
	for name, replace := range map[string]func(f *fixture){
		"Edited": func(f *fixture) { f.edit(func() { f.def.Spec.Release.Chart.Name = "other" }) },
		"Replaced": func(f *fixture) {
			kinds.Check(f, env.Client.Delete(f.Context(), f.def))
			f.def = kinds.New(f, f.def.Spec.Application.Kind, "")
			f.def.Name, f.def.Spec.Release.Chart.Name = "successor", "other"
			kinds.Define(f, env, f.def)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := define(t, kinds.New(t, name, ""))
			f.create("old", "{}")
			replace(&f)
			const chart = "HelmRepository/default/charts/other"
			mentions(t, f.awaitRollout(cozyv1.Rollout{Total: 1, Held: 1}, "ChartSwitchNotAcknowledged"), cozyv1.SwitchChartAnnotation+"="+chart)
			env.AwaitEvents(t, f.def, "RolloutBlocked")

			f.create("new", "{}")
			f.edit(func() { metav1.SetMetaDataAnnotation(&f.def.ObjectMeta, cozyv1.SwitchChartAnnotation, "true") })
			f.patch("old", "{spec: {size: 2}}")
			f.awaitRollout(cozyv1.Rollout{Total: 2, Updated: 1, Held: 1}, "ChartSwitchNotAcknowledged")
			same(t, "charts", []string{f.release("old").Spec.Chart.Spec.Chart, f.release("new").Spec.Chart.Spec.Chart}, "["+strings.ToLower(name)+", other]")

			f.edit(func() { f.def.Annotations[cozyv1.SwitchChartAnnotation] = chart })
			f.awaitRollout(cozyv1.Rollout{Total: 2, Updated: 2}, "Complete")
			same(t, "chart", f.release("old").Spec.Chart.Spec.Chart, "other")
		})
	}
}
