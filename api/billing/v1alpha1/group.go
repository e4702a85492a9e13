// Package v1alpha1 holds UsageReport, Quote and Catalog, which are computed on request and never stored.
//
// +kubebuilder:object:generate=true
// +groupName=billing.aenix.io
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

var (
	// GroupVersion is the API group and version of these kinds.
	GroupVersion = schema.GroupVersion{Group: "billing.aenix.io", Version: "v1alpha1"}
	// Resource is where reports are created. The verb get on it, in a namespace, is the right to
	// read that tenant's usage.
	Resource = GroupVersion.WithResource("usagereports")
	// Quotes and Catalogs are the resources of those kinds. Both are in a namespace.
	Quotes   = GroupVersion.WithResource("quotes")
	Catalogs = GroupVersion.WithResource("catalogs")
)

// AddToScheme registers the kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &UsageReport{}, &Quote{}, &Catalog{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
