package v1alpha1

import (
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// DefaultBackupLocation is the name of the location that takes new backups. Others serve restores.
const DefaultBackupLocation = "default"

// ScanAnnotation on a BackupLocation has its store compared with the cluster at once, whenever its value changes.
const ScanAnnotation = "chandler.io/scan"

// BackupLocation is where backups are stored, and the key that encrypts them. Deleting it deletes neither.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Backups",type=integer,JSONPath=`.status.backups`
// +kubebuilder:printcolumn:name="Checked",type=date,JSONPath=`.status.checkedAt`
type BackupLocation struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec BackupLocationSpec `json:"spec"`
	// +optional
	Status BackupLocationStatus `json:"status,omitzero"`
}

// BackupLocationList is a list of BackupLocations.
//
// +kubebuilder:object:root=true
type BackupLocationList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []BackupLocation `json:"items"`
}

func init() { kinds = append(kinds, &BackupLocation{}, &BackupLocationList{}) }

// BackupLocationSpec names one store. Its Secrets are in Chandler's namespace.
//
// +kubebuilder:validation:XValidation:rule="has(self.s3) != has(self.volume)",message="set either s3 or volume"
type BackupLocationSpec struct {
	// +optional
	S3 *S3Store `json:"s3,omitempty"`
	// +optional
	Volume *VolumeStore `json:"volume,omitempty"`
	// KeySecret names a Secret whose entry "key" has age identities, one to a line. The first encrypts, and all decrypt.
	// For the default location it is made if it is missing, as long as the store holds no backup.
	// +optional
	// +kubebuilder:default=chandler-backup-key
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$`
	KeySecret string `json:"keySecret,omitempty"`
	// +optional
	// +kubebuilder:default={}
	Limits BackupLimits `json:"limits,omitzero"`
	// Attachments give the backups of a namespace that is gone, or was in another cluster, to one that exists.
	// +optional
	// +listType=map
	// +listMapKey=folder
	// +kubebuilder:validation:MaxItems=5000
	Attachments []BackupAttachment `json:"attachments,omitempty"`
}

// S3Store is a bucket of a server that speaks S3.
type S3Store struct {
	// Endpoint is the server's URL, without a path.
	// +kubebuilder:validation:MaxLength=512
	// +kubebuilder:validation:Pattern=`^https?://[^/@?#\s]+/?$`
	Endpoint string `json:"endpoint"`
	// Bucket must exist.
	// +kubebuilder:validation:Pattern=`^[a-z0-9][-.a-z0-9]{1,61}[a-z0-9]$`
	Bucket string `json:"bucket"`
	// Prefix is a folder in the bucket, such as clusters/prod.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:Pattern=`^([-_a-zA-Z0-9][-_.a-zA-Z0-9]*(/|$))*$`
	Prefix string `json:"prefix,omitempty"`
	// Region is asked of the server if it is empty.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	Region string `json:"region,omitempty"`
	// CredentialsSecret names a Secret with the entries accessKeyID and secretAccessKey, and ca.crt for a private authority.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$`
	CredentialsSecret string `json:"credentialsSecret"`
}

// VolumeStore is a directory of the backup controller.
type VolumeStore struct {
	// Path must exist.
	// +kubebuilder:validation:MaxLength=4096
	// +kubebuilder:validation:Pattern=`^/`
	Path string `json:"path"`
}

// BackupLimits keep one namespace from using up a location.
type BackupLimits struct {
	// NamespaceSize is the most that one namespace's backups may hold together, as stored.
	// +optional
	// +kubebuilder:default="50Gi"
	// +kubebuilder:validation:XValidation:rule="type(self) == int ? self > 0 : self.matches('^[1-9][0-9]{0,5}([kMGT]|[KMGT]i)$') || self.matches('^[1-9][0-9]{0,17}$')",message="must be a whole size, such as 50Gi"
	NamespaceSize *resource.Quantity `json:"namespaceSize,omitempty"`
	// NamespaceBackups is the most backups that one namespace may have.
	// +optional
	// +kubebuilder:default=1000
	// +kubebuilder:validation:Minimum=1
	NamespaceBackups int32 `json:"namespaceBackups,omitempty"`
	// TimeoutSeconds is the longest that one dump, or one restore command, may run.
	// +optional
	// +kubebuilder:default=14400
	// +kubebuilder:validation:Minimum=1
	TimeoutSeconds int32 `json:"timeoutSeconds,omitempty"`
}

// BackupAttachment gives a folder's backups to a namespace, which may then restore and delete them.
type BackupAttachment struct {
	// Folder is NAMESPACE/UID, as in status.unattached.
	// +kubebuilder:validation:MaxLength=100
	// +kubebuilder:validation:Pattern=`^[-a-z0-9]+/[-a-f0-9]+$`
	Folder string `json:"folder"`
	// NamespaceUID says which namespace gets them. A later namespace of the same name has another.
	NamespaceUID types.UID `json:"namespaceUID"`
}

// BackupLocationStatus is what the backup controller last saw.
type BackupLocationStatus struct {
	// +optional
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// CheckedAt is when the store was last tested, by writing, reading and deleting a file.
	// +optional
	CheckedAt *metav1.Time `json:"checkedAt,omitempty"`
	// HandledScan is the value that the annotation chandler.io/scan had then.
	// +optional
	HandledScan string `json:"handledScan,omitempty"`
	// Backups is the number of complete backups in the store.
	// +optional
	Backups int32 `json:"backups,omitempty"`
	// Unreadable counts the backups of this cluster's namespaces that are damaged or gone, or that no key opens.
	// +optional
	Unreadable int32 `json:"unreadable,omitempty"`
	// Unattached lists up to 5,000 folders whose backups belong to no namespace of this cluster.
	// +optional
	Unattached []BackupFolder `json:"unattached,omitempty"`
}

// BackupFolder holds the backups that were taken in one namespace.
type BackupFolder struct {
	// Folder is NAMESPACE/UID.
	Folder  string `json:"folder"`
	Backups int32  `json:"backups"`
	// Size is in bytes.
	Size int64 `json:"size"`
	// Newest is when the last of them was written.
	Newest metav1.Time `json:"newest"`
}
