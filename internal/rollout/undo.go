package rollout

import (
	"cmp"
	"context"
	"fmt"
	"time"

	apimeta "k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/history"
)

// The values of cozyv1.ManagedByAnnotation.
const (
	managedByConfig  = "config"
	managedByCatalog = "catalog"
)

// UndoOptions are the settings of an undo.
type UndoOptions struct {
	// Namespace is Chandler's own, which holds the saved forms.
	Namespace string
	// DryRun sends the edit to kube-apiserver, and stores nothing.
	DryRun bool
	// Timeout bounds the whole undo. Zero is none.
	Timeout time.Duration
}

// Undo returns the definition to its last good form, and waits until the controller has accepted that.
func (r *Rollout) Undo(ctx context.Context, options UndoOptions) error {
	ctx, cancel := limit(ctx, options.Timeout)
	defer cancel()
	back, err := r.plan(ctx, options.Namespace)
	if err != nil {
		return fmt.Errorf("nothing was changed: %w", err)
	}
	before := r.def
	if err := r.write(ctx, back, options.DryRun); err != nil {
		return fmt.Errorf("editing definition %s: %w", r.def.Name, err)
	}
	r.describe(before, back, options.DryRun)
	if options.DryRun {
		return nil
	}
	return r.awaitAcceptance(ctx, before.Generation)
}

// plan finds the form to return to, and makes sure that doing so is safe.
func (r *Rollout) plan(ctx context.Context, namespace string) (*restoration, error) {
	if r.def.Annotations[cozyv1.ManagedByAnnotation] == managedByConfig {
		return nil, fmt.Errorf("definition %s is kept by the controller's config file, which would overwrite an undo; edit that file, or the chart's value controller.config", r.def.Name)
	}
	// The controller saves a form when it accepts the next, so until then the history is one behind.
	judged := func() bool {
		return r.def.Status.ObservedGeneration == r.def.Generation && (isAccepted(r.def) || refusalOf(r.def) != nil)
	}
	if err := r.until(ctx, judged); err != nil {
		return nil, fmt.Errorf("waiting for the controller to judge generation %d of %s, which chandler check can explain: %w", r.def.Generation, r.def.Name, err)
	}
	if lost := apimeta.FindStatusCondition(r.def.Status.Conditions, history.ConditionSaved); lost != nil {
		r.say("warning: %s", lost.Message)
	}
	back, err := r.lastGood(ctx, history.Store{Reader: r.client, Namespace: namespace})
	if err != nil {
		return nil, err
	}
	return back, r.checkStoredVersions(ctx, back)
}

func (r *Rollout) lastGood(ctx context.Context, store history.Store) (*restoration, error) {
	present := r.def.Status.Accepted
	switch {
	case present == nil:
		return nil, fmt.Errorf("definition %s has never been accepted; mend it with kubectl edit applicationdefinition %[1]s", r.def.Name)
	case present.Format > cozyv1.AcceptedFormat:
		return nil, fmt.Errorf("status.accepted of %s has format %d; use a newer chandler", r.def.Name, present.Format)
	case refusalOf(r.def) != nil && history.IsGood(r.def):
		// The edit to undo was refused, so the last good form is still served, and is not in the history.
		return asSaved(present), nil
	}
	revisions, err := store.List(ctx, r.def)
	if err != nil {
		return nil, fmt.Errorf("reading the saved forms of %s: %w", r.def.Name, err)
	}
	for i := range revisions {
		saved, err := history.Decode(&revisions[i])
		if err != nil {
			return nil, err
		}
		if back := restore(present, saved, history.Ran(&revisions[i])); back != nil {
			return back, nil
		}
	}
	why := "none was rolled out in full before it was replaced"
	if len(revisions) > 0 {
		why = fmt.Sprintf("each of the %d that are saved equals the present one, or has a chart version that allowedVersions now excludes", len(revisions))
	}
	return nil, fmt.Errorf("definition %s has no good form to return to: %s; mend it with kubectl edit applicationdefinition %[1]s", r.def.Name, why)
}

