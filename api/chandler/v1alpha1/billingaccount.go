package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

const (
	// AccountFormat is the current format version of a BillingAccountSpec.
	AccountFormat = 1
	// SinceAnnotation holds the time, in RFC 3339 form, since which a namespace's name has stood for its present tenant.
	// The controller sets it to the time of creation, which a restore would otherwise reset.
	SinceAnnotation = "chandler.io/since"
)

// BillingAccount remembers a tenant directly below the root, so that it can be invoiced after it is deleted.
// Chandler writes it from the tenant's spec.billing.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:printcolumn:name="Customer",type=string,JSONPath=`.spec.customer.name`
// +kubebuilder:printcolumn:name="Since",type=string,JSONPath=`.spec.since`
// +kubebuilder:printcolumn:name="Until",type=string,JSONPath=`.spec.until`
type BillingAccount struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec BillingAccountSpec `json:"spec"`
}

// BillingAccountSpec describes one holder of a tenant's name.
type BillingAccountSpec struct {
	// Format is the version of this layout.
	Format int32 `json:"format"`
	// Tenant is the namespace.
	Tenant string `json:"tenant"`
	// Since is the namespace's annotation chandler.io/since.
	Since metav1.Time `json:"since"`
	// Until is set once the tenant has been deleted.
	// +optional
	Until *metav1.Time `json:"until,omitempty"`
	// +optional
	Customer     Customer  `json:"customer,omitzero"`
	NamespaceUID types.UID `json:"namespaceUID"`
	// ReleaseUID is that of the HelmRelease that customer was read from.
	// +optional
	ReleaseUID types.UID `json:"releaseUID,omitempty"`
}

// Customer is a tenant's spec.billing.
type Customer struct {
	// +optional
	Name string `json:"name,omitempty"`
	// +optional
	Reference string `json:"reference,omitempty"`
	// DiscountPercent is a decimal from 0 to 100.
	// +optional
	DiscountPercent string `json:"discountPercent,omitempty"`
}

// BillingAccountList is a list of BillingAccounts.
//
// +kubebuilder:object:root=true
type BillingAccountList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []BillingAccount `json:"items"`
}

func init() { kinds = append(kinds, &BillingAccount{}, &BillingAccountList{}) }
