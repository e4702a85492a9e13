package v1alpha1

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ApplicationRestore puts a backup's data into an application, once. Whoever creates it must be allowed to create that
// application, and with overwrite to update it too.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=apprestore
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Backup",type=string,JSONPath=`.spec.backupRef.name`
// +kubebuilder:printcolumn:name="Application",type=string,JSONPath=`.spec.applicationRef.name`
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type ApplicationRestore struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="a restore cannot change; make another"
	Spec ApplicationRestoreSpec `json:"spec"`
	// +optional
	Status ApplicationRestoreStatus `json:"status,omitzero"`
}

// ApplicationRestoreList is a list of ApplicationRestores.
//
// +kubebuilder:object:root=true
type ApplicationRestoreList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []ApplicationRestore `json:"items"`
}

func init() { kinds = append(kinds, &ApplicationRestore{}, &ApplicationRestoreList{}) }

// ApplicationRestoreSpec says what goes where.
type ApplicationRestoreSpec struct {
	BackupRef BackupReference `json:"backupRef"`
	// ApplicationRef names the application to restore into. If it does not exist, it is made from the backup's spec.
	ApplicationRef ApplicationReference `json:"applicationRef"`
	// Overwrite lets an application that exists be backed up, and then have its data replaced. Its spec stays.
	// +optional
	Overwrite bool `json:"overwrite,omitempty"`
	// Values change the spec of a new application, as a JSON merge patch.
	// +optional
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	Values *apiextensionsv1.JSON `json:"values,omitempty"`
}

// BackupReference names an ApplicationBackup in the same namespace.
type BackupReference struct {
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$`
	Name string `json:"name"`
}

// RestorePhase is the state of a restore. It is empty until the backup controller has seen it.
type RestorePhase string

// The phases of a restore, in order. No data is touched before Restoring.
const (
	RestorePending RestorePhase = "Pending"
	// RestoreVerifying means that the whole backup is being read, and compared with its checksum.
	RestoreVerifying RestorePhase = "Verifying"
	// RestorePreparing means that the application is being created, or backed up.
	RestorePreparing RestorePhase = "Preparing"
	RestoreRestoring RestorePhase = "Restoring"
	// RestoreFinishing means that the data is in, and that the application is yet to be ready again.
	RestoreFinishing RestorePhase = "Finishing"
	RestoreCompleted RestorePhase = "Completed"
	RestoreFailed    RestorePhase = "Failed"
)

// Finished reports whether the restore has come to an end, good or bad.
func (p RestorePhase) Finished() bool { return p == RestoreCompleted || p == RestoreFailed }

// ApplicationRestoreStatus is written by the backup controller alone.
type ApplicationRestoreStatus struct {
	// +optional
	Phase RestorePhase `json:"phase,omitempty"`
	// Reason is the cause of a failure in one word.
	// +optional
	Reason string `json:"reason,omitempty"`
	// Message says what the restore waits for, or why it failed and what state the application is in.
	// +optional
	Message string `json:"message,omitempty"`
	// SafetyBackup names the backup of the data that was overwritten.
	// +optional
	SafetyBackup string `json:"safetyBackup,omitempty"`
	// +optional
	StartedAt *metav1.Time `json:"startedAt,omitempty"`
	// +optional
	FinishedAt *metav1.Time `json:"finishedAt,omitempty"`
}
