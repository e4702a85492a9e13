// Package acceptance decides which form of each definition is served, and reports when clients can use it.
package acceptance

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apimachinery/pkg/util/wait"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/controller/events"
	"github.com/chandler-io/chandler/internal/controller/single"
	"github.com/chandler-io/chandler/internal/definition"
	"github.com/chandler-io/chandler/internal/history"
)

const (
	// recheck is how often a definition is looked at again when it is refused for what else is in the cluster.
	recheck = 2 * time.Second
	// maxProblems is how many problems a condition lists.
	maxProblems = 10
)

// Setup adds the reconcilers of the Accepted and Established conditions to a manager. The history of definitions
// is kept in namespace, and ClusterRoles are read from grants.
func Setup(mgr ctrl.Manager, grants client.Reader, namespace string, platform definition.Platform) error {
	archive := newArchive(history.Store{Reader: mgr.GetAPIReader(), Writer: mgr.GetClient(), Namespace: namespace})
	unjudged := predicate.NewPredicateFuncs(func(def client.Object) bool {
		return def.(*cozyv1.ApplicationDefinition).Status.ObservedGeneration != def.GetGeneration()
	})
	edited := predicate.Or[client.Object](unjudged, predicate.AnnotationChangedPredicate{})
	// One worker, so that two definitions cannot claim a name at once.
	err := ctrl.NewControllerManagedBy(mgr).Named("acceptance").WithOptions(single.Backoff()).
		For(&cozyv1.ApplicationDefinition{}, builder.WithPredicates(archive.observer(), edited)).
		Complete(&acceptor{client: mgr.GetClient(), live: mgr.GetAPIReader(), events: events.NewRecorder(mgr), archive: archive, platform: platform})
	if err != nil {
		return err
	}
	return setupEstablished(mgr, grants, platform)
}

type acceptor struct {
	client   client.Client
	live     client.Reader
	events   events.Recorder
	archive  *archive
	platform definition.Platform
}

func (a *acceptor) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	def := &cozyv1.ApplicationDefinition{}
	if err := a.client.Get(ctx, req.NamespacedName, def); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	var result ctrl.Result
	before := def.Status.DeepCopy()
	kind, problems := definition.Compile(def, a.platform)
	if len(problems) == 0 && !isAccepted(def) {
		var err error
		if problems, err = a.clashes(ctx, def); err != nil {
			return result, err
		}
		if len(problems) > 0 {
			result.RequeueAfter = recheck
		}
	}
	if len(problems) == 0 && (!isAccepted(def) || hasOtherAnnotations(def)) && !changesOnlyOffer(def) {
		if err := a.archive.saveOutgoing(ctx, a.client, def); err != nil {
			return result, err
		}
	}
	if len(problems) == 0 {
		accept(def, kind)
	} else {
		refuse(def, problems)
	}
	def.Status.ObservedGeneration = def.Generation
	if equality.Semantic.DeepEqual(before, &def.Status) {
		return result, nil
	}
	return result, a.publish(ctx, def, before)
}

// publish writes the status and waits for the cache to show it, so that the next definition is judged
// against this one's claim.
func (a *acceptor) publish(ctx context.Context, def *cozyv1.ApplicationDefinition, before *cozyv1.ApplicationDefinitionStatus) error {
	stale := def.ResourceVersion
	if err := a.client.Status().Update(ctx, def); err != nil {
		return client.IgnoreNotFound(err)
	}
	if def.ResourceVersion == stale {
		return nil
	}
	a.archive.settled(def.UID)
	recordAccepted(a.events, def, before.Conditions)
	recordUnsaved(a.events, def, before.Conditions)
	return wait.PollUntilContextCancel(ctx, 5*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		cached := &cozyv1.ApplicationDefinition{}
		err := a.client.Get(ctx, client.ObjectKeyFromObject(def), cached, client.UnsafeDisableDeepCopy)
		return apierrors.IsNotFound(err) || cached.ResourceVersion != stale, client.IgnoreNotFound(err)
	})
}

func isAccepted(def *cozyv1.ApplicationDefinition) bool {
	return def.Status.Accepted != nil && def.Status.Accepted.Generation == def.Generation
}

// hasOtherAnnotations reports whether release settings have changed in an accepted generation.
func hasOtherAnnotations(def *cozyv1.ApplicationDefinition) bool {
	return isAccepted(def) && !maps.Equal(def.Status.Accepted.Annotations, definition.ReleaseAnnotations(def))
}

// changesOnlyOffer reports whether a definition equals its accepted form in all but who may order it. Such an edit starts
// no rollout: it must neither lift a halt, nor forgive a failure, nor push a form out of the history.
func changesOnlyOffer(def *cozyv1.ApplicationDefinition) bool {
	accepted := def.Status.Accepted
	if accepted == nil || equality.Semantic.DeepEqual(accepted.Spec.OfferedTo, def.Spec.OfferedTo) {
		return false
	}
	rest := def.Spec
	rest.OfferedTo = accepted.Spec.OfferedTo
	return equality.Semantic.DeepEqual(accepted.Spec, rest) && maps.Equal(accepted.Annotations, definition.ReleaseAnnotations(def))
}

func accept(def *cozyv1.ApplicationDefinition, kind *definition.Kind) {
	if rolledOut := history.RolledOut(def); rolledOut != nil && changesOnlyOffer(def) {
		rolledOut.ObservedGeneration = def.Generation
	}
	if hasOtherAnnotations(def) {
		// Its generation would not tell that it speaks of the form before.
		apimeta.RemoveStatusCondition(&def.Status.Conditions, cozyv1.ConditionRolledOut)
	}
	def.Status.Accepted = &cozyv1.AcceptedDefinition{
		Format: cozyv1.AcceptedFormat, Generation: def.Generation, Annotations: definition.ReleaseAnnotations(def), Spec: def.Spec,
	}
	stored := slices.DeleteFunc(def.Status.StoredVersions, func(name string) bool { return !definition.HasVersion(def, name) })
	if !slices.Contains(stored, kind.StorageVersion) {
		stored = append(stored, kind.StorageVersion)
	}
	def.Status.StoredVersions = stored
	setCondition(def, cozyv1.ConditionAccepted, metav1.ConditionTrue, "Valid", "The definition is valid.")
	if old := apimeta.FindStatusCondition(def.Status.Conditions, cozyv1.ConditionEstablished); old == nil || old.Status != metav1.ConditionTrue {
		setCondition(def, cozyv1.ConditionEstablished, metav1.ConditionFalse, reasonWaiting, "Waiting for the server.")
	}
}

func refuse(def *cozyv1.ApplicationDefinition, problems field.ErrorList) {
	message := problems[:min(len(problems), maxProblems)].ToAggregate().Error()
	if more := len(problems) - maxProblems; more > 0 {
		message += fmt.Sprintf(", and %d more", more)
	}
	setCondition(def, cozyv1.ConditionAccepted, metav1.ConditionFalse, "Invalid", message)
	if def.Status.Accepted == nil {
		setCondition(def, cozyv1.ConditionEstablished, metav1.ConditionFalse, "Invalid", message)
	}
}

func setCondition(def *cozyv1.ApplicationDefinition, kind string, status metav1.ConditionStatus, reason, message string) bool {
	return apimeta.SetStatusCondition(&def.Status.Conditions, metav1.Condition{
		Type: kind, Status: status, Reason: reason, Message: fmt.Sprintf("%.8000s", message), ObservedGeneration: def.Generation,
	})
}
