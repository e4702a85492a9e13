package v1alpha1

// Phase is the state of an application in one word.
type Phase string

// The phases.
const (
	// PhasePending means that work on the current spec has not begun.
	PhasePending Phase = "Pending"
	// PhaseInstalling means that the application is on its way up for the first time.
	PhaseInstalling Phase = "Installing"
	// PhaseUpdating means that a change is on its way.
	PhaseUpdating Phase = "Updating"
	// PhaseReady means that the Ready condition is true.
	PhaseReady Phase = "Ready"
	// PhaseDegraded means that the current spec was up, and something has gone wrong since.
	PhaseDegraded Phase = "Degraded"
	// PhaseFailed means that something keeps the current spec from coming up.
	PhaseFailed Phase = "Failed"
	// PhasePaused means that the application is paused, and that its pods are gone.
	PhasePaused Phase = "Paused"
	// PhaseDeleting means that the application has been deleted, and is not gone yet.
	PhaseDeleting Phase = "Deleting"
)

// Reasons of a Ready condition that is unknown.
const (
	ReasonPending     = "Pending"
	ReasonProgressing = "Progressing"
	ReasonSuspended   = "Suspended"
)

// Reasons of a Ready condition that is false. A failure that is none of these keeps Flux's reason.
const (
	ReasonQuotaExceeded      = "QuotaExceeded"
	ReasonLimitRangeViolated = "LimitRangeViolated"
	// ReasonPodRefused means that Pod Security or another admission policy refuses a pod.
	ReasonPodRefused         = "PodRefused"
	ReasonStorageUnavailable = "StorageUnavailable"
	ReasonUnschedulable      = "Unschedulable"
	ReasonImageUnavailable   = "ImageUnavailable"
	// ReasonCannotStart means that a container lacks something, such as a Secret, or cannot be created.
	ReasonCannotStart    = "CannotStart"
	ReasonCrashing       = "Crashing"
	ReasonOutOfMemory    = "OutOfMemory"
	ReasonTooFewReplicas = "TooFewReplicas"
	ReasonJobFailed      = "JobFailed"
	ReasonHookFailed     = "HookFailed"
	ReasonTemplateFailed = "TemplateFailed"
	// ReasonChartUnavailable means that the chart, or that version of it, cannot be fetched.
	ReasonChartUnavailable = "ChartUnavailable"
	// ReasonObjectMissing means that an object of the chart has been deleted.
	ReasonObjectMissing = "ObjectMissing"
	// ReasonObjectNotReady means that an object of the chart, such as an operator's, says that it is not ready.
	ReasonObjectNotReady = "ObjectNotReady"
	// ReasonBeyondReseller means that a sub-tenant asks for what its reseller may not give, other than quota.
	ReasonBeyondReseller = "BeyondReseller"
	ReasonPaused         = "Paused"
	ReasonDeleting       = "Deleting"
)
