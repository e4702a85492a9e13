package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
)

// CatalogName is the name of the one Catalog of each namespace.
const CatalogName = "default"

// Catalog is what a namespace is offered, and at which prices. It is worked out for each request.
//
// +kubebuilder:object:root=true
type Catalog struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// Currency is set when there is a price list.
	// +optional
	Currency string `json:"currency,omitempty"`
	// Offers are sorted by kind.
	Offers []Offer `json:"offers"`
	// Prices are those of the price list, less any for kinds that are not among the offers.
	// +optional
	Prices []chandlerv1.Price `json:"prices,omitempty"`
}

// OpenAPIModelName is the name of the kind's schema in the OpenAPI documents.
func (Catalog) OpenAPIModelName() string { return "io.aenix.billing.v1alpha1.Catalog" }

// Offer is a kind, with the estimate for an application that sets no field.
type Offer struct {
	Kind string `json:"kind"`
	// +optional
	Description string `json:"description,omitempty"`
	// Preview is true for a kind that has never been run on its real program.
	// +optional
	Preview bool `json:"preview,omitempty"`
	// Allowed is true if the caller has the right to order it.
	Allowed bool `json:"allowed"`
	// Unavailable says what it needs that the cluster lacks.
	// +optional
	Unavailable string `json:"unavailable,omitempty"`
	Estimate    `json:",inline"`
}
