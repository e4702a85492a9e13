// Package rollout brings existing releases up to their definition, a few at a time, and reports progress.
//
// One reconcile is a pass over all the releases of one kind. It judges each (verdict.go), chooses those whose turn
// it is (schedule.go), writes them (update.go) and counts (progress.go). Passes repeat until nothing is outdated or
// upgrading. What is under way is marked on the releases themselves, so a restart loses nothing.
package rollout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"golang.org/x/time/rate"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/dynamic"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/controller/events"
	"github.com/chandler-io/chandler/internal/controller/single"
	"github.com/chandler-io/chandler/internal/definition"
	"github.com/chandler-io/chandler/internal/release"
)

// Options configures the reconciler.
type Options struct {
	Platform definition.Platform
	// PerSecond is the most releases that are updated in a second, over all kinds.
	PerSecond float64
	// Published reports false for a source that is about to be pointed at newer charts.
	Published func(helmv2.CrossNamespaceObjectReference) bool
}

// Setup adds the reconciler to a manager.
func Setup(mgr ctrl.Manager, opts Options) error {
	if opts.PerSecond <= 0 {
		return errors.New("the rollout rate must be above zero")
	}
	apps, err := dynamic.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return err
	}
	r := &reconciler{
		client: mgr.GetClient(), live: mgr.GetAPIReader(), apps: apps, platform: opts.Platform, published: opts.Published,
		limiter:   rate.NewLimiter(rate.Limit(opts.PerSecond), max(1, int(opts.PerSecond))),
		events:    events.NewRecorder(mgr),
		memos:     map[string]*memo{},
		stages:    map[string]stage{},
		refreshes: map[string]refresh{},
		flux:      fluxSchema{cached: mgr.GetClient(), live: mgr.GetAPIReader()},
	}
	err = ctrl.NewControllerManagedBy(mgr).Named("rollout").WithOptions(single.Backoff()).
		For(&cozyv1.ApplicationDefinition{}).
		Watches(&helmv2.HelmRelease{}, r.releaseEvents()).
		WatchesMetadata(&apiextensionsv1.CustomResourceDefinition{}, handler.EnqueueRequestsFromMapFunc(r.definitionsFor)).
		Complete(r)
	if err != nil {
		return err
	}
	return setupGuard(mgr, opts.Platform)
}

type reconciler struct {
	client    client.Client
	live      client.Reader
	apps      dynamic.Interface
	platform  definition.Platform
	published func(helmv2.CrossNamespaceObjectReference) bool
	limiter   *rate.Limiter
	events    events.Recorder
	flux      fluxSchema
	// These three are by the name of a definition.
	memos     map[string]*memo
	stages    map[string]stage
	refreshes map[string]refresh
}

