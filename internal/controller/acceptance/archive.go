package acceptance

import (
	"context"
	"fmt"
	"sync"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/definition/chartversion"
	"github.com/chandler-io/chandler/internal/history"
	"github.com/chandler-io/chandler/internal/release"
)

const (
	// saveTimeout bounds one attempt to save a form, during which no other definition is judged.
	saveTimeout = 5 * time.Second
	// savePatience is how long a new generation waits for its predecessor to be saved. It may be an urgent fix.
	savePatience = 10 * time.Second
)

// archive saves a definition's accepted form when another is about to replace it, if it was good.
type archive struct {
	store history.Store

	mu sync.Mutex
	// seenGood holds the form that the watch last showed to be good. An upgrade of Chandler can start a second
	// rollout of such a form, at the moment when it replaces the catalog's definitions.
	seenGood map[types.UID]*cozyv1.AcceptedDefinition
	// failingSince holds when saving began to fail.
	failingSince map[types.UID]time.Time
}

func newArchive(store history.Store) *archive {
	return &archive{store: store, seenGood: map[types.UID]*cozyv1.AcceptedDefinition{}, failingSince: map[types.UID]time.Time{}}
}

// observer returns a predicate that lets every event pass, and shows it to the archive.
func (a *archive) observer() predicate.Predicate {
	return predicate.Funcs{
		CreateFunc: func(e event.CreateEvent) bool {
			a.observe(e.Object.(*cozyv1.ApplicationDefinition))
			return true
		},
		UpdateFunc: func(e event.UpdateEvent) bool {
			a.observe(e.ObjectNew.(*cozyv1.ApplicationDefinition))
			return true
		},
		DeleteFunc: func(e event.DeleteEvent) bool {
			a.mu.Lock()
			defer a.mu.Unlock()
			delete(a.seenGood, e.Object.GetUID())
			delete(a.failingSince, e.Object.GetUID())
			return true
		},
	}
}

func (a *archive) observe(def *cozyv1.ApplicationDefinition) {
	a.mu.Lock()
	defer a.mu.Unlock()
	switch {
	case history.IsGood(def):
		a.seenGood[def.UID] = def.Status.Accepted
	case !isUnderWay(def):
		delete(a.seenGood, def.UID)
	}
}

// isUnderWay reports whether the accepted form is being rolled out, and has broken nothing.
func isUnderWay(def *cozyv1.ApplicationDefinition) bool {
	c := history.RolledOut(def)
	if c == nil || (def.Status.Rollout != nil && def.Status.Rollout.Failed > 0) {
		return false
	}
	return c.Reason == cozyv1.RolloutReasonProgressing || c.Reason == cozyv1.RolloutReasonPaused
}

// goodForm returns the accepted form if it is worth returning to, or else nil.
func (a *archive) goodForm(def *cozyv1.ApplicationDefinition) *cozyv1.AcceptedDefinition {
	if history.IsGood(def) {
		return def.Status.Accepted
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if seen := a.seenGood[def.UID]; seen != nil && isUnderWay(def) && seen.Generation == def.Status.Accepted.Generation {
		return seen
	}
	return nil
}

// saveOutgoing must be called before status.accepted is replaced by another form. After an error, leave it
// and try again. Once savePatience is over it gives up, and notes the loss in a condition of def.
func (a *archive) saveOutgoing(ctx context.Context, releases client.Reader, def *cozyv1.ApplicationDefinition) error {
	form := a.goodForm(def)
	if form == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, saveTimeout)
	defer cancel()
	ran, err := versionsRun(ctx, releases, form)
	if err == nil {
		err = a.store.Save(ctx, def, form, ran)
	}
	if err != nil {
		if a.failingFor(def.UID) < savePatience {
			return fmt.Errorf("saving generation %d: %w", form.Generation, err)
		}
		ctrl.LoggerFrom(ctx).Error(err, "Giving up on saving a good form of a definition", "generation", form.Generation)
		setCondition(def, history.ConditionSaved, metav1.ConditionFalse, "SaveFailed",
			fmt.Sprintf("Generation %d could not be saved, so chandler rollout undo cannot return to it: %v", form.Generation, err))
		return nil
	}
	apimeta.RemoveStatusCondition(&def.Status.Conditions, history.ConditionSaved)
	if err := a.store.Prune(ctx, def); err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "Old forms of a definition stay until the next is saved")
	}
	return nil
}

// versionsRun returns the chart versions that a form's releases have, if the form leaves the choice to Flux.
func versionsRun(ctx context.Context, cached client.Reader, form *cozyv1.AcceptedDefinition) ([]string, error) {
	if chart := form.Spec.Release.Chart; chart == nil || chartversion.IsExact(chart.Version) {
		return nil, nil
	}
	var releases helmv2.HelmReleaseList
	err := cached.List(ctx, &releases, client.MatchingLabels{appsv1.KindLabel: form.Spec.Application.Kind}, client.UnsafeDisableDeepCopy)
	versions := sets.New[string]()
	for i := range releases.Items {
		if latest := release.Latest(&releases.Items[i]); latest != nil {
			versions.Insert(latest.ChartVersion)
		}
	}
	return sets.List(versions), err
}

// failingFor notes a failure to save, and returns the time since the first.
func (a *archive) failingFor(uid types.UID) time.Duration {
	a.mu.Lock()
	defer a.mu.Unlock()
	if _, known := a.failingSince[uid]; !known {
		a.failingSince[uid] = time.Now()
	}
	return time.Since(a.failingSince[uid])
}

// settled must be called once a verdict on the definition is stored, so that the next gets its own patience.
func (a *archive) settled(uid types.UID) {
	a.mu.Lock()
	defer a.mu.Unlock()
	delete(a.failingSince, uid)
}
