package capacity

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// limiting returns, by name, the quotas that limit something that is added. A quota with scopes covers only
// some pods or claims, and reserves do not say which.
func limiting(quotas []*corev1.ResourceQuota, added usage) []*corev1.ResourceQuota {
	var found []*corev1.ResourceQuota
	for _, quota := range quotas {
		if len(quota.Spec.Scopes) > 0 || (quota.Spec.ScopeSelector != nil && len(quota.Spec.ScopeSelector.MatchExpressions) > 0) {
			continue
		}
		for key := range quota.Spec.Hard {
			if _, adds := added[usageKey(key)]; adds {
				found = append(found, quota)
				break
			}
		}
	}
	slices.SortFunc(found, func(a, b *corev1.ResourceQuota) int { return strings.Compare(a.Name, b.Name) })
	return found
}

// need is how much of a resource a write adds, and how much of it a quota has left.
type need struct {
	quota              string
	key                corev1.ResourceName
	needs, left, limit resource.Quantity
}

// shortages returns the needs that are more than what is left.
func shortages(quotas []*corev1.ResourceQuota, added, ordered usage) []need {
	return slices.DeleteFunc(needsOf(quotas, added, ordered), func(n need) bool { return n.needs.Cmp(n.left) <= 0 })
}

// needsOf compares what a write adds with what quotas have left. Ordered is what the namespace's applications
// reserve without that addition: a quota's own count lacks those whose pods and claims are yet to be made.
func needsOf(quotas []*corev1.ResourceQuota, added, ordered usage) []need {
	var all []need
	for _, quota := range quotas {
		for _, key := range slices.Sorted(maps.Keys(quota.Spec.Hard)) {
			needs, limit, used := added[usageKey(key)], quota.Spec.Hard[key], quota.Status.Used[key]
			if other := ordered[usageKey(key)]; other.Cmp(used) > 0 {
				used = other
			}
			if !needs.IsZero() {
				all = append(all, need{quota: quota.Name, key: key, needs: needs, left: minus(limit, used), limit: limit})
			}
		}
	}
	return all
}

// explain words shortages for a tenant. It starts as Kubernetes' own refusal does, which clients look for.
func explain(short []need, isEdit bool) string {
	more := ""
	if isEdit {
		more = " more"
	}
	var parts []string
	for i, s := range short {
		part := fmt.Sprintf("%s: needs %s%s, %s left of %s", inWords(s.key), &s.needs, more, &s.left, &s.limit)
		if i == 0 || short[i-1].quota != s.quota {
			part = fmt.Sprintf("exceeded quota %q: %s", s.quota, part)
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, "; ") + ". Ask for less, shrink or delete another application, or ask your provider to raise the quota"
}

var resourceWords = map[corev1.ResourceName]string{
	corev1.ResourceCPU:                    "CPU",
	corev1.ResourceLimitsCPU:              "CPU limits",
	corev1.ResourceMemory:                 "memory",
	corev1.ResourceLimitsMemory:           "memory limits",
	corev1.ResourcePods:                   "pods",
	corev1.ResourceRequestsStorage:        "storage",
	corev1.ResourcePersistentVolumeClaims: "volumes",
	corev1.ResourceServicesLoadBalancers:  "load balancers",
	applicationsKey:                       "applications",
}

func inWords(key corev1.ResourceName) string {
	if class, name, ok := strings.Cut(string(key), classInfix); ok {
		return inWords(corev1.ResourceName(name)) + " of class " + class
	}
	if words, ok := resourceWords[key]; ok {
		return words
	}
	return cmp.Or(resourceWords[usageKey(key)], string(key))
}
