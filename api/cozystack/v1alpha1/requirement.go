package v1alpha1

// Requirement is an API that a kind's chart needs, and that the platform has to install: an operator's, for instance.
type Requirement struct {
	// Resource is a plural and its group, as in the name of a CRD: clusters.postgresql.cnpg.io. Any version will do.
	// +kubebuilder:validation:MaxLength=317
	Resource string `json:"resource"`
	// When is a CEL condition, in which self is the application's spec in the storage version.
	// Without it, every application needs the resource.
	// +optional
	When string `json:"when,omitempty"`
	// Message tells a tenant whose order is refused what is missing, or what to order instead.
	// +optional
	// +kubebuilder:validation:MaxLength=1024
	Message string `json:"message,omitempty"`
}
