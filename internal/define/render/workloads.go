package render

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/define/schema"
)

// runners are the kinds that keep pods running. The first is likeliest to be the application itself.
var runners = []string{"StatefulSet", "Deployment", "DaemonSet", "ReplicaSet"}

const (
	instanceLabel  = "app.kubernetes.io/instance"
	componentLabel = "app.kubernetes.io/component"
)

// proposeWorkloads gives each set of pods a monitor. The release's own label also takes in the claims, load
// balancers and further pods that a tenant's values add: it selects a lone set, and follows several as "other".
func (p *Proposal) proposeWorkloads(seen observation, chartName string) {
	if len(ofKind(seen.objects, "WorkloadMonitor")) > 0 {
		return
	}
	sets := podSets(seen.objects)
	if len(sets) == 0 {
		p.note(schema.Warning, "", "the chart runs no pods of its own, so no monitor is proposed; if an operator runs them, add their labels under workloads")
	}
	for _, set := range sets {
		selector := predictable(selectorOf(set, sets), seen.again)
		if !tellsApart(selector) {
			p.note(schema.Warning, describe(set), "no label tells one application's pods from another's, so no monitor is proposed")
			continue
		}
		if general := predictable(selector, seen.namesake); len(general) < len(selector) {
			p.note(schema.Warning, describe(set), "its monitor misses an application with %q in its name; --prefix %s- avoids that", chartName, chartName)
		}
		p.addWorkload(roleOf(set, chartName), selector)
		// Only the main set of pods must be running, since a tenant may switch the others off.
		if len(p.Workloads) == 1 && set.value("spec", "replicas") != 0.0 {
			p.Workloads[0].MinReplicas = new(int32(1))
		}
	}
	whole := map[string]string{instanceLabel: releaseTemplate}
	if slices.ContainsFunc(sets, labelledByRelease) && !slices.ContainsFunc(p.Workloads, func(w cozyv1.WorkloadTemplate) bool { return maps.Equal(w.Selector, whole) }) {
		p.addWorkload("other", whole)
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

func labelledByRelease(set object) bool { return podLabels(set)[instanceLabel] == releaseTemplate }

func tellsApart(selector map[string]string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(selector)), namesApplication)
}

// selectorOf returns few labels, since values such as nameOverride change some of them.
func selectorOf(set object, all []object) map[string]string {
	selector := set.stringMap("spec", "selector", "matchLabels")
	if labelledByRelease(set) {
		maps.DeleteFunc(selector, func(key, value string) bool {
			return !slices.ContainsFunc(all, func(other object) bool { return podLabels(other)[key] != value })
		})
		selector[instanceLabel] = releaseTemplate
	}
	if !tellsApart(selector) {
		for key, value := range podLabels(set) {
			if namesApplication(value) {
				selector[key] = value
			}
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

func (p *Proposal) addWorkload(role string, selector map[string]string) {
	name := role
	for n := 2; slices.ContainsFunc(p.Workloads, func(w cozyv1.WorkloadTemplate) bool { return w.Type == name }); n++ {
		name = fmt.Sprintf("%s-%d", role, n)
	}
	p.Workloads = append(p.Workloads, cozyv1.WorkloadTemplate{Type: name, Selector: selector})
}
