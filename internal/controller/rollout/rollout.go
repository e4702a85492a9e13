// Package rollout brings existing releases up to their definition at a bounded rate, and reports progress.
//
// One reconcile is a pass over all the releases of one kind. A pass updates as many as the rate allows and
// counts the rest, and passes repeat until none is outdated.
package rollout

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"golang.org/x/time/rate"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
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

// retryAfter is how long a release that could not be updated is left alone.
const retryAfter = 15 * time.Second

// Setup adds the reconciler to a manager. It updates at most perSecond releases a second, over all kinds.
func Setup(mgr ctrl.Manager, platform definition.Platform, perSecond float64) error {
	if perSecond <= 0 {
		return errors.New("the rollout rate must be above zero")
	}
	apps, err := dynamic.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return err
	}
	r := &reconciler{
		client: mgr.GetClient(), apps: apps, platform: platform,
		limiter: rate.NewLimiter(rate.Limit(perSecond), max(1, int(perSecond))),
		events:  events.NewRecorder(mgr),
		memos:   map[string]*memo{},
		stages:  map[string]stage{},
		flux:    fluxSchema{cached: mgr.GetClient(), live: mgr.GetAPIReader()},
	}
	err = ctrl.NewControllerManagedBy(mgr).Named("rollout").WithOptions(single.Backoff()).
		For(&cozyv1.ApplicationDefinition{}).
		Watches(&helmv2.HelmRelease{}, r.releaseEvents()).
		WatchesMetadata(&apiextensionsv1.CustomResourceDefinition{}, handler.EnqueueRequestsFromMapFunc(r.definitionsFor)).
		Complete(r)
	if err != nil {
		return err
	}
	return setupGuard(mgr, platform)
}

type reconciler struct {
	client   client.Client
	apps     dynamic.Interface
	platform definition.Platform
	limiter  *rate.Limiter
	events   events.Recorder
	flux     fluxSchema
	// These two are by the name of a definition.
	memos  map[string]*memo
	stages map[string]stage
}

// memo is what the last pass found. A verdict is reused while the release and the settings are unchanged.
type memo struct {
	settings string
	verdicts map[types.UID]verdict
}

// verdict is what a pass found about one resourceVersion of a release.
type verdict struct {
	resourceVersion string
	state           release.State
	// outdated is set if the release needs a write, and pruned if no write can give it all its settings.
	outdated, pruned bool
	// failure is why the last attempt failed, and retry when to make the next.
	failure error
	retry   time.Time
}

func (r *reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	def := &cozyv1.ApplicationDefinition{}
	if err := r.client.Get(ctx, req.NamespacedName, def); err != nil || def.Status.Accepted == nil {
		delete(r.memos, req.Name)
		delete(r.stages, req.Name)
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
	var releases helmv2.HelmReleaseList
	err = r.client.List(ctx, &releases, client.MatchingLabels{appsv1.KindLabel: def.Spec.Application.Kind}, client.UnsafeDisableDeepCopy)
	if err != nil {
		return ctrl.Result{}, err
	}
	last, next := r.memos[def.Name], &memo{
		settings: fmt.Sprint(def.UID, def.Status.Accepted.Generation, def.Status.Accepted.Annotations, settings.UnrecordedVersion, r.flux.source),
		verdicts: make(map[types.UID]verdict, len(releases.Items)),
	}
	if last == nil || last.settings != next.settings {
		last = &memo{}
	}
	r.memos[def.Name] = next

	tally := progress{paused: def.Annotations[cozyv1.RolloutAnnotation] == cozyv1.RolloutPaused, unsupported: unsupported}
	for i := range releases.Items {
		hr := &releases.Items[i]
		if !release.Belongs(hr, def, r.platform.APIGroup()) || hr.DeletionTimestamp != nil {
			continue
		}
		v := last.verdicts[hr.UID]
		if v.resourceVersion != hr.ResourceVersion {
			v = r.judge(hr, settings)
		}
		if v.outdated && !tally.paused && time.Now().After(v.retry) && r.limiter.Allow() {
			v = r.attempt(ctx, hr, settings, v)
		}
		next.verdicts[hr.UID] = v
		tally.add(hr, release.StoredVersion(hr, settings), v)
	}
	r.announce(def, tally)
	return r.writeStatus(ctx, def, tally)
}

func (r *reconciler) judge(hr *helmv2.HelmRelease, settings *definition.Settings) verdict {
	p, err := planFor(hr, settings, r.flux.Schema)
	outdated := p.next != nil || err != nil || p.state == release.Unconverted
	return verdict{resourceVersion: hr.ResourceVersion, state: p.state, outdated: outdated, pruned: p.pruned}
}

// attempt updates an outdated release, and returns the verdict that holds until the cache shows a newer one.
func (r *reconciler) attempt(ctx context.Context, hr *helmv2.HelmRelease, settings *definition.Settings, v verdict) verdict {
	written, err := r.update(ctx, hr, settings)
	switch {
	case err != nil && !apierrors.IsConflict(err) && !apierrors.IsNotFound(err):
		v.failure, v.retry = err, time.Now().Add(retryAfter)
	case written != nil && written.ResourceVersion == hr.ResourceVersion:
		// The patch changed nothing, so the cached copy was wrong. For a moment after a CRD gains a field, open watches still prune
		// it, and no later event need come to correct the cached copy.
		return r.judge(written, settings)
	default:
		v.failure, v.retry = nil, time.Now().Add(time.Second)
	}
	return v
}

// update returns the release as the cluster stored it, or nil if it did not patch the release.
func (r *reconciler) update(ctx context.Context, hr *helmv2.HelmRelease, settings *definition.Settings) (*helmv2.HelmRelease, error) {
	p, err := planFor(hr, settings, r.flux.Schema)
	if err != nil {
		return nil, err
	}
	if p.state == release.Unconverted {
		return nil, r.convert(ctx, hr, settings)
	}
	patch, err := release.Patch(hr, p.next)
	if err != nil || patch == nil {
		return nil, err
	}
	// The answer goes into an empty object, where a field that the cluster dropped stays absent.
	written := &helmv2.HelmRelease{ObjectMeta: metav1.ObjectMeta{Namespace: hr.Namespace, Name: hr.Name}}
	if err := r.client.Patch(ctx, written, client.RawPatch(types.JSONPatchType, patch)); err != nil {
		return nil, err
	}
	return written, checkKept(written, settings, r.flux.Schema)
}

// convert has the server move a release to the storage version, by a write that changes nothing else.
func (r *reconciler) convert(ctx context.Context, hr *helmv2.HelmRelease, settings *definition.Settings) error {
	id, _ := release.Identify(hr)
	versions := definition.ServedVersions(settings.Definition)
	version := versions[max(0, slices.Index(versions, settings.StorageVersion))]
	resource := schema.GroupVersionResource{Group: id.Group, Version: version, Resource: settings.Definition.Spec.Application.Plural}
	_, err := r.apps.Resource(resource).Namespace(hr.Namespace).Patch(ctx, id.Name, types.MergePatchType, []byte("{}"), metav1.PatchOptions{})
	return err
}
