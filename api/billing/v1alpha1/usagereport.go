package v1alpha1

import (
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Resource types. Any other resource of a pod is reported under its own name, in units times hours.
const (
	VCPUHours                = "vCPUHours"
	MemoryGiBHours           = "MemoryGiBHours"
	EphemeralStorageGiBHours = "EphemeralStorageGiBHours"
	PersistentVolumeGBHours  = "PersistentVolumeGBHours"
	IPAddressHours           = "IPAddressHours"
	LoadBalancerHours        = "LoadBalancerHours"
	BackupGBHours            = "BackupGBHours"
	PlanMonths               = "PlanMonths"
	LifetimeHours            = "LifetimeHours"
)

// GroupBy says what one consumer stands for.
type GroupBy string

// The groupings. Each keeps tenants apart.
const (
	ByWorkload    GroupBy = "workload"
	ByApplication GroupBy = "application"
	ByKind        GroupBy = "kind"
	ByTenant      GroupBy = "tenant"
	// ByPayer is ByKind, and says whose invoice each consumer goes on.
	ByPayer GroupBy = "payer"
)

// Step cuts a window into parts that are reported separately.
type Step string

// The steps, in UTC.
const (
	StepHour Step = "hour"
	StepDay  Step = "day"
)

// Reasons for a Gap.
const (
	// GapBeforeMetering is the time before metering began.
	GapBeforeMetering = "BeforeMetering"
	// GapControllerDown is a time with no controller running.
	GapControllerDown = "ControllerDown"
	// GapWatchInterrupted is a time in which the controller could not follow the API server.
	GapWatchInterrupted = "WatchInterrupted"
	// GapEtcdRestored is the time from a backup of etcd until it was put back. Earlier reports on it may differ.
	GapEtcdRestored = "EtcdRestored"
)

// UsageReport asks what tenants held in a window of time. Creating one returns the answer.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
type UsageReport struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// Query is the question.
	Query Query `json:"query"`
	// Report is the answer.
	// +optional
	Report Report `json:"report,omitzero"`
}

// OpenAPIModelName is the name of the kind's schema in the OpenAPI documents.
func (UsageReport) OpenAPIModelName() string { return "io.aenix.billing.v1alpha1.UsageReport" }

// Query chooses usage and says how to sum it.
type Query struct {
	// Tenant is a namespace. Empty means all of them.
	// +optional
	Tenant string `json:"tenant"`
	// Workload is the name of a pod, claim or Service. Empty means all of them.
	// +optional
	Workload string `json:"workload"`
	// StartTimestamp is the first second of the window.
	StartTimestamp Time `json:"startTimestamp"`
	// EndTimestamp is the first second after the window.
	EndTimestamp Time `json:"endTimestamp"`
	// IncludeSubTenants adds the tenants below this one, deleted ones too.
	// +optional
	IncludeSubTenants bool `json:"includeSubTenants,omitempty"`
	// ExcludeTenants are namespaces to leave out. Their own sub-tenants stay in.
	// +optional
	ExcludeTenants []string `json:"excludeTenants,omitempty"`
	// GroupBy is workload (the default), application, kind, tenant or payer.
	// +optional
	GroupBy GroupBy `json:"groupBy,omitempty"`
	// Step is hour or day, to get consumers for each of them.
	// +optional
	Step Step `json:"step,omitempty"`
	// ItemizePrices gives every consumption a charge for each entry of the price list that applied, with its name and times.
	// +optional
	ItemizePrices bool `json:"itemizePrices,omitempty"`
}

// Report is the usage in a window.
type Report struct {
	// CompleteThrough is the time before which usage will never change.
	CompleteThrough Time `json:"completeThrough"`
	// CheckedThrough is the time before which a report is refused if its store has lost any record. Only groupBy payer sets it.
	// +optional
	CheckedThrough Time `json:"checkedThrough,omitzero"`
	// Provisional is true when the window ends after completeThrough.
	// +optional
	Provisional bool `json:"provisional,omitempty"`
	// Synthetic is true when some of the usage was made up for a demonstration.
	// +optional
	Synthetic bool `json:"synthetic,omitempty"`
	// Gaps are the parts of the window in which changes could not be seen.
	// +optional
	Gaps []Gap `json:"gaps,omitempty"`
	// Consumers are sorted by tenant, what they stand for, and time.
	Consumers []Consumer `json:"consumers"`
	// Totals are the sums over all consumers.
	// +optional
	Totals []Consumption `json:"totals,omitempty"`
	// Currency is set when there is a price list.
	// +optional
	Currency string `json:"currency,omitempty"`
	// Provider is who issues the invoice, from the price list.
	// +optional
	Provider string `json:"provider,omitempty"`
	// Cost is the sum of all costs, as an exact decimal.
	// +optional
	Cost string `json:"cost,omitempty"`
	// Unpriced are the resource types with usage that the price list has no price for.
	// +optional
	Unpriced []string `json:"unpriced,omitempty"`
}

