package rollout

import (
	"context"
	"fmt"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/definition"
	"github.com/chandler-io/chandler/internal/release"
)

// The reasons of the RolledOut condition.
const (
	reasonProgressing = "Progressing"
	reasonPaused      = "Paused"
	reasonFailed      = "Failed"
	reasonHeld        = "ChartSwitchNotAcknowledged"
	reasonFluxTooOld  = "FluxTooOld"
	reasonComplete    = "Complete"
)

// progress is what one pass over a kind's releases found.
type progress struct {
	cozyv1.Rollout
	paused           bool
	outdated, failed int
	// failure is the first by name, so that the message does not change from pass to pass.
	failure  string
	versions []string
	// unsupported holds the fields that the definition sets and the cluster's Flux lacks.
	unsupported []string
}

func (p *progress) add(hr *helmv2.HelmRelease, version string, v verdict) {
	p.Total++
	switch {
	case v.state == release.Held:
		p.Held++
	case v.state == release.Pinned:
		p.Pinned++
	case !v.outdated && !v.pruned:
		p.Updated++
	}
	if v.outdated {
		p.outdated++
	}
	if v.failure != nil {
		p.failed++
		if text := fmt.Sprintf("%s/%s: %.2000v", hr.Namespace, hr.Name, v.failure); p.failure == "" || text < p.failure {
			p.failure = text
		}
	}
	if !slices.Contains(p.versions, version) {
		p.versions = append(p.versions, version)
	}
}

func (p *progress) condition(def *cozyv1.ApplicationDefinition) metav1.Condition {
	c := metav1.Condition{Type: cozyv1.ConditionRolledOut, Status: metav1.ConditionFalse, ObservedGeneration: def.Generation}
	switch {
	case p.failed > 0:
		c.Reason, c.Message = reasonFailed, fmt.Sprintf("%d release(s) cannot be updated, such as %s", p.failed, p.failure)
	case p.outdated > 0 && p.paused:
		c.Reason, c.Message = reasonPaused, fmt.Sprintf("%d release(s) wait until annotation %s is removed.", p.outdated, cozyv1.RolloutAnnotation)
	case p.outdated > 0:
		c.Reason, c.Message = reasonProgressing, fmt.Sprintf("%d of %d release(s) are yet to be updated.", p.outdated, p.Total)
	case p.Held > 0:
		c.Reason, c.Message = reasonHeld, fmt.Sprintf(
			"%d release(s) are on another chart, and moving them can delete their data. To move them, annotate this definition with %s=%s",
			p.Held, cozyv1.SwitchChartAnnotation, release.ChartID(def))
	case len(p.unsupported) > 0:
		c.Reason, c.Message = reasonFluxTooOld, "Releases go without some settings."
	default:
		c.Status, c.Reason = metav1.ConditionTrue, reasonComplete
		c.Message = fmt.Sprintf("%d release(s) follow the definition, and %d are pinned.", p.Updated, p.Pinned)
	}
	if len(p.unsupported) > 0 {
		c.Message = fmt.Sprintf("The cluster's HelmRelease CRD lacks %s: upgrade Flux with its CRDs, or take that out of the definition. %s",
			strings.Join(p.unsupported, ", "), c.Message)
	}
	return c
}

// writeStatus writes a pass's findings to the definition's status, if they have changed.
func (r *reconciler) writeStatus(ctx context.Context, def *cozyv1.ApplicationDefinition, p progress) (ctrl.Result, error) {
	before, served := def.Status.DeepCopy(), def.Served()
	def.Status.Rollout = &p.Rollout
	apimeta.SetStatusCondition(&def.Status.Conditions, p.condition(served))
	for _, version := range p.versions {
		if definition.HasVersion(served, version) && !slices.Contains(def.Status.StoredVersions, version) {
			def.Status.StoredVersions = append(def.Status.StoredVersions, version)
		}
	}
	if !equality.Semantic.DeepEqual(before, &def.Status) {
		// After a conflict, the newer definition causes another pass.
		if err := r.client.Status().Update(ctx, def); client.IgnoreNotFound(err) != nil && !apierrors.IsConflict(err) {
			return ctrl.Result{}, err
		}
	}
	if p.outdated > 0 && !p.paused {
		return ctrl.Result{RequeueAfter: passInterval}, nil
	}
	return ctrl.Result{}, nil
}
