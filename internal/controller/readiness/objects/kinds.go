package objects

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
)

// The kinds that are known by name.
var (
	StatefulSet = appsv1.SchemeGroupVersion.WithKind("StatefulSet")
	Deployment  = appsv1.SchemeGroupVersion.WithKind("Deployment")
	ReplicaSet  = appsv1.SchemeGroupVersion.WithKind("ReplicaSet")
	DaemonSet   = appsv1.SchemeGroupVersion.WithKind("DaemonSet")
	Job         = batchv1.SchemeGroupVersion.WithKind("Job")
	Pod         = corev1.SchemeGroupVersion.WithKind("Pod")
	Claim       = corev1.SchemeGroupVersion.WithKind("PersistentVolumeClaim")
	Namespace   = corev1.SchemeGroupVersion.WithKind("Namespace")
	Monitor     = cozyv1.GroupVersion.WithKind("WorkloadMonitor")
)

// active lists Kubernetes' own kinds that take time to become ready.
var active = []schema.GroupVersionKind{StatefulSet, Deployment, ReplicaSet, DaemonSet, Job, Pod, Claim}

// Passive reports whether an object of a kind is ready as soon as it exists.
func Passive(kind schema.GroupVersionKind) bool {
	return clientgoscheme.Scheme.Recognizes(kind) && !slices.Contains(active, kind)
}

// newObject returns what an object of a kind is read into.
func newObject(kind schema.GroupVersionKind) client.Object {
	var object client.Object = &unstructured.Unstructured{}
	switch {
	case kind == Monitor:
		object = &cozyv1.WorkloadMonitor{}
	case Passive(kind):
		object = &metav1.PartialObjectMetadata{}
	case slices.Contains(active, kind):
		typed, _ := clientgoscheme.Scheme.New(kind) // it has every active kind
		object = typed.(client.Object)
	}
	object.GetObjectKind().SetGroupVersionKind(kind)
	return object
}

// newList returns what a kind is watched with. The status of monitors is in another cache already.
func newList(kind schema.GroupVersionKind) client.ObjectList {
	listKind := kind.GroupVersion().WithKind(kind.Kind + "List")
	var list client.ObjectList = &unstructured.UnstructuredList{}
	switch {
	case kind == Monitor, Passive(kind):
		list = &metav1.PartialObjectMetadataList{}
	case slices.Contains(active, kind):
		typed, _ := clientgoscheme.Scheme.New(listKind)
		list = typed.(client.ObjectList)
	}
	list.GetObjectKind().SetGroupVersionKind(listKind)
	return list
}
