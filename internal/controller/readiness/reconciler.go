package readiness

import (
	"context"
	"encoding/json"
	"sync"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/controller/access"
	"github.com/chandler-io/chandler/internal/controller/events"
	"github.com/chandler-io/chandler/internal/controller/readiness/objects"
	"github.com/chandler-io/chandler/internal/controller/readiness/repair"
	"github.com/chandler-io/chandler/internal/controller/served"
	"github.com/chandler-io/chandler/internal/definition"
	"github.com/chandler-io/chandler/internal/release"
)

type reconciler struct {
	// cached has the releases and definitions, and monitors the monitors. live has no cache.
	cached, monitors client.Reader
	live             client.Client
	objects          *objects.Tracker
	events           events.Recorder
	platform         definition.Platform
	memos            sync.Map // from the key of a HelmRelease to its *memo
}

// memo is what one pass over a release leaves for the next. Losing it costs requests, and changes no verdict for long.
type memo struct {
	uid       types.UID
	inventory inventory
	// trouble is nil while nothing is wrong.
	trouble  *trouble
	damper   damper
	restores budget
	// owesRetry is set from the removal of unused volumes until Flux has been asked to try the upgrade again.
	owesRetry bool
}

// pass is one judgement of one release.
type pass struct {
	*reconciler
	*memo
	// hr is the cache's, and read-only.
	hr         *helmv2.HelmRelease
	settings   *definition.Settings
	monitors   []cozyv1.WorkloadMonitor
	previous   release.Health
	operations release.Operations
	now        time.Time

	// missing holds the objects to restore.
	missing []objects.Ref
	// again is how soon another pass is needed without an event, if one is.
	again time.Duration
}

func (p *pass) repeatIn(d time.Duration) {
	if d > 0 && (p.again == 0 || d < p.again) {
		p.again = d
	}
}

// Reconcile takes the key of a HelmRelease.
func (r *reconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	p, err := r.begin(ctx, req.NamespacedName)
	if p == nil {
		return reconcile.Result{}, err
	}
	switch err := p.run(ctx); {
	case apierrors.IsConflict(err):
		return reconcile.Result{RequeueAfter: gather}, nil
	case err != nil:
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: p.again}, nil
}

// begin returns nil if there is nothing to judge.
func (r *reconciler) begin(ctx context.Context, key types.NamespacedName) (*pass, error) {
	hr := &helmv2.HelmRelease{}
	if err := r.cached.Get(ctx, key, hr, client.UnsafeDisableDeepCopy); err != nil || hr.DeletionTimestamp != nil {
		r.memos.Delete(key)
		return nil, client.IgnoreNotFound(err)
	}
	def := served.Definition(ctx, r.cached, hr)
	if def == nil || !release.Belongs(hr, def, r.platform.APIGroup()) {
		return nil, nil
	}
	monitors, err := access.Monitors(ctx, r.monitors, hr)
	previous := release.ReadHealth(hr)
	if err != nil || (untouched(hr) && len(monitors) == 0 && !hr.Spec.Suspend && !previous.Judged()) {
		return nil, err
	}
	kept, known := r.memos.Load(key)
	if !known || kept.(*memo).uid != hr.UID {
		kept = &memo{uid: hr.UID}
		r.memos.Store(key, kept)
	}
	settings, _ := definition.Resolve(def.Served(), r.platform)
	return &pass{
		reconciler: r, memo: kept.(*memo), hr: hr, settings: settings, monitors: monitors,
		previous: previous, operations: release.OperationsOf(hr), now: time.Now(),
	}, nil
}

// untouched reports whether Flux has yet to say anything about a release.
func untouched(hr *helmv2.HelmRelease) bool { return len(hr.Status.Conditions) == 0 }

func (p *pass) run(ctx context.Context) error {
	if repair.RestoreHasEnded(p.hr) {
		return repair.EndRestore(ctx, p.live, p.hr)
	}
	next, err := p.judge(ctx)
	if err != nil {
		return err
	}
	next, wait := p.damper.damp(p.previous, next, p.now)
	p.repeatIn(wait)
	if next = p.withTimes(next); next.Encode() != p.previous.Encode() {
		return p.publish(ctx, next) // its event brings the next pass
	}
	return p.mend(ctx)
}

