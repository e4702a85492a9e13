// Package locks finds the values whose change an upgrade cannot carry out, and writes the rules that refuse it.
package locks

import (
	"reflect"
	"slices"
	"strings"

	"github.com/chandler-io/chandler/internal/define/render"
)

const (
	claimKind = "PersistentVolumeClaim"
	sizeField = "spec.resources.requests.storage"
)

// immutable has, by API group and kind, the fields that Kubernetes' validation does not let an update change.
var immutable = map[string][]string{
	"apps/StatefulSet": {"spec.selector", "spec.serviceName", "spec.podManagementPolicy", "spec.volumeClaimTemplates"},
	"apps/Deployment":  {"spec.selector"},
	"apps/DaemonSet":   {"spec.selector"},
	"apps/ReplicaSet":  {"spec.selector"},
	"batch/Job": {
		"spec.selector", "spec.template", "spec.completions", "spec.completionMode", "spec.podFailurePolicy",
		"spec.backoffLimitPerIndex", "spec.managedBy", "spec.successPolicy",
	},
	"/Pod": {"spec"},
	"/" + claimKind: {
		"spec.accessModes", "spec.storageClassName", "spec.volumeMode", "spec.volumeName", "spec.selector",
		"spec.dataSource", "spec.dataSourceRef", "spec.resources.limits", sizeField,
	},
	"/Service":       {"spec.clusterIP", "spec.clusterIPs", "spec.ipFamilies", "spec.loadBalancerClass", "spec.healthCheckNodePort"},
	"/Secret":        {"type", "immutable", "data", "stringData"},
	"/ConfigMap":     {"immutable", "data", "binaryData"},
	"/ResourceQuota": {"spec.scopes"},

	"rbac.authorization.k8s.io/RoleBinding":        {"roleRef"},
	"rbac.authorization.k8s.io/ClusterRoleBinding": {"roleRef"},
	"networking.k8s.io/IngressClass":               {"spec.controller"},
	"scheduling.k8s.io/PriorityClass":              {"value", "preemptionPolicy"},
	"storage.k8s.io/StorageClass":                  {"provisioner", "parameters", "reclaimPolicy", "volumeBindingMode"},
}

// defaults are what the API server puts in those fields.
var defaults = map[string]any{
	"spec.podManagementPolicy": "OrderedReady", "spec.volumeMode": "Filesystem", "spec.completionMode": "NonIndexed",
	"type": "Opaque", "immutable": false, "spec.clusterIP": "", "spec.volumeName": "",
}

// Conflict is a change of an object that Kubernetes refuses, or for the size of a claim, refuses one way.
type Conflict struct {
	Before, After render.Object
	Field         string
}

// fieldsOf returns the fields of an object that an upgrade cannot change. A hook is made anew each time, and a Job
// that is set to be deleted when it is done will be gone.
func fieldsOf(o render.Object) []string {
	if o.IsHook() || o.Value("spec", "ttlSecondsAfterFinished") != nil {
		return nil
	}
	fields := immutable[o.GroupVersionKind().Group+"/"+o.GetKind()]
	if slices.Contains(fields, "immutable") && o.Value("immutable") != true {
		return fields[:slices.Index(fields, "immutable")]
	}
	return fields
}

// Conflicts compares the objects of a release with those of its upgrade.
func Conflicts(installed, upgraded []render.Object) (conflicts []Conflict) {
	for _, before := range installed {
		after, stays := render.Find(upgraded, before)
		for _, field := range fieldsOf(before) {
			if c := (Conflict{before, after, field}); stays && c.holds() {
				conflicts = append(conflicts, c)
			}
		}
	}
	return conflicts
}

func (c Conflict) holds() bool {
	was, is := read(c.Before, c.Field), read(c.After, c.Field)
	switch c.Before.GetKind() {
	case "Service":
		return c.holdsForService(was, is)
	case "Pod":
		return !reflect.DeepEqual(withoutMutable(was), withoutMutable(is))
	case "Job":
		indexed := c.After.Text("spec", "completionMode") == "Indexed"
		if c.Field == "spec.completions" && indexed && is == c.After.Value("spec", "parallelism") {
			return false
		}
	}
	return !reflect.DeepEqual(was, is)
}

// holdsForService knows that a Service keeps what was allocated to it if an update leaves that out.
func (c Conflict) holdsForService(was, is any) bool {
	typeWas, typeIs := c.Before.Text("spec", "type"), c.After.Text("spec", "type")
	switch {
	case typeWas == "ExternalName" || typeIs == "ExternalName":
		return false
	case c.Field == "spec.loadBalancerClass":
		return typeWas == "LoadBalancer" && typeIs == "LoadBalancer" && !reflect.DeepEqual(was, is)
	case c.Field == "spec.healthCheckNodePort":
		return typeWas == "LoadBalancer" && is != nil && !reflect.DeepEqual(was, is)
	case c.Field == "spec.ipFamilies": // a second may come and go, and the first is the cluster's own unless it is named
		return was != nil && is != nil && !reflect.DeepEqual(first(was), first(is))
	case c.Field == "spec.clusterIP" && was == "None": // it stays headless, whatever the chart now says
		return is != "None"
	}
	return is != nil && !reflect.DeepEqual(first(was), first(is))
}

func first(v any) any {
	if list, isList := v.([]any); isList {
		return list[0]
	}
	return v
}

// withoutMutable takes from a copy of a pod's spec what an update may change.
func withoutMutable(spec any) any {
	pod := render.Part(spec)
	for _, key := range []string{"activeDeadlineSeconds", "tolerations"} {
		delete(pod.Object, key)
	}
	for _, container := range append(pod.List("containers"), pod.List("initContainers")...) {
		delete(container.Object, "image")
	}
	return spec
}

// read returns a copy of a field, or nil if it is empty or as the API server would set it.
func read(o render.Object, field string) any {
	v := withoutEmpty(o.Value(strings.Split(field, ".")...))
	if reflect.DeepEqual(v, defaults[field]) {
		return nil
	}
	return v
}

// withoutEmpty copies a value without its nulls, empty lists and empty maps, which Kubernetes takes for absent.
func withoutEmpty(v any) any {
	switch v := v.(type) {
	case []any:
		var kept []any
		for _, item := range v {
			kept = append(kept, withoutEmpty(item))
		}
		if kept == nil {
			return nil
		}
		return kept
	case map[string]any:
		kept := map[string]any{}
		for key, inner := range v {
			if inner = withoutEmpty(inner); inner != nil {
				kept[key] = inner
			}
		}
		if len(kept) == 0 {
			return nil
		}
		return kept
	}
	return v
}
