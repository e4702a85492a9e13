// Package podowner knows Kubernetes' own kinds that keep pods running.
package podowner

import (
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// The kinds.
var (
	StatefulSet = appsv1.SchemeGroupVersion.WithKind("StatefulSet")
	Deployment  = appsv1.SchemeGroupVersion.WithKind("Deployment")
	DaemonSet   = appsv1.SchemeGroupVersion.WithKind("DaemonSet")
	ReplicaSet  = appsv1.SchemeGroupVersion.WithKind("ReplicaSet")
	Job         = batchv1.SchemeGroupVersion.WithKind("Job")
	CronJob     = batchv1.SchemeGroupVersion.WithKind("CronJob")

	// Rolling are those that can replace their pods in turn.
	Rolling = []schema.GroupVersionKind{StatefulSet, Deployment, DaemonSet}
	// All has CronJob before Job, so that stopping them in this order leaves no Job behind.
	All = []schema.GroupVersionKind{StatefulSet, Deployment, DaemonSet, ReplicaSet, CronJob, Job}
)

// Name returns KIND/NAME.
func Name(owner *unstructured.Unstructured) string { return owner.GetKind() + "/" + owner.GetName() }

// Counts are the pods of an object of a Rolling kind.
type Counts struct {
	Wanted, Present, Ready, Updated int64
	// Observed is set if the counts describe the current spec.
	Observed bool
}

// Count reads the status of an object of a Rolling kind.
func Count(owner *unstructured.Unstructured) Counts {
	status := func(name string) int64 {
		n, _, _ := unstructured.NestedInt64(owner.Object, "status", name)
		return n
	}
	observed := status("observedGeneration") >= owner.GetGeneration()
	if owner.GroupVersionKind() == DaemonSet {
		return Counts{status("desiredNumberScheduled"), status("currentNumberScheduled"), status("numberAvailable"), status("updatedNumberScheduled"), observed}
	}
	wanted, _, _ := unstructured.NestedInt64(owner.Object, "spec", "replicas")
	return Counts{wanted, status("replicas"), status("availableReplicas"), status("updatedReplicas"), observed}
}

// Whole reports whether all pods are there and ready, and no others.
func (c Counts) Whole() bool { return c.Observed && c.Present == c.Wanted && c.Ready == c.Wanted }

// Down reports whether pods are wanted and none is ready.
func (c Counts) Down() bool { return c.Wanted > 0 && c.Ready == 0 }

// Frozen reports whether an object has been told to keep some of its pods as they are, whatever its template says.
func Frozen(owner *unstructured.Unstructured) bool {
	paused, _, _ := unstructured.NestedBool(owner.Object, "spec", "paused")
	partition, _, _ := unstructured.NestedInt64(owner.Object, "spec", "updateStrategy", "rollingUpdate", "partition")
	return paused || partition > 0
}

// ReplacesOnDelete reports whether an object leaves it to others to delete its outdated pods.
func ReplacesOnDelete(owner *unstructured.Unstructured) bool {
	strategy, _, _ := unstructured.NestedString(owner.Object, "spec", "updateStrategy", "type")
	return strategy == string(appsv1.OnDeleteStatefulSetStrategyType)
}
