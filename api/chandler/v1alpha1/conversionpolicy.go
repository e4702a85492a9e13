package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ConversionPolicyFinalizer holds a policy for as long as its CRD needs it.
const ConversionPolicyFinalizer = "chandler.io/conversion-in-use"

// ConditionReady is true when a CRD converts by the current rules of its policy, or a BackupLocation or BackupPlan works.
const ConditionReady = "Ready"

// Reasons of a ConversionPolicy's Ready condition.
const (
	ReasonConverting     = "Converting"
	ReasonCRDNotFound    = "CRDNotFound"
	ReasonInvalidRules   = "InvalidRules"
	ReasonForeignWebhook = "ForeignWebhook"
	ReasonNotConnected   = "NotConnected"
	ReasonInUse          = "InUse"
)

// AcceptedRulesFormat is the current format version of AcceptedRules.
const AcceptedRulesFormat = 1

// ConversionPolicy converts the objects of the CustomResourceDefinition of the same name by rules.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=".status.conditions[?(@.type=='Ready')].status"
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=".status.conditions[?(@.type=='Ready')].reason"
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=".status.conditions[?(@.type=='Ready')].message"
type ConversionPolicy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec ConversionPolicySpec `json:"spec"`
	// +optional
	Status ConversionPolicyStatus `json:"status,omitzero"`
}

// ConversionPolicyList is a list of ConversionPolicies.
//
// +kubebuilder:object:root=true
type ConversionPolicyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ConversionPolicy `json:"items"`
}

func init() { kinds = append(kinds, &ConversionPolicy{}, &ConversionPolicyList{}) }

// ConversionPolicySpec holds the rules of one CRD.
type ConversionPolicySpec struct {
	// Rules must join all versions of the CRD.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=32
	Rules []ConversionRule `json:"rules"`
	// TakeOver allows Chandler to replace a conversion webhook that the CRD already has.
	// +optional
	TakeOver bool `json:"takeOver,omitempty"`
}

// ConversionPolicyStatus is written by the controller.
type ConversionPolicyStatus struct {
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// +optional
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// Accepted holds the last rules that compiled. They stay in use while those of the spec do not.
	// +optional
	Accepted *AcceptedRules `json:"accepted,omitempty"`
}

// AcceptedRules is a snapshot of valid rules.
type AcceptedRules struct {
	// Format is the version of this record's layout.
	Format int32            `json:"format"`
	Rules  []ConversionRule `json:"rules"`
}
