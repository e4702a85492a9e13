// Package events records what the controller does as Kubernetes Events. docs/install.md lists them for operators.
//
// Record an Event once the change has been made, and never on a reconcile that changes nothing. The Events of
// a cluster-scoped object go to the namespace "default", so a message must not name a tenant or its objects.
package events

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// maxMessage is the most bytes that kube-apiserver takes in an Event's message.
const maxMessage = 1024

// Reason is one thing that can happen.
type Reason struct {
	Name string
	// Type is Normal or Warning, and Action what the controller was doing.
	Type, Action string
}

func normal(name, action string) Reason  { return Reason{name, corev1.EventTypeNormal, action} }
func warning(name, action string) Reason { return Reason{name, corev1.EventTypeWarning, action} }

// What happens to an ApplicationDefinition.
var (
	Seeded   = normal("Seeded", "Create")
	Updated  = normal("Updated", "Update")
	Accepted = normal("Accepted", "Validate")
	Refused  = warning("Refused", "Validate")

	Established = normal("Established", "Probe")
	NotServed   = warning("NotServed", "Probe")

	RolloutStarted  = normal("RolloutStarted", "RollOut")
	RolloutPaused   = normal("RolloutPaused", "RollOut")
	RolloutBlocked  = warning("RolloutBlocked", "RollOut")
	RolloutFailing  = warning("RolloutFailing", "RollOut")
	RolloutHalted   = warning("RolloutHalted", "RollOut")
	RolloutFinished = normal("RolloutFinished", "RollOut")
)

// What happens to an application.
var (
	ApplicationReady = normal("Ready", "Judge")
	Restoring        = warning("Restoring", "Repair")
	Replacing        = normal("Replacing", "Repair")
	RestartAbandoned = warning("RestartAbandoned", "Restart")
	PlanUnknown      = warning("PlanUnknown", "Bill")
	PlanLapsed       = warning("PlanLapsed", "Bill")
)

// ApplicationWaiting is an application on its way, with the reason of its Ready condition.
func ApplicationWaiting(reason string) Reason { return normal(reason, "Judge") }

// ApplicationBroken is an application that is not ready, with the reason of its Ready condition.
func ApplicationBroken(reason string) Reason { return warning(reason, "Judge") }

// What happens to a certificate's Secret.
var (
	CertificateIssued  = normal("CertificateIssued", "Issue")
	CertificateRenewed = normal("CertificateRenewed", "Issue")
)

// What happens to an APIService. A definition that leaves the config file is Removed too.
var (
	Created = normal("Created", "Create")
	Removed = normal("Removed", "Delete")
)

// What happens to a CRD, and to its ConversionPolicy.
var (
	WebhookSet     = normal("WebhookSet", "SetConversion")
	WebhookRemoved = normal("WebhookRemoved", "SetConversion")
	Ready          = normal("Ready", "Validate")
	NotReady       = warning("NotReady", "Validate")
)

// Recorder sends Events in the background. One may be lost if kube-apiserver is away or the process ends.
type Recorder struct {
	sink events.EventRecorder
}

// NewRecorder returns a recorder that acts as the manager does.
func NewRecorder(mgr manager.Manager) Recorder {
	return Recorder{mgr.GetEventRecorder("chandler-controller")}
}

// Record adds an Event to an object, which must have its UID. A message that is too long is cut.
func (r Recorder) Record(obj client.Object, reason Reason, format string, args ...any) {
	r.sink.Eventf(obj, nil, reason.Type, reason.Name, reason.Action, "%s", shorten(fmt.Sprintf(format, args...)))
}

func shorten(message string) string {
	if len(message) <= maxMessage {
		return message
	}
	const ellipsis = "..."
	// The cut may fall inside a character.
	return strings.ToValidUTF8(message[:maxMessage-len(ellipsis)], "") + ellipsis
}
