package definition

import (
	"k8s.io/apimachinery/pkg/api/meta"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
)

// ReasonUnservable is why Established is False when CompileAccepted refuses a definition's accepted form.
const ReasonUnservable = "Unservable"

// Unservable reports whether the controller has found that no server will serve a definition's accepted form.
func Unservable(def *cozyv1.ApplicationDefinition) bool {
	established := meta.FindStatusCondition(def.Status.Conditions, cozyv1.ConditionEstablished)
	return established != nil && established.Reason == ReasonUnservable
}
