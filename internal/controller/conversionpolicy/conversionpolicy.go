// Package conversionpolicy points each CRD that has a ConversionPolicy at Chandler's webhook.
package conversionpolicy

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/controller/certificate"
	"github.com/chandler-io/chandler/internal/controller/events"
	"github.com/chandler-io/chandler/internal/controller/single"
	"github.com/chandler-io/chandler/internal/conversion/webhook"
)

// Setup adds the reconciler to a manager.
func Setup(mgr ctrl.Manager, address webhook.Address, serving certificate.ServingSecret) error {
	r := &reconciler{client: mgr.GetClient(), live: mgr.GetAPIReader(), address: address, serving: serving, events: events.NewRecorder(mgr)}
	return errors.Join(
		// A policy has the name of its CRD.
		ctrl.NewControllerManagedBy(mgr).Named("conversionpolicy").WithOptions(single.Backoff()).
			For(&chandlerv1.ConversionPolicy{}).
			WatchesMetadata(&apiextensionsv1.CustomResourceDefinition{}, &handler.EnqueueRequestForObject{},
				builder.WithPredicates(predicate.GenerationChangedPredicate{})).
			Complete(r),
		ctrl.NewControllerManagedBy(mgr).Named("conversionpolicy-authority").WithOptions(single.Backoff()).
			WatchesRawSource(serving.Changes()).Complete(reconcile.Func(r.reconcileAll)),
	)
}

type reconciler struct {
	client  client.Client
	live    client.Reader
	address webhook.Address
	serving certificate.ServingSecret
	events  events.Recorder
}

func (r *reconciler) reconcileAll(ctx context.Context, _ ctrl.Request) (ctrl.Result, error) {
	var policies chandlerv1.ConversionPolicyList
	errs := []error{r.client.List(ctx, &policies)}
	for i := range policies.Items {
		errs = append(errs, r.reconcile(ctx, &policies.Items[i]))
	}
	return outcome(errs...)
}

func (r *reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	policy := &chandlerv1.ConversionPolicy{}
	if err := r.client.Get(ctx, req.NamespacedName, policy); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	return outcome(r.reconcile(ctx, policy))
}

// outcome drops NotFound errors, and retries without logging if all others are conflicts.
func outcome(errs ...error) (ctrl.Result, error) {
	errs = slices.DeleteFunc(errs, func(err error) bool { return client.IgnoreNotFound(err) == nil })
	if len(errs) > 0 && !slices.ContainsFunc(errs, func(err error) bool { return !apierrors.IsConflict(err) }) {
		return ctrl.Result{RequeueAfter: 100 * time.Millisecond}, nil
	}
	return ctrl.Result{}, errors.Join(errs...)
}

func (r *reconciler) reconcile(ctx context.Context, policy *chandlerv1.ConversionPolicy) error {
	crd := &apiextensionsv1.CustomResourceDefinition{}
	if err := r.live.Get(ctx, client.ObjectKey{Name: policy.Name}, crd); apierrors.IsNotFound(err) {
		crd = nil
	} else if err != nil {
		return err
	}
	d := decide(policy, crd, r.address.Namespace)
	if d.release {
		return r.release(ctx, policy, crd)
	}
	var failure error
	if d.connect {
		failure = r.connect(ctx, policy, crd)
		if apierrors.IsConflict(failure) {
			return failure
		}
		if failure != nil {
			d.reason, d.message = chandlerv1.ReasonNotConnected, failure.Error()
		}
	}
	return errors.Join(failure, r.writeStatus(ctx, policy, d))
}

// connect puts the finalizer on first, so that a CRD never points at a policy that can vanish.
func (r *reconciler) connect(ctx context.Context, policy *chandlerv1.ConversionPolicy, crd *apiextensionsv1.CustomResourceDefinition) error {
	if policy.DeletionTimestamp == nil {
		if err := r.setFinalizer(ctx, policy, controllerutil.AddFinalizer); err != nil {
			return err
		}
	}
	bundle, err := r.serving.Bundle(ctx)
	if err != nil {
		return fmt.Errorf("reading the webhook's CA bundle: %v", err) //nolint:errorlint // outcome would take a wrapped NotFound for a deleted policy
	}
	return r.setConversion(ctx, crd, r.address.Conversion(crd.Name, bundle))
}

// release takes the webhook off a CRD that has no more use for it, and removes the policy's finalizer.
func (r *reconciler) release(ctx context.Context, policy *chandlerv1.ConversionPolicy, crd *apiextensionsv1.CustomResourceDefinition) error {
	if crd != nil && webhook.Serves(r.address.Namespace, crd) {
		if err := r.setConversion(ctx, crd, &apiextensionsv1.CustomResourceConversion{Strategy: apiextensionsv1.NoneConverter}); err != nil {
			return err
		}
	}
	return r.setFinalizer(ctx, policy, controllerutil.RemoveFinalizer)
}

func (r *reconciler) setFinalizer(ctx context.Context, policy *chandlerv1.ConversionPolicy, change func(client.Object, string) bool) error {
	before := policy.DeepCopy()
	if !change(policy, chandlerv1.ConversionPolicyFinalizer) {
		return nil
	}
	return r.client.Patch(ctx, policy, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
}

func (r *reconciler) setConversion(ctx context.Context, crd *apiextensionsv1.CustomResourceDefinition, want *apiextensionsv1.CustomResourceConversion) error {
	if equality.Semantic.DeepEqual(crd.Spec.Conversion, want) {
		return nil
	}
	ctrl.LoggerFrom(ctx).Info("Setting a CRD's conversion", "crd", crd.Name, "strategy", want.Strategy)
	patch := client.MergeFromWithOptions(crd.DeepCopy(), client.MergeFromWithOptimisticLock{})
	crd.Spec.Conversion = want
	if err := r.client.Patch(ctx, crd, patch); err != nil {
		return err
	}
	if want.Webhook == nil {
		r.events.Record(crd, events.WebhookRemoved, "The ConversionPolicy is deleted, and the CRD no longer needs a webhook.")
	} else {
		r.events.Record(crd, events.WebhookSet, "Conversions go to Chandler's webhook in namespace %s, with its current CA bundle.", r.address.Namespace)
	}
	return nil
}

func (r *reconciler) writeStatus(ctx context.Context, policy *chandlerv1.ConversionPolicy, d decision) error {
	before := policy.Status.DeepCopy()
	ready := metav1.Condition{
		Type: chandlerv1.ConditionReady, Status: metav1.ConditionFalse, ObservedGeneration: policy.Generation,
		Reason: d.reason, Message: fmt.Sprintf("%.8000s", d.message),
	}
	event := events.NotReady
	if d.reason == chandlerv1.ReasonConverting {
		ready.Status, event = metav1.ConditionTrue, events.Ready
	}
	changed := meta.SetStatusCondition(&policy.Status.Conditions, ready)
	policy.Status.ObservedGeneration = policy.Generation
	if d.valid && d.connect {
		policy.Status.Accepted = &chandlerv1.AcceptedRules{Format: chandlerv1.AcceptedRulesFormat, Rules: policy.Spec.Rules}
	}
	if equality.Semantic.DeepEqual(before, &policy.Status) {
		return nil
	}
	if err := r.client.Status().Update(ctx, policy); err != nil {
		return err
	}
	if changed {
		r.events.Record(policy, event, "%s", d.message)
	}
	return nil
}
