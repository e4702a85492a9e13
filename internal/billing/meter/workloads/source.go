package workloads

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/usage"
	"github.com/chandler-io/chandler/internal/kube/podowner"
)

// sourceKind is a kind of object that has Workloads.
type sourceKind struct {
	name  string
	short string
}

var (
	pods     = &sourceKind{"Pod", "pod"}
	claims   = &sourceKind{"PersistentVolumeClaim", "pvc"}
	services = &sourceKind{"Service", "svc"}
	backups  = &sourceKind{"ApplicationBackup", "backup"}
	plans    = &sourceKind{"Application", "plan"}
)

// source is all that is kept of a pod, claim, Service, backup or plan. Times are seconds since 1970; zero is unknown.
type source struct {
	kind      *sourceKind
	namespace string
	name      string
	uid       types.UID
	labels    map[string]string
	release   string
	resources corev1.ResourceList
	mounts    []string   // the names of a pod's claims
	plan      *planFacts // nil for the other kinds

	ignored     bool // a Service that is no load balancer, or a backup that is no good
	ready       bool
	terminating bool
	finished    bool
	// since is set once the object has its resources. Only a pod knows the true time; the others give
	// their creation.
	since int64
	// lastNews is the latest time in the status of a finished pod, and finishedAt is when it finished,
	// if its containers tell.
	lastNews, finishedAt int64
	// deadline is when the grace period of a deleted pod ends.
	deadline int64
}

func (s *source) holding() bool { return s.since != 0 && !s.finished }

// metered returns what a segment records.
func (s *source) metered() corev1.ResourceList {
	if s.kind != services {
		return s.resources
	}
	return usage.LoadBalancer(s.resources)
}

func (s *source) key() types.NamespacedName {
	return types.NamespacedName{Namespace: s.namespace, Name: workloadName(s.kind, s.name)}
}

// workloadName shortens to exactly the longest valid name, and leaves only shorter ones alone, so no
// object can be named to collide with a shortened one.
func workloadName(kind *sourceKind, name string) string {
	full := kind.short + "-" + name
	if len(full) < validation.DNS1123SubdomainMaxLength {
		return full
	}
	sum := sha256.Sum256([]byte(name))
	suffix := "-" + hex.EncodeToString(sum[:16])
	head := full[:validation.DNS1123SubdomainMaxLength-len(suffix)]
	if trimmed, dot := strings.CutSuffix(head, "."); dot {
		head = trimmed + "0"
	}
	return head + suffix
}

// ours tells whether a Workload's name is one that this controller gives.
func ours(workload string) bool {
	short, _, _ := strings.Cut(workload, "-")
	return short == pods.short || short == claims.short || short == services.short || short == backups.short || short == plans.short
}

func newSource(kind *sourceKind, o metav1.Object) *source {
	return &source{
		kind: kind, namespace: o.GetNamespace(), name: o.GetName(), uid: o.GetUID(), labels: o.GetLabels(),
		release: labelValue(usage.InstalledBy(o)), terminating: o.GetDeletionTimestamp() != nil,
	}
}

// labelValue returns text if it is fit for a label, or else nothing.
func labelValue(text string) string {
	if text == "" || len(validation.IsValidLabelValue(text)) > 0 {
		return ""
	}
	return text
}

func reducePod(o client.Object) *source {
	pod := o.(*corev1.Pod)
	s := newSource(pods, pod)
	if pod.Spec.NodeName != "" {
		s.since = pod.CreationTimestamp.Unix()
	}
	for _, c := range pod.Status.Conditions {
		s.lastNews = max(s.lastNews, c.LastTransitionTime.Unix())
		switch {
		case c.Status != corev1.ConditionTrue:
		case c.Type == corev1.PodScheduled && s.since != 0:
			s.since = max(s.since, c.LastTransitionTime.Unix())
		case c.Type == corev1.PodReady:
			s.ready = !s.terminating
		}
	}
	if phase := pod.Status.Phase; phase == corev1.PodSucceeded || phase == corev1.PodFailed {
		s.finished, s.ready, s.finishedAt = true, false, finishedAt(pod)
	}
	s.resources, s.deadline, s.mounts = podRequests(pod), deadlineOf(pod), podowner.Mounts(pod)
	return s
}

// finishedAt is the end of the last container, provided that each of the main ones has an end.
func finishedAt(pod *corev1.Pod) int64 {
	var last int64
	for i, c := range slices.Concat(pod.Status.ContainerStatuses, pod.Status.InitContainerStatuses) {
		if ended := c.State.Terminated; ended != nil && ended.FinishedAt.Unix() > 0 {
			last = max(last, ended.FinishedAt.Unix())
		} else if i < len(pod.Status.ContainerStatuses) {
			return 0
		}
	}
	if len(pod.Status.ContainerStatuses) == 0 {
		return 0
	}
	return last
}

func reduceClaim(o client.Object) *source {
	claim := o.(*corev1.PersistentVolumeClaim)
	s := newSource(claims, claim)
	size := claim.Spec.Resources.Requests[corev1.ResourceStorage]
	if s.ready = claim.Status.Phase == corev1.ClaimBound; s.ready {
		s.since = claim.CreationTimestamp.Unix()
		if capacity, ok := claim.Status.Capacity[corev1.ResourceStorage]; ok {
			size = capacity
		}
	}
	class := cmp.Or(claim.Annotations[corev1.BetaStorageClassAnnotation], ptr.Deref(claim.Spec.StorageClassName, ""))
	s.resources = usage.Volume(class, size)
	return s
}

func reduceService(o client.Object) *source {
	service := o.(*corev1.Service)
	s := newSource(services, service)
	if s.ignored = service.Spec.Type != corev1.ServiceTypeLoadBalancer; s.ignored {
		return s
	}
	var addresses int64
	for _, ingress := range service.Status.LoadBalancer.Ingress {
		if ingress.IP != "" {
			addresses++
		}
	}
	if s.ready = len(service.Status.LoadBalancer.Ingress) > 0; s.ready {
		s.since = service.CreationTimestamp.Unix()
	}
	pool := cmp.Or(service.Annotations["metallb.io/ip-allocated-from-pool"], service.Annotations["metallb.universe.tf/ip-allocated-from-pool"])
	s.resources = usage.Addresses(pool, addresses)
	return s
}

// reduceBackup leaves out the labels and the release. A backup outlives its application, and no monitor may select it.
func reduceBackup(o client.Object) *source {
	backup := o.(*chandlerv1.ApplicationBackup)
	s := &source{kind: backups, namespace: backup.Namespace, name: backup.Name, uid: backup.UID, ready: true}
	s.ignored = backup.Status.Phase != chandlerv1.BackupCompleted || backup.DeletionTimestamp != nil
	s.since = backup.CreationTimestamp.Unix() // later than its end for one that was attached
	if finished := backup.Status.FinishedAt; finished != nil {
		s.since = max(s.since, finished.Unix())
	}
	s.resources = corev1.ResourceList{cozyv1.BackupStorage: *resource.NewQuantity(backup.Status.Size, resource.DecimalSI)}
	return s
}

// owner refers to the source's object.
func (s *source) owner() metav1.OwnerReference {
	owner := metav1.OwnerReference{APIVersion: "v1", Kind: s.kind.name, Name: s.name, UID: s.uid, BlockOwnerDeletion: ptr.To(false)}
	switch s.kind {
	case backups:
		owner.APIVersion = chandlerv1.GroupVersion.String()
	case plans:
		owner.APIVersion, owner.Kind = helmv2.GroupVersion.String(), helmv2.HelmReleaseKind
	}
	return owner
}
