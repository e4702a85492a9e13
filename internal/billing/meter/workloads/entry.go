package workloads

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/usage"
	"github.com/chandler-io/chandler/internal/kube/feed"
)

// entry is the state behind one Workload name. Events change it at once, so that none is merged with
// a later one; a worker then brings etcd into line.
type entry struct {
	ns   *namespace
	name string

	source              *source // nil once it is gone
	monitors            []*monitor
	borrows             bool  // it is a claim, and has those monitors from what uses it
	observed, available int32 // its share in the counts of those monitors
	role                *role // nil when there is to be no Workload

	open      *chandlerv1.Segment
	closed    []chandlerv1.UsageRecord // not yet in the outbox
	lastEnd   int64                    // the end of this source's previous segment
	changedAt int64                    // when a segment last opened or closed
	former    *chandlerv1.Segment      // the role and cover whose loss began the open segment, if any

	stored *cozyv1.Workload // as the feed last gave it
	wrote  string           // the version of the last write, which the feed will bring back
	busy   bool             // a worker is writing
}

// role is what a source is billed and shown as.
type role struct {
	monitor, kind, typ, release string
	since                       int64
}

func (e *entry) key() types.NamespacedName {
	return types.NamespacedName{Namespace: e.ns.name, Name: e.name}
}

func (e *entry) storedSegment() *chandlerv1.Segment {
	if e.stored == nil {
		return nil
	}
	return e.stored.Status.Segment
}

func (t *Tracker) entry(key types.NamespacedName) *entry {
	ns := t.namespace(key.Namespace)
	e := ns.entries[key.Name]
	if e == nil {
		e = &entry{ns: ns, name: key.Name}
		ns.entries[key.Name] = e
	}
	return e
}

// lookup returns nil where entry would make a new one.
func (t *Tracker) lookup(key types.NamespacedName) *entry {
	if ns := t.namespaces[key.Namespace]; ns != nil {
		return ns.entries[key.Name]
	}
	return nil
}

// setSource takes the state of a source. live is false when earlier states may have been missed.
func (t *Tracker) setSource(s *source, live bool) {
	if s.ignored {
		t.removeSource(s.key(), t.now())
		return
	}
	if e := t.lookup(s.key()); e != nil && e.source != nil && e.source.uid != s.uid {
		t.removeSource(s.key(), 0) // the name has been given to a new object
	}
	e := t.entry(s.key())
	previous := e.source
	if previous != nil {
		s.keepDeadline(previous.deadline)
	}
	e.source = s
	t.observe(e, previous, live)
	t.followMounts(e, previous)
}

// observe works out when the change from previous took place, and applies it. It prefers the times on the
// source to the present, since events come late.
func (t *Tracker) observe(e *entry, previous *source, live bool) {
	s, at := e.source, t.now()
	if s.kind == plans {
		t.evaluate(e, e.planChangedAt(live, at))
		return
	}
	justScheduled := previous != nil && s.kind == pods && previous.since == 0
	fresh := s.since != 0 && e.open == nil && (previous == nil || justScheduled)
	if fresh && s.finished { // its whole life went unseen
		running := *s
		running.finished = false
		e.source = &running
		t.evaluate(e, s.since)
		e.source = s
	}
	switch {
	case s.finished && s.finishedAt != 0:
		at = s.finishedAt
	case s.finished && !live:
		at = s.lastNews
	case fresh && !s.finished:
		at = s.since
	}
	t.evaluate(e, at)
}

// sourceGone takes the last state of a source.
func (t *Tracker) sourceGone(s *source) { t.removeSource(s.key(), earliest(s.deadline, t.now())) }

// removeSource notes that a source went at some time. Zero means that nobody saw it go.
func (t *Tracker) removeSource(key types.NamespacedName, at int64) {
	if e := t.lookup(key); e != nil {
		at = cmp.Or(at, t.unseenEnd(e))
		if e.source != nil {
			at = earliest(at, e.source.deadline)
		}
		previous := e.source
		e.source, e.borrows = nil, false
		t.followMounts(e, previous)
		t.evaluate(e, at)
	}
}

