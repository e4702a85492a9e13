package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// WorkloadMonitor selects pods, claims and load balancers in its namespace, says what they are, and
// counts the pods that are ready.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Kind",type=string,JSONPath=`.spec.kind`
// +kubebuilder:printcolumn:name="Type",type=string,JSONPath=`.spec.type`
// +kubebuilder:printcolumn:name="Version",type=string,JSONPath=`.spec.version`
// +kubebuilder:printcolumn:name="Replicas",type=integer,JSONPath=`.spec.replicas`
// +kubebuilder:printcolumn:name="MinReplicas",type=integer,JSONPath=`.spec.minReplicas`
// +kubebuilder:printcolumn:name="Available",type=integer,JSONPath=`.status.availableReplicas`
// +kubebuilder:printcolumn:name="Observed",type=integer,JSONPath=`.status.observedReplicas`
// +kubebuilder:printcolumn:name="Operational",type=boolean,JSONPath=`.status.operational`
type WorkloadMonitor struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec WorkloadMonitorSpec `json:"spec"`
	// +optional
	Status WorkloadMonitorStatus `json:"status,omitzero"`
}

// WorkloadMonitorList is a list of WorkloadMonitors.
//
// +kubebuilder:object:root=true
type WorkloadMonitorList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []WorkloadMonitor `json:"items"`
}

func init() { kinds = append(kinds, &WorkloadMonitor{}, &WorkloadMonitorList{}) }

// WorkloadMonitorSpec chooses objects and names their role.
type WorkloadMonitorSpec struct {
	// Selector holds the labels that an object must have. An empty one selects the whole namespace.
	// +kubebuilder:validation:MaxProperties=64
	Selector map[string]string `json:"selector"`
	// Kind is the service that the objects belong to, such as redis.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	Kind string `json:"kind,omitempty"`
	// Type is their role in it, such as sentinel.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	Type string `json:"type,omitempty"`
	// Version is shown to users and has no effect.
	// +optional
	Version string `json:"version,omitempty"`
	// MinReplicas is how many pods must be ready for the monitor to be operational.
	// +optional
	// +kubebuilder:validation:Minimum=0
	MinReplicas *int32 `json:"minReplicas,omitempty"`
	// Replicas is how many pods are wanted. It is shown to users and has no effect.
	// +optional
	// +kubebuilder:validation:Minimum=0
	Replicas *int32 `json:"replicas,omitempty"`
}

// WorkloadMonitorStatus counts the selected pods.
type WorkloadMonitorStatus struct {
	// ObservedGeneration is the generation that the counts are for.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// AvailableReplicas is the number of pods that are ready and not terminating.
	// +optional
	AvailableReplicas int32 `json:"availableReplicas"`
	// ObservedReplicas is the number of pods that have not finished.
	// +optional
	ObservedReplicas int32 `json:"observedReplicas"`
	// Operational is true while at least minReplicas pods are available.
	// +optional
	Operational bool `json:"operational"`
}
