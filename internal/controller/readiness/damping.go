package readiness

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	"github.com/chandler-io/chandler/internal/release"
)

const (
	// After freeFalls, a recovery is believed only once it has lasted firstHold, and twice as long after each further fall.
	freeFalls          = 2
	firstHold, maxHold = 10 * time.Second, 5 * time.Minute
	// calm is how long a condition must stay true for its falls to be forgotten.
	calm = 10 * time.Minute

	// A judgement that changes only in its details is written detailBurst times at once, and then once in each detailPeriod.
	detailBurst, detailPeriod = 8, 15 * time.Second
)

// damper bounds the writes for one generation of a release. Bad news is never held back, so a pod that keeps
// falling over leaves its application not ready, and then causes no more writes.
type damper struct {
	ready, monitors flapping
	details         budget
}

func sameSubject(a, b release.Health) bool {
	return a.Generation == b.Generation && a.Revision == b.Revision && a.Round == b.Round
}

// damp returns what may be written now in place of next, and if that is not next, when to try again.
func (d *damper) damp(before, next release.Health, now time.Time) (release.Health, time.Duration) {
	if !sameSubject(before, next) {
		d.ready, d.monitors, d.details = flapping{}, flapping{}, budget{}
		return next, 0
	}
	monitorsWait := d.monitors.hold(statusOf(before.WorkloadsReady), statusOf(next.WorkloadsReady), now)
	if monitorsWait > 0 {
		next.WorkloadsReady = before.WorkloadsReady
	}
	wait := d.ready.hold(before.Status, next.Status, now)
	if next.Status == metav1.ConditionTrue && before.Status != metav1.ConditionTrue {
		wait = max(wait, monitorsWait) // the two conditions must not contradict each other
	}
	if wait == 0 && onlyDetails(before, next) && !worsens(before, next) {
		wait = d.details.wait(detailBurst, detailPeriod, now)
	}
	if wait > 0 {
		next.Verdict, next.LastReady, next.Fault = before.Verdict, before.LastReady, before.Fault
		if onlyDetails(before, next) {
			next.WorkloadsReady = before.WorkloadsReady
		}
		return next, wait
	}
	return next, monitorsWait
}

// onlyDetails reports whether two judgements differ, though neither condition becomes true or stops being so.
func onlyDetails(before, next release.Health) bool {
	isTrue := func(s metav1.ConditionStatus) bool { return s == metav1.ConditionTrue }
	message := func(c *metav1.Condition) string { return ptr.Deref(c, metav1.Condition{}).Message }
	crosses := isTrue(before.Status) != isTrue(next.Status) || isTrue(statusOf(before.WorkloadsReady)) != isTrue(statusOf(next.WorkloadsReady))
	return !crosses && (before.Verdict != next.Verdict || faultOf(before) != faultOf(next) || message(before.WorkloadsReady) != message(next.WorkloadsReady))
}

func faultOf(h release.Health) string { return ptr.Deref(h.Fault, release.Fault{}).Reason }

// worsens reports whether a judgement is the first that is false, or the first to find an object gone. The way back
// from either is rationed, so these need not be.
func worsens(before, next release.Health) bool {
	return (before.Status != metav1.ConditionFalse && next.Status == metav1.ConditionFalse) ||
		(faultOf(before) != appsv1.ReasonObjectMissing && faultOf(next) == appsv1.ReasonObjectMissing)
}

// wrote counts a write that has succeeded.
func (d *damper) wrote(before, next release.Health, now time.Time) {
	if !sameSubject(before, next) {
		return
	}
	d.ready.note(before.Status, next.Status, now)
	d.monitors.note(statusOf(before.WorkloadsReady), statusOf(next.WorkloadsReady), now)
	if onlyDetails(before, next) {
		d.details.spend(detailPeriod, now)
	}
}

// flapping follows the status of one condition.
type flapping struct {
	falls int
	// goodSince is when the condition last began to look true. It is zero while it does not.
	goodSince time.Time
}

// hold returns how much longer a condition that looks true must do so before that is written.
func (f *flapping) hold(written, seen metav1.ConditionStatus, now time.Time) time.Duration {
	switch {
	case written == metav1.ConditionTrue:
		return 0
	case seen != metav1.ConditionTrue:
		f.goodSince = time.Time{}
		return 0
	case f.goodSince.IsZero():
		f.goodSince = now
	}
	if f.falls <= freeFalls {
		return 0
	}
	needed := min(firstHold<<min(f.falls-freeFalls-1, 8), maxHold)
	return max(needed-now.Sub(f.goodSince), 0)
}

func (f *flapping) note(before, next metav1.ConditionStatus, now time.Time) {
	if before != metav1.ConditionTrue || next == metav1.ConditionTrue {
		return
	}
	if now.Sub(f.goodSince) > calm {
		f.falls = 0
	}
	f.falls, f.goodSince = f.falls+1, time.Time{}
}

// budget is a token bucket whose zero value is full. Unlike a rate.Limiter it is spent only once an action has
// succeeded, and is small enough for every release to have one.
type budget struct {
	// full is when all that was spent will have come back.
	full time.Time
}

// wait returns how long it is until there is a token.
func (b budget) wait(burst int, period time.Duration, now time.Time) time.Duration {
	if !b.full.After(now) {
		return 0
	}
	return max(b.full.Sub(now)-time.Duration(burst-1)*period, 0)
}

func (b *budget) spend(period time.Duration, now time.Time) {
	if b.full.Before(now) {
		b.full = now
	}
	b.full = b.full.Add(period)
}
