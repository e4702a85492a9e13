package quote

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
	"github.com/chandler-io/chandler/internal/definition"
)

// order is one item of a Quote: a new application, or an edit of one.
type order struct {
	path     *field.Path
	kind     *definition.Kind
	manifest *unstructured.Unstructured
	replace  bool
}

func (o order) resource() schema.GroupVersionResource {
	return o.manifest.GroupVersionKind().GroupVersion().WithResource(o.kind.CRD.Spec.Names.Plural)
}

// readOrders checks all that is needed to send each manifest to the engine, which checks the rest.
func readOrders(spec billingv1.QuoteSpec, namespace string, kinds []*definition.Kind) (orders []order, errs field.ErrorList) {
	items := field.NewPath("spec", "applications")
	if start := spec.StartTimestamp; start.Malformed != "" || (!start.IsZero() && start.Unix() < 0) {
		errs = append(errs, field.Invalid(field.NewPath("spec", "startTimestamp"), field.OmitValueType{}, "must be a time such as 2026-11-01T00:00:00Z"))
	}
	switch n := len(spec.Applications); {
	case n == 0:
		return nil, append(errs, field.Required(items, "give the manifest of an application"))
	case n > billingv1.MaxQuoted:
		return nil, append(errs, field.TooMany(items, n, billingv1.MaxQuoted))
	}
	for i, item := range spec.Applications {
		o := order{path: items.Index(i), replace: spec.Replace}
		problem := o.read(item.Raw, namespace, kinds)
		if problem == nil && slices.ContainsFunc(orders, o.sameApplication) {
			problem = field.Duplicate(o.path.Child("metadata", "name"), o.manifest.GetName())
		}
		if problem != nil {
			errs = append(errs, problem)
			continue
		}
		orders = append(orders, o)
	}
	return orders, errs
}

func (o *order) sameApplication(other order) bool {
	return o.kind == other.kind && o.manifest.GetName() != "" && o.manifest.GetName() == other.manifest.GetName()
}

// read sets the order's manifest and kind.
func (o *order) read(raw []byte, namespace string, kinds []*definition.Kind) *field.Error {
	o.manifest = &unstructured.Unstructured{}
	if err := utiljson.Unmarshal(raw, &o.manifest.Object); err != nil || o.manifest.Object == nil {
		return field.Invalid(o.path, field.OmitValueType{}, "must be the manifest of an application")
	}
	if problem := o.findKind(kinds); problem != nil {
		return problem
	}
	metadata, name := o.path.Child("metadata"), o.manifest.GetName()
	if own := o.manifest.GetNamespace(); own != "" && own != namespace {
		return field.Invalid(metadata.Child("namespace"), own, "must be empty, or the Quote's own: "+namespace)
	}
	if name == "" && o.manifest.GetGenerateName() == "" {
		return field.Required(metadata.Child("name"), "must be a string; put a name such as 1 or no in quotes")
	}
	if problems := content.IsPathSegmentName(name); len(problems) > 0 {
		return field.Invalid(metadata.Child("name"), name, strings.Join(problems, ", "))
	}
	// A manifest may have been saved from a cluster.
	delete(o.manifest.Object, "status")
	for _, key := range []string{"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields"} {
		unstructured.RemoveNestedField(o.manifest.Object, "metadata", key)
	}
	return nil
}

func (o *order) findKind(kinds []*definition.Kind) *field.Error {
	named := o.manifest.GroupVersionKind()
	i := slices.IndexFunc(kinds, func(k *definition.Kind) bool { return k.CRD.Spec.Names.Kind == named.Kind })
	if i < 0 {
		return field.Invalid(o.path.Child("kind"), o.manifest.GetKind(), `there is no such kind of application; "chandler catalog" lists them`)
	}
	o.kind = kinds[i]
	var served []string
	for _, version := range definition.ServedVersions(o.kind.Definition) {
		served = append(served, o.kind.CRD.Spec.Group+"/"+version)
	}
	if !slices.Contains(served, o.manifest.GetAPIVersion()) {
		return field.NotSupported(o.path.Child("apiVersion"), o.manifest.GetAPIVersion(), served)
	}
	return nil
}
