package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Condition types of an ApplicationDefinition.
const (
	// ConditionAccepted is false when the current spec is refused. Its message names the field.
	ConditionAccepted = "Accepted"
	// ConditionEstablished is true when kubectl can use the kind, in its last accepted form.
	ConditionEstablished = "Established"
	// ConditionRolledOut is true when every release that may follow the definition does.
	ConditionRolledOut = "RolledOut"
)

// Reasons of the RolledOut condition.
const (
	RolloutReasonComplete    = "Complete"
	RolloutReasonProgressing = "Progressing"
	RolloutReasonPaused      = "Paused"
	// RolloutReasonHalted means that maxFailed upgrades have failed, and no further one is started.
	RolloutReasonHalted = "Halted"
	// RolloutReasonFailed means that releases have failed, or cannot be written, and the rest is not held up.
	RolloutReasonFailed     = "Failed"
	RolloutReasonHeld       = "ChartSwitchNotAcknowledged"
	RolloutReasonFluxTooOld = "FluxTooOld"
)

// AcceptedFormat is the current format version of AcceptedDefinition.
const AcceptedFormat = 1

// ApplicationDefinitionStatus is written by the controller.
type ApplicationDefinitionStatus struct {
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// +optional
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// StoredVersions are the versions that releases may hold values in.
	// +optional
	StoredVersions []string `json:"storedVersions,omitempty"`
	// Rollout counts the kind's releases.
	// +optional
	Rollout *Rollout `json:"rollout,omitempty"`
	// FailedApplications names, as NAMESPACE/NAME, up to 100 applications that the present rollout has broken.
	// One that is deleted stays until the rollout ends, so that its deletion does not lift a halt.
	// +optional
	FailedApplications []string `json:"failedApplications,omitempty"`
	// RollingOutAgain is true while a form that has been rolled out in full is rolled out once more and has broken
	// nothing, as after an upgrade of Chandler. An undo can still return to such a form.
	// +optional
	RollingOutAgain bool `json:"rollingOutAgain,omitempty"`
	// FluxWaits says why Flux must wait for the chart's objects, if the controller has found that it must.
	// +optional
	FluxWaits string `json:"fluxWaits,omitempty"`
	// Accepted is the last valid form of the definition, and the one that is served.
	// +optional
	Accepted *AcceptedDefinition `json:"accepted,omitempty"`
}

// Rollout tells how far a definition's settings have reached its releases.
type Rollout struct {
	// Total is the number of releases.
	Total int32 `json:"total"`
	// Updated releases have the definition's settings. One that was ready before it got them has been ready since.
	Updated int32 `json:"updated"`
	// Updating releases have been given the settings, and are yet to be ready again.
	// +optional
	Updating int32 `json:"updating,omitempty"`
	// Failed releases were ready before they were given the settings, and are broken now.
	// +optional
	Failed int32 `json:"failed,omitempty"`
	// Pinned releases stay where their appVersion holds them.
	Pinned int32 `json:"pinned"`
	// Held releases are on another chart, and wait for the switch to be acknowledged.
	Held int32 `json:"held"`
}

// AcceptedDefinition is a snapshot of a valid definition.
type AcceptedDefinition struct {
	// Format is the version of this record's layout.
	Format int32 `json:"format"`
	// Generation is the definition's generation when the snapshot was taken.
	Generation int64 `json:"generation"`
	// Annotations are those that affect releases.
	// +optional
	Annotations map[string]string `json:"annotations,omitempty"`
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	Spec ApplicationDefinitionSpec `json:"spec"`
}

// Served returns the definition in its last accepted form, or nil if it has none. The result shares
// memory with d.
func (d *ApplicationDefinition) Served() *ApplicationDefinition {
	accepted := d.Status.Accepted
	if accepted == nil {
		return nil
	}
	served := *d
	served.Generation, served.Annotations, served.Spec = accepted.Generation, accepted.Annotations, accepted.Spec
	return &served
}
