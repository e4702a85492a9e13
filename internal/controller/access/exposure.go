package access

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/definition"
	"github.com/chandler-io/chandler/internal/ownership"
)

// exposable is a kind of object that an application's Role can name.
type exposable struct {
	schema.GroupVersionKind
	resource string
	// exposure picks the kind's selectors from a definition.
	exposure func(*cozyv1.ApplicationDefinitionSpec) cozyv1.Exposure
}

var selectableKinds = []exposable{
	{corev1.SchemeGroupVersion.WithKind("Secret"), "secrets", func(s *cozyv1.ApplicationDefinitionSpec) cozyv1.Exposure { return s.Secrets }},
	{corev1.SchemeGroupVersion.WithKind("Service"), "services", func(s *cozyv1.ApplicationDefinitionSpec) cozyv1.Exposure { return s.Services }},
	{networkingv1.SchemeGroupVersion.WithKind("Ingress"), "ingresses", func(s *cozyv1.ApplicationDefinitionSpec) cozyv1.Exposure { return s.Ingresses }},
}

// monitorKind has no selectors: all of an application's monitors are exposed.
var monitorKind = exposable{GroupVersionKind: cozyv1.GroupVersion.WithKind("WorkloadMonitor"), resource: "workloadmonitors"}

func metadataOf(kind schema.GroupVersionKind) *metav1.PartialObjectMetadata {
	obj := &metav1.PartialObjectMetadata{}
	obj.SetGroupVersionKind(kind)
	return obj
}

// exposed returns the objects that the definition selects and the release owns, in a stable order. The
// result is good even with an error: an object whose owners cannot be read now stays as it was before.
func (r *reconciler) exposed(ctx context.Context, app application, owners *ownership.Checker, before []appsv1.ExposedResource) (resources []appsv1.ExposedResource, errs error) {
	for _, kind := range selectableKinds {
		selected, err := r.selected(ctx, app, kind)
		errs = errors.Join(errs, err)
		for _, obj := range selected {
			resource := appsv1.ExposedResource{Kind: kind.Kind, Name: obj.Name}
			owned, err := owners.Owns(ctx, &obj)
			if owned || (err != nil && slices.Contains(before, resource)) {
				resources = append(resources, resource)
			}
			errs = errors.Join(errs, err)
		}
	}
	return resources, errs
}

// selected returns the objects of one kind that match the definition's selectors, sorted by name.
func (r *reconciler) selected(ctx context.Context, app application, kind exposable) ([]metav1.PartialObjectMetadata, error) {
	selection, err := newSelection(kind.exposure(&app.definition.Spec), app.subject())
	if err != nil {
		return nil, fmt.Errorf("spec.%s of definition %s: %w", kind.resource, app.definition.Name, err)
	}
	var found []metav1.PartialObjectMetadata
	for _, include := range selection.include {
		candidates, err := r.candidates(ctx, app.release.Namespace, kind, include)
		if err != nil {
			return nil, err
		}
		found = append(found, candidates...)
	}
	found = slices.DeleteFunc(found, func(obj metav1.PartialObjectMetadata) bool { return !selection.matches(&obj) })
	slices.SortFunc(found, func(a, b metav1.PartialObjectMetadata) int { return strings.Compare(a.Name, b.Name) })
	return slices.CompactFunc(found, func(a, b metav1.PartialObjectMetadata) bool { return a.Name == b.Name }), nil
}

// candidates looks objects up by name where it can, and otherwise scans the namespace.
func (r *reconciler) candidates(ctx context.Context, namespace string, kind exposable, include selector) ([]metav1.PartialObjectMetadata, error) {
	var list metav1.PartialObjectMetadataList
	if len(include.names) == 0 {
		list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
		err := r.client.List(ctx, &list, client.InNamespace(namespace), client.MatchingLabelsSelector{Selector: include.labels}, client.UnsafeDisableDeepCopy)
		return list.Items, err
	}
	for _, name := range include.names {
		obj := metadataOf(kind.GroupVersionKind)
		if err := r.client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, obj); err == nil {
			list.Items = append(list.Items, *obj)
		} else if client.IgnoreNotFound(err) != nil {
			return nil, err
		}
	}
	return list.Items, nil
}

// selection is an Exposure with its templates filled in for one application.
type selection struct{ include, exclude []selector }

// selector matches the objects that have its labels and, if it has names, one of those.
type selector struct {
	labels labels.Selector
	names  []string
}

func (s selection) matches(obj metav1.Object) bool {
	matches := func(s selector) bool {
		return (len(s.names) == 0 || slices.Contains(s.names, obj.GetName())) && s.labels.Matches(labels.Set(obj.GetLabels()))
	}
	return slices.ContainsFunc(s.include, matches) && !slices.ContainsFunc(s.exclude, matches)
}

func newSelection(exposure cozyv1.Exposure, subject definition.Subject) (selection, error) {
	include, includeErr := newSelectors(exposure.Include, subject)
	exclude, excludeErr := newSelectors(exposure.Exclude, subject)
	return selection{include: include, exclude: exclude}, errors.Join(includeErr, excludeErr)
}

func newSelectors(templates []cozyv1.ResourceSelector, subject definition.Subject) (selectors []selector, errs error) {
	expand := func(text string) string {
		text, err := subject.Expand(text)
		errs = errors.Join(errs, err)
		return text
	}
	for _, template := range templates {
		filled := template.DeepCopy()
		for i, name := range filled.ResourceNames {
			filled.ResourceNames[i] = expand(name)
		}
		for key, value := range filled.MatchLabels {
			filled.MatchLabels[key] = expand(value)
		}
		for _, requirement := range filled.MatchExpressions {
			for i, value := range requirement.Values {
				requirement.Values[i] = expand(value)
			}
		}
		byLabels, err := metav1.LabelSelectorAsSelector(&filled.LabelSelector)
		errs = errors.Join(errs, err)
		selectors = append(selectors, selector{labels: byLabels, names: filled.ResourceNames})
	}
	return selectors, errs
}
