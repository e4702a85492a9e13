package release

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
)

// ObservedAnnotation on a HelmRelease holds an Observed.
const ObservedAnnotation = "chandler.io/report"

// Observed is the part of an application's status that comes from other objects. The controller writes
// it onto the HelmRelease, so that one resourceVersion always means one content.
type Observed struct {
	Resources []appsv1.ExposedResource `json:"resources,omitempty"`
	// WorkloadsReady is where earlier versions of Chandler put that condition. It counts until there is a Health.
	WorkloadsReady *metav1.Condition `json:"workloadsReady,omitempty"`
}

type storedObserved struct {
	envelope
	Observed
}

// ReadObserved decodes ObservedAnnotation. One that cannot be read counts as empty, since the controller can
// always write it again.
func ReadObserved(hr metav1.Object) Observed {
	var stored storedObserved
	if readAnnotation(hr, ObservedAnnotation, &stored) != nil {
		return Observed{}
	}
	return stored.Observed
}

// Encode returns the value for ObservedAnnotation, which is empty for an empty Observed.
func (r Observed) Encode() string {
	if len(r.Resources) == 0 && r.WorkloadsReady == nil {
		return ""
	}
	return encodeAnnotation(&storedObserved{Observed: r})
}
