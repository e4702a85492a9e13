package workloads

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/kube/feed"
)

// follow returns a feed whose handler runs under the Tracker's lock.
func follow[T any](t *Tracker, c client.WithWatch, list client.ObjectList, h feed.Handler[T], selection ...client.ListOption) *feed.Feed {
	return feed.New(c, list, feed.Handler[T]{
		Reduce:  h.Reduce,
		Replace: func(items []T, version string) { t.locked(func() { h.Replace(items, version) }) },
		Update:  func(item T, version string) { t.locked(func() { h.Update(item, version) }) },
		Delete:  func(item T, version string) { t.locked(func() { h.Delete(item, version) }) },
	}, selection...)
}

func (t *Tracker) sourceFeed(c client.WithWatch, kind *sourceKind, list client.ObjectList, reduce func(client.Object) *source,
	selection ...client.ListOption) *feed.Feed {
	return follow(t, c, list, feed.Handler[*source]{
		Reduce: reduce,
		Update: func(s *source, _ string) { t.setSource(s, true) },
		Delete: func(s *source, _ string) { t.sourceGone(s) },
		Replace: func(sources []*source, _ string) {
			listed := sets.New(sources...)
			for _, s := range sources {
				t.setSource(s, false)
			}
			for e := range t.entries {
				if e.source != nil && e.source.kind == kind && !listed.Has(e.source) {
					t.removeSource(e.key(), 0)
				}
			}
		},
	}, selection...)
}

func (t *Tracker) monitorFeed(c client.WithWatch) *feed.Feed {
	return follow(t, c, &cozyv1.WorkloadMonitorList{}, feed.Handler[*monitor]{
		Reduce: reduceMonitor,
		Update: func(m *monitor, _ string) { t.setMonitor(m) },
		Delete: func(m *monitor, _ string) { t.removeMonitor(m.key) },
		Replace: func(monitors []*monitor, _ string) {
			listed := sets.New[types.NamespacedName]()
			for _, m := range monitors {
				listed.Insert(m.key)
				t.setMonitor(m)
			}
			for _, ns := range t.namespaces {
				for _, m := range ns.monitors {
					if !listed.Has(m.key) {
						t.removeMonitor(m.key)
					}
				}
			}
		},
	})
}

func (t *Tracker) statefulSetFeed(c client.WithWatch) *feed.Feed {
	return follow(t, c, &appsv1.StatefulSetList{}, feed.Handler[statefulSet]{
		Reduce: reduceStatefulSet,
		Update: func(set statefulSet, _ string) { t.setStatefulSet(set) },
		Delete: func(set statefulSet, _ string) { t.setStatefulSet(statefulSet{key: set.key}) },
		Replace: func(all []statefulSet, _ string) {
			listed := sets.New[types.NamespacedName]()
			for _, set := range all {
				listed.Insert(set.key)
				t.setStatefulSet(set)
			}
			for _, ns := range t.namespaces {
				for _, set := range ns.users.sets {
					if !listed.Has(set.key) {
						t.setStatefulSet(statefulSet{key: set.key})
					}
				}
			}
		},
	})
}

func (t *Tracker) namespaceFeed(c client.WithWatch) *feed.Feed {
	return follow(t, c, &corev1.NamespaceList{}, feed.Handler[namespaceFacts]{
		Reduce: reduceNamespace,
		Update: func(facts namespaceFacts, _ string) { t.setNamespace(facts) },
		Delete: func(facts namespaceFacts, _ string) { t.removeNamespace(facts.name) },
		Replace: func(all []namespaceFacts, _ string) {
			listed := sets.New[string]()
			for _, facts := range all {
				listed.Insert(facts.name)
				t.setNamespace(facts)
			}
			for name := range t.namespaces {
				if !listed.Has(name) {
					t.removeNamespace(name)
				}
			}
		},
	})
}

func (t *Tracker) workloadFeed(c client.WithWatch) *feed.Feed {
	return follow(t, c, &cozyv1.WorkloadList{}, feed.Handler[*cozyv1.Workload]{
		Reduce: func(o client.Object) *cozyv1.Workload {
			o.SetManagedFields(nil) // an update without them leaves them as they are
			return o.(*cozyv1.Workload)
		},
		Update: func(w *cozyv1.Workload, version string) {
			t.workloadsVersion = version
			t.setStored(client.ObjectKeyFromObject(w), w)
		},
		Delete: func(w *cozyv1.Workload, version string) {
			t.workloadsVersion = version
			t.setStored(client.ObjectKeyFromObject(w), nil)
		},
		Replace: func(all []*cozyv1.Workload, version string) {
			t.workloadsVersion = version
			listed := sets.New(all...)
			for _, w := range all {
				t.setStored(client.ObjectKeyFromObject(w), w)
			}
			for e := range t.entries {
				if !listed.Has(e.stored) {
					t.setStored(e.key(), nil)
				}
			}
		},
	})
}
