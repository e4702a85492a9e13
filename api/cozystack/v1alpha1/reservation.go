package v1alpha1

// Reservation is what one type of an application's workloads will hold. Each field but Type and Kind is a CEL
// expression, in which self is the application's spec in the storage version.
type Reservation struct {
	// Type is the type of the monitor that selects these workloads, such as primary.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Type string `json:"type"`
	// Kind is the kind of that monitor, if it is not the application's kind in lower case. Prices can depend on it.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	Kind string `json:"kind,omitempty"`
	// Count is how many there are. The default is 1.
	// +optional
	Count string `json:"count,omitempty"`
	// CPU is what each one's pod requests, as a quantity or a number.
	// +optional
	CPU string `json:"cpu,omitempty"`
	// Memory is what each one's pod requests.
	// +optional
	Memory string `json:"memory,omitempty"`
	// Storage is the size of each one's volume.
	// +optional
	Storage string `json:"storage,omitempty"`
	// StorageClass is the class of those volumes. An empty result means the cluster's default.
	// +optional
	StorageClass string `json:"storageClass,omitempty"`
	// LoadBalancers is the number of LoadBalancer Services, whatever the count.
	// +optional
	LoadBalancers string `json:"loadBalancers,omitempty"`
}
