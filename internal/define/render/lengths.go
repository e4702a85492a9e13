package render

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

const (
	maxLabel    = validation.DNS1123LabelMaxLength
	maxPortName = 15
	// suffixed is what the controllers of StatefulSets and CronJobs leave of a label: they add a dash, and ten
	// characters of a revision's hash or a time.
	suffixed = maxLabel - 11
)

// maxNames has the kinds whose names must be shorter than a DNS subdomain. A Job's is a label of its pods.
var maxNames = map[string]int{"Service": maxLabel, "Namespace": maxLabel, "Job": maxLabel, "StatefulSet": suffixed, "CronJob": suffixed}

// tooLong says which text of an object, or of what Kubernetes derives from it, is too long. It looks only at those that
// the application's name has a part in, which is known by how it starts.
func tooLong(o Object, stem string) (cause string) {
	check := func(what, text string, limit int) {
		if cause == "" && len(text) > limit && strings.Contains(text, stem[:ShortestName-1]) {
			cause = fmt.Sprintf("%s of a %s would be longer than %d characters", what, o.GetKind(), limit)
		}
	}
	if o.GetKind() == "CustomResourceDefinition" {
		return ""
	}
	check("the name", o.GetName(), cmp.Or(maxNames[o.GetKind()], validation.DNS1123SubdomainMaxLength))
	if completions, _ := o.Value("spec", "completions").(float64); o.Text("spec", "completionMode") == "Indexed" {
		check("the host name of a pod", fmt.Sprintf("%s-%d", o.GetName(), int(completions)-1), maxLabel)
	}
	check("the serviceName", o.Text("spec", "serviceName"), maxLabel)
	for _, claim := range o.List("spec", "volumeClaimTemplates") {
		check("the name of a volume", claim.GetName(), maxLabel)
	}
	if o.GetKind() == "Service" {
		checkLabels(o.StringMap("spec", "selector"), check)
		for _, port := range o.List("spec", "ports") {
			check("the name of a port", port.Text("name"), maxLabel)
		}
	}
	for _, rule := range o.List("spec", "rules") {
		for label := range strings.SplitSeq(rule.Text("host"), ".") {
			check("a part of a host name", label, maxLabel)
		}
	}
	checkPod(Part(o.Pod().Value("spec")), check)
	checkMetadata(o.Object, check)
	return cause
}

type lengthCheck func(what, text string, limit int)

func checkPod(spec Object, check lengthCheck) {
	check("the host name of a pod", spec.Text("hostname"), maxLabel)
	check("the subdomain of a pod", spec.Text("subdomain"), maxLabel)
	for _, volume := range spec.List("volumes") {
		check("the name of a volume", volume.Text("name"), maxLabel)
	}
	for _, container := range append(spec.List("containers"), spec.List("initContainers")...) {
		check("the name of a container", container.Text("name"), maxLabel)
		for _, port := range container.List("ports") {
			check("the name of a port", port.Text("name"), maxPortName)
		}
	}
}

// checkMetadata checks labels and annotations at any depth, and so those of templates and selectors too.
func checkMetadata(v any, check lengthCheck) {
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			checkMetadata(item, check)
		}
	case map[string]any:
		checkLabels(Part(v).StringMap("metadata", "labels"), check)
		checkLabels(Part(v).StringMap("matchLabels"), check)
		for key := range Part(v).StringMap("metadata", "annotations") {
			check("the key of an annotation", key[strings.LastIndex(key, "/")+1:], maxLabel)
		}
		for _, key := range slices.Sorted(maps.Keys(v)) {
			checkMetadata(v[key], check)
		}
	}
}

func checkLabels(labels map[string]string, check lengthCheck) {
	for key, value := range labels {
		check("a label", key[strings.LastIndex(key, "/")+1:], maxLabel)
		check("a label", value, maxLabel)
	}
}
