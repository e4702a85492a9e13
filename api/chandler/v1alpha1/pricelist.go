package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// PriceListName is the name of the one PriceList.
const PriceListName = "default"

// PriceList adds costs to usage reports.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:subresource:status
// +kubebuilder:validation:XValidation:rule="self.metadata.name == 'default'",message="metadata.name must be default: a cluster has one price list"
// +kubebuilder:printcolumn:name="Currency",type=string,JSONPath=`.spec.currency`
type PriceList struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec PriceListSpec `json:"spec"`
	// +optional
	Status PriceListStatus `json:"status,omitzero"`
}

// PriceListStatus says which prices can no longer change. It is on the list itself, so that closing a month and
// editing a price are writes to one object, and one of them comes first.
type PriceListStatus struct {
	// Locks has an item for each closed month.
	// +optional
	// +listType=map
	// +listMapKey=month
	Locks []PriceLock `json:"locks,omitempty"`
}

// PriceLock keeps a month's currency, and the prices of the resource types that it used, as they are.
type PriceLock struct {
	// Month is in UTC, such as 2026-11.
	// +kubebuilder:validation:Pattern=`^[0-9]{4}-(0[1-9]|1[0-2])$`
	Month string `json:"month"`
	// +optional
	// +listType=set
	ResourceTypes []string `json:"resourceTypes,omitempty"`
}

// CurrencyChange ends all earlier prices. Those that take effect with it or later are in its currency.
type CurrencyChange struct {
	// EffectiveFrom is the first day of a month, such as 2027-01-01.
	// +kubebuilder:validation:Pattern=`^[0-9]{4}-(0[1-9]|1[0-2])-01$`
	EffectiveFrom string `json:"effectiveFrom"`
	// Currency is an ISO 4217 code, such as EUR.
	// +kubebuilder:validation:Pattern=`^[A-Z]{3}$`
	Currency string `json:"currency"`
}

// PriceListList is a list of PriceLists.
//
// +kubebuilder:object:root=true
type PriceListList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []PriceList `json:"items"`
}

func init() { kinds = append(kinds, &PriceList{}, &PriceListList{}) }

// PriceListSpec holds every price, past ones too.
type PriceListSpec struct {
	// Currency is an ISO 4217 code, such as EUR.
	// +kubebuilder:validation:Pattern=`^[A-Z]{3}$`
	Currency string `json:"currency"`
	// CurrencyChanges replace the currency from some month on.
	// +optional
	// +kubebuilder:validation:MaxItems=20
	// +listType=map
	// +listMapKey=effectiveFrom
	CurrencyChanges []CurrencyChange `json:"currencyChanges,omitempty"`
	// Provider is who issues the invoice.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	Provider string `json:"provider,omitempty"`
	// Prices may overlap. Of those in effect the narrowest wins, and of equally narrow ones the newest.
	// +kubebuilder:validation:MaxItems=2000
	// +listType=map
	// +listMapKey=resourceType
	// +listMapKey=kind
	// +listMapKey=type
	// +listMapKey=class
	// +listMapKey=effectiveFrom
	Prices []Price `json:"prices"`
}

// Price is the cost of one unit of a resource type.
type Price struct {
	// ResourceType is as in reports, such as vCPUHours or nvidia.com/gpu.
	// +kubebuilder:validation:MaxLength=317
	// +kubebuilder:validation:Pattern=`^(vCPUHours|MemoryGiBHours|EphemeralStorageGiBHours|PersistentVolumeGBHours|IPAddressHours|LoadBalancerHours|BackupGBHours|PlanMonths|LifetimeHours|hugepages-.+|.+/.+)$`
	ResourceType string `json:"resourceType"`
	// Kind narrows the price to Workloads of one kind, in lower case, such as postgres.
	// +optional
	// +kubebuilder:default=""
	Kind string `json:"kind,omitempty"`
	// Type narrows the price to Workloads of one type.
	// +optional
	// +kubebuilder:default=""
	Type string `json:"type,omitempty"`
	// Class narrows the price to one storage class or address pool.
	// +optional
	// +kubebuilder:default=""
	Class string `json:"class,omitempty"`
	// EffectiveFrom is the UTC day on which the price takes effect, such as 2026-11-01.
	// +optional
	// +kubebuilder:default="1970-01-01"
	// +kubebuilder:validation:Format=date
	EffectiveFrom string `json:"effectiveFrom,omitempty"`
	// Price is a decimal in quotes, such as "0.031".
	// +kubebuilder:validation:Pattern=`^[0-9]{1,12}(\.[0-9]{1,12})?$`
	Price string `json:"price"`
}
