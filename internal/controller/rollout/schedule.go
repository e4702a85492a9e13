package rollout

import (
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/release"
)

// limits is a definition's rollout policy, in numbers of releases.
type limits struct {
	maxUnavailable int
	// maxFailed includes the failures that are tolerated.
	maxFailed int
	paused    bool
}

// limitsOf reads a definition that has an accepted form, for a kind with total releases.
func limitsOf(def *cozyv1.ApplicationDefinition, total int) limits {
	accepted := def.Status.Accepted
	policy := ptr.Deref(accepted.Spec.Rollout, cozyv1.RolloutPolicy{})
	// An accepted policy is valid.
	unavailable, _ := intstr.GetScaledValueFromIntOrPercent(intstr.ValueOrDefault(policy.MaxUnavailable, intstr.FromString("10%")), total, false)
	l := limits{
		maxUnavailable: max(1, unavailable), maxFailed: int(ptr.Deref(policy.MaxFailed, 1)),
		paused: def.Annotations[cozyv1.RolloutAnnotation] == cozyv1.RolloutPaused,
	}
	if count, ok := strings.CutPrefix(def.Annotations[cozyv1.ToleratedFailuresAnnotation], strconv.FormatInt(accepted.Generation, 10)+"/"); ok {
		tolerated, _ := strconv.ParseUint(count, 10, 30) // what is no number tolerates nothing
		l.maxFailed += int(tolerated)
	}
	return l
}

// after returns the limits that are left after some failures.
func (l limits) after(failures int) limits {
	l.maxFailed -= failures
	return l
}

// failed reports whether the definition's present settings have broken a release.
func (v verdict) failed() bool { return v.outcome == release.Failed && !v.outdated }

// unavailable reports whether a release takes up one of the places that maxUnavailable allows. One that has failed
// does so only on its way to new settings, and so not if it cannot be given them.
func (v verdict) unavailable() bool {
	return v.outcome == release.Upgrading || (v.outcome == release.Failed && v.outdated && v.failure == nil)
}

// schedule returns the releases that may be updated now, in order. There are four groups:
//
//  1. Those that an earlier change has broken or is still upgrading. This one may be what mends them.
//  2. Sound ones in canary namespaces.
//  3. Other sound ones.
//  4. Those that were broken, suspended or never ready. Nobody waits for these.
//
// The first goes at once, also past a halt, and takes up places. Each of the others waits for the one before it.
func schedule(members []*member, l limits) (due []*member) {
	if l.paused {
		return nil
	}
	var canaries, others, unsound []*member
	failed, unavailable := 0, 0
	canariesBusy := false
	for _, m := range members {
		if m.failed() {
			failed++
		}
		if m.unavailable() {
			unavailable++
			canariesBusy = canariesBusy || m.canary
		}
		switch {
		case !m.outdated:
		case m.outcome != release.Settled:
			due = append(due, m)
		case !m.sound:
			unsound = append(unsound, m)
		case m.canary:
			canaries = append(canaries, m)
		default:
			others = append(others, m)
		}
	}
	next := others
	switch {
	case failed >= l.maxFailed:
		return due
	case len(canaries) > 0 || canariesBusy:
		next = canaries
	case unavailable == 0 && !slices.ContainsFunc(others, func(m *member) bool { return m.failure == nil }):
		due = append(due, unsound...)
	}
	// One that cannot be written must not keep its place from the rest.
	next = slices.DeleteFunc(next, func(m *member) bool { return m.resting })
	return append(due, next[:min(len(next), max(0, l.maxUnavailable-unavailable))]...)
}