// withTimes gives each part of a judgement the time at which it became true.
func (p *pass) withTimes(next release.Health) release.Health {
	now, before := metav1.NewTime(p.now), p.previous
	// An application is not ready between two generations, however short that is.
	interrupted := next.Status == metav1.ConditionTrue && !sameSubject(before, next)
	switch {
	case !before.Judged():
		next.Since = now
		if shown := release.ReadyCondition(p.hr); shown.Status == next.Status {
			next.Since = shown.LastTransitionTime
		}
		before.WorkloadsReady = release.ReadObserved(p.hr).WorkloadsReady
	case before.Status != next.Status || interrupted:
		next.Since = now
	default:
		next.Since = before.Since
	}
	if next.WorkloadsReady != nil {
		next.WorkloadsReady = next.WorkloadsReady.DeepCopy()
		next.WorkloadsReady.LastTransitionTime = now
		if statusOf(before.WorkloadsReady) == next.WorkloadsReady.Status {
			next.WorkloadsReady.LastTransitionTime = before.WorkloadsReady.LastTransitionTime
		}
	}
	if release.SuspendedByPlatform(p.hr) {
		if next.SuspendedAt = before.SuspendedAt; next.SuspendedAt == nil {
			next.SuspendedAt = &now
		}
	}
	return next
}

// publish stores a judgement, unless the release has changed since it was read.
func (p *pass) publish(ctx context.Context, next release.Health) error {
	patch, err := json.Marshal(map[string]metav1.ObjectMeta{"metadata": {
		ResourceVersion: p.hr.ResourceVersion, Annotations: map[string]string{release.HealthAnnotation: next.Encode()},
	}})
	if err != nil {
		return err
	}
	target := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Namespace: p.hr.Namespace, Name: p.hr.Name}}
	target.SetGroupVersionKind(helmv2.GroupVersion.WithKind(helmv2.HelmReleaseKind))
	if err := p.live.Patch(ctx, target, client.RawPatch(types.MergePatchType, patch)); err != nil {
		return client.IgnoreNotFound(err)
	}
	p.damper.wrote(p.previous, next, p.now)
	p.announce(next)
	return nil
}

// announce records an Event if a judgement is news.
func (p *pass) announce(next release.Health) {
	before := p.previous
	if !before.Judged() && next.Status == metav1.ConditionTrue && next.Since.Time.Before(p.now.Add(-time.Minute)) {
		return // it has been ready since before anybody kept this record
	}
	sameCause := before.Reason == next.Reason && (before.Message == next.Message || next.Status != metav1.ConditionFalse)
	if before.Status == next.Status && sameCause && before.Since.Equal(&next.Since) {
		return
	}
	switch {
	case next.Status == metav1.ConditionTrue:
		p.record(events.ApplicationReady, "%s", next.Message)
	case next.Status == metav1.ConditionFalse && next.Reason != appsv1.ReasonPaused:
		p.record(events.ApplicationBroken(next.Reason), "%s", next.Message)
	case next.Reason != appsv1.ReasonPending:
		p.record(events.ApplicationWaiting(next.Reason), "%s", next.Message)
	}
}

// record adds an Event to the application, where "kubectl describe" finds it.
func (p *pass) record(reason events.Reason, format string, args ...any) {
	id, _ := release.Identify(p.hr)
	p.events.Record(&metav1.PartialObjectMetadata{
		TypeMeta:   metav1.TypeMeta{APIVersion: id.Group + "/" + release.StoredVersion(p.hr, p.settings), Kind: id.Kind},
		ObjectMeta: metav1.ObjectMeta{Namespace: p.hr.Namespace, Name: id.Name, UID: release.UID(p.hr.UID), ResourceVersion: p.hr.ResourceVersion},
	}, reason, format, args...)
}
