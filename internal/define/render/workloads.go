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
	slices.SortStableFunc(sets, func(a, b Object) int { return cmp.Compare(rank(a, chartName), rank(b, chartName)) })
	if len(sets) == 0 {
		p.note(schema.Warning, "", "the chart runs no pods of its own, so no monitor is proposed; if an operator runs them, add their labels under workloads")
	}
	for _, set := range sets {
		selector := predictable(selectorOf(set, sets), seen.again)
		if !tellsApart(selector) {
			p.note(schema.Warning, set.ID(), "no label tells one application's pods from another's, so no monitor is proposed")
			continue
		}
		if general := predictable(selector, seen.namesake); len(general) < len(selector) {
			p.note(schema.Warning, set.ID(), "its monitor misses an application with %q in its name; --prefix %s- avoids that", chartName, chartName)
		}
		p.addWorkload(typeOf(set, sets, chartName), selector)
		// Only the main set of pods must be running, since a tenant may switch the others off.
		if len(p.Workloads) == 1 && set.Value("spec", "replicas") != 0.0 {
			p.Workloads[0].MinReplicas = new(int32(1))
		}
	}
	whole := map[string]string{instanceLabel: releaseTemplate}
	if slices.ContainsFunc(sets, labelledByRelease) && !slices.ContainsFunc(p.Workloads, func(w cozyv1.WorkloadTemplate) bool { return maps.Equal(w.Selector, whole) }) {
		p.addWorkload("other", whole)
	}
}

// podSets returns the objects that keep pods running for the release.
func podSets(objects []Object) []Object {
	var sets []Object
	for _, kind := range runners {
		found := slices.DeleteFunc(ofKind(objects, kind), Object.IsHook)
		slices.SortStableFunc(found, func(a, b Object) int { return cmp.Compare(len(a.GetName()), len(b.GetName())) })
		sets = append(sets, found...)
	}
	return sets
}

func podLabels(set Object) map[string]string {
	return set.StringMap("spec", "template", "metadata", "labels")
}

func labelledByRelease(set Object) bool { return podLabels(set)[instanceLabel] == releaseTemplate }

func tellsApart(selector map[string]string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(selector)), namesApplication)
}

// selectorOf returns few labels, since values such as nameOverride change some of them.
func selectorOf(set Object, all []Object) map[string]string {
	selector := set.StringMap("spec", "selector", "matchLabels")
	if labelledByRelease(set) {
		maps.DeleteFunc(selector, func(key, value string) bool {
			return !slices.ContainsFunc(all, func(other Object) bool { return podLabels(other)[key] != value })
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
func predictable(selector map[string]string, others []Object) map[string]string {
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

// The ranks of a set of pods, by how likely it is to be the application itself.
const (
	rankNamedAsChart = iota
	rankMainRole
	rankOwn
	rankBackingStore
	rankSubchart
)

const primary = "primary"

var (
	mainRole     = regexp.MustCompile(`^(primary|master|main|core|server|app|web|api)$`)
	backingStore = regexp.MustCompile(`(^|-)(db|database|postgres|postgresql|mysql|mariadb|mongo|mongodb|redis|valkey|memcached|cache|etcd|minio|rabbitmq|zookeeper)(-|$)`)
)

func rank(set Object, chartName string) int {
	role := roleOf(set, chartName)
	switch {
	case set.subchart != "":
		return rankSubchart
	case role == chartName || set.GetName() == releaseTemplate || set.GetName() == releaseTemplate+"-"+chartName:
		return rankNamedAsChart
	case backingStore.MatchString(role) || backingStore.MatchString(addedName(set, chartName)):
		return rankBackingStore
	case mainRole.MatchString(role):
		return rankMainRole
	}
	return rankOwn
}

// typeOf names the monitor of one of some sets, which are in order of rank. The first is primary unless it has an equal
// and nothing speaks for it. Others never are, whatever they are to their own subchart.
func typeOf(set Object, sets []Object, chartName string) string {
	role, own := roleOf(set, chartName), rank(set, chartName)
	stands := len(sets) == 1 || own <= rankMainRole || own < rank(sets[1], chartName)
	switch {
	case set.ID() == sets[0].ID() && stands:
		return primary
	case set.subchart != "" && (role == primary || strings.HasPrefix(role, set.subchart)):
		return cmp.Or(addedName(set, chartName), plainRole(set.subchart))
	case set.subchart != "":
		return plainRole(set.subchart + "-" + role)
	case role == primary:
		return cmp.Or(addedName(set, chartName), strings.ToLower(set.GetKind()))
	}
	return role
}

var notRole = regexp.MustCompile(`\{\{.*?\}\}|[^a-z0-9]+`)

// roleOf names a set of pods by its component label, or else by what its name adds to the release's.
func roleOf(set Object, chartName string) string {
	labels := podLabels(set)
	return cmp.Or(plainRole(cmp.Or(labels[componentLabel], labels["component"])), addedName(set, chartName), primary)
}

func addedName(set Object, chartName string) string {
	return plainRole(strings.Replace(set.GetName(), releaseTemplate+"-"+chartName, "", 1))
}

func plainRole(text string) string {
	const limit = 30
	role := strings.Join(strings.Fields(notRole.ReplaceAllString(strings.ToLower(text), " ")), "-")
	return strings.Trim(role[:min(len(role), limit)], "-")
}

func (p *Proposal) addWorkload(role string, selector map[string]string) {
	name := role
	for n := 2; slices.ContainsFunc(p.Workloads, func(w cozyv1.WorkloadTemplate) bool { return w.Type == name }); n++ {
		name = fmt.Sprintf("%s-%d", role, n)
	}
	p.Workloads = append(p.Workloads, cozyv1.WorkloadTemplate{Type: name, Selector: selector})
}
