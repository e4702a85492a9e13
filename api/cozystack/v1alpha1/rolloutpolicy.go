package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// RolloutPolicy bounds the harm that a change of a definition can do.
type RolloutPolicy struct {
	// Canary selects the namespaces whose applications go first. No other starts until they are ready again.
	// +optional
	Canary *metav1.LabelSelector `json:"canary,omitempty"`
	// MaxUnavailable is how many applications may be upgrading at once: a number, or a percentage that is
	// rounded down to at least 1. The default is 10%.
	// +optional
	// +kubebuilder:validation:XIntOrString
	MaxUnavailable *intstr.IntOrString `json:"maxUnavailable,omitempty"`
	// MaxFailed is the number of failed upgrades at which the rollout halts. The default is 1.
	// +optional
	// +kubebuilder:validation:Minimum=1
	MaxFailed *int32 `json:"maxFailed,omitempty"`
}
