// Package feed lists and watches one resource of kube-apiserver. A feed is that list and watch.
//
// An informer would do that too, but a bill needs three things that an informer hides: proof that every
// event up to some moment has been handled, notice that events were missed, and a fresh list once etcd
// has been restored from a backup.
package feed

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// kube-apiserver sends a bookmark once a minute, and two seconds before a watch times out. A
	// short watch is therefore a way to ask for one.
	shortWatch = 3 * time.Second
	longWatch  = 5 * time.Minute
	// overtime is how long a watch may outlast its timeout before it counts as broken.
	overtime = 10 * time.Second
	// patience is how long a watch may be away before its events count as late.
	patience = 3 * time.Second
)

var (
	errBroken   = errors.New("the watch did not end at its timeout")
	errDiverged = errors.New("etcd does not hold the history that was watched, as after a restore")
)

// Handler receives a resource's changes, one at a time and in order. T is what is kept of an object.
type Handler[T any] struct {
	// Reduce makes a T of an object, which it may keep.
	Reduce func(client.Object) T
	// Replace gives every object. It comes first, and again whenever events were missed or etcd was restored.
	Replace func(items []T, version string)
	// Update gives a new or changed object.
	Update func(item T, version string)
	// Delete gives the last state of an object.
	Delete func(item T, version string)
}

// resource is what a Feed needs of kube-apiserver.
type resource interface {
	fmt.Stringer
	// list visits the objects as they were at a version, or as they are now if it is empty. It returns their version.
	list(ctx context.Context, at string, visit func(client.Object)) (string, error)
	// watch gives the events after a version, with bookmarks.
	watch(ctx context.Context, after string, timeout time.Duration) (watch.Interface, error)
	// latest returns the present version.
	latest(ctx context.Context) (string, error)
}

// versions holds the resourceVersion of each object.
type versions map[types.UID]string

// Feed lists and watches one resource in all namespaces.
type Feed struct {
	resource resource
	replace  func(context.Context) (version string, err error)
	deliver  func(watch.EventType, client.Object)

	// Only Run uses these.
	handled      versions // what the handler holds
	failingSince time.Time

	mu        sync.Mutex
	version   string        // everything up to here has been handled
	trusted   bool          // version is known to be of etcd's present history
	wanted    string        // the highest version that anyone has waited for
	moved     chan struct{} // closed when version changes; nil while nobody waits
	interrupt func()        // ends a long watch
	resumed   time.Time
}

// New returns a feed of the resource that the empty list is for. The options may select among its objects.
func New[T any](c client.WithWatch, empty client.ObjectList, h Handler[T], selection ...client.ListOption) *Feed {
	return newFeed(apiResource{c, empty, selection}, h)
}

func newFeed[T any](r resource, h Handler[T]) *Feed {
	f := &Feed{resource: r}
	f.replace = func(ctx context.Context) (string, error) {
		var items []T
		listed := versions{}
		version, err := r.list(ctx, "", func(o client.Object) {
			listed[o.GetUID()] = o.GetResourceVersion()
			items = append(items, h.Reduce(o))
		})
		if err == nil {
			f.handled = listed
			h.Replace(items, version)
		}
		return version, err
	}
	f.deliver = func(event watch.EventType, o client.Object) {
		version := o.GetResourceVersion()
		if event == watch.Deleted {
			delete(f.handled, o.GetUID())
			h.Delete(h.Reduce(o), version)
		} else {
			f.handled[o.GetUID()] = version
			h.Update(h.Reduce(o), version)
		}
	}
	return f
}

// Run follows the resource until ctx ends.
func (f *Feed) Run(ctx context.Context) {
	for ctx.Err() == nil {
		var err error
		switch version, trusted := f.position(); {
		case version == "":
			err = f.relist(ctx)
		case !trusted:
			err = f.verify(ctx, version)
		default:
			err = f.watch(ctx)
		}
		if err != nil && ctx.Err() == nil {
			f.fail(ctx, err)
		}
	}
}

func (f *Feed) String() string { return f.resource.String() }

// fail decides what Run does after an error, and backs off.
func (f *Feed) fail(ctx context.Context, err error) {
	f.mu.Lock()
	f.trusted = false
	if needsList(err) {
		f.version, f.wanted = "", ""
	}
	f.mu.Unlock()
	if f.failingSince.IsZero() {
		f.failingSince = time.Now()
	}
	klog.FromContext(ctx).Error(err, "Cannot follow a resource; trying again", "resource", f.String())
	select {
	case <-ctx.Done():
	case <-time.After(wait.Jitter(min(time.Since(f.failingSince)/4+200*time.Millisecond, 10*time.Second), 0.5)):
	}
}

