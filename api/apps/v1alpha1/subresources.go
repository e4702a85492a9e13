package v1alpha1

// The subresources that every application kind has, beside status and scale.
const (
	// SubresourceLog streams the logs of the application's own pods.
	SubresourceLog = "log"
	// SubresourcePortForward carries one connection to a port of an exposed Service.
	SubresourcePortForward = "portforward"
	// SubresourceRestart restarts the pods in turn.
	SubresourceRestart = "restart"
	// SubresourceRotate replaces the passwords.
	SubresourceRotate = "rotate"
)

// LogErrorPrefix starts a line of the log subresource that tells of a failure. Each line from a container starts
// with "[POD/CONTAINER] ".
const LogErrorPrefix = "error: "

// LogOptions are the query parameters of the log subresource.
type LogOptions struct {
	// Type chooses the pods of the monitors of one type, such as primary.
	Type string `json:"type,omitempty"`
	// Container chooses the containers of one name.
	Container string `json:"container,omitempty"`
	// Follow goes on with new lines, and with containers that start later.
	Follow bool `json:"follow,omitempty"`
	// Previous reads the containers that ran before the last crash.
	Previous   bool `json:"previous,omitempty"`
	Timestamps bool `json:"timestamps,omitempty"`
	// SinceSeconds and TailLines bound what is read of each container.
	SinceSeconds *int64 `json:"sinceSeconds,omitempty"`
	TailLines    *int64 `json:"tailLines,omitempty"`
}

// PortForwardOptions are the query parameters of the portforward subresource.
type PortForwardOptions struct {
	// Port is the number or the name of a Service's port.
	Port string `json:"port"`
	// Service is one of the exposed Services. The default is the first in the definition that has the port.
	Service string `json:"service,omitempty"`
}
