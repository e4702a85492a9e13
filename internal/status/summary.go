// Package status lists how applications are doing, with the rights of whoever asks.
package status

import (
	"cmp"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
)

// Summary is how one application is doing.
type Summary struct {
	Namespace string       `json:"namespace"`
	Kind      string       `json:"kind"`
	Name      string       `json:"name"`
	Phase     appsv1.Phase `json:"status"`
	// Reason, Since and Message are those of the Ready condition.
	Reason  string    `json:"reason"`
	Since   time.Time `json:"since"`
	Message string    `json:"message"`
	// Broken is set if the application has failed, is degraded, or cannot be deleted.
	Broken bool `json:"broken"`
}

// Summarize reads an application's status.
func Summarize(app *appsv1.Application) Summary {
	ready := cmp.Or(apimeta.FindStatusCondition(app.Status.Conditions, appsv1.ConditionReady), &metav1.Condition{})
	s := Summary{
		Namespace: app.Namespace, Kind: app.Kind, Name: app.Name, Phase: cmp.Or(app.Status.Phase, guessPhase(app, ready)),
		Reason: ready.Reason, Since: cmp.Or(ready.LastTransitionTime, app.CreationTimestamp).UTC(), Message: ready.Message,
	}
	switch s.Phase {
	case appsv1.PhaseFailed, appsv1.PhaseDegraded:
		s.Broken = true
	case appsv1.PhaseDeleting:
		s.Broken = ready.Status == metav1.ConditionFalse && ready.Reason != appsv1.ReasonDeleting && ready.Reason != helmv2.UninstallSucceededReason
	}
	return s
}

// guessPhase stands in for a server from before status.phase, so that nothing broken is passed over.
func guessPhase(app *appsv1.Application, ready *metav1.Condition) appsv1.Phase {
	switch {
	case app.DeletionTimestamp != nil:
		return appsv1.PhaseDeleting
	case ready.Status == metav1.ConditionFalse:
		return appsv1.PhaseFailed
	case ready.Status != metav1.ConditionTrue:
		return appsv1.PhasePending
	case apimeta.IsStatusConditionFalse(app.Status.Conditions, appsv1.ConditionWorkloadsReady):
		return appsv1.PhaseDegraded
	}
	return appsv1.PhaseReady
}
