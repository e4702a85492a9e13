package release

import (
	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ProtectedLabel, when "true", keeps a HelmRelease and its application from being deleted. It is a label so that
// an admission policy can select by it.
const ProtectedLabel = "chandler.io/protected"

// IsProtected reports whether a HelmRelease has ProtectedLabel.
func IsProtected(hr metav1.Object) bool { return hr.GetLabels()[ProtectedLabel] == "true" }

// setProtected stores the field "protected".
func (o *Operations) setProtected(hr *helmv2.HelmRelease, protected *bool) {
	o.Protected = protected
	if protected != nil && *protected {
		hr.Labels[ProtectedLabel] = "true"
	} else {
		delete(hr.Labels, ProtectedLabel)
	}
}

// shownProtected goes by the label, which an administrator may have set or removed by hand.
func (o Operations) shownProtected(hr metav1.Object) *bool {
	if !IsProtected(hr) && o.Protected == nil {
		return nil
	}
	return new(IsProtected(hr))
}
