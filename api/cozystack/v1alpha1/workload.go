package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
)

const (
	// ReleaseLabel on a Workload names the release, and so the application, that it belongs to. A
	// monitor that Helm did not install takes the same label to say whose it is.
	ReleaseLabel = "chandler.io/release"
	// UsesLabelPrefix and the name of a release, as a label of a monitor, say that its pods depend on that release.
	UsesLabelPrefix = "uses.chandler.io/"
	// MonitorLabel on a Workload names its monitor, where that name fits in a label.
	MonitorLabel = "workloads.cozystack.io/monitor"
	// LeftOverLabel is "true" on the Workload of a claim or a load balancer that no application has, and nothing uses.
	LeftOverLabel = "chandler.io/left-over"
	// UsageFinalizer keeps a Workload until its open segment has been recorded.
	UsageFinalizer = "chandler.io/usage"
	// KindUnmonitored is the kind of a Workload in a Tenant's namespace that no monitor selects.
	KindUnmonitored = "unmonitored"
	// KindBackup is the kind of a Workload that stands for an ApplicationBackup.
	KindBackup = "backup"
	// BackupStorage is the one resource of such a Workload, in bytes. No pod can request a name like it.
	BackupStorage = "backup-storage"
	// PlanResource is the one resource of a Workload that stands for an application's plan.
	PlanResource = "plan"
	// UnknownPlan is the type of such a Workload when the plan could not be worked out. It covers nothing.
	UnknownPlan = "unknown"
)

// Endings of the resource keys of claims and load balancers. The storage class or the address pool
// comes before them.
const (
	StorageSuffix = ".storageclass.storage.k8s.io/requests.storage"
	AddressSuffix = ".ipaddresspool.metallb.io/requests.ipaddresses"
)

// Workload shows one pod, claim, load balancer, backup or plan. Only the controller writes it.
//
// +kubebuilder:object:root=true
// +kubebuilder:printcolumn:name="Kind",type=string,JSONPath=`.status.kind`
// +kubebuilder:printcolumn:name="Type",type=string,JSONPath=`.status.type`
// +kubebuilder:printcolumn:name="CPU",type=string,JSONPath=`.status.resources.cpu`
// +kubebuilder:printcolumn:name="Memory",type=string,JSONPath=`.status.resources.memory`
// +kubebuilder:printcolumn:name="Operational",type=boolean,JSONPath=`.status.operational`
type Workload struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +optional
	Status WorkloadStatus `json:"status"`
}

// WorkloadList is a list of Workloads.
//
// +kubebuilder:object:root=true
type WorkloadList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Workload `json:"items"`
}

func init() { kinds = append(kinds, &Workload{}, &WorkloadList{}) }

// WorkloadStatus is no subresource, so that one write changes it together with the finalizer.
type WorkloadStatus struct {
	// Kind is the monitor's kind, or unmonitored.
	// +optional
	Kind string `json:"kind,omitempty"`
	// Type is the monitor's type. Without a monitor it is pod, pvc or svc.
	// +optional
	Type string `json:"type,omitempty"`
	// Monitor names the WorkloadMonitor that gave the kind and type.
	// +optional
	Monitor string `json:"monitor,omitempty"`
	// ByUse is set for a claim that the monitor does not select. It has the monitor from a pod or a StatefulSet that uses it.
	// +optional
	ByUse bool `json:"byUse,omitempty"`
	// Operational is true for a ready pod, a bound claim, and a load balancer with an address.
	// +optional
	Operational bool `json:"operational"`
	// Resources are what the object holds or is waiting for.
	// +optional
	Resources corev1.ResourceList `json:"resources,omitempty"`
	// DeletionDeadline is when the grace period of a deleted pod ends. From then on it holds nothing.
	// +optional
	DeletionDeadline *metav1.Time `json:"deletionDeadline,omitempty"`
	// Segment is the usage that is being metered now.
	// +optional
	Segment *chandlerv1.Segment `json:"segment,omitempty"`
}
