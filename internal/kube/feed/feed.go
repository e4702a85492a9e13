// Package feed follows one resource of the API server.
//
// An informer would do that too, but a bill needs two things that an informer hides: proof that every
// event up to some moment has been handled, and notice that events were missed.
package feed

import (
	"context"
	"fmt"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/klog/v2"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/chandler-io/chandler/internal/kube"
)

const (
	// The API server sends a bookmark once a minute, and two seconds before a watch times out. A
	// short watch is therefore a way to ask for one.
	shortWatch = 3 * time.Second
	longWatch  = 5 * time.Minute
	// patience is how long a watch may be away before its events count as late.
	patience = 3 * time.Second
)

// Handler receives a resource's changes, one at a time and in order. T is what is kept of an object.
type Handler[T any] struct {
	// Reduce makes a T of an object, which it may keep.
	Reduce func(client.Object) T
	// Replace gives every object. It comes first, and again whenever events were missed.
	Replace func(items []T, version string)
	// Update gives a new or changed object.
	Update func(item T, version string)
	// Delete gives the last state of an object.
	Delete func(item T, version string)
}

// Feed lists and watches one resource in all namespaces.
type Feed struct {
	client  client.WithWatch
	empty   client.ObjectList
	list    func(context.Context) (version string, err error)
	deliver func(watch.EventType, client.Object)

	mu        sync.Mutex
	version   string        // everything up to here has been handled
	wanted    string        // the highest version that anyone has waited for
	moved     chan struct{} // closed when version changes; nil while nobody waits
	interrupt func()        // ends a long watch
	resumed   time.Time
}

// New returns a feed of the resource that the empty list is for.
func New[T any](c client.WithWatch, empty client.ObjectList, h Handler[T]) *Feed {
	f := &Feed{client: c, empty: empty}
	f.list = func(ctx context.Context) (string, error) {
		var items []T
		version, err := kube.List(ctx, c, empty, func(o client.Object) { items = append(items, h.Reduce(o)) })
		if err == nil {
			h.Replace(items, version)
		}
		return version, err
	}
	f.deliver = func(event watch.EventType, o client.Object) {
		version := o.GetResourceVersion()
		if event == watch.Deleted {
			h.Delete(h.Reduce(o), version)
		} else {
			h.Update(h.Reduce(o), version)
		}
	}
	return f
}

// Run follows the resource until ctx ends.
func (f *Feed) Run(ctx context.Context) {
	var failingSince time.Time
	for relist := true; ctx.Err() == nil; {
		var err error
		if relist {
			if err = f.relist(ctx); err == nil {
				failingSince = time.Time{}
			}
		} else {
			err = f.watch(ctx, &failingSince)
		}
		if err == nil || ctx.Err() != nil {
			relist = false
			continue
		}
		relist = relist || apierrors.IsResourceExpired(err) || apierrors.IsGone(err) ||
			apierrors.HasStatusCause(err, metav1.CauseTypeResourceVersionTooLarge)
		if failingSince.IsZero() {
			failingSince = time.Now()
		}
		klog.FromContext(ctx).Error(err, "Cannot follow a resource; trying again", "resource", f.String())
		select {
		case <-ctx.Done():
		case <-time.After(wait.Jitter(min(time.Since(failingSince)/4+200*time.Millisecond, 10*time.Second), 0.5)):
		}
	}
}

func (f *Feed) String() string { return fmt.Sprintf("%T", f.empty) }

func (f *Feed) relist(ctx context.Context) error {
	version, err := f.list(ctx)
	if err != nil {
		return err
	}
	f.markResumed()
	f.advance(version)
	return nil
}

// watch runs one watch to its end.
func (f *Feed) watch(ctx context.Context, failingSince *time.Time) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	from, timeout := f.plan(cancel)
	defer time.AfterFunc(timeout+10*time.Second, cancel).Stop()
	w, err := f.client.Watch(ctx, f.empty.DeepCopyObject().(client.ObjectList), &client.ListOptions{Raw: &metav1.ListOptions{
		ResourceVersion: from, AllowWatchBookmarks: true, TimeoutSeconds: ptr.To(int64(timeout.Seconds())),
	}})
	if err != nil {
		return unlessEnded(ctx, err)
	}
	defer w.Stop()
	began, heard := time.Now(), false
	for event := range w.ResultChan() {
		if event.Type == watch.Error {
			return unlessEnded(ctx, apierrors.FromObject(event.Object))
		}
		if !failingSince.IsZero() && began.Sub(*failingSince) > patience {
			f.markResumed()
		}
		*failingSince, heard = time.Time{}, true
		object := event.Object.(client.Object)
		version := object.GetResourceVersion()
		if event.Type != watch.Bookmark {
			f.deliver(event.Type, object)
		}
		f.advance(version)
	}
	if !heard && time.Since(began) < time.Second { // how client-go reports a broken connection
		return unlessEnded(ctx, fmt.Errorf("the watch ended at once"))
	}
	return nil
}

func unlessEnded(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return nil
	}
	return err
}

// plan returns where the next watch starts and how long it lasts.
func (f *Feed) plan(cancel func()) (string, time.Duration) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.interrupt = nil; Before(f.version, f.wanted) {
		return f.version, shortWatch
	}
	f.interrupt = cancel
	return f.version, longWatch
}

func (f *Feed) advance(version string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.version = version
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

// Await returns once the first list, and every event up to version, have been handled.
func (f *Feed) Await(ctx context.Context, version string) error {
	for {
		f.mu.Lock()
		if f.version != "" && !Before(f.version, version) {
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
	// Even a list that finds nothing tells the latest version.
	probe := f.empty.DeepCopyObject().(client.ObjectList)
	if err := f.client.List(ctx, probe, client.InNamespace(metav1.NamespacePublic), client.Limit(1)); err != nil {
		return err
	}
	return f.Await(ctx, probe.GetResourceVersion())
}

// Before tells whether resource version a is older than b. The empty version is the oldest.
func Before(a, b string) bool {
	if a == "" || b == "" {
		return b != ""
	}
	order, err := resourceversion.CompareResourceVersion(a, b)
	return order < 0 || err != nil && a != b
}