// unseenEnd returns the time of a source's deletion that was missed. The garbage collector deletes the
// Workload soon after its owner, so the Workload's deletionTimestamp is the best estimate.
func (t *Tracker) unseenEnd(e *entry) int64 {
	if e.stored != nil && e.stored.DeletionTimestamp != nil {
		return e.stored.DeletionTimestamp.Unix()
	}
	return t.now()
}

// evaluate updates an entry's counts, role and segment after its source, its namespace or a monitor
// changed at the given time.
func (t *Tracker) evaluate(e *entry, at int64) {
	if !t.started {
		return
	}
	t.recount(e)
	e.role = e.chooseRole()
	covered := e.covers()
	t.meter(e, at)
	if e.covers() != covered && !t.adopting {
		t.followPlan(e)
	}
	if e.source == nil {
		e.lastEnd = 0
	}
	t.changed(e)
}

// chooseRole takes the role from the monitor with the most labels in its selector. Among equals it keeps
// the present one. It returns nil for a source outside a tenant that no monitor selects.
func (e *entry) chooseRole() *role {
	if s := e.source; s != nil && s.kind == plans {
		if s.plan.name == "" {
			return nil
		}
		return &role{kind: s.plan.kind, typ: s.plan.name, release: s.release}
	}
	if len(e.monitors) == 0 {
		if e.source == nil || !e.ns.tenant {
			return nil
		}
		if e.source.kind == backups {
			return &role{kind: cozyv1.KindBackup, typ: backups.short}
		}
		return &role{kind: cozyv1.KindUnmonitored, typ: e.source.kind.short, release: e.unmonitoredRelease()}
	}
	m := e.monitors[0]
	for _, other := range e.monitors {
		if e.role != nil && other.key.Name == e.role.monitor && len(other.spec.Selector) == len(m.spec.Selector) {
			m = other
		}
	}
	r := &role{monitor: m.key.Name, kind: m.spec.Kind, typ: m.spec.Type, release: cmp.Or(m.release, e.source.release)}
	if !e.ns.tenant {
		r.since = m.created
	}
	return r
}

// meter closes the open segment and opens the next, if they differ.
func (t *Tracker) meter(e *entry, at int64) {
	// Other machines' clocks may be ahead, and time before the floor has been given out as final.
	now, notBefore := t.now(), max(t.floor, e.lastEnd)
	next := t.segment(e)
	t.keepRoleWhileLeaving(e, next)
	if next != nil && e.open != nil {
		at = t.backdate(e, next, at)
	}
	at = max(min(at, now), notBefore)
	if e.source.overdue(at) {
		next, at = nil, max(e.source.deadline, notBefore)
	}
	if next != nil && e.open != nil {
		next.Start = e.open.Start
	}
	if ptr.Equal(next, e.open) || e.endsAsItIs(next) {
		return
	}
	if e.open != nil {
		at = max(at, e.open.Start)
		if at > e.open.Start {
			e.closed = append(e.closed, usage.Record(*e.open, t.archived, at))
		}
		e.lastEnd = at
	}
	e.former = t.formerAfter(e, next)
	e.open, e.changedAt = next, at
	if next != nil {
		next.Start = max(at, min(max(e.role.since, e.source.since), now))
	}
	t.unsettle(e, at)
}

// backdate returns the time from which next replaces the open segment, given that the change was seen at a time.
func (t *Tracker) backdate(e *entry, next *chandlerv1.Segment, at int64) int64 {
	// Helm makes a chart's monitors last. What it has made before has their role from its start, if none of it is final.
	awaitedMonitor := e.open.Kind == cozyv1.KindUnmonitored && e.role.monitor != "" && next.Application != ""
	if awaitedMonitor && next.UID == e.open.UID && next.Resources == e.open.Resources && e.open.Start >= t.floor {
		return e.open.Start
	}
	if next.Covered != e.open.Covered {
		return t.coverChangedAt(e, at)
	}
	return at
}

