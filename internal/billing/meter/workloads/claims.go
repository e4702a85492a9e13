package workloads

import (
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/chandler-io/chandler/internal/kube/podowner"
)

// A claim has only the labels that its chart happens to give it. One that no monitor selects takes the monitors of what uses it.

// statefulSet is all that is kept of one. Without stems it makes no claims, or is gone.
type statefulSet struct {
	key       types.NamespacedName
	stems     []string
	podLabels map[string]string
}

func reduceStatefulSet(o client.Object) statefulSet {
	set := o.(*appsv1.StatefulSet)
	return statefulSet{key: client.ObjectKeyFromObject(set), stems: podowner.ClaimStems(set), podLabels: set.Spec.Template.Labels}
}

// claimUsers finds what uses the claims of one namespace.
type claimUsers struct {
	pods   map[string][]*entry    // by the name of a claim, the earliest first
	sets   map[string]statefulSet // by name
	byStem map[string]statefulSet
}

func newClaimUsers() claimUsers {
	return claimUsers{pods: map[string][]*entry{}, sets: map[string]statefulSet{}, byStem: map[string]statefulSet{}}
}

// usersLabels returns the labels of the pods that use an entry's claim, or would. It is empty for other sources.
func (e *entry) usersLabels() (labels []map[string]string) {
	if e.source.kind != claims {
		return nil
	}
	for _, pod := range e.ns.users.pods[e.source.name] {
		labels = append(labels, pod.source.labels)
	}
	if set, found := e.ns.users.byStem[podowner.StemOf(e.source.name)]; found {
		labels = append(labels, set.podLabels)
	}
	return labels
}

// monitorsOfClaim returns a claim's monitors, given those that select its own labels, and updates e.borrows.
// A borrowed monitor stays while it still selects a user, and while there is no other, as between two pods.
func (e *entry) monitorsOfClaim(own []*monitor) []*monitor {
	var last *monitor
	if e.borrows && e.role != nil {
		last = e.ns.monitors[e.role.monitor]
	}
	e.borrows = false
	if len(own) > 0 {
		return own
	}
	var borrowed []*monitor
	for _, labels := range e.usersLabels() {
		found := e.ns.index.selecting(labels)
		if len(borrowed) == 0 || slices.Contains(found, last) {
			borrowed = found
		}
	}
	if len(borrowed) == 0 && last != nil {
		borrowed = []*monitor{last}
	}
	e.borrows = len(borrowed) > 0
	return borrowed
}

// followMounts updates the claims of a pod that has come, gone or been relabelled.
func (t *Tracker) followMounts(pod *entry, previous *source) {
	var before, after source
	if previous != nil {
		before = *previous
	}
	if pod.source != nil {
		after = *pod.source
	}
	if slices.Equal(before.mounts, after.mounts) && maps.Equal(before.labels, after.labels) {
		return
	}
	users := pod.ns.users.pods
	for _, claim := range before.mounts {
		users[claim] = slices.DeleteFunc(users[claim], func(other *entry) bool { return other == pod })
		if len(users[claim]) == 0 {
			delete(users, claim)
		}
	}
	for _, claim := range after.mounts {
		users[claim] = append(users[claim], pod)
	}
	for _, claim := range slices.Concat(before.mounts, after.mounts) {
		if e := pod.ns.entries[workloadName(claims, claim)]; e != nil && e.source != nil {
			t.evaluate(e, t.now())
		}
	}
}

func (t *Tracker) setStatefulSet(set statefulSet) {
	ns := t.namespace(set.key.Namespace)
	defer t.forgetNamespace(ns)
	old := ns.users.sets[set.key.Name]
	if slices.Equal(old.stems, set.stems) && (len(set.stems) == 0 || maps.Equal(old.podLabels, set.podLabels)) {
		return
	}
	delete(ns.users.sets, set.key.Name)
	for _, stem := range old.stems {
		delete(ns.users.byStem, stem)
	}
	for _, stem := range set.stems {
		ns.users.sets[set.key.Name], ns.users.byStem[stem] = set, set
	}
	for _, e := range ns.entries {
		if e.source != nil && e.source.kind == claims && slices.Contains(set.stems, podowner.StemOf(e.source.name)) {
			t.evaluate(e, t.now())
		}
	}
}
