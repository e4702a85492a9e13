package rollout

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/definition"
	"github.com/chandler-io/chandler/internal/history"
	"github.com/chandler-io/chandler/internal/release"
)

// maxNamed is how many failed applications the RolledOut condition names.
const maxNamed = 10

// maxRecorded is how many of them the status lists.
const maxRecorded = 100

// progress is what one pass over a kind's releases found.
type progress struct {
	cozyv1.Rollout
	limits
	// outdated releases are yet to be written, and unwritable ones have refused that.
	outdated, unwritable int
	// refusal is the first by name, so that the message does not change from pass to pass.
	refusal string
	// failures holds the cause of each failed application, by its name.
	failures map[string]string
	versions []string
	// unsupported holds the fields that the definition sets and the cluster's Flux lacks.
	unsupported []string
	fluxWaits   string
}

func (p *progress) add(m *member, version string) {
	p.Total++
	switch {
	case m.failed():
		p.Failed++
		p.failures[m.name()] = m.cause
	case m.outcome == release.Upgrading:
		p.Updating++
	case m.state == release.Held:
		p.Held++
	case m.state == release.Pinned:
		p.Pinned++
	case !m.outdated && !m.pruned:
		p.Updated++
	}
	if m.outdated {
		p.outdated++
	}
	if m.failure != nil {
		p.unwritable++
		if text := fmt.Sprintf("%s/%s: %.2000v", m.hr.Namespace, m.hr.Name, m.failure); p.refusal == "" || text < p.refusal {
			p.refusal = text
		}
	}
	if !slices.Contains(p.versions, version) {
		p.versions = append(p.versions, version)
	}
}

// addDeleted counts the applications that failed and have been deleted since.
func (p *progress) addDeleted(names []string) {
	for _, name := range names {
		p.Failed++
		p.failures[name] = "deleted since"
	}
}

func (p *progress) halted() bool { return int(p.Failed) >= p.maxFailed }

// failureText names the applications that have failed, or is empty.
func (p *progress) failureText() string {
	if p.Failed == 0 {
		return ""
	}
	var named []string
	for _, name := range slices.Sorted(maps.Keys(p.failures)) {
		named = append(named, fmt.Sprintf("%s (%s)", name, p.failures[name]))
	}
	if len(named) > maxNamed {
		named = append(named[:maxNamed], fmt.Sprintf("and %d more", len(named)-maxNamed))
	}
	return fmt.Sprintf("%d upgrade(s) failed: %s.", p.Failed, strings.Join(named, ", "))
}

func (p *progress) condition(def *cozyv1.ApplicationDefinition) metav1.Condition {
	c := metav1.Condition{Type: cozyv1.ConditionRolledOut, Status: metav1.ConditionFalse, ObservedGeneration: def.Generation}
	switch {
	case p.halted():
		c.Reason, c.Message = cozyv1.RolloutReasonHalted, fmt.Sprintf(
			`%s %d release(s) are left as they were. Mend the definition, go back with "chandler rollout undo %s", or go on with "chandler rollout resume %[3]s".`,
			p.failureText(), p.outdated, def.Name)
	case p.unwritable > 0:
		c.Reason, c.Message = cozyv1.RolloutReasonFailed, fmt.Sprintf("%d release(s) cannot be updated, such as %s", p.unwritable, p.refusal)
	case p.outdated > 0 && p.paused:
		c.Reason, c.Message = cozyv1.RolloutReasonPaused, fmt.Sprintf("%d release(s) wait until annotation %s is removed.", p.outdated, cozyv1.RolloutAnnotation)
	case p.outdated > 0 || p.Updating > 0:
		c.Reason, c.Message = cozyv1.RolloutReasonProgressing, strings.TrimSpace(fmt.Sprintf(
			"%d of %d release(s) are updated, and %d are upgrading. %s", p.Updated, p.Total, p.Updating, p.failureText()))
	case p.Failed > 0:
		c.Reason, c.Message = cozyv1.RolloutReasonFailed, p.failureText()
	case p.Held > 0:
		c.Reason, c.Message = cozyv1.RolloutReasonHeld, fmt.Sprintf(
			"%d release(s) are on another chart, and moving them can delete their data. To move them, annotate this definition with %s=%s",
			p.Held, cozyv1.SwitchChartAnnotation, release.ChartID(def))
	case len(p.unsupported) > 0:
		c.Reason, c.Message = cozyv1.RolloutReasonFluxTooOld, "Releases go without some settings."
	default:
		c.Status, c.Reason = metav1.ConditionTrue, cozyv1.RolloutReasonComplete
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
	wasGood := history.IsGood(def)
	def.Status.Rollout, def.Status.FluxWaits = &p.Rollout, p.fluxWaits
	def.Status.FailedApplications = slices.Sorted(maps.Keys(p.failures))[:min(len(p.failures), maxRecorded)]
	apimeta.SetStatusCondition(&def.Status.Conditions, p.condition(served))
	history.NotePass(def, wasGood, slices.Collect(maps.Values(p.failures)))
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
	if p.Updating > 0 || p.unwritable > 0 || (p.outdated > 0 && !p.paused && !p.halted()) {
		return ctrl.Result{RequeueAfter: passInterval}, nil
	}
	return ctrl.Result{}, nil
}
