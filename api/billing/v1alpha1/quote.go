package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

const (
	// HoursInMonth is the time that an estimate is for: a twelfth of a year.
	HoursInMonth = 730
	// MaxQuoted is how many applications one Quote may hold.
	MaxQuoted = 100
	// CauseApplication, among the causes of a refused Quote, has the item of spec.applications that was refused as its field.
	CauseApplication metav1.CauseType = "ApplicationRefused"
)

// Quote asks what applications would cost in its namespace, and whether they fit the quota. Creating one returns
// the answer, and orders nothing.
//
// +kubebuilder:object:root=true
type Quote struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// Spec is the question.
	Spec QuoteSpec `json:"spec"`
	// Status is the answer.
	// +optional
	Status QuoteStatus `json:"status,omitzero"`
}

// OpenAPIModelName is the name of the kind's schema in the OpenAPI documents.
func (Quote) OpenAPIModelName() string { return "io.aenix.billing.v1alpha1.Quote" }

// QuoteSpec holds the orders and edits to price.
type QuoteSpec struct {
	// Applications are whole manifests. One that exists stands for the edit that kubectl apply would make.
	// +kubebuilder:pruning:PreserveUnknownFields
	Applications []runtime.RawExtension `json:"applications"`
	// Replace takes each manifest for all that its application will have, as kubectl replace does.
	// +optional
	Replace bool `json:"replace,omitempty"`
	// StartTimestamp is when the 730 hours begin, which decides the prices in effect. The default is now.
	// +optional
	StartTimestamp Time `json:"startTimestamp,omitzero"`
}

// Cost is what something comes to in 730 hours, at list prices.
type Cost struct {
	// MonthlyCost is an exact decimal. It is absent if there is no price list, or no telling what would be held.
	// +optional
	MonthlyCost string `json:"monthlyCost,omitempty"`
	// Incomplete is true if monthlyCost is absent, or leaves out something that has no price.
	// +optional
	Incomplete bool `json:"incomplete,omitempty"`
	// Unpriced are the resource types that monthlyCost leaves out.
	// +optional
	Unpriced []string `json:"unpriced,omitempty"`
}

// QuoteStatus is the cost and the fit of all the applications together.
type QuoteStatus struct {
	// Currency is set when there is a price list.
	// +optional
	Currency string `json:"currency,omitempty"`
	Cost     `json:",inline"`
	// Quota compares what the applications add with what the namespace has left.
	Quota Fit `json:"quota"`
	// Applications are in the order of the question.
	Applications []QuotedApplication `json:"applications"`
}

// Fit says whether orders and edits would pass the quotas of their namespace.
type Fit struct {
	// Fits is absent if there is no telling.
	// +optional
	Fits *bool `json:"fits,omitempty"`
	// Message says what is short, or why there is no telling.
	// +optional
	Message string `json:"message,omitempty"`
	// Needs has an item for each limit that the applications draw on.
	// +optional
	Needs []Need `json:"needs,omitempty"`
}

// Need is what applications add to one limit of a ResourceQuota. The amounts are quantities, such as 500m or 10Gi.
type Need struct {
	Quota    string `json:"quota"`
	Resource string `json:"resource"`
	Adds     string `json:"adds"`
	Left     string `json:"left"`
	Limit    string `json:"limit"`
}

// QuotedApplication is one application as it would be.
type QuotedApplication struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
	// Current is the cost of the application as it is now. It is set only if it exists.
	// +optional
	Current  *Cost `json:"current,omitempty"`
	Estimate `json:",inline"`
}

// Estimate is the cost of one application, with its parts.
type Estimate struct {
	// Plan is the plan that it is on, if any.
	// +optional
	Plan string `json:"plan,omitempty"`
	Cost `json:",inline"`
	// Parts are what a usage report would have for each type of its workloads.
	// +optional
	Parts []Part `json:"parts,omitempty"`
	// Notes say what the estimate assumes or lacks, and hold the warnings that the order would get.
	// +optional
	Notes []string `json:"notes,omitempty"`
}

// Part is the usage of one type of workloads, or of a plan.
type Part struct {
	Kind         string        `json:"kind"`
	Type         string        `json:"type"`
	Consumptions []Consumption `json:"consumptions"`
}