// write stores the restored form, unless the spec has been edited since it was planned. The controller writes the
// status all through a rollout, so a conflict alone does not show that.
func (r *Rollout) write(ctx context.Context, back *restoration, dryRun bool) error {
	var options []client.UpdateOption
	if dryRun {
		options = append(options, client.DryRunAll)
	}
	planned := r.def
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		if err := r.reload(ctx); err != nil {
			return err
		}
		if r.def.UID != planned.UID || r.def.Generation != planned.Generation {
			return fmt.Errorf("someone else has just edited it, so nothing was changed; see chandler rollout status %s", r.def.Name)
		}
		next := back.applyTo(r.def)
		if err := r.client.Update(ctx, next, options...); err != nil {
			return err
		}
		r.def = next
		return nil
	})
}

func (r *Rollout) describe(before *cozyv1.ApplicationDefinition, back *restoration, dryRun bool) {
	verb := "Returning"
	if dryRun {
		verb = "Dry run: would return"
	}
	r.say("%s %s from generation %d to the form of generation %d.", verb, before.Name, before.Generation, back.from)
	if chart := back.spec.Release.Chart; chart != nil {
		r.say("Chart: %s, version %s", chart.Name, cmp.Or(chart.Version, "*"))
		if back.left != "" {
			r.say("Version %s is excluded, so allowedVersions is %q. Applications that are pinned to it stay on it.", back.left, chart.AllowedVersions)
		}
	}
	if len(before.Status.Accepted.Spec.Reserves) > 0 && len(back.spec.Reserves) == 0 {
		r.say("That form has no reserves, so orders are no longer held against quotas and storage classes beforehand.")
	}
	if before.Status.Accepted.Spec.Plan != back.spec.Plan {
		r.say("That form has another spec.plan, %q, by which all applications of the kind are billed from now on.", back.spec.Plan)
	}
	if isPaused(before) {
		r.say("This lifts the pause.")
	}
	if chartID(before.Status.Accepted.Spec) != chartID(back.spec) && !isSwitchAcknowledged(r.def) {
		r.say("This is another chart, and moving releases to it can delete their data. To move them, run kubectl annotate --overwrite applicationdefinition %s %s=%s",
			before.Name, cozyv1.SwitchChartAnnotation, chartID(back.spec))
	}
	if before.Annotations[cozyv1.ManagedByAnnotation] == managedByCatalog {
		r.say("This lasts until an upgrade of Chandler brings another %s in its catalog.", before.Name)
	}
}

// awaitAcceptance waits for the verdict on the definition that has just been written over an older generation.
func (r *Rollout) awaitAcceptance(ctx context.Context, older int64) error {
	written := r.def.Generation
	// If only annotations have changed, a refusal may be that of the edit which is being undone.
	refused := func() bool { return written != older && refusalOf(r.def) != nil }
	err := r.until(ctx, func() bool {
		return r.def.Generation != written || refused() || (isAccepted(r.def) && refusalOf(r.def) == nil)
	})
	switch {
	case err != nil:
		return fmt.Errorf("definition %s is edited, and not accepted yet; see chandler rollout status %[1]s: %w", r.def.Name, err)
	case r.def.Generation != written:
		return fmt.Errorf("definition %s has been edited again at once; if a tool such as Argo CD applies it, make the change in its source", r.def.Name)
	case refused():
		return fmt.Errorf("the controller refuses the restored form of %s, and still serves generation %d; mend it with kubectl edit applicationdefinition %[1]s: %[3]s",
			r.def.Name, cmp.Or(r.def.Served(), r.def).Generation, refusalOf(r.def).Message)
	}
	r.say("Accepted as generation %d. To follow it, run chandler rollout status %s", written, r.def.Name)
	return nil
}
