package migrate

import (
	"context"
	"encoding/json"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/chandler-io/chandler/internal/conversion"
)

// owners moves managedFields out of the versions that are on their way out. Server-side apply fails on an object
// whose managedFields name a version that has been removed.
type owners struct {
	to schema.GroupVersion
	// staying are the apiVersions whose entries are left alone.
	staying []string
	// converter is nil if the rules are unknown. Fields then keep their owner only if they keep their place.
	converter *conversion.Converter
}

// newOwners keeps the entries of the version migrated to, and of any newer one that is served, not deprecated
// and was never stored.
func (m *migration) newOwners(stored []string, converter *conversion.Converter) *owners {
	o := &owners{to: m.resource.GroupVersion(), converter: converter}
	for _, v := range m.kind.CRD.Spec.Versions {
		newer := version.CompareKubeAwareVersionStrings(v.Name, o.to.Version) > 0
		if v.Name == o.to.Version || (newer && v.Served && !v.Deprecated && !slices.Contains(stored, v.Name)) {
			o.staying = append(o.staying, o.to.Group+"/"+v.Name)
		}
	}
	return o
}

func (o *owners) outdated(entry metav1.ManagedFieldsEntry) bool {
	return !slices.Contains(o.staying, entry.APIVersion)
}

// moveOwners rewrites the managedFields of each object that needs it.
func (m *migration) moveOwners(ctx context.Context, o *owners) error {
	var keys []client.ObjectKey
	err := m.Each(ctx, m.kind, func(obj *unstructured.Unstructured) error {
		if slices.ContainsFunc(obj.GetManagedFields(), o.outdated) {
			keys = append(keys, client.ObjectKeyFromObject(obj))
		}
		return nil
	})
	if err != nil {
		return err
	}
	return m.run(ctx, pass{what: "objects' field owners " + m.verb("moved to "+o.to.Version), keys: keys, write: func(ctx context.Context, key client.ObjectKey) error {
		obj, err := m.objects.Namespace(key.Namespace).Get(ctx, key.Name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		entries, err := o.move(obj)
		if err != nil {
			return err
		}
		if len(entries) == 0 {
			entries = make([]metav1.ManagedFieldsEntry, 1) // an empty list would mean "no change"
		}
		patch, err := json.Marshal(map[string]any{"metadata": map[string]any{"resourceVersion": obj.GetResourceVersion(), "managedFields": entries}})
		if err != nil {
			return err
		}
		return m.patch(ctx, key, patch)
	}})
}

// move returns the managedFields of an object, given in the version migrated to, with no outdated entry.
func (o *owners) move(obj *unstructured.Unstructured) ([]metav1.ManagedFieldsEntry, error) {
	entries := slices.DeleteFunc(obj.GetManagedFields(), o.outdated)
	for _, entry := range obj.GetManagedFields() {
		if !o.outdated(entry) {
			continue
		}
		owned, err := o.convert(entry, obj.Object)
		if err != nil {
			return nil, err
		}
		entry.APIVersion = o.to.String()
		// A manager that has updated through both versions must end with one entry.
		if i := slices.IndexFunc(entries, func(e metav1.ManagedFieldsEntry) bool { return sameManager(e, entry) }); i >= 0 {
			others, err := fieldsOf(entries[i])
			if err != nil {
				return nil, err
			}
			entry, owned, entries = entries[i], owned.Union(others), slices.Delete(entries, i, i+1)
		}
		if !owned.Empty() {
			raw, err := owned.ToJSON()
			if err != nil {
				return nil, err
			}
			entry.FieldsV1 = metav1.NewFieldsV1(string(raw))
			entries = append(entries, entry)
		}
	}
	return entries, nil
}

func sameManager(a, b metav1.ManagedFieldsEntry) bool {
	return a.Manager == b.Manager && a.Operation == b.Operation && a.Subresource == b.Subresource && a.APIVersion == b.APIVersion
}

func fieldsOf(entry metav1.ManagedFieldsEntry) (*fieldpath.Set, error) {
	set := fieldpath.NewSet()
	if entry.FieldsV1 == nil {
		return set, nil
	}
	return set, set.FromJSON(entry.FieldsV1.GetRawReader())
}

// convert returns the fields of obj that an outdated entry stands for.
func (o *owners) convert(entry metav1.ManagedFieldsEntry, obj map[string]any) (*fieldpath.Set, error) {
	owned, err := fieldsOf(entry)
	if err != nil {
		return nil, err
	}
	if o.converter != nil {
		owned = o.converter.ConvertOwned(owned, schema.FromAPIVersionAndKind(entry.APIVersion, "").Version, o.to.Version)
	}
	present := fieldpath.NewSet()
	for path := range owned.All() {
		if has(obj, path) {
			present.Insert(path.Copy())
		}
	}
	return present, nil
}

// has reports whether an object has a value at a path. It looks no further than the path's first list.
func has(value any, path fieldpath.Path) bool {
	if len(path) == 0 {
		return true
	}
	if path[0].FieldName == nil {
		_, isList := value.([]any)
		return isList
	}
	object, _ := value.(map[string]any)
	child, ok := object[*path[0].FieldName]
	return ok && has(child, path[1:])
}
