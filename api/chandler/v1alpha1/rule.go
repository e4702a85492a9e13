package v1alpha1

// ConversionRule joins two versions of a kind. Versions further apart are reached by chaining rules.
type ConversionRule struct {
	// From is the version that Forward reads.
	From string `json:"from"`
	// To is the version that Backward reads.
	To string `json:"to"`
	// Move relocates fields, in both directions.
	// +optional
	Move []FieldMove `json:"move,omitempty"`
	// Forward computes fields of To from an object in From.
	// +optional
	Forward *ConversionStep `json:"forward,omitempty"`
	// Backward computes fields of From from an object in To.
	// +optional
	Backward *ConversionStep `json:"backward,omitempty"`
}

// FieldMove names one field in two versions, by dotted paths from the object's root.
type FieldMove struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// ConversionStep is one direction of a rule. In its CEL expressions, self is the object being converted.
type ConversionStep struct {
	// Check lists what must hold of the object before it is converted.
	// +optional
	Check []Check `json:"check,omitempty"`
	// Set maps a dotted path in the result to the expression that gives its value.
	// +optional
	Set map[string]string `json:"set,omitempty"`
}

// Check is a CEL condition, with the message to give when it is false.
type Check struct {
	Rule string `json:"rule"`
	// +optional
	Message string `json:"message,omitempty"`
}