// needsList tells whether an error means that no watch can go on from the feed's version.
func needsList(err error) bool {
	return errors.Is(err, errDiverged) || apierrors.IsResourceExpired(err) || apierrors.IsGone(err) ||
		apierrors.HasStatusCause(err, metav1.CauseTypeResourceVersionTooLarge)
}

func (f *Feed) relist(ctx context.Context) error {
	version, err := f.replace(ctx)
	if err != nil {
		return err
	}
	f.failingSince = time.Time{}
	f.markResumed()
	f.advance(version)
	return nil
}

// verify checks that etcd held, at the feed's version, the very objects that the handler holds.
//
// A restore of etcd breaks every watch, and then gives out the same versions again for other writes.
// kube-apiserver accepts a watch from such a version, so only the content shows the difference. Listing
// afresh after every break would be simpler, but would lose the objects that came and went meanwhile.
func (f *Feed) verify(ctx context.Context, version string) error {
	listed := versions{}
	_, err := f.resource.list(ctx, version, func(o client.Object) { listed[o.GetUID()] = o.GetResourceVersion() })
	if err != nil {
		return err
	}
	if !maps.Equal(listed, f.handled) {
		return errDiverged
	}
	f.advance(version)
	return nil
}

// watch runs one watch. It returns nil only if the watch lasted until its timeout, or Await ended it.
func (f *Feed) watch(ctx context.Context) error {
	ctx, interrupt := context.WithCancel(ctx)
	defer interrupt()
	after, timeout := f.plan(interrupt)
	began := time.Now()
	bounded, cancel := context.WithTimeout(ctx, timeout+overtime)
	defer cancel()
	err := f.receive(bounded, after, timeout)
	switch lasted := time.Since(began); {
	case ctx.Err() != nil:
		return nil
	case err == nil && (lasted < timeout-time.Second || lasted >= timeout+overtime):
		return errBroken // client-go reports a lost connection as a plain end
	}
	return err
}

// receive hands a watch's events to the handler until the watch ends.
func (f *Feed) receive(ctx context.Context, after string, timeout time.Duration) error {
	w, err := f.resource.watch(ctx, after, timeout)
	if err != nil {
		return err
	}
	defer w.Stop()
	began := time.Now()
	for event := range w.ResultChan() {
		if event.Type == watch.Error {
			return apierrors.FromObject(event.Object)
		}
		if !f.failingSince.IsZero() && began.Sub(f.failingSince) > patience {
			f.markResumed()
		}
		f.failingSince = time.Time{}
		object := event.Object.(client.Object)
		version := object.GetResourceVersion()
		if event.Type != watch.Bookmark {
			f.deliver(event.Type, object)
		}
		f.advance(version)
	}
	return nil
}

// plan returns where the next watch starts and how long it lasts.
func (f *Feed) plan(interrupt func()) (string, time.Duration) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.interrupt = nil
	if Before(f.version, f.wanted) {
		return f.version, shortWatch
	}
	f.interrupt = interrupt
	return f.version, longWatch
}

func (f *Feed) position() (version string, trusted bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.version, f.trusted
}

func (f *Feed) advance(version string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.version, f.trusted = version, true
	if f.moved != nil {
		close(f.moved)
		f.moved = nil
	}
}

func (f *Feed) markResumed() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.resumed = time.Now()
}

// Resumed returns when the feed last caught up after it had missed events or got them late.
func (f *Feed) Resumed() time.Time {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.resumed
}

// Await returns once the first list, and every event up to version, have been handled. After a broken
// watch it also waits until the handler is known to hold what etcd holds.
func (f *Feed) Await(ctx context.Context, version string) error {
	for {
		f.mu.Lock()
		if f.trusted && !Before(f.version, version) {
			f.mu.Unlock()
			return nil
		}
		if Before(f.wanted, version) {
			f.wanted = version
		}
		if f.interrupt != nil {
			f.interrupt()
		}
		if f.moved == nil {
			f.moved = make(chan struct{})
		}
		moved := f.moved
		f.mu.Unlock()
		select {
		case <-moved:
		case <-ctx.Done():
			return fmt.Errorf("the watch of %s is behind: %w", f, ctx.Err())
		}
	}
}

// Confirm returns once everything that happened before the call has been handled.
func (f *Feed) Confirm(ctx context.Context) error {
	version, err := f.resource.latest(ctx)
	if err != nil {
		return err
	}
	return f.Await(ctx, version)
}

// Before tells whether resource version a is older than b. The empty version is the oldest.
func Before(a, b string) bool {
	if a == "" || b == "" {
		return b != ""
	}
	order, err := resourceversion.CompareResourceVersion(a, b)
	return order < 0 || err != nil && a != b
}
