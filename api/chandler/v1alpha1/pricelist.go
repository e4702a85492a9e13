package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// PriceListName is the name of the one PriceList.
const PriceListName = "default"

// PriceList adds costs to usage reports.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:validation:XValidation:rule="self.metadata.name == 'default'",message="metadata.name must be default: a cluster has one price list"
// +kubebuilder:printcolumn:name="Currency",type=string,JSONPath=`.spec.currency`
type PriceList struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec PriceListSpec `json:"spec"`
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
	// Kind narrows the price to Workloads of one kind.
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
