package release

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"gomodules.xyz/jsonpatch/v2"
)

// Patch returns the JSON patch that turns before into after, or nil if they are the same. kube-apiserver
// refuses it with a conflict if the release has changed since before.
//
// An update would drop the fields that a newer Flux has and this build does not know, and a merge
// patch cannot carry a null inside the values.
func Patch(before, after *helmv2.HelmRelease) ([]byte, error) {
	ops := diffMap("/metadata/labels", before.Labels, after.Labels)
	ops = append(ops, diffMap("/metadata/annotations", before.Annotations, after.Annotations)...)
	if !slices.Equal(before.Finalizers, after.Finalizers) {
		ops = append(ops, jsonpatch.NewOperation("add", "/metadata/finalizers", append([]string{}, after.Finalizers...)))
	}
	switch old, next := before.Spec.Values, after.Spec.Values; {
	case next == nil && old != nil:
		ops = append(ops, jsonpatch.NewOperation("remove", "/spec/values", nil))
	case next != nil && (old == nil || !bytes.Equal(old.Raw, next.Raw)):
		ops = append(ops, jsonpatch.NewOperation("add", "/spec/values", json.RawMessage(next.Raw)))
	}
	specOps, err := diffSpec(before.Spec, after.Spec)
	if ops = append(ops, specOps...); err != nil || len(ops) == 0 {
		return nil, err
	}
	return json.Marshal(append(ops, jsonpatch.NewOperation("replace", "/metadata/resourceVersion", before.ResourceVersion)))
}

func diffSpec(before, after helmv2.HelmReleaseSpec) ([]jsonpatch.Operation, error) {
	before.Values, after.Values = nil, nil
	old, err := json.Marshal(before)
	if err != nil {
		return nil, err
	}
	next, err := json.Marshal(after)
	if err != nil {
		return nil, err
	}
	ops, err := jsonpatch.CreatePatch(old, next)
	for i := range ops {
		ops[i].Path = "/spec" + ops[i].Path
	}
	return ops, err
}

var escapeKey = strings.NewReplacer("~", "~0", "/", "~1")

func diffMap(path string, before, after map[string]string) (ops []jsonpatch.Operation) {
	if len(before) == 0 && len(after) > 0 {
		return []jsonpatch.Operation{jsonpatch.NewOperation("add", path, after)}
	}
	for key := range before {
		if _, kept := after[key]; !kept {
			ops = append(ops, jsonpatch.NewOperation("remove", path+"/"+escapeKey.Replace(key), nil))
		}
	}
	for key, value := range after {
		if old, had := before[key]; !had || old != value {
			ops = append(ops, jsonpatch.NewOperation("add", path+"/"+escapeKey.Replace(key), value))
		}
	}
	return ops
}
