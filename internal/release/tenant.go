package release

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/release/cause"
)

const (
	// TenantAnnotation on a tenant's HelmRelease holds a TenantState.
	TenantAnnotation = "chandler.io/tenant"
	// SuspensionAnnotation on a suspended tenant's HelmRelease says from where it was suspended.
	SuspensionAnnotation = "chandler.io/suspension"
)

// TenantState is what the controller knows of a tenant beyond its chart.
type TenantState struct {
	// UID and Generation are those of the HelmRelease that this describes.
	UID        types.UID `json:"uid"`
	Generation int64     `json:"generation"`
	appsv1.TenantStatus
	// Hindrance is set while its share of a reseller's quota, or its suspension, is not as its spec asks.
	Hindrance *Verdict `json:"hindrance,omitempty"`
}

type storedTenantState struct {
	envelope
	TenantState
}

// ReadTenantState decodes TenantAnnotation. One that cannot be read, or that a restore has copied, counts as empty,
// since the controller can always write it again.
func ReadTenantState(hr metav1.Object) TenantState {
	var stored storedTenantState
	if readAnnotation(hr, TenantAnnotation, &stored) != nil || stored.UID != hr.GetUID() {
		return TenantState{}
	}
	return stored.TenantState
}

// Encode returns the value for TenantAnnotation.
func (s TenantState) Encode() string { return encodeAnnotation(&storedTenantState{TenantState: s}) }

// TenantVerdict is the Ready condition of a tenant whose chart has been judged sound.
func TenantVerdict(hr metav1.Object, chart Health) Verdict {
	switch state := ReadTenantState(hr); {
	case state.Generation == 0 && chart.LastReady != nil:
		return chart.Verdict // it has been up since before anybody kept this record
	case state.Generation != hr.GetGeneration():
		return Waiting(appsv1.ReasonProgressing, "Its namespace is being set up.")
	case state.Hindrance != nil:
		return *state.Hindrance
	case state.Suspended:
		return Verdict{Status: chart.Status, Cause: cause.Cause{Reason: chart.Reason, Message: "It is suspended, and no pod runs in or below it."}}
	}
	return chart.Verdict
}

type storedSuspension struct {
	envelope
	From string `json:"from"`
}

// SuspendedFrom returns the topmost namespace in which whoever suspended a tenant could write tenants. If the
// server has not recorded that, the HelmRelease was written directly, which only the platform may do.
func SuspendedFrom(hr metav1.Object) string {
	var stored storedSuspension
	if readAnnotation(hr, SuspensionAnnotation, &stored) != nil || stored.From == "" {
		return cozyv1.RootTenant
	}
	return stored.From
}

// SetSuspendedFrom writes SuspensionAnnotation, or removes it if namespace is empty.
func SetSuspendedFrom(hr metav1.Object, namespace string) {
	if namespace == "" {
		delete(hr.GetAnnotations(), SuspensionAnnotation)
		return
	}
	setAnnotation(hr, SuspensionAnnotation, encodeAnnotation(&storedSuspension{From: namespace}))
}
