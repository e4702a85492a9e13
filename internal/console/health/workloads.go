package health

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
)

// Role is the workloads of one type.
type Role struct {
	Type string
	// Replicas says how many pods are ready, if a monitor counts them.
	Replicas  string
	Workloads []Workload
}

// What a Workload can stand for.
const (
	Pod          = "Pod"
	Volume       = "Volume"
	LoadBalancer = "Load balancer"
)

// Workload is one pod, volume or load balancer.
type Workload struct {
	Name, What string
	State      State
	Resources  []string
}

// sourceWords is what the console calls the object behind a Workload, and its two states.
type sourceWords struct{ name, operational, notOperational string }

var sources = map[string]sourceWords{
	"Pod":                   {Pod, "Running", "Not ready"},
	"PersistentVolumeClaim": {Volume, "Bound", "Pending"},
	"Service":               {LoadBalancer, "Assigned", "Pending"},
}

// Roles groups workloads by type. Those that stand for a backup or a plan are left out.
func Roles(workloads []cozyv1.Workload, monitors []cozyv1.WorkloadMonitor) []Role {
	byType := map[string][]cozyv1.Workload{}
	for _, w := range workloads {
		if _, isPlan := w.Status.Resources[cozyv1.PlanResource]; isPlan || w.Status.Kind == cozyv1.KindBackup {
			continue
		}
		key := cmp.Or(w.Status.Type, "other")
		byType[key] = append(byType[key], w)
	}
	var roles []Role
	for _, name := range slices.Sorted(maps.Keys(byType)) {
		role := Role{Type: name, Replicas: replicas(byType[name], monitors)}
		for _, w := range byType[name] {
			role.Workloads = append(role.Workloads, Describe(w))
		}
		slices.SortFunc(role.Workloads, func(a, b Workload) int { return cmp.Or(cmp.Compare(a.What, b.What), cmp.Compare(a.Name, b.Name)) })
		roles = append(roles, role)
	}
	return roles
}

func replicas(workloads []cozyv1.Workload, monitors []cozyv1.WorkloadMonitor) string {
	var ready, wanted int32
	for _, m := range monitors {
		if slices.ContainsFunc(workloads, func(w cozyv1.Workload) bool { return w.Status.Monitor == m.Name }) {
			ready += m.Status.AvailableReplicas
			wanted += *cmp.Or(m.Spec.Replicas, &m.Status.ObservedReplicas)
		}
	}
	if wanted == 0 {
		return ""
	}
	return fmt.Sprintf("%d of %d ready", ready, wanted)
}

// Describe puts a Workload in words.
func Describe(w cozyv1.Workload) Workload {
	name, words := w.Name, sourceWords{"Workload", "Operational", "Not ready"}
	if len(w.OwnerReferences) > 0 {
		name, words = w.OwnerReferences[0].Name, cmp.Or(sources[w.OwnerReferences[0].Kind], words)
	}
	out := Workload{Name: name, What: words.name, State: State{Tone: Warning, Label: words.notOperational}}
	if w.Status.Operational {
		out.State = State{Tone: Good, Label: words.operational}
	}
	for _, key := range slices.Sorted(maps.Keys(w.Status.Resources)) {
		// A load balancer that has only a host name holds zero addresses.
		if quantity := w.Status.Resources[key]; !quantity.IsZero() {
			out.Resources = append(out.Resources, quantity.String()+" "+resourceName(key))
		}
	}
	return out
}

func resourceName(key corev1.ResourceName) string {
	if class, ok := strings.CutSuffix(string(key), cozyv1.StorageSuffix); ok {
		return class + " storage"
	}
	if pool, ok := strings.CutSuffix(string(key), cozyv1.AddressSuffix); ok {
		return "address from " + pool
	}
	if key == corev1.ResourceCPU {
		return "CPU"
	}
	return strings.ReplaceAll(string(key), "ephemeral-storage", "scratch space")
}
