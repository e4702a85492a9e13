package cause

import (
	"fmt"
	"regexp"
	"strings"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
)

// Kubernetes' admission plugins give no reason that a program could go by, so their messages are matched.
var (
	overQuota    = regexp.MustCompile(`exceeded quota: \S+, requested: (\S+), used: (\S+), limited: (\S+)`)
	quotaDemands = regexp.MustCompile(`failed quota: \S+ (must specify [^\n]*)`)
	limitRange   = regexp.MustCompile(`((minimum|maximum) \S+ usage per|\S+ max limit to request ratio per) [^\n\]]*`)
)

// OfRefusedPod explains why kube-apiserver refuses the pods of a controller, such as "StatefulSet db".
func OfRefusedPod(controller, message string) Cause {
	if c := ofLimit(message); c.Found() {
		return c
	}
	return New(appsv1.ReasonPodRefused, "The cluster refuses the pods of %s: %s. Change what it names in the spec, or ask your provider.",
		controller, Quote(message))
}

// ofLimit recognises a refusal by a ResourceQuota or a LimitRange, anywhere in a message.
func ofLimit(message string) Cause {
	if match := overQuota.FindStringSubmatch(message); match != nil {
		return New(appsv1.ReasonQuotaExceeded, "The namespace's quota has too little left: %s. Order less, delete something else, or ask for a larger quota.",
			shortfalls(match[1], match[2], match[3]))
	}
	if match := quotaDemands.FindStringSubmatch(message); match != nil {
		return New(appsv1.ReasonQuotaExceeded, "The namespace's quota says that each pod %s. Set that in the spec, or ask your provider.", Quote(match[1]))
	}
	if match := limitRange.FindString(message); match != "" {
		return New(appsv1.ReasonLimitRangeViolated, "It is outside the namespace's limits: %s. Change the spec to fit, or ask for other limits.", Quote(match))
	}
	return Cause{}
}

// shortfalls rewords three lists of the form "requests.cpu=4,requests.memory=1Gi".
func shortfalls(requested, used, limited string) string {
	usedOf, limitOf := amounts(used), amounts(limited)
	var parts []string
	for pair := range strings.SplitSeq(requested, ",") {
		name, amount, _ := strings.Cut(pair, "=")
		parts = append(parts, fmt.Sprintf("it needs %s more of %s, and %s of %s is in use", amount, strings.TrimPrefix(name, "requests."), usedOf[name], limitOf[name]))
	}
	return Quote(strings.Join(parts, "; "))
}

func amounts(list string) map[string]string {
	byName := map[string]string{}
	for pair := range strings.SplitSeq(list, ",") {
		name, amount, _ := strings.Cut(pair, "=")
		byName[name] = strings.TrimRight(amount, `;"]`)
	}
	return byName
}
