package rollout

import (
	"context"
	"errors"
	"slices"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/chandler-io/chandler/internal/definition"
	"github.com/chandler-io/chandler/internal/release"
)

const (
	// retryAfter is how long a release that could not be updated is left alone.
	retryAfter = 15 * time.Second
	// cacheTime is how long the cache may take to show a write, before the write counts as lost.
	cacheTime = time.Minute
)

// anchor keeps a release on the chart version that it has, until its turn.
func (r *reconciler) anchor(ctx context.Context, m *member, settings *definition.Settings) {
	_, err := r.patch(ctx, m.hr, release.Anchor(m.hr, settings))
	m.note(err)
	m.resting = true
}

// attempt updates an outdated release, and leaves the verdict that holds until the cache shows a newer one.
func (r *reconciler) attempt(ctx context.Context, m *member, settings *definition.Settings) {
	if release.LacksObject(m.hr) {
		m.note(errors.New("one of its objects has been deleted, and an upgrade would make an empty one; see its Ready condition"))
		return
	}
	wait := m.sound || m.outcome != release.Settled
	written, err := r.update(ctx, m.hr, settings, wait)
	if err == nil && written.ResourceVersion == m.hr.ResourceVersion && m.state != release.Unconverted {
		// The patch changed nothing, so the cached copy was wrong. For a moment after a CRD gains a field, open watches still prune
		// it, and no later event need come to correct the cached copy.
		m.verdict = r.judge(written, settings, time.Now())
		return
	}
	m.note(err)
	if m.written && wait {
		m.outcome = release.Upgrading
	}
}

// note records the result of a write.
func (m *member) note(err error) {
	switch {
	case err == nil:
		m.written, m.failure, m.retry = true, nil, time.Now().Add(cacheTime)
	case apierrors.IsConflict(err) || apierrors.IsNotFound(err):
		m.failure, m.retry = nil, time.Now().Add(time.Second)
	default:
		m.failure, m.retry = err, time.Now().Add(retryAfter)
	}
}

// update returns the release as the cluster stored it. With wait, the release is marked as one that the rollout
// answers for.
func (r *reconciler) update(ctx context.Context, hr *helmv2.HelmRelease, settings *definition.Settings, wait bool) (*helmv2.HelmRelease, error) {
	p, err := planFor(hr, settings, r.flux.Schema)
	if err != nil {
		return nil, err
	}
	if p.state == release.Unconverted {
		return r.convert(ctx, hr, settings, wait)
	}
	// New labels alone start no upgrade.
	if !equality.Semantic.DeepEqual(hr.Spec, p.next.Spec) {
		if err := release.Mark(hr, p.next, wait, time.Now()); err != nil {
			return nil, err
		}
	}
	written, err := r.patch(ctx, hr, p.next)
	if err != nil {
		return nil, err
	}
	return written, checkKept(written, settings, r.flux.Schema)
}

// patch turns hr into next, unless hr is out of date, and returns the result.
func (r *reconciler) patch(ctx context.Context, hr, next *helmv2.HelmRelease) (*helmv2.HelmRelease, error) {
	patch, err := release.Patch(hr, next)
	if err != nil || patch == nil {
		return hr, err
	}
	// The answer goes into an empty object, where a field that the cluster dropped stays absent.
	written := &helmv2.HelmRelease{ObjectMeta: metav1.ObjectMeta{Namespace: hr.Namespace, Name: hr.Name}}
	return written, r.client.Patch(ctx, written, client.RawPatch(types.JSONPatchType, patch))
}

// convert has the server move a release to the storage version, by a write that changes nothing else. The mark comes
// first, and counts only from the generation that the server's write makes.
func (r *reconciler) convert(ctx context.Context, hr *helmv2.HelmRelease, settings *definition.Settings, wait bool) (*helmv2.HelmRelease, error) {
	id, _ := release.Identify(hr)
	versions := definition.ServedVersions(settings.Definition)
	version := versions[max(0, slices.Index(versions, settings.StorageVersion))]
	resource := schema.GroupVersionResource{Group: id.Group, Version: version, Resource: settings.Definition.Spec.Application.Plural}
	if wait && !release.Marked(hr) {
		marked := hr.DeepCopy()
		if err := release.Mark(hr, marked, true, time.Now()); err != nil {
			return nil, err
		}
		if _, err := r.patch(ctx, hr, marked); err != nil {
			return nil, err
		}
	}
	app, err := r.apps.Resource(resource).Namespace(hr.Namespace).Patch(ctx, id.Name, types.MergePatchType, []byte("{}"), metav1.PatchOptions{})
	if err == nil && app.GetResourceVersion() == hr.ResourceVersion {
		// A server that has yet to see the definition finds nothing to do.
		err = apierrors.NewConflict(resource.GroupResource(), id.Name, errors.New("the server is behind"))
	}
	return hr, err
}