func (r *reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	def := &cozyv1.ApplicationDefinition{}
	if err := r.client.Get(ctx, req.NamespacedName, def); err != nil || def.Status.Accepted == nil {
		delete(r.memos, req.Name)
		delete(r.stages, req.Name)
		delete(r.refreshes, req.Name)
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	settings, _ := definition.Resolve(def.Served(), r.platform)
	if err := r.flux.refresh(ctx); err != nil {
		return ctrl.Result{}, fmt.Errorf("reading CRD %s: %w", release.CRDName, err)
	}
	unsupported, err := r.flux.Unsupported(settings)
	if err != nil {
		return ctrl.Result{}, err
	}
	members, err := r.members(ctx, def, settings)
	if err != nil {
		return ctrl.Result{}, err
	}
	if err := r.forgive(ctx, def, members); err != nil {
		return ctrl.Result{}, err
	}
	tally := progress{limits: limitsOf(def, len(members)), unsupported: unsupported, failures: map[string]string{}}
	tally.addDeleted(deletedFailures(def, members))
	// Releases wait for a change of who waits to be stored, or they would be written twice.
	if tally.fluxWaits = fluxWaits(members, def.Status.FluxWaits); tally.fluxWaits == def.Status.FluxWaits {
		err = r.advance(ctx, members, settings, tally.after(int(tally.Failed)))
	}
	for _, m := range members {
		r.memos[def.Name].verdicts[m.hr.UID] = m.verdict
		tally.add(m, release.StoredVersion(m.hr, settings))
	}
	if err != nil {
		return ctrl.Result{}, err
	}
	r.announce(def, tally)
	return r.writeStatus(ctx, def, tally)
}

// members judges a kind's releases, and starts a new memo for them.
func (r *reconciler) members(ctx context.Context, def *cozyv1.ApplicationDefinition, settings *definition.Settings) (members []*member, _ error) {
	var releases helmv2.HelmReleaseList
	err := r.client.List(ctx, &releases, client.MatchingLabels{appsv1.KindLabel: def.Spec.Application.Kind}, client.UnsafeDisableDeepCopy)
	if err != nil {
		return nil, err
	}
	accepted := def.Status.Accepted
	last, next := cmp.Or(r.memos[def.Name], &memo{}), &memo{
		settings: fmt.Sprint(def.UID, accepted.Generation, accepted.Annotations, settings.UnrecordedVersion, settings.FluxWaits, r.flux.source),
		verdicts: make(map[types.UID]verdict, len(releases.Items)),
	}
	r.memos[def.Name] = next
	now := time.Now()
	for i := range releases.Items {
		if hr := &releases.Items[i]; release.Belongs(hr, def, r.platform.APIGroup()) && hr.DeletionTimestamp == nil {
			v := r.recall(last, last.settings == next.settings, hr, settings, now)
			members = append(members, &member{hr: hr, verdict: v, resting: now.Before(v.retry)})
		}
	}
	return members, nil
}

// advance writes the releases whose turn it is.
func (r *reconciler) advance(ctx context.Context, members []*member, settings *definition.Settings, l limits) error {
	def := settings.Definition
	for _, m := range members {
		if m.unanchored && !m.resting {
			r.anchor(ctx, m, settings)
		}
	}
	movesChart := slices.ContainsFunc(members, func(m *member) bool { return m.movesChart })
	// A release that still follows a range would take what a fresh read of the source finds.
	if movesChart && slices.ContainsFunc(members, (*member).awaitsAnchor) {
		return nil
	}
	// New orders need the new version too, so a new generation has the source read even if no release moves.
	if isNewGeneration(def) || movesChart {
		if !r.refreshSource(ctx, def) && movesChart {
			return nil
		}
	}
	if l.paused || !slices.ContainsFunc(members, func(m *member) bool { return m.outdated }) {
		return nil
	}
	if err := r.markCanaries(ctx, members, def.Spec.Rollout); err != nil {
		return err
	}
	slices.SortFunc(members, func(a, b *member) int {
		return cmp.Or(cmp.Compare(a.hr.Namespace, b.hr.Namespace), cmp.Compare(a.hr.Name, b.hr.Name))
	})
	for _, m := range schedule(members, l) {
		if !m.resting && r.limiter.Allow() {
			r.attempt(ctx, m, settings)
		}
	}
	return nil
}

func (r *reconciler) markCanaries(ctx context.Context, members []*member, policy *cozyv1.RolloutPolicy) error {
	if policy == nil || policy.Canary == nil {
		return nil
	}
	selector, err := metav1.LabelSelectorAsSelector(policy.Canary)
	if err != nil {
		return err
	}
	var namespaces metav1.PartialObjectMetadataList
	namespaces.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("NamespaceList"))
	if err := r.live.List(ctx, &namespaces, client.MatchingLabelsSelector{Selector: selector}); err != nil {
		return fmt.Errorf("listing the canary namespaces: %w", err)
	}
	canaries := sets.New[string]()
	for _, namespace := range namespaces.Items {
		canaries.Insert(namespace.Name)
	}
	for _, m := range members {
		m.canary = canaries.Has(m.hr.Namespace)
	}
	return nil
}

// fluxWaits returns why Flux must wait for a new release of a kind: because it must for all those that can tell.
// If none can, it returns what was known.
func fluxWaits(members []*member, known string) (why string) {
	for _, m := range members {
		if m.judged && m.fluxWaits == "" {
			return ""
		}
		why = max(why, m.fluxWaits)
	}
	return cmp.Or(why, known)
}
