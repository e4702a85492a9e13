package workloads

import (
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
)

// maxAncestors is more than a Tenant can have, and few enough for one label of a store.
const maxAncestors = 60

// namespace holds what is known of one namespace. Its facts outlive the Namespace object for as long
// as events about its content may still come.
type namespace struct {
	namespaceFacts
	exists   bool
	entries  map[string]*entry // by the name of the Workload
	monitors map[string]*monitor
	index    monitorIndex
	users    claimUsers
}

type namespaceFacts struct {
	name        string
	created     int64
	tenant      bool
	ancestors   string
	terminating bool
}

func reduceNamespace(o client.Object) namespaceFacts {
	ancestors := cozyv1.Ancestors(o.GetName(), o.GetLabels())
	return namespaceFacts{
		name: o.GetName(), created: o.GetCreationTimestamp().Unix(), terminating: o.GetDeletionTimestamp() != nil,
		tenant:    cozyv1.IsTenant(o.GetName(), o.GetLabels()),
		ancestors: strings.Join(ancestors[:min(len(ancestors), maxAncestors)], ","),
	}
}

// namespace returns the state of a namespace, new if need be.
func (t *Tracker) namespace(name string) *namespace {
	ns := t.namespaces[name]
	if ns == nil {
		ns = &namespace{
			namespaceFacts: namespaceFacts{name: name},
			entries:        map[string]*entry{}, monitors: map[string]*monitor{}, index: monitorIndex{}, users: newClaimUsers(),
		}
		t.namespaces[name] = ns
	}
	return ns
}

func (t *Tracker) setNamespace(facts namespaceFacts) {
	ns := t.namespace(facts.name)
	at := facts.created
	if ns.exists {
		at = t.now()
	}
	changed := ns.namespaceFacts != facts
	ns.namespaceFacts, ns.exists = facts, true
	if changed {
		for _, e := range ns.entries {
			t.evaluate(e, at)
		}
	}
}

func (t *Tracker) removeNamespace(name string) {
	ns := t.namespace(name)
	ns.exists = false
	t.forgetNamespace(ns)
}

func (t *Tracker) forgetNamespace(ns *namespace) {
	if !ns.exists && len(ns.entries) == 0 && len(ns.monitors) == 0 && len(ns.users.sets) == 0 {
		delete(t.namespaces, ns.name)
	}
}
