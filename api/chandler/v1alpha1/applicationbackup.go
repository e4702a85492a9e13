package v1alpha1

import (
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

const (
	// BackupFinalizer keeps an ApplicationBackup until its files have been removed, or are known to stay.
	BackupFinalizer = "chandler.io/backup"
	// BackupPlanLabel on an ApplicationBackup names the plan whose retention applies to it.
	BackupPlanLabel = "chandler.io/backup-plan"
	// StoredAsAnnotation, as LOCATION/PATH, makes a new ApplicationBackup stand for files that are in a store already.
	// It counts only if those belong to the backup's namespace.
	StoredAsAnnotation = "chandler.io/stored-as"
)

// ApplicationReference names an application in the same namespace.
type ApplicationReference struct {
	// Kind is as manifests spell it, such as Postgres.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[A-Z][A-Za-z0-9]*$`
	Kind string `json:"kind"`
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$`
	Name string `json:"name"`
}

// String returns the reference as commands take it, such as postgres/db.
func (r ApplicationReference) String() string { return strings.ToLower(r.Kind) + "/" + r.Name }

// ApplicationBackup is one copy of an application's data. It outlives the application. Deleting it deletes the copy,
// but deleting its namespace does not.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=appbackup
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Kind",type=string,JSONPath=`.spec.applicationRef.kind`
// +kubebuilder:printcolumn:name="Application",type=string,JSONPath=`.spec.applicationRef.name`
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.reason`
// +kubebuilder:printcolumn:name="Size",type=integer,JSONPath=`.status.size`
// +kubebuilder:printcolumn:name="Started",type=date,JSONPath=`.status.startedAt`
type ApplicationBackup struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="a backup cannot change; make another"
	Spec ApplicationBackupSpec `json:"spec"`
	// +optional
	Status ApplicationBackupStatus `json:"status,omitzero"`
}

// ApplicationBackupList is a list of ApplicationBackups.
//
// +kubebuilder:object:root=true
type ApplicationBackupList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []ApplicationBackup `json:"items"`
}

func init() { kinds = append(kinds, &ApplicationBackup{}, &ApplicationBackupList{}) }

// ApplicationBackupSpec says what to back up.
type ApplicationBackupSpec struct {
	ApplicationRef ApplicationReference `json:"applicationRef"`
}

// BackupPhase is the state of a backup. It is empty until the backup controller has seen it.
type BackupPhase string

// The phases of a backup.
const (
	// BackupPending means that it waits for its turn.
	BackupPending BackupPhase = "Pending"
	BackupRunning BackupPhase = "Running"
	// BackupCompleted means that the dump exited with 0, and that the store holds all of it.
	BackupCompleted BackupPhase = "Completed"
	BackupFailed    BackupPhase = "Failed"
	// BackupLost means that it was completed, and that its files or its key are missing now. It recovers if they return.
	BackupLost BackupPhase = "Lost"
)

// Finished reports whether the backup has come to an end, good or bad.
func (p BackupPhase) Finished() bool { return p.Taken() || p == BackupFailed }

// Taken reports whether the backup was completed, whatever has become of it since.
func (p BackupPhase) Taken() bool { return p == BackupCompleted || p == BackupLost }

// ApplicationBackupStatus is written by the backup controller alone.
type ApplicationBackupStatus struct {
	// +optional
	Phase BackupPhase `json:"phase,omitempty"`
	// Reason is the cause of a failure or a loss in one word, and Message says more.
	// +optional
	Reason string `json:"reason,omitempty"`
	// +optional
	Message string `json:"message,omitempty"`
	// Location names the BackupLocation that holds the files.
	// +optional
	Location string `json:"location,omitempty"`
	// Path is the name of the files in that location, without their endings. A failed backup has none once they are gone.
	// +optional
	Path string `json:"path,omitempty"`

	BackupContent `json:",inline"`
}

// BackupContent tells what a backup holds. The store has a copy of it beside the dump.
type BackupContent struct {
	// StartedAt is when the dump began, and so the time of its data.
	// +optional
	StartedAt *metav1.Time `json:"startedAt,omitempty"`
	// +optional
	FinishedAt *metav1.Time `json:"finishedAt,omitempty"`
	// Size is that of the stored dump, in bytes.
	// +optional
	Size int64 `json:"size,omitempty"`
	// DumpSize is that of the dump before it was compressed.
	// +optional
	DumpSize int64 `json:"dumpSize,omitempty"`
	// Checksum is that of the stored dump, as sha256:HEX.
	// +optional
	Checksum string `json:"checksum,omitempty"`
	// KeyID tells which of the location's keys opens it.
	// +optional
	KeyID string `json:"keyID,omitempty"`
	// Application is the application as it was then.
	// +optional
	Application *BackedUpApplication `json:"application,omitempty"`
}

// BackedUpApplication is what a restore needs to make the application again.
type BackedUpApplication struct {
	// UID tells it from earlier and later applications of the same name.
	UID types.UID `json:"uid"`
	// Version is the API version that Spec is in.
	Version string `json:"version"`
	// AppVersion is the chart version that it was pinned to.
	// +optional
	AppVersion string `json:"appVersion,omitempty"`
	// ChartVersion is the one that ran.
	// +optional
	ChartVersion string `json:"chartVersion,omitempty"`
	// +optional
	Spec *apiextensionsv1.JSON `json:"spec,omitempty"`
}

// Reasons of backups, restores, plans and locations.
const (
	ReasonApplicationNotFound = "ApplicationNotFound"
	ReasonApplicationExists   = "ApplicationExists"
	// ReasonApplicationRefused means that the application to restore into could not be created.
	ReasonApplicationRefused = "ApplicationRefused"
	// ReasonNotSupported means that the kind's definition has no operations.backup, or that no container runs.
	ReasonNotSupported = "NotSupported"
	ReasonPaused       = "Paused"
	ReasonNotReady     = "NotReady"
	// ReasonCommandFailed means that the dump or the restore command did not exit with 0.
	ReasonCommandFailed = "CommandFailed"
	// ReasonInterrupted means that the backup controller stopped, or lost its way to the cluster or the pod.
	ReasonInterrupted      = "Interrupted"
	ReasonTimedOut         = "TimedOut"
	ReasonLimitExceeded    = "LimitExceeded"
	ReasonStoreUnavailable = "StoreUnavailable"
	ReasonKeyMissing       = "KeyMissing"
	ReasonFilesMissing     = "FilesMissing"
	// ReasonDamaged means that the stored dump does not match its checksum.
	ReasonDamaged = "Damaged"
	// ReasonBackupUnusable means that a restore's backup does not exist, is not completed, or is of another kind.
	ReasonBackupUnusable = "BackupUnusable"
	ReasonBackupFailed   = "BackupFailed"
	// ReasonCopied means that a tool such as Velero has copied the object from another cluster, where it has run already.
	ReasonCopied          = "Copied"
	ReasonInvalidSchedule = "InvalidSchedule"
	ReasonSuspended       = "Suspended"
	ReasonScheduled       = "Scheduled"
	ReasonAvailable       = "Available"
)
