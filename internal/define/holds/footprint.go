// Package holds works out what a chart's objects hold of a quota, and proposes the reserves that say so beforehand.
package holds

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/chandler-io/chandler/internal/define/render"
)

type partKind int

const (
	podSet partKind = iota
	container
	initContainer
	claim
	loadBalancer
)

// slot is a figure of a part.
type slot string

const (
	count         slot = "count"
	cpuRequest    slot = "requests.cpu"
	cpuLimit      slot = "limits.cpu"
	memoryRequest slot = "requests.memory"
	memoryLimit   slot = "limits.memory"
	size          slot = "size"
	class         slot = "class"
)

// defaultRequests are what the LimitRange of a tenant gives a container that has neither a request nor a limit.
var defaultRequests = map[slot]string{cpuRequest: "100m", memoryRequest: "128Mi"}

// part is something that takes from a quota.
type part struct {
	kind partKind
	id   string
	// set is the id of the set of pods that each have one of these, or empty.
	set string
	// slots lacks the figures that the chart does not give.
	slots map[slot]string
	// claimPrefix is how the names start of the claims that a StatefulSet makes from this template.
	claimPrefix string
	// object is the one that it is, or is in.
	object render.Object
}

// footprint is all that a release holds for as long as it runs. Hooks, Jobs and CronJobs come and go, and are left out.
type footprint struct {
	parts []part
	// unknown are the kinds of objects whose pods cannot be counted beforehand.
	unknown []string
}

// idleGroups are API groups besides Kubernetes' own whose objects make no pods or volumes.
var idleGroups = []string{"cozystack.io", "cert-manager.io", "traefik.io", "cilium.io", "route.openshift.io", "networking.istio.io", "external-secrets.io"}

var setKinds = []string{"StatefulSet", "Deployment", "ReplicaSet", "Pod"}

func footprintOf(objects []render.Object) (f footprint) {
	for _, o := range objects {
		switch kind := o.GetKind(); {
		case o.IsHook() && (kind != "PersistentVolumeClaim" || o.Text("metadata", "annotations", "helm.sh/hook-delete-policy") == "hook-succeeded"):
		case isUnforeseeable(o):
			f.unknown = append(f.unknown, kind)
		case slices.Contains(setKinds, kind):
			f.addSet(o)
		case kind == "PersistentVolumeClaim":
			f.parts = append(f.parts, part{kind: claim, id: o.ID(), slots: claimSlots(o), object: o})
		case kind == "Service" && o.Text("spec", "type") == "LoadBalancer":
			f.parts = append(f.parts, part{kind: loadBalancer, id: "load balancer " + o.GetName(), object: o})
		}
	}
	return f
}

func isUnforeseeable(o render.Object) bool {
	group := o.GroupVersionKind().Group
	if !strings.Contains(group, ".") || strings.HasSuffix(group, ".k8s.io") {
		scales := slices.Contains([]string{"DaemonSet", "HorizontalPodAutoscaler", "VerticalPodAutoscaler", "ReplicationController"}, o.GetKind())
		return scales || o.Pod().Value("spec", "resources") != nil || isOpenEnded(o)
	}
	return !slices.Contains(idleGroups, group) && !slices.Contains([]string{"ServiceMonitor", "PodMonitor", "Probe", "ScrapeConfig", "PrometheusRule"}, o.GetKind())
}

// isOpenEnded reports whether something made up has arrived where a real value could hold whole containers, claims
// or requests.
func isOpenEnded(o render.Object) bool {
	if !slices.Contains(setKinds, o.GetKind()) && o.GetKind() != "Service" && o.GetKind() != "PersistentVolumeClaim" {
		return false
	}
	spec, pod := render.Part(o.Value("spec")), render.Part(o.Pod().Value("spec"))
	holders := slices.Concat([]render.Object{spec, pod}, pod.List("containers"), pod.List("initContainers"))
	return slices.ContainsFunc(holders, func(holder render.Object) bool {
		for _, key := range []string{"containers", "initContainers", "volumes", "volumeClaimTemplates"} {
			if entries, _ := holder.Value(key).(map[string]any); len(entries) > 0 || holder.Text(key) != "" {
				return true
			}
		}
		return holder.Value(render.Marker) != nil || holder.Text("resources") != ""
	})
}

func (f *footprint) addSet(o render.Object) {
	add := func(kind partKind, name string, slots map[slot]string) {
		f.parts = append(f.parts, part{kind: kind, id: o.ID() + ", " + name, set: o.ID(), slots: slots, object: o})
	}
	f.parts = append(f.parts, part{kind: podSet, id: o.ID(), slots: map[slot]string{count: cmp.Or(text(o.Value("spec", "replicas")), "1")}, object: o})
	for _, c := range o.Pod().List("spec", "containers") {
		add(container, "container "+c.Text("name"), containerSlots(c))
	}
	for _, c := range o.Pod().List("spec", "initContainers") {
		kind := initContainer
		if c.Text("restartPolicy") == "Always" {
			kind = container
		}
		add(kind, "init container "+c.Text("name"), containerSlots(c))
	}
	for _, template := range o.List("spec", "volumeClaimTemplates") {
		add(claim, "claim "+template.GetName(), claimSlots(template))
		f.parts[len(f.parts)-1].claimPrefix = template.GetName() + "-" + o.GetName() + "-"
	}
	for _, volume := range o.Pod().List("spec", "volumes") {
		if template := volume.Value("ephemeral", "volumeClaimTemplate"); template != nil {
			add(claim, "volume "+volume.Text("name"), claimSlots(render.Part(template)))
		}
	}
}

// containerSlots has a limit only where it stands in for a request.
func containerSlots(c render.Object) map[slot]string {
	slots := map[slot]string{}
	for _, resource := range []string{"cpu", "memory"} {
		for _, section := range []string{"requests", "limits"} {
			if figure := text(c.Value("resources", section, resource)); figure != "" {
				slots[slot(section+"."+resource)] = figure
				break
			}
		}
	}
	return slots
}

func claimSlots(o render.Object) map[slot]string {
	return map[slot]string{
		size:  text(o.Value("spec", "resources", "requests", "storage")),
		class: cmp.Or(o.Text("metadata", "annotations", "volume.beta.kubernetes.io/storage-class"), o.Text("spec", "storageClassName")),
	}
}

// text spells a number or a text, and gives nothing for anything else.
func text(v any) string {
	switch v := v.(type) {
	case string:
		return v
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64)
	case int64:
		return strconv.FormatInt(v, 10)
	}
	return ""
}

func (f footprint) find(id string) (part, bool) {
	if i := slices.IndexFunc(f.parts, func(p part) bool { return p.id == id }); i >= 0 {
		return f.parts[i], true
	}
	return part{}, false
}

// Differ reports whether two renderings hold other things, or have them under other names.
func Differ(a, b []render.Object) bool {
	one, other := footprintOf(a), footprintOf(b)
	same := func(p, q part) bool { return p.id == q.id && maps.Equal(p.slots, q.slots) }
	return !slices.EqualFunc(one.parts, other.parts, same) || !slices.Equal(one.unknown, other.unknown)
}

// Parts names what a rendering holds. Sets of pods and claims map to true.
func Parts(objects []render.Object) map[string]bool {
	parts := map[string]bool{}
	for _, p := range footprintOf(objects).parts {
		parts[p.id] = p.kind == podSet || p.kind == claim
	}
	return parts
}
