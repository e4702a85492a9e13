package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

const (
	// InvoiceFormat is the current format version of an InvoiceSpec and of a ClosedMonthSpec.
	InvoiceFormat = 1
	// MonthLabel holds an invoice's month, such as 2026-11.
	MonthLabel = "chandler.io/month"
	// PayerLabel holds the namespace of the tenant that an invoice or a BillingAccount is for.
	PayerLabel = "chandler.io/payer"
)

// InvoiceRecord is the platform's copy of an invoice. It is in no namespace, so that no deletion takes it along.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:printcolumn:name="Customer",type=string,JSONPath=`.spec.customer.name`
// +kubebuilder:printcolumn:name="Total",type=string,JSONPath=`.spec.total`
// +kubebuilder:printcolumn:name="Currency",type=string,JSONPath=`.spec.currency`
// +kubebuilder:printcolumn:name="Synthetic",type=boolean,JSONPath=`.spec.synthetic`
type InvoiceRecord struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec InvoiceSpec `json:"spec"`
}

// Invoice is a tenant's copy of an InvoiceRecord. It goes with the tenant's namespace.
//
// +kubebuilder:object:root=true
// +kubebuilder:printcolumn:name="Customer",type=string,JSONPath=`.spec.customer.name`
// +kubebuilder:printcolumn:name="Total",type=string,JSONPath=`.spec.total`
// +kubebuilder:printcolumn:name="Currency",type=string,JSONPath=`.spec.currency`
// +kubebuilder:printcolumn:name="Synthetic",type=boolean,JSONPath=`.spec.synthetic`
type Invoice struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec InvoiceSpec `json:"spec"`
}

// InvoiceSpec is what a tenant owes for a month, before tax.
//
// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="an invoice never changes"
type InvoiceSpec struct {
	// Format is the version of this layout.
	Format         int32 `json:"format"`
	InvoiceSummary `json:",inline"`
	InvoiceDetails `json:",inline"`
	// CompressedDetails replaces lines and gaps where they are large. It is a JSON object with those two fields, in gzip.
	// +optional
	CompressedDetails []byte `json:"compressedDetails,omitempty"`
}

// InvoiceSummary is the part of an invoice whose size is bounded. Amounts are decimals in strings.
type InvoiceSummary struct {
	// Tenant is the namespace of a tenant directly below the root.
	Tenant string `json:"tenant"`
	// TenantSince tells the tenant from others that have had its name. It is unset if the tenant had no BillingAccount.
	// +optional
	TenantSince *metav1.Time `json:"tenantSince,omitempty"`
	// +optional
	Customer Customer `json:"customer,omitzero"`
	// Provider is who issues the invoice, from the price list.
	// +optional
	Provider string `json:"provider,omitempty"`
	// Month is in UTC, such as 2026-11.
	Month string `json:"month"`
	// Start and End bound the usage. They are the month's, unless the tenant's name changed hands in it.
	Start metav1.Time `json:"start"`
	End   metav1.Time `json:"end"`
	// IssuedAt is when the month was closed.
	IssuedAt metav1.Time `json:"issuedAt"`
	// Synthetic is true when some of the usage was made up for a demonstration.
	// +optional
	Synthetic bool   `json:"synthetic,omitempty"`
	Currency  string `json:"currency"`
	// Subtotal is the exact sum of the lines.
	Subtotal string `json:"subtotal"`
	// Discount is customer.discountPercent of the subtotal, exactly.
	Discount string `json:"discount"`
	// Rounding is what brings the subtotal less the discount to a whole number of the currency's smallest unit.
	Rounding string `json:"rounding"`
	// Total is the subtotal, less the discount, plus the rounding.
	Total string `json:"total"`
}

// InvoiceDetails is the part of an invoice that grows with its tenant.
type InvoiceDetails struct {
	// Lines are sorted by tenant.
	// +optional
	// +listType=atomic
	Lines []InvoiceLine `json:"lines,omitempty"`
	// Gaps are the spans that metering could not watch.
	// +optional
	// +listType=atomic
	Gaps []InvoiceGap `json:"gaps,omitempty"`
}

// InvoiceLine is the usage of one resource at one price.
type InvoiceLine struct {
	// Tenant is the invoice's own or a sub-tenant. It is empty for the sum of those that were too many to itemise.
	// +optional
	Tenant string `json:"tenant,omitempty"`
	// +optional
	Kind string `json:"kind,omitempty"`
	// +optional
	Type         string `json:"type,omitempty"`
	ResourceType string `json:"resourceType"`
	// Class is a storage class or an address pool.
	// +optional
	Class     string `json:"class,omitempty"`
	Quantity  string `json:"quantity"`
	UnitPrice string `json:"unitPrice"`
	// Cost is quantity times unitPrice, exactly.
	Cost string `json:"cost"`
}

// InvoiceGap is a gap of a usage report.
type InvoiceGap struct {
	Start  metav1.Time `json:"start"`
	End    metav1.Time `json:"end"`
	Reason string      `json:"reason"`
}

// ClosedMonth says that a month's invoices are being issued, or have been. Its name is the month, such as 2026-11.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:validation:XValidation:rule="self.metadata.name.matches('^[0-9]{4}-(0[1-9]|1[0-2])$')",message="metadata.name must be a month, such as 2026-11"
// +kubebuilder:printcolumn:name="Currency",type=string,JSONPath=`.spec.currency`
// +kubebuilder:printcolumn:name="Complete",type=boolean,JSONPath=`.complete`
// +kubebuilder:printcolumn:name="Closed-At",type=string,JSONPath=`.spec.closedAt`
type ClosedMonth struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec ClosedMonthSpec `json:"spec"`
	// Complete is true once every invoice has been issued. It is no status, because a restore would drop that.
	// +kubebuilder:validation:XValidation:rule="self || !oldSelf",message="a month cannot be reopened"
	Complete bool `json:"complete"`
}

// ClosedMonthSpec is what all invoices of a month rest on.
//
// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="a closed month never changes"
type ClosedMonthSpec struct {
	// Format is the version of this layout.
	Format   int32       `json:"format"`
	ClosedAt metav1.Time `json:"closedAt"`
	Currency string      `json:"currency"`
	// +optional
	Provider string `json:"provider,omitempty"`
	// ResourceTypes are those that the month used.
	// +optional
	// +listType=atomic
	ResourceTypes []string `json:"resourceTypes,omitempty"`
	// Prices are those of the resource types that held at some time in the month.
	// +optional
	// +listType=atomic
	Prices []Price `json:"prices,omitempty"`
}

// InvoiceRecordList is a list of InvoiceRecords.
//
// +kubebuilder:object:root=true
type InvoiceRecordList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []InvoiceRecord `json:"items"`
}

// InvoiceList is a list of Invoices.
//
// +kubebuilder:object:root=true
type InvoiceList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Invoice `json:"items"`
}

// ClosedMonthList is a list of ClosedMonths.
//
// +kubebuilder:object:root=true
type ClosedMonthList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []ClosedMonth `json:"items"`
}

func init() {
	kinds = append(kinds, &InvoiceRecord{}, &InvoiceRecordList{}, &Invoice{}, &InvoiceList{}, &ClosedMonth{}, &ClosedMonthList{})
}
