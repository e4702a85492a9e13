package holds

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/define/expr"
	"github.com/chandler-io/chandler/internal/define/render"
	"github.com/chandler-io/chandler/internal/define/schema"
	"github.com/chandler-io/chandler/internal/define/vary"
)

// writer spells a model in CEL, and keeps the values that this reads.
type writer struct {
	*Model
	monitors []cozyv1.WorkloadTemplate
	reads    []schema.Read
}

// Reserves spells the model for a definition with some monitors, and returns the values that its schema must declare.
func (m *Model) Reserves(monitors []cozyv1.WorkloadTemplate) ([]cozyv1.Reservation, []schema.Read, error) {
	w := &writer{Model: m, monitors: slices.Concat(monitors, m.shippedMonitors())}
	var items []cozyv1.Reservation
	for _, e := range m.entries {
		if e.kind == container || e.kind == initContainer {
			continue
		}
		item := w.reservation(e)
		if item.Type == "" {
			return nil, nil, fmt.Errorf("no monitor selects %s", e.id)
		}
		items = addItem(items, item)
	}
	return items, w.reads, nil
}

// addItem joins volumes and load balancers to an earlier item that has room for them.
func addItem(items []cozyv1.Reservation, item cozyv1.Reservation) []cozyv1.Reservation {
	for i := range items {
		switch earlier := &items[i]; {
		case earlier.Type != item.Type:
		case item.LoadBalancers != "" && earlier.LoadBalancers == "":
			earlier.LoadBalancers = item.LoadBalancers
			return items
		case item.Storage != "" && earlier.Storage == "" && earlier.Count == item.Count:
			earlier.Storage, earlier.StorageClass = item.Storage, item.StorageClass
			return items
		}
	}
	return append(items, item)
}

func (w *writer) reservation(e *entry) cozyv1.Reservation {
	item := cozyv1.Reservation{Type: w.monitorOf(e)}
	if e.kind == loadBalancer {
		item.LoadBalancers = w.gated(e.gates, "1", "0")
		return item
	}
	number := "1"
	if set := w.entry(cmp.Or(e.set, e.id)); set.kind == podSet {
		number = w.figure(set, count, "1")
	}
	if item.Count = w.gated(e.gates, number, "0"); item.Count == "1" {
		item.Count = ""
	}
	if e.kind == podSet {
		item.CPU, item.Memory = w.podRequest(e, cpuRequest, cpuLimit), w.podRequest(e, memoryRequest, memoryLimit)
		return item
	}
	if item.Storage, item.StorageClass = w.figure(e, size, "''"), w.figure(e, class, "''"); item.StorageClass == "''" {
		item.StorageClass = ""
	}
	return item
}

// podRequest spells what Kubernetes takes a pod to request: the sum of its containers, or an init container's if that is more.
func (w *writer) podRequest(set *entry, request, limit slot) string {
	var running, starting terms
	for _, e := range w.entries {
		if e.set != set.id || e.kind == claim {
			continue
		}
		own := slices.DeleteFunc(slices.Clone(e.gates), func(g vary.Gate) bool {
			return slices.ContainsFunc(set.gates, func(other vary.Gate) bool { return other.CEL("") == g.CEL("") })
		})
		term := w.gated(own, w.figure(e, request, w.figure(e, limit, expr.Literal(defaultRequests[request]))), "'0'")
		if e.kind == container {
			running.add(term)
		} else {
			starting.add(term)
		}
	}
	return greatest(running, starting)
}

var readings = map[slot]schema.Reading{count: schema.AsInteger, class: schema.AsText}

// figure spells a slot, or another expression where the chart gives none. The chart's default is written out, as the
// schema does not store it.
func (w *writer) figure(e *entry, name slot, otherwise string) string {
	literal := func(figure string) string {
		if name == count {
			return figure
		}
		return expr.Literal(figure)
	}
	spelled := otherwise
	if e.slots[name] != "" {
		spelled = literal(e.slots[name])
	}
	if source := e.sources[name]; source != nil {
		spelled = expr.SelectOr("self", source.Path, spelled)
		w.reads = append(w.reads, schema.Read{Path: source.Path, As: cmp.Or(readings[name], schema.AsQuantity)})
	}
	for _, c := range e.cases[name] {
		spelled = "(" + w.gated([]vary.Gate{c.when}, literal(c.figure), spelled) + ")"
	}
	return spelled
}

// gated spells one expression if all gates hold, and else another.
func (w *writer) gated(gates []vary.Gate, open, shut string) string {
	var conditions []string
	for _, gate := range gates {
		if read, testable := gate.Read(); testable && !slices.Contains(conditions, gate.CEL("self")) {
			w.reads, conditions = append(w.reads, read), append(conditions, gate.CEL("self"))
		}
	}
	if len(conditions) == 0 {
		return open
	}
	return strings.Join(conditions, " && ") + " ? " + open + " : " + shut
}

// shippedMonitors returns those among the chart's objects.
func (m *Model) shippedMonitors() (monitors []cozyv1.WorkloadTemplate) {
	for _, scene := range m.study.Scenes {
		for _, o := range scene.Steady {
			if o.GetKind() == "WorkloadMonitor" {
				monitors = append(monitors, cozyv1.WorkloadTemplate{Type: o.Text("spec", "type"), Selector: o.StringMap("spec", "selector")})
			}
		}
	}
	return monitors
}

// monitorOf returns the type of the monitor that a part counts under, or nothing. A claim goes with the pods that
// mount it, and of several monitors the one with the most labels has it.
func (w *writer) monitorOf(e *entry) string {
	labels := e.object.StringMap("metadata", "labels")
	if e.kind == podSet || e.set != "" {
		labels = e.object.Pod().StringMap("metadata", "labels")
	}
	for _, set := range w.entries {
		if e.kind == claim && set.kind == podSet && mounts(e.scene.Steady, set.object, e.object.GetName()) {
			labels = set.object.Pod().StringMap("metadata", "labels")
			break
		}
	}
	var best cozyv1.WorkloadTemplate
	for _, monitor := range w.monitors {
		if len(monitor.Selector) > len(best.Selector) && render.Selects(monitor.Selector, labels) {
			best = monitor
		}
	}
	return best.Type
}

// mounts reports whether a set of pods, as it is among some objects, has a claim.
func mounts(objects []render.Object, set render.Object, claimName string) bool {
	set, _ = render.Find(objects, set)
	return slices.ContainsFunc(set.Pod().List("spec", "volumes"), func(volume render.Object) bool {
		return volume.Text("persistentVolumeClaim", "claimName") == claimName
	})
}
