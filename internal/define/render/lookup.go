package render

import (
	"cmp"
	"encoding/base64"

	"k8s.io/apimachinery/pkg/runtime"
)

// stored is what a cluster holds of a release.
type stored []Object

// store copies the objects that outlast an install, in the form in which the API server would return them.
func store(objects []Object, namespace string) stored {
	var kept stored
	for _, o := range objects {
		installed := !o.IsHook() || o.annotationHas("helm.sh/hook", "pre-install", "post-install")
		if !installed || o.annotationHas("helm.sh/hook-delete-policy", "hook-succeeded") || o.GetKind() == "CustomResourceDefinition" {
			continue
		}
		o = Part(runtime.DeepCopyJSON(o.Object))
		if !clusterScoped(o) {
			o.SetNamespace(cmp.Or(o.GetNamespace(), namespace))
		}
		if o.GetKind() == "Secret" {
			data := map[string]any{}
			for key, content := range o.SecretData() {
				data[key] = base64.StdEncoding.EncodeToString([]byte(content))
			}
			o.Object["data"] = data
			delete(o.Object, "stringData")
		}
		kept = append(kept, o)
	}
	return kept
}

// lookup is Helm's template function of that name.
func (s stored) lookup(apiVersion, kind, namespace, name string) (map[string]any, error) {
	items := []any{}
	for _, o := range s {
		inScope := namespace == "" || o.GetNamespace() == "" || o.GetNamespace() == namespace
		if !inScope || o.GetAPIVersion() != apiVersion || o.GetKind() != kind {
			continue
		}
		if name == "" {
			items = append(items, runtime.DeepCopyJSON(o.Object))
		} else if o.GetName() == name {
			return runtime.DeepCopyJSON(o.Object), nil
		}
	}
	if name != "" {
		return map[string]any{}, nil
	}
	return map[string]any{"apiVersion": apiVersion, "kind": kind + "List", "items": items}, nil
}
