package workloads

import (
	"cmp"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
)

// An application's monitors are deleted with its sources, in either order, and the sources take a while to go.
// A price for the application's kind must hold for that while too.

// keepRoleWhileLeaving gives the segments of a deleted source the role of the monitor that has gone with it.
// If the monitor went first, that holds only while none of the time between is final.
func (t *Tracker) keepRoleWhileLeaving(e *entry, next *chandlerv1.Segment) {
	if e.open == nil || (e.source != nil && !e.source.terminating) {
		return
	}
	if e.monitored != nil && e.open.Start >= t.floor {
		e.open, e.monitored = new(inRoleOf(*e.open, e.monitored)), nil
		t.unsettle(e, e.open.Start)
	}
	if losesMonitor(e.open, next) {
		*next = inRoleOf(*next, e.open)
	}
}

// losesMonitor tells whether two segments are of one source, which has a monitor in the first and none in the second.
func losesMonitor(before, after *chandlerv1.Segment) bool {
	return before != nil && after != nil && before.UID == after.UID &&
		before.Kind != cozyv1.KindUnmonitored && after.Kind == cozyv1.KindUnmonitored
}

// inRoleOf leaves a segment with the application that it names, whose plan may cover it.
func inRoleOf(segment chandlerv1.Segment, monitored *chandlerv1.Segment) chandlerv1.Segment {
	segment.Kind, segment.Type = monitored.Kind, monitored.Type
	segment.Application = cmp.Or(segment.Application, monitored.Application)
	return segment
}