// Gap is a span in which an object that came and went is unknown, and the times of other changes are estimates.
type Gap struct {
	StartTimestamp Time `json:"startTimestamp"`
	EndTimestamp   Time `json:"endTimestamp"`
	// Reason is BeforeMetering, ControllerDown, WatchInterrupted or EtcdRestored.
	Reason string `json:"reason"`
}

// Consumer is one group of usage. Fields that the grouping sums over are empty.
type Consumer struct {
	// Tenant is the namespace.
	Tenant string `json:"tenant"`
	// Payer is the tenant directly below the root that is this one or lies above it. Only groupBy payer sets it.
	// +optional
	Payer string `json:"payer,omitempty"`
	// Application is the name of the release.
	// +optional
	Application string `json:"application,omitempty"`
	// Kind is the service, such as redis.
	// +optional
	Kind string `json:"kind,omitempty"`
	// Type is the role in the service, such as sentinel.
	// +optional
	Type string `json:"type,omitempty"`
	// Source is Pod, PersistentVolumeClaim, Service, ApplicationBackup, or Application for a plan.
	// +optional
	Source string `json:"source,omitempty"`
	// Workload is the source's name.
	// +optional
	Workload string `json:"workload,omitempty"`
	// StartTimestamp is the start of the step or, without steps, of the first usage in the window.
	StartTimestamp Time `json:"startTimestamp"`
	// EndTimestamp is the end of the step or, without steps, of the last usage in the window.
	EndTimestamp Time `json:"endTimestamp"`
	// Consumptions has one item for each resource type, storage class and pool.
	Consumptions []Consumption `json:"consumptions"`
	// Cost is the sum of the consumptions' costs.
	// +optional
	Cost string `json:"cost,omitempty"`
	// Synthetic is true when some of the usage was made up for a demonstration.
	// +optional
	Synthetic bool `json:"synthetic,omitempty"`
}

// Consumption is the usage of one resource.
type Consumption struct {
	// ResourceType is vCPUHours, MemoryGiBHours, EphemeralStorageGiBHours, PersistentVolumeGBHours,
	// IPAddressHours, LoadBalancerHours, BackupGBHours, PlanMonths, LifetimeHours, or the name of an extended resource.
	ResourceType string `json:"resourceType"`
	// StorageClass is set for PersistentVolumeGBHours.
	// +optional
	StorageClass string `json:"storageClass,omitempty"`
	// Pool is set for IPAddressHours.
	// +optional
	Pool string `json:"pool,omitempty"`
	// Quantity has at most 9 decimals. The quantities of adjoining windows add up exactly.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=number
	Quantity json.Number `json:"quantity"`
	// ResourceSeconds is the exact usage: cores, bytes or pieces, times seconds.
	ResourceSeconds string `json:"resourceSeconds"`
	// UnitPrice is set when one price applied throughout.
	// +optional
	UnitPrice string `json:"unitPrice,omitempty"`
	// Cost is quantity times price, as an exact decimal.
	// +optional
	Cost string `json:"cost,omitempty"`
	// Charges split the quantity by price, when several applied.
	// +optional
	Charges []Charge `json:"charges,omitempty"`
}

// Parts returns the parts of a consumption that have one price each, or none.
func (c *Consumption) Parts() []Charge {
	if len(c.Charges) > 0 {
		return c.Charges
	}
	return []Charge{{Quantity: c.Quantity, UnitPrice: c.UnitPrice, Cost: c.Cost}}
}

// Charge is the part of a consumption that had one price, or none.
type Charge struct {
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=number
	Quantity json.Number `json:"quantity"`
	// +optional
	UnitPrice string `json:"unitPrice,omitempty"`
	// +optional
	Cost string `json:"cost,omitempty"`
	// PriceID names the entry of the price list, without its date. It is set with itemizePrices, as the times are.
	// +optional
	PriceID string `json:"priceID,omitempty"`
	// StartTimestamp is the start of the first usage at this price.
	// +optional
	StartTimestamp Time `json:"startTimestamp,omitzero"`
	// EndTimestamp is the end of the last usage at this price.
	// +optional
	EndTimestamp Time `json:"endTimestamp,omitzero"`
}
