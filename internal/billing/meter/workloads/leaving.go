package workloads

import (
	"cmp"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
)

// An application's monitors, its plan and its sources are deleted in any order, and the sources take a while to go.
// A price for the application's kind must hold for that while too, and its plan must still cover its pods.
// The cover of other sources ends with the plan, since nothing limits how long they take.

// keepRoleWhileLeaving gives the segments of a deleted source the role that has gone with it. If the monitor or the
// plan went first, that holds only while none of the time between is final.
func (t *Tracker) keepRoleWhileLeaving(e *entry, next *chandlerv1.Segment) {
	if e.open == nil || (e.source != nil && !e.source.terminating) {
		return
	}
	if e.former != nil && e.open.Start >= t.floor {
		e.open, e.former = asFormerly(*e.open, e.former), nil
		t.unsettle(e, e.open.Start)
	}
	if losesRole(e.open, next) {
		*next = *asFormerly(*next, e.open)
	}
}

// formerAfter returns what a source will have lost once next replaces its open segment, or nil.
func (t *Tracker) formerAfter(e *entry, next *chandlerv1.Segment) *chandlerv1.Segment {
	switch {
	case !losesRole(e.open, next):
		return nil
	case e.former != nil && e.open.Start >= t.floor: // its monitor and its plan, one after the other
		return asFormerly(*e.open, e.former)
	}
	return e.open
}

// losesRole tells whether a source has a monitor or a cover in one segment, and lacks it in the next.
func losesRole(before, after *chandlerv1.Segment) bool {
	if before == nil || after == nil || before.UID != after.UID {
		return false
	}
	return (before.Kind != cozyv1.KindUnmonitored && after.Kind == cozyv1.KindUnmonitored) || (before.Covered && !after.Covered)
}

// asFormerly returns a segment with what it has lost put back.
func asFormerly(segment chandlerv1.Segment, former *chandlerv1.Segment) *chandlerv1.Segment {
	if segment.Kind == cozyv1.KindUnmonitored {
		segment.Kind, segment.Type = former.Kind, former.Type
		segment.Application = cmp.Or(segment.Application, former.Application)
	}
	if segment.Source == pods.name && former.Covered && segment.Application == former.Application {
		segment.Covered, segment.Format = true, former.Format
	}
	return &segment
}
