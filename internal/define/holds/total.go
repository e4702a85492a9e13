package holds

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/chandler-io/chandler/internal/define/render"
	"github.com/chandler-io/chandler/internal/definition/reserves"
)

// Total is what an application holds, by the name of a resource. It has no zeros.
type Total map[string]resource.Quantity

const (
	cpuTotal, memoryTotal        = "CPU", "memory"
	podsTotal, loadBalancerTotal = "pods", "load balancers"
)

func (t Total) add(name string, each resource.Quantity, times int64) {
	sum := each.DeepCopy()
	sum.Mul(times)
	if sum.IsZero() {
		return
	}
	sum.Add(t[name])
	t[name] = sum
}

func (t Total) count(name string, n int64) {
	t.add(name, *resource.NewQuantity(1, resource.DecimalSI), n)
}

// addVolumes takes the class "-", which many charts turn into none, for the default.
func (t Total) addVolumes(class string, each resource.Quantity, n int64) {
	if each.IsZero() {
		return
	}
	t.count("volumes", n)
	if class == "" || class == "-" {
		t.add("storage", each, n)
	} else {
		t.add("storage of class "+class, each, n)
	}
}

// Reserved adds up what a definition's reserves gave.
func Reserved(reservations []reserves.Reservation) Total {
	t := Total{}
	for _, r := range reservations {
		if r.HasPod {
			t.count(podsTotal, r.Count)
		}
		t.add(cpuTotal, r.CPU, r.Count)
		t.add(memoryTotal, r.Memory, r.Count)
		t.addVolumes(r.StorageClass, r.Storage, r.Count)
		t.count(loadBalancerTotal, r.LoadBalancers)
	}
	return t
}

// Held adds up what objects hold in a tenant's namespace. It fails if that cannot be known.
func Held(objects []render.Object) (Total, error) {
	f := footprintOf(objects)
	if len(f.unknown) > 0 {
		return nil, fmt.Errorf("what its %s brings cannot be counted beforehand", f.unknown[0])
	}
	t := Total{}
	for _, p := range f.parts {
		if err := t.addPart(f, p); err != nil {
			return nil, fmt.Errorf("%s: %w", p.id, err)
		}
	}
	return t, nil
}

func (t Total) addPart(f footprint, p part) error {
	set, _ := f.find(cmp.Or(p.set, p.id))
	n, err := strconv.ParseInt(cmp.Or(set.slots[count], "1"), 10, 32)
	if err != nil {
		return fmt.Errorf("replicas is %q", set.slots[count])
	}
	switch p.kind {
	case podSet:
		requests, err := podRequests(p.object.Pod())
		t.count(podsTotal, n)
		t.add(cpuTotal, requests[corev1.ResourceCPU], n)
		t.add(memoryTotal, requests[corev1.ResourceMemory], n)
		return err
	case claim:
		each, err := reserves.Bytes(p.slots[size])
		t.addVolumes(p.slots[class], each, n-f.madeAhead(p, n))
		return err
	case loadBalancer:
		t.count(loadBalancerTotal, 1)
	}
	return nil
}

// madeAhead counts the claims of a StatefulSet's template, for n replicas, that the chart lists itself. The StatefulSet
// takes those and makes no others.
func (f footprint) madeAhead(template part, n int64) (made int64) {
	for _, p := range f.parts {
		if p.kind != claim || p.set != "" || template.claimPrefix == "" {
			continue
		}
		rest, prefixed := strings.CutPrefix(p.object.GetName(), template.claimPrefix)
		if ordinal, err := strconv.ParseInt(rest, 10, 64); prefixed && err == nil && ordinal < n {
			made++
		}
	}
	return made
}

// podRequests gives a pod its default requests, and has Kubernetes' own code add them up.
func podRequests(template render.Object) (corev1.ResourceList, error) {
	var pod corev1.Pod
	for field, list := range map[string]*[]corev1.Container{"containers": &pod.Spec.Containers, "initContainers": &pod.Spec.InitContainers} {
		for _, c := range template.List("spec", field) {
			slots := containerSlots(c)
			cpu, err := reserves.Bytes(cmp.Or(slots[cpuRequest], slots[cpuLimit], defaultRequests[cpuRequest]))
			if err != nil {
				return nil, err
			}
			memory, err := reserves.Bytes(cmp.Or(slots[memoryRequest], slots[memoryLimit], defaultRequests[memoryRequest]))
			if err != nil {
				return nil, err
			}
			*list = append(*list, corev1.Container{
				RestartPolicy: new(corev1.ContainerRestartPolicy(c.Text("restartPolicy"))),
				Resources:     corev1.ResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceCPU: cpu, corev1.ResourceMemory: memory}},
			})
		}
	}
	return resourcehelper.PodRequests(&pod, resourcehelper.PodResourcesOptions{}), nil
}

// Difference says where reserves differ from what is held, or returns nothing.
func Difference(reserved, held Total) string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(reserved)), maps.Keys(held))
	slices.Sort(names)
	var differences []string
	for _, name := range slices.Compact(names) {
		if said, is := reserved[name], held[name]; said.Cmp(is) != 0 {
			differences = append(differences, fmt.Sprintf("%s: %s reserved, %s held", name, &said, &is))
		}
	}
	return strings.Join(differences, "; ")
}
