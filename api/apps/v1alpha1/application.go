// Package v1alpha1 holds the shape that all application kinds share. The kinds themselves come from
// ApplicationDefinitions at run time, so there is nothing to register in a scheme.
//
// +kubebuilder:object:generate=true
// +kubebuilder:skip
package v1alpha1

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	// DefaultGroup is the API group of application kinds, unless the platform renames it.
	DefaultGroup = "apps.cozystack.io"
	// DefaultVersion is the version of a kind whose definition lists none.
	DefaultVersion = "v1alpha1"
	// Category lets "kubectl get apps" list every kind.
	Category = "apps"
)

// A HelmRelease is an application exactly when it carries these three labels. Their keys stay the
// same when the group is renamed.
const (
	GroupLabel = "apps.cozystack.io/application.group"
	KindLabel  = "apps.cozystack.io/application.kind"
	NameLabel  = "apps.cozystack.io/application.name"
)

// Condition types of an application.
const (
	// ConditionReady is true while the current spec is applied and its workloads are operational.
	ConditionReady = "Ready"
	// ConditionReleased tells how the last Helm install or upgrade ended.
	ConditionReleased = "Released"
	// ConditionWorkloadsReady is true while each of the application's monitors is operational.
	ConditionWorkloadsReady = "WorkloadsReady"
	// ConditionSuspended is present while the HelmRelease is suspended.
	ConditionSuspended = "Suspended"
)

// Application is an object of any application kind.
type Application struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// AppVersion pins the chart version.
	AppVersion string `json:"appVersion,omitempty"`
	// Paused stops every pod. Volumes, passwords and addresses stay.
	Paused *bool `json:"paused,omitempty"`
	// Protected refuses the deletion of the application, and of each Tenant and namespace above it.
	Protected *bool `json:"protected,omitempty"`
	// Spec is the chart's values.
	Spec   *apiextensionsv1.JSON `json:"spec,omitempty"`
	Status ApplicationStatus     `json:"status,omitzero"`
}

// IsPaused reports whether an application is paused or being paused, by its own field or by its tenant's suspension.
func (a *Application) IsPaused() bool {
	ready := meta.FindStatusCondition(a.Status.Conditions, ConditionReady)
	return (a.Paused != nil && *a.Paused) || (ready != nil && ready.Reason == ReasonPaused)
}

// ApplicationStatus is derived from the HelmRelease and cannot be written.
type ApplicationStatus struct {
	// ObservedGeneration is the last generation that Flux acted on.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Phase sums up the Ready condition in one word.
	Phase Phase `json:"phase,omitempty"`
	// Version is the chart version that runs.
	Version    string             `json:"version,omitempty"`
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// Resources are the objects that the application's users may read.
	Resources []ExposedResource `json:"resources,omitempty"`
	// LastBackup is the time of the newest good backup.
	LastBackup *metav1.Time `json:"lastBackup,omitempty"`
	// TenantStatus is empty unless the application is a tenant.
	TenantStatus `json:",inline"`
}

// TenantStatus is the part of the status that only tenants have. Its amounts are by the fields of spec.quota.
type TenantStatus struct {
	// Namespace is the one that the tenant has made.
	Namespace string `json:"namespace,omitempty"`
	// Used is what the tenant holds. At and below a reseller, that includes the tenants below it.
	Used map[string]resource.Quantity `json:"used,omitempty"`
	// Delegated is how much of its quota has gone to the tenants below it.
	Delegated map[string]resource.Quantity `json:"delegated,omitempty"`
	// SubTenants counts the tenants below it, at any depth.
	SubTenants int `json:"subTenants,omitempty"`
	// Suspended is set while it, or a tenant above it, is suspended.
	Suspended bool `json:"suspended,omitempty"`
	// SuspendedFrom is the namespace in which one must be able to edit tenants to lift that.
	SuspendedFrom string `json:"suspendedFrom,omitempty"`
}

// ExposedResource names an object in the application's namespace.
type ExposedResource struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
}
