package chartrender

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/chartschema"
)

// runners are the kinds that keep pods running. The first is likeliest to be the application itself.
var runners = []string{"StatefulSet", "Deployment", "DaemonSet", "ReplicaSet"}

const (
	instanceLabel  = "app.kubernetes.io/instance"
	componentLabel = "app.kubernetes.io/component"
)

// proposeWorkloads gives each set of pods a monitor. A lone set is selected by its release's label, which
// also takes in the claims, load balancers and further pods that a tenant's values add.
func (p *Proposal) proposeWorkloads(seen observation, chartName string) {
	if len(ofKind(seen.objects, "WorkloadMonitor")) > 0 {
		return
	}
	sets := podSets(seen.objects)
	if len(sets) == 0 {
		p.note(chartschema.Warning, "", "the chart runs no pods of its own, so no monitor is proposed; if an operator runs them, add their labels under workloads")
	}
	for _, set := range sets {
		selector := predictable(selectorOf(set, len(sets) == 1), seen.again)
		if !slices.ContainsFunc(slices.Collect(maps.Values(selector)), namesApplication) {
			p.note(chartschema.Warning, describe(set), "no label tells one application's pods from another's, so no monitor is proposed")
			continue
		}
		if general := predictable(selector, seen.namesake); len(general) < len(selector) {
			p.note(chartschema.Warning, describe(set), "its monitor misses an application with %q in its name; --prefix %s- avoids that", chartName, chartName)
		}
		workload := cozyv1.WorkloadTemplate{Type: p.unusedType(roleOf(set, chartName)), Selector: selector}
		// Only the main set must run: a tenant may well switch the others off.
		if len(p.Workloads) == 0 && set.value("spec", "replicas") != 0.0 {
			workload.MinReplicas = new(int32(1))
		} else {
			workload.MinReplicas = new(int32(0))
		}
		p.Workloads = append(p.Workloads, workload)
	}
}

// podSets returns the objects that run pods, the main one first.
func podSets(objects []object) []object {
	var sets []object
	for _, kind := range runners {
		found := ofKind(objects, kind)
		slices.SortStableFunc(found, func(a, b object) int { return cmp.Compare(len(a.GetName()), len(b.GetName())) })
		sets = append(sets, found...)
	}
	return sets
}

func podLabels(set object) map[string]string {
	return set.stringMap("spec", "template", "metadata", "labels")
}

func selectorOf(set object, alone bool) map[string]string {
	labels, selector := podLabels(set), set.stringMap("spec", "selector", "matchLabels")
	if alone && labels[instanceLabel] == releaseTemplate {
		return map[string]string{instanceLabel: releaseTemplate}
	}
	if slices.ContainsFunc(slices.Collect(maps.Values(selector)), namesApplication) {
		return selector
	}
	for key, value := range labels {
		if namesApplication(value) {
			selector[key] = value
		}
	}
	return selector
}

// predictable returns the labels of a selector that another rendering also puts on some pod.
func predictable(selector map[string]string, others []object) map[string]string {
	kept := map[string]string{}
	for _, set := range podSets(others) {
		for key, value := range podLabels(set) {
			if wanted, selected := selector[key]; selected && wanted == value {
				kept[key] = value
			}
		}
	}
	return kept
}

var notRole = regexp.MustCompile(`\{\{.*?\}\}|[^a-z0-9]+`)

// roleOf names a set of pods by its component label, or else by what its name adds to the release's.
func roleOf(set object, chartName string) string {
	const limit = 30
	labels := podLabels(set)
	name := strings.Replace(set.GetName(), releaseTemplate+"-"+chartName, "", 1)
	role := strings.ToLower(cmp.Or(labels[componentLabel], labels["component"], name))
	role = strings.Join(strings.Fields(notRole.ReplaceAllString(role, " ")), "-")
	return cmp.Or(strings.Trim(role[:min(len(role), limit)], "-"), "primary")
}

func (p *Proposal) unusedType(role string) string {
	name := role
	for n := 2; slices.ContainsFunc(p.Workloads, func(w cozyv1.WorkloadTemplate) bool { return w.Type == name }); n++ {
		name = fmt.Sprintf("%s-%d", role, n)
	}
	return name
}
