package release

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
)

// ReportAnnotation on a HelmRelease holds a Report: a part of its application's status, and nothing to do with usage.
const ReportAnnotation = "chandler.io/report"

// Report is the part of an application's status that comes from other objects. The controller writes
// it onto the HelmRelease, so that one resourceVersion always means one content.
type Report struct {
	Resources      []appsv1.ExposedResource `json:"resources,omitempty"`
	WorkloadsReady *metav1.Condition        `json:"workloadsReady,omitempty"`
}

type storedReport struct {
	envelope
	Report
}

// ReadReport decodes ReportAnnotation. One that cannot be read counts as empty, since the controller can
// always write it again.
func ReadReport(hr metav1.Object) Report {
	var stored storedReport
	if readAnnotation(hr, ReportAnnotation, &stored) != nil {
		return Report{}
	}
	return stored.Report
}

// Encode returns the value for ReportAnnotation, which is empty for an empty Report.
func (r Report) Encode() string {
	if len(r.Resources) == 0 && r.WorkloadsReady == nil {
		return ""
	}
	return encodeAnnotation(&storedReport{Report: r})
}
