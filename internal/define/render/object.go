package render

import (
	"encoding/base64"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Object is one thing that a chart installs.
type Object struct {
	unstructured.Unstructured
	// subchart is the name of the subchart that it comes from, or empty for the chart's own.
	subchart string
}

// Part returns a map within an object, such as a container, as an object, so that it can be read in the same way.
func Part(v any) Object {
	content, _ := v.(map[string]any)
	return Object{Unstructured: unstructured.Unstructured{Object: content}}
}

// ID gives the object's kind and name.
func (o Object) ID() string { return o.GetKind() + " " + o.GetName() }

// Text returns a field, or nothing if it is not text.
func (o Object) Text(fields ...string) string {
	text, _ := o.Value(fields...).(string)
	return text
}

// Value returns a field, or nil.
func (o Object) Value(fields ...string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(o.Object, fields...)
	return value
}

// List returns the items of a list of maps.
func (o Object) List(fields ...string) []Object {
	items, _ := o.Value(fields...).([]any)
	parts := make([]Object, len(items))
	for i, item := range items {
		parts[i] = Part(item)
	}
	return parts
}

// StringMap returns a map of labels or data, without the entries that are not text.
func (o Object) StringMap(fields ...string) map[string]string {
	entries, _ := o.Value(fields...).(map[string]any)
	texts := map[string]string{}
	for key, value := range entries {
		if text, isText := value.(string); isText {
			texts[key] = text
		}
	}
	return texts
}

// Pod returns the template of the pods that an object runs. It is empty if there are none.
func (o Object) Pod() Object {
	switch o.GetKind() {
	case "Pod":
		return o
	case "CronJob":
		return Part(o.Value("spec", "jobTemplate", "spec", "template"))
	}
	return Part(o.Value("spec", "template"))
}

// SecretData returns what a Secret holds, decoded.
func (o Object) SecretData() map[string]string {
	data := o.StringMap("stringData")
	for key, encoded := range o.StringMap("data") {
		if _, overridden := data[key]; overridden {
			continue
		}
		data[key] = encoded
		if decoded, err := base64.StdEncoding.DecodeString(encoded); err == nil {
			data[key] = string(decoded)
		}
	}
	return data
}

// IsHook reports whether Helm makes the object at some event, and not as a part of the release.
func (o Object) IsHook() bool { return o.Text("metadata", "annotations", "helm.sh/hook") != "" }

// IsKept reports whether Helm leaves the object when the chart no longer has it.
func (o Object) IsKept() bool { return o.annotationHas("helm.sh/resource-policy", "keep") }

// annotationHas reports whether an annotation, which is a list with commas, has one of some words.
func (o Object) annotationHas(key string, words ...string) bool {
	for word := range strings.SplitSeq(strings.ToLower(o.Text("metadata", "annotations", key)), ",") {
		if slices.Contains(words, strings.TrimSpace(word)) {
			return true
		}
	}
	return false
}

// Find returns the object of the same kind and name as o.
func Find(objects []Object, o Object) (Object, bool) {
	for _, other := range objects {
		if other.GetKind() == o.GetKind() && other.GetName() == o.GetName() {
			return other, true
		}
	}
	return Object{}, false
}

func has(objects []Object, o Object) bool {
	_, found := Find(objects, o)
	return found
}
