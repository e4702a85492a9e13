package workloads

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/usage"
)

// countDelay gathers the changes of many pods into one write of their monitor's status.
const countDelay = 100 * time.Millisecond

// monitor is a WorkloadMonitor with its running counts.
type monitor struct {
	key        types.NamespacedName
	uid        types.UID
	created    int64
	generation int64
	release    string
	spec       cozyv1.WorkloadMonitorSpec
	stored     cozyv1.WorkloadMonitorStatus

	indexedBy           label
	observed, available int32
}

type label struct{ key, value string }

func reduceMonitor(o client.Object) *monitor {
	m := o.(*cozyv1.WorkloadMonitor)
	return &monitor{
		key: client.ObjectKeyFromObject(m), uid: m.UID, created: m.CreationTimestamp.Unix(), generation: m.Generation,
		release: labelValue(usage.ReleaseOfMonitor(m)), spec: m.Spec, stored: m.Status,
	}
}

func (m *monitor) selects(labels map[string]string) bool {
	for key, want := range m.spec.Selector {
		if value, ok := labels[key]; !ok || value != want {
			return false
		}
	}
	return true
}

func (m *monitor) status() cozyv1.WorkloadMonitorStatus {
	return cozyv1.WorkloadMonitorStatus{
		ObservedGeneration: m.generation, ObservedReplicas: m.observed, AvailableReplicas: m.available,
		Operational: m.available >= ptr.Deref(m.spec.MinReplicas, 0),
	}
}

// monitorIndex files each monitor under one label of its selector, so that finding an object's
// monitors takes a look-up for each of its labels. An empty selector is filed under the zero label.
type monitorIndex map[label][]*monitor

// add chooses the label that the fewest other monitors are filed under.
func (index monitorIndex) add(m *monitor) {
	m.indexedBy = label{}
	for i, key := range slices.Sorted(maps.Keys(m.spec.Selector)) {
		if l := (label{key, m.spec.Selector[key]}); i == 0 || len(index[l]) < len(index[m.indexedBy]) {
			m.indexedBy = l
		}
	}
	index[m.indexedBy] = append(index[m.indexedBy], m)
}

func (index monitorIndex) remove(m *monitor) {
	index[m.indexedBy] = slices.DeleteFunc(index[m.indexedBy], func(other *monitor) bool { return other == m })
	if len(index[m.indexedBy]) == 0 {
		delete(index, m.indexedBy)
	}
}

// selecting returns the monitors that select these labels: the narrowest first, and then the oldest.
func (index monitorIndex) selecting(labels map[string]string) []*monitor {
	var found []*monitor
	consider := func(l label) {
		for _, m := range index[l] {
			if m.selects(labels) {
				found = append(found, m)
			}
		}
	}
	consider(label{})
	for key, value := range labels {
		consider(label{key, value})
	}
	slices.SortFunc(found, func(a, b *monitor) int {
		return cmp.Or(cmp.Compare(len(b.spec.Selector), len(a.spec.Selector)), cmp.Compare(a.created, b.created), cmp.Compare(a.key.Name, b.key.Name))
	})
	return found
}

func (t *Tracker) setMonitor(m *monitor) {
	ns := t.namespace(m.key.Namespace)
	old, at := ns.monitors[m.key.Name], m.created
	t.monitorQueue.AddAfter(m.key, countDelay)
	if old != nil && old.uid == m.uid {
		if old.generation == m.generation && old.release == m.release {
			old.stored = m.stored
			return
		}
		at = t.now()
	}
	if old != nil {
		ns.index.remove(old)
	}
	ns.monitors[m.key.Name] = m
	ns.index.add(m)
	for _, e := range ns.entries {
		if e.source != nil && (m.selects(e.source.labels) || slices.ContainsFunc(e.usersLabels(), m.selects) || slices.Contains(e.monitors, old)) {
			t.evaluate(e, at)
		}
	}
}

func (t *Tracker) removeMonitor(key types.NamespacedName) {
	ns := t.namespace(key.Namespace)
	defer t.forgetNamespace(ns)
	m := ns.monitors[key.Name]
	if m == nil {
		return
	}
	delete(ns.monitors, key.Name)
	ns.index.remove(m)
	for _, e := range ns.entries {
		if slices.Contains(e.monitors, m) {
			t.evaluate(e, t.now())
		}
	}
}

// recount moves an entry's share of the counts to the monitors that select it now.
func (t *Tracker) recount(e *entry) {
	count := func(sign int32) {
		for _, m := range e.monitors {
			m.observed += sign * e.observed
			m.available += sign * e.available
			t.monitorQueue.AddAfter(m.key, countDelay)
		}
	}
	var monitors []*monitor
	var observed, available int32
	if s := e.source; s != nil && s.kind != backups && s.kind != plans {
		monitors = e.ns.index.selecting(s.labels)
		if s.kind == claims {
			monitors = e.monitorsOfClaim(monitors)
		}
		if s.kind == pods && !s.finished {
			observed = 1
			if s.ready {
				available = 1
			}
		}
	}
	if observed != e.observed || available != e.available || !slices.Equal(monitors, e.monitors) {
		count(-1)
		e.monitors, e.observed, e.available = monitors, observed, available
		count(+1)
	}
}

// syncMonitor writes a monitor's status if it has changed.
func (t *Tracker) syncMonitor(ctx context.Context, key types.NamespacedName) error {
	var status *cozyv1.WorkloadMonitorStatus
	t.locked(func() {
		if ns := t.namespaces[key.Namespace]; ns != nil {
			if m := ns.monitors[key.Name]; m != nil && m.status() != m.stored {
				status = ptr.To(m.status())
			}
		}
	})
	if status == nil {
		return nil
	}
	patch, err := json.Marshal(map[string]any{"status": status})
	if err != nil {
		return err
	}
	object := &cozyv1.WorkloadMonitor{}
	object.Namespace, object.Name = key.Namespace, key.Name
	return client.IgnoreNotFound(t.client.Status().Patch(ctx, object, client.RawPatch(types.MergePatchType, patch)))
}