// endsAsItIs tells whether a deleted pod keeps its open segment, because next differs only in its role.
// A monitor is often deleted with its pods. A new segment from that moment could start after the pod's true end,
// which the kubelet tells only later, and the time between would be billed.
func (e *entry) endsAsItIs(next *chandlerv1.Segment) bool {
	if next == nil || e.open == nil {
		return false
	}
	return e.source.deadline != 0 && next.UID == e.open.UID && next.Resources == e.open.Resources
}

// segment returns what is to be metered now, without its start.
func (t *Tracker) segment(e *entry) *chandlerv1.Segment {
	if !t.options.Metering || e.role == nil || !e.source.holding() {
		return nil
	}
	segment := &chandlerv1.Segment{
		Format: chandlerv1.UsageFormat, Tenant: e.ns.name, Ancestors: e.ns.ancestors, Application: e.role.release,
		Source: e.source.kind.name, Workload: e.source.name, UID: string(e.source.uid), Kind: e.role.kind, Type: e.role.typ,
		Resources: usage.FormatResources(e.source.metered(), t.options.VCPURatio), Covered: e.covered(),
	}
	if segment.Covered || e.source.kind == plans {
		segment.Format = chandlerv1.PlanUsageFormat
	}
	return segment
}

// unsettle notes that etcd is right about an entry only up to since.
func (t *Tracker) unsettle(e *entry, since int64) {
	if earlier, ok := t.unsettled[e]; !ok || since < earlier {
		t.unsettled[e] = since
	}
}

// changed has a worker write an entry.
func (t *Tracker) changed(e *entry) {
	if e.role != nil || e.stored != nil || len(e.closed) > 0 {
		t.workloadQueue.Add(e.key())
	}
	t.review(e)
}

// review updates whether an entry holds back the watermark, and forgets it once nothing is left of it.
func (t *Tracker) review(e *entry) {
	if e.open != nil && e.source.deadline != 0 {
		t.expiring.Insert(e)
	} else {
		t.expiring.Delete(e)
	}
	leaving := e.open != nil && e.stored != nil && e.stored.DeletionTimestamp != nil && !e.lingers()
	if e.busy || leaving || len(e.closed) > 0 || t.awaiting(e) || !ptr.Equal(e.storedSegment(), e.open) {
		t.unsettle(e, t.floor)
		return
	}
	delete(t.unsettled, e)
	if e.source == nil && e.stored == nil && e.ns.entries[e.name] == e {
		delete(e.ns.entries, e.name)
		t.forgetNamespace(e.ns)
	}
}

// awaiting tells whether the feed has yet to bring back the entry's last write.
func (t *Tracker) awaiting(e *entry) bool { return feed.Before(t.workloadsVersion, e.wrote) }

// setStored takes the state of a Workload, or nil when it is gone.
func (t *Tracker) setStored(key types.NamespacedName, w *cozyv1.Workload) {
	if !ours(key.Name) {
		return
	}
	e := t.entry(key)
	e.stored = w
	if t.started {
		t.changed(e)
	}
}

// adopt starts an entry from what the previous controller left on its Workload.
func (t *Tracker) adopt(e *entry) {
	s := e.source
	if w := e.stored; w != nil {
		e.open, e.role = w.Status.Segment, &role{monitor: w.Status.Monitor}
		e.borrows = w.Status.ByUse && s != nil && ownedBy(w, s)
		if s != nil && w.Status.DeletionDeadline != nil && ownedBy(w, s) {
			s.keepDeadline(w.Status.DeletionDeadline.Unix())
		}
	}
	if s == nil || (e.open != nil && e.open.UID != string(s.uid)) { // the stored segment's source is gone
		e.source, e.role = nil, nil
		if e.open != nil {
			t.meter(e, usage.LatestEnd(e.stored))
		}
		e.source, e.lastEnd = s, 0
	}
	if s == nil {
		t.changed(e)
		return
	}
	t.observe(e, nil, false)
}

func ownedBy(w *cozyv1.Workload, s *source) bool {
	return slices.ContainsFunc(w.OwnerReferences, func(owner metav1.OwnerReference) bool { return owner.UID == s.uid })
}
