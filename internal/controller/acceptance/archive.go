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
	// failingSince holds when saving began to fail.
	failingSince map[types.UID]time.Time
}

func newArchive(store history.Store) *archive {
	return &archive{store: store, failingSince: map[types.UID]time.Time{}}
}

// observer returns a predicate that lets every event pass, and has the archive forget deleted definitions.
func (a *archive) observer() predicate.Predicate {
	return predicate.Funcs{DeleteFunc: func(e event.DeleteEvent) bool {
		a.settled(e.Object.GetUID())
		return true
	}}
}

// saveOutgoing must be called before status.accepted is replaced by another form. After an error, leave it
// and try again. Once savePatience is over it gives up, and notes the loss in a condition of def.
func (a *archive) saveOutgoing(ctx context.Context, releases client.Reader, def *cozyv1.ApplicationDefinition) error {
	if !history.IsGood(def) {
		return nil
	}
	form := def.Status.Accepted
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
