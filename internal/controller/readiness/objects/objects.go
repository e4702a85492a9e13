// Package objects knows how far each object that Helm has installed is from being ready.
//
// It watches a kind from the first time that it is asked about it, and keeps a few words for each object. Pods that
// controllers make are not watched: their changes show in the controllers' status.
package objects

import (
	"context"
	"errors"
	"sync"
	"time"
	"unique"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/chandler-io/chandler/internal/controller/grant"
	"github.com/chandler-io/chandler/internal/kube/feed"
)

const (
	// patience is how long callers wait for a kind's first list, and for one object. A kind whose conversion webhook
	// hangs must not hold up the judgement of other releases.
	patience = 3 * time.Second
	// listTime is how long a first list may take before its kind's objects count as not ready.
	listTime = time.Minute
	// recheck is how often the right to read a kind is tried again.
	recheck = time.Minute
)

// ErrUnreadable means that the cluster does not serve a kind, or that the controller may not list it.
var ErrUnreadable = errors.New("the kind cannot be listed")

var installedByHelm = client.MatchingLabels{"app.kubernetes.io/managed-by": "Helm"}

// Ref names an object.
type Ref struct {
	Kind unique.Handle[schema.GroupVersionKind]
	types.NamespacedName
}

// Is reports whether the object is of a kind.
func (r Ref) Is(kind schema.GroupVersionKind) bool { return r.Kind.Value() == kind }

func (r Ref) String() string { return r.Kind.Value().Kind + " " + r.Name }

// Tracker follows the objects of all releases.
type Tracker struct {
	// lifetime ends the watches.
	lifetime context.Context
	client   client.WithWatch
	changed  func(release types.NamespacedName)

	kinds sync.Map // from a GroupVersionKind to its *table
}

// NewTracker returns a Tracker that calls changed with the Helm name of a release when the state of one of its objects
// changes. The client must not read from a cache.
func NewTracker(lifetime context.Context, c client.WithWatch, changed func(release types.NamespacedName)) *Tracker {
	return &Tracker{lifetime: lifetime, client: c, changed: changed}
}

// Cached returns the last seen state of an object of a release, given by its Helm name. It may be behind.
func (t *Tracker) Cached(ctx context.Context, ref Ref, release types.NamespacedName) (State, error) {
	kind := ref.Kind.Value()
	found, known := t.kinds.Load(kind)
	if !known {
		fresh := &table{kind: kind, changed: t.changed, started: time.Now(), known: make(chan struct{})}
		if found, known = t.kinds.LoadOrStore(kind, fresh); !known {
			go t.follow(fresh)
		}
	}
	return found.(*table).get(ctx, ref.NamespacedName, release)
}

// Live reads an object from kube-apiserver. The object is nil if the state is Missing or Foreign.
func (t *Tracker) Live(ctx context.Context, ref Ref, release types.NamespacedName) (client.Object, State, error) {
	object, err := t.Get(ctx, ref)
	switch {
	case object == nil:
		return nil, State{}, err
	case ReleaseOf(object) != release:
		return nil, State{Stage: Foreign}, nil
	}
	return object, stateOf(ref.Kind.Value(), object), nil
}

// Get reads an object from kube-apiserver, whoever's it is. It returns nil if there is none.
func (t *Tracker) Get(ctx context.Context, ref Ref) (client.Object, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	object := newObject(ref.Kind.Value())
	if err := t.client.Get(ctx, ref.NamespacedName, object); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return object, nil
}

// ReleaseOf returns the Helm name of the release that has marked an object as its own.
func ReleaseOf(object client.Object) types.NamespacedName {
	annotations := object.GetAnnotations()
	return types.NamespacedName{Namespace: annotations[grant.HelmNamespaceAnnotation], Name: annotations[grant.HelmNameAnnotation]}
}

// follow watches a kind, or notes that it is unreadable. When that stops being so it forgets the table.
func (t *Tracker) follow(objects *table) {
	ctx, stop := context.WithCancel(t.lifetime)
	defer stop()
	defer t.kinds.Delete(objects.kind)
	var readable bool
	err := wait.PollUntilContextCancel(ctx, time.Second, true, func(ctx context.Context) (_ bool, err error) {
		readable, err = t.readable(ctx, objects.kind)
		return err == nil, nil
	})
	switch {
	case err != nil:
		return
	case readable:
		go feed.New(t.client, newList(objects.kind), objects.handler(), installedByHelm).Run(ctx)
	default:
		close(objects.known)
	}
	_ = wait.PollUntilContextCancel(ctx, recheck, false, func(ctx context.Context) (bool, error) {
		still, err := t.readable(ctx, objects.kind)
		return err == nil && still != readable, nil
	})
}

func (t *Tracker) readable(ctx context.Context, kind schema.GroupVersionKind) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, listTime)
	defer cancel()
	err := t.client.List(ctx, newList(kind), client.Limit(1))
	if apierrors.IsForbidden(err) || apierrors.IsNotFound(err) || apierrors.IsMethodNotSupported(err) || apimeta.IsNoMatchError(err) {
		return false, nil
	}
	return err == nil, err
}
