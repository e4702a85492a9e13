package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

const (
	// UsageFormat is the format version of a Segment, wherever it is stored.
	UsageFormat = 1
	// PlanUsageFormat is that of a plan's Segment, and of one that a plan covers. A release that knows no plans refuses
	// them, where it would otherwise bill them wrongly.
	PlanUsageFormat = 2
	// LedgerName is the name of the one UsageLedger, in Chandler's namespace.
	LedgerName = "usage"
)

// Segment is a span of time in which one object held the same resources in the same role. Its end is
// kept beside it, so equal Segments are the same span.
type Segment struct {
	// Format is the version of this record's layout.
	Format int32 `json:"format"`
	// Start is in seconds since 1970.
	Start int64 `json:"start"`
	// Tenant is the object's namespace.
	// +optional
	Tenant string `json:"tenant,omitempty"`
	// Ancestors are the namespaces of the tenants above it, joined by commas.
	// +optional
	Ancestors string `json:"ancestors,omitempty"`
	// Application is the name of the release that the object belongs to.
	// +optional
	Application string `json:"application,omitempty"`
	// Source is the object's kind: Pod, PersistentVolumeClaim, Service, ApplicationBackup, or Application for a plan.
	// +optional
	Source string `json:"source,omitempty"`
	// Workload is the object's name.
	// +optional
	Workload string `json:"workload,omitempty"`
	// UID is the object's UID.
	// +optional
	UID string `json:"uid,omitempty"`
	// +optional
	Kind string `json:"kind,omitempty"`
	// +optional
	Type string `json:"type,omitempty"`
	// Resources are the billed amounts, such as cpu=0.6,memory=201326592.
	// +optional
	Resources string `json:"resources,omitempty"`
	// Covered is set if the application's plan pays for these resources.
	// +optional
	Covered bool `json:"covered,omitempty"`
	// Synthetic marks history that was made up for a demonstration.
	// +optional
	Synthetic bool `json:"synthetic,omitempty"`
}

// Subject says what a UsageRecord is about.
//
// +kubebuilder:validation:Enum=segment;gap;day
type Subject string

const (
	// SubjectSegment is usage.
	SubjectSegment Subject = "segment"
	// SubjectGap is a span in which events were missed. Its kind holds the reason.
	SubjectGap Subject = "gap"
	// SubjectDay marks days: with no kind as they begin, and with the kind closed after their last record.
	SubjectDay Subject = "day"
)

// UsageRecord states that a segment lasted at least from From to End, in seconds since 1970. Records
// are united when read, so a repeat is harmless.
type UsageRecord struct {
	Subject Subject `json:"subject"`
	Segment `json:",inline"`
	// From is the segment's start or a later midnight.
	From int64 `json:"from"`
	End  int64 `json:"end"`
}

// UsageBatch is a part of the outbox: records that are not yet safe in every store.
//
// +kubebuilder:object:root=true
type UsageBatch struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +listType=atomic
	Records []UsageRecord `json:"records"`
}

// UsageBatchList is a list of UsageBatches.
//
// +kubebuilder:object:root=true
type UsageBatchList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []UsageBatch `json:"items"`
}

// UsageLedger tells how far metering has come. Only the controller writes it.
//
// +kubebuilder:object:root=true
// +kubebuilder:printcolumn:name="Metering-Since",type=string,JSONPath=`.status.meteringSince`
// +kubebuilder:printcolumn:name="Complete-Through",type=string,JSONPath=`.status.completeThrough`
type UsageLedger struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Status LedgerStatus `json:"status"`
}

// LedgerStatus holds the watermarks of metering.
type LedgerStatus struct {
	// MeteringSince is when metering began.
	MeteringSince metav1.Time `json:"meteringSince"`
	// CompleteThrough is the time before which usage will never change.
	CompleteThrough metav1.Time `json:"completeThrough"`
	// ArchivedThrough is the midnight up to which open segments have been recorded too.
	ArchivedThrough metav1.Time `json:"archivedThrough"`
	// MarkedThrough is the midnight up to which each day has been given a marker.
	MarkedThrough metav1.Time `json:"markedThrough"`
	// WorkloadsVersion is the resourceVersion that a cache of Workloads must have reached to hold
	// every segment that was open at completeThrough.
	// +optional
	WorkloadsVersion string `json:"workloadsVersion,omitempty"`
	// Stores is how the controller last found each store.
	// +optional
	// +listType=atomic
	Stores []StoreStatus `json:"stores,omitempty"`
	// Absences are the spans that stores cannot answer for, having been off the list.
	// +optional
	// +listType=atomic
	Absences []Absence `json:"absences,omitempty"`
	// Holder identifies the process that may write records. Any other stops.
	// +optional
	Holder string `json:"holder,omitempty"`
}

// Absence is a span of days for which a store may have missed records.
type Absence struct {
	Store string      `json:"store"`
	From  metav1.Time `json:"from"`
	// Until is unset while the store is off the list.
	// +optional
	Until *metav1.Time `json:"until,omitempty"`
}

// StoreStatus is the health of one store.
type StoreStatus struct {
	// Name is the host and path that the store is read at.
	Name string `json:"name"`
	// Error is empty when the store can answer for today.
	// +optional
	Error string `json:"error,omitempty"`
	// RetentionDays is zero when it is unknown.
	// +optional
	RetentionDays int32 `json:"retentionDays,omitempty"`
}

// UsageLedgerList is a list of UsageLedgers.
//
// +kubebuilder:object:root=true
type UsageLedgerList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []UsageLedger `json:"items"`
}

func init() {
	kinds = append(kinds, &UsageBatch{}, &UsageBatchList{}, &UsageLedger{}, &UsageLedgerList{})
}
