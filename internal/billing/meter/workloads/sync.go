package workloads

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/usage"
)

type verb int

const (
	leave verb = iota
	create
	update
	remove
)

// plan is one step towards an entry's state: records for the outbox first, then at most one write.
type plan struct {
	records []chandlerv1.UsageRecord
	closed  int // how many of the records are the entry's closed ones
	verb    verb
	object  *cozyv1.Workload
	// displaced is true while a deleted Workload of the same name is in the way.
	displaced bool
	// soFar is the open segment up to the floor. It stands in for a Workload that cannot be created.
	soFar []chandlerv1.UsageRecord
	floor int64
}

func (t *Tracker) plan(e *entry, now int64) plan {
	p := plan{records: slices.Clone(e.closed), closed: len(e.closed), floor: t.floor}
	if e.open != nil && e.open.Start < t.floor && t.archived < t.floor {
		p.soFar = append(p.soFar, usage.Record(*e.open, t.archived, t.floor))
	}
	switch stored := e.stored; {
	case stored == nil && e.role == nil:
	case stored == nil:
		p.verb, p.object = create, &cozyv1.Workload{ObjectMeta: metav1.ObjectMeta{Namespace: e.ns.name, Name: e.name}}
		e.describe(p.object, now)
	case e.role == nil && stored.DeletionTimestamp == nil:
		p.verb, p.object = remove, stored.DeepCopy()
	case e.role == nil || (stored.DeletionTimestamp != nil && !e.lingers()):
		// Remove the finalizer. If the source still exists, a later plan creates a new Workload, and until
		// then the record of its segment so far is in the outbox.
		p.records = append(p.records, p.soFar...)
		p.object = stored.DeepCopy()
		p.object.Status.Segment = nil
		if controllerutil.RemoveFinalizer(p.object, cozyv1.UsageFinalizer) || stored.Status.Segment != nil {
			p.verb = update
		} else {
			p.displaced, p.records = e.open != nil, p.records[:p.closed]
		}
	default:
		p.object = stored.DeepCopy()
		e.describe(p.object, now)
		if !equality.Semantic.DeepEqual(p.object, stored) {
			p.verb = update
		}
	}
	return p
}

// lingers tells whether a deleted Workload should stay, because it carries the segment of a source
// that is on its way out too.
func (e *entry) lingers() bool {
	held := e.storedSegment()
	return e.open != nil && held != nil && held.UID == e.open.UID && (e.ns.terminating || e.source.terminating) &&
		controllerutil.ContainsFinalizer(e.stored, cozyv1.UsageFinalizer)
}

// describe sets the fields of a Workload that are ours.
func (e *entry) describe(w *cozyv1.Workload, now int64) {
	s := e.source
	w.OwnerReferences = []metav1.OwnerReference{s.owner()}
	release := e.role.release
	if s.kind == plans {
		release = "" // whoever lists an application's Workloads expects things that run and draw on a quota
	}
	for key, value := range map[string]string{cozyv1.ReleaseLabel: release, cozyv1.MonitorLabel: labelValue(e.role.monitor)} {
		if value == "" {
			delete(w.Labels, key)
		} else {
			metav1.SetMetaDataLabel(&w.ObjectMeta, key, value)
		}
	}
	w.Status = cozyv1.WorkloadStatus{Kind: e.role.kind, Type: e.role.typ, Monitor: e.role.monitor, ByUse: e.borrows, Operational: s.ready, Segment: e.open.DeepCopy()}
	if !s.finished && !s.overdue(now) {
		w.Status.Resources = s.resources.DeepCopy()
	}
	if !s.finished && s.deadline != 0 {
		w.Status.DeletionDeadline = new(metav1.Unix(s.deadline, 0))
	}
	if e.open != nil {
		controllerutil.AddFinalizer(w, cozyv1.UsageFinalizer)
	} else {
		controllerutil.RemoveFinalizer(w, cozyv1.UsageFinalizer)
	}
}

// syncWorkload carries out one plan. The write's own event queues the entry again, for the next plan.
func (t *Tracker) syncWorkload(ctx context.Context, key types.NamespacedName) error {
	var e *entry
	var p plan
	t.locked(func() {
		if e = t.lookup(key); e == nil || t.awaiting(e) {
			e = nil
			return
		}
		now := t.now()
		t.wakeAtDeadline(e, now)
		p, e.busy = t.plan(e, now), true
		t.review(e)
	})
	if e == nil {
		return nil
	}
	defer t.locked(func() {
		e.busy = false
		t.review(e)
	})
	if len(p.records) > 0 {
		if err := t.outbox.Append(ctx, p.records...); err != nil {
			return err
		}
		t.locked(func() { e.closed = slices.Delete(e.closed, 0, p.closed) })
	}
	err := t.write(ctx, e, p)
	if p.displaced {
		err = apierrors.NewAlreadyExists(cozyv1.GroupVersion.WithResource("workloads").GroupResource(), e.name)
	}
	refused := p.verb == create && err != nil && !apierrors.IsAlreadyExists(err)
	if p.displaced || refused {
		t.meterWithoutWorkload(ctx, e, p)
	}
	return err
}

func (t *Tracker) write(ctx context.Context, e *entry, p plan) error {
	var err error
	switch p.verb {
	case leave:
		return nil
	case remove:
		return t.client.Delete(ctx, p.object, client.Preconditions{UID: &p.object.UID})
	case create:
		err = t.client.Create(ctx, p.object)
	case update:
		err = t.client.Update(ctx, p.object)
	}
	if err == nil {
		t.locked(func() { e.wrote = p.object.ResourceVersion })
	}
	return err
}

// meterWithoutWorkload keeps the watermark moving when a quota, a webhook, a foreign finalizer or the
// deletion of its namespace keeps a Workload from being created. Each further try records the segment a little further.
func (t *Tracker) meterWithoutWorkload(ctx context.Context, e *entry, p plan) {
	var since int64
	t.locked(func() { since = t.unsettled[e] })
	// While a store is down these records pile up, so they come ever more rarely and the watermark lags.
	spacing := min(max(t.outbox.Age()-time.Minute, 0)/4, time.Hour)
	if p.floor-since <= int64(spacing.Seconds()) || t.outbox.Append(ctx, p.soFar...) != nil {
		return
	}
	t.locked(func() {
		if e.storedSegment() == nil {
			t.unsettled[e] = p.floor
		}
	})
}
