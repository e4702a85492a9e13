package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// BackupPlan backs an application up on a schedule, and deletes the older of its own backups. Deleting it deletes none.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:validation:XValidation:rule="size(self.metadata.name) <= 63",message="metadata.name must have at most 63 characters"
// +kubebuilder:printcolumn:name="Application",type=string,JSONPath=`.spec.applicationRef.name`
// +kubebuilder:printcolumn:name="Schedule",type=string,JSONPath=`.spec.schedule`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Last backup",type=date,JSONPath=`.status.lastBackup`
type BackupPlan struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec BackupPlanSpec `json:"spec"`
	// +optional
	Status BackupPlanStatus `json:"status,omitzero"`
}

// BackupPlanList is a list of BackupPlans.
//
// +kubebuilder:object:root=true
type BackupPlanList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []BackupPlan `json:"items"`
}

func init() { kinds = append(kinds, &BackupPlan{}, &BackupPlanList{}) }

// BackupPlanSpec says what to back up, when, and what to keep.
type BackupPlanSpec struct {
	ApplicationRef ApplicationReference `json:"applicationRef"`
	// Schedule has the five fields of cron, or is one of @hourly, @daily, @weekly, @monthly and @yearly.
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:XValidation:rule="self.matches('^(@(hourly|daily|weekly|monthly|yearly)|[-*?,/0-9A-Za-z]+( +[-*?,/0-9A-Za-z]+){4})$')",message="must have the five fields of cron, such as '30 2 * * *', or be one of @hourly, @daily, @weekly, @monthly and @yearly"
	Schedule string `json:"schedule"`
	// TimeZone is that of the schedule, such as Europe/Berlin. The default is UTC.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	TimeZone string `json:"timeZone,omitempty"`
	// Suspend stops the plan from making and from deleting backups.
	// +optional
	Suspend bool `json:"suspend,omitempty"`
	// Keep says which backups stay. Without it, all do.
	// +optional
	Keep BackupRetention `json:"keep,omitzero"`
}

// BackupRetention keeps a backup if either field does. The newest good backup of an application always stays, also once
// another application has taken its name.
type BackupRetention struct {
	// Last is how many of the newest good backups stay.
	// +optional
	// +kubebuilder:validation:Minimum=1
	Last int32 `json:"last,omitempty"`
	// Days is how long each good backup stays.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=36500
	Days int32 `json:"days,omitempty"`
}

// BackupPlanStatus is written by the backup controller alone.
type BackupPlanStatus struct {
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// +optional
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// NextBackup is the next time on the schedule.
	// +optional
	NextBackup *metav1.Time `json:"nextBackup,omitempty"`
	// DueSince is the earliest time on the schedule that no good backup has followed.
	// +optional
	DueSince *metav1.Time `json:"dueSince,omitempty"`
	// LastBackup is the time of the plan's newest good backup.
	// +optional
	LastBackup *metav1.Time `json:"lastBackup,omitempty"`
}
