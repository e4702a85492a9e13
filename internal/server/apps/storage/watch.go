package storage

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/apiserver/pkg/endpoints/handlers/responsewriters"
	"k8s.io/apiserver/pkg/storage"

	"github.com/chandler-io/chandler/internal/release"
	"github.com/chandler-io/chandler/internal/server/apps/mirror"
)

const (
	// Bookmarks come as from kube-apiserver: once a minute, and shortly before the watch times out.
	bookmarkInterval, lastBookmark = time.Minute, 2 * time.Second
	// vanishWait is how long an event that changes nothing is held, for the deletion that should follow it.
	vanishWait = 2 * time.Second
	// A watch ends when its client has taken no event for stallLimit, and until then holds only readAhead of them.
	stallLimit, readAhead = time.Minute, 2
)

var errStalled = errors.New("the client does not keep up")

// Watch streams from the mirror. It adds no watch on kube-apiserver.
func (s *Store) Watch(ctx context.Context, key string, opts storage.ListOptions) (watch.Interface, error) {
	from, err := s.Versioner().ParseResourceVersion(opts.ResourceVersion)
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(ctx)
	w := &watcher{store: s, opts: opts, results: make(chan watch.Event, readAhead), stop: stop, position: from}
	go func() {
		defer close(w.results)
		defer stop()
		if err := w.run(ctx, s.scope(key)); err != nil && ctx.Err() == nil {
			_ = w.send(ctx, watch.Event{Type: watch.Error, Object: responsewriters.ErrorToAPIStatus(err)})
		}
	}()
	return w, nil
}

type watcher struct {
	store   *Store
	opts    storage.ListOptions
	results chan watch.Event
	stop    func()
	// position is a revision up to which the client has been sent all that it should be.
	position uint64
}

func (w *watcher) ResultChan() <-chan watch.Event { return w.results }
func (w *watcher) Stop()                          { w.stop() }

func (w *watcher) run(ctx context.Context, scope mirror.Scope) error {
	initial := w.position == 0
	if w.opts.SendInitialEvents != nil {
		initial = *w.opts.SendInitialEvents
	}
	var start mirror.Snapshot
	if initial || w.position == 0 {
		var err error
		if start, err = w.store.snapshot(ctx, scope, w.opts, 0); err != nil {
			return err
		}
		w.position = start.Revision
	}
	events, err := w.store.mirror.Subscribe(ctx, scope, w.position)
	if err != nil {
		return readError(err)
	}
	defer events.Close()
	if initial {
		err = w.sendInitial(ctx, start.Records, events)
	}
	if errors.Is(err, errStalled) {
		// These events are not in the order of their revisions, so the client must not resume from its last one.
		events.CutOff()
		return apierrors.NewResourceExpired("the watch fell behind while the existing objects were sent")
	}
	if err == nil {
		err = w.stream(ctx, events)
	}
	if errors.Is(err, errStalled) {
		events.CutOff()
		return nil
	}
	return err
}

func (w *watcher) sendInitial(ctx context.Context, records []*mirror.Record, events *mirror.Subscription) error {
	for _, record := range records {
		if !events.Open() { // or a slow client would keep releases in memory that history has dropped
			return errStalled
		}
		if err := w.sendChange(ctx, &mirror.Event{After: record}); err != nil {
			return err
		}
	}
	if w.opts.SendInitialEvents == nil || !w.opts.Predicate.AllowWatchBookmarks {
		return nil
	}
	return w.sendBookmark(ctx, true)
}

func (w *watcher) stream(ctx context.Context, events *mirror.Subscription) error {
	bookmark := w.nextBookmark(ctx)
	for {
		var reached uint64
		select {
		case <-events.Ready:
		case <-bookmark:
			bookmark, reached = w.nextBookmark(ctx), max(w.position, w.store.mirror.Revision())
		case <-w.store.closed:
			return nil
		case <-ctx.Done():
			return nil
		}
		// When the subscription ends, the client resumes from its last event, and learns then if that is too old.
		if open, err := w.sendQueued(ctx, events); err != nil || !open {
			return err
		}
		if reached > 0 {
			w.position = max(w.position, reached)
			if err := w.sendBookmark(ctx, false); err != nil {
				return err
			}
		}
	}
}

// sendQueued sends events until none is left, and reports whether more may come.
func (w *watcher) sendQueued(ctx context.Context, events *mirror.Subscription) (open bool, err error) {
	for {
		e, open := events.Next()
		if e == nil {
			return open, nil
		}
		if vanishes(ctx, e, events) {
			continue
		}
		if err := w.sendChange(ctx, e); err != nil {
			return false, err
		}
		w.position = e.Revision
	}
}

// vanishes reports whether an event is one that a CRD would not send, and that the object's deletion
// follows. Removing the last finalizer takes two writes here. If the second does not come the event is
// sent after all, so that no informer keeps a stale resourceVersion.
func vanishes(ctx context.Context, e *mirror.Event, events *mirror.Subscription) bool {
	if e.Before == nil || e.After == nil || !release.AboutToVanish(e.Before.Release, e.After.Release) {
		return false
	}
	for timeout := time.After(vanishWait); ; {
		if next, open := events.Peek(e.After.Key); next != nil || !open {
			return next != nil && next.After == nil
		}
		select {
		case <-events.Ready:
		case <-timeout:
			return false
		case <-ctx.Done():
			return false
		}
	}
}

// sendChange sends an event as this watch sees it: an object that starts or stops matching is added or deleted.
func (w *watcher) sendChange(ctx context.Context, e *mirror.Event) error {
	was, err := w.sees(e.Before)
	if err != nil {
		return err
	}
	is, err := w.sees(e.After)
	if err != nil || (!was && !is) {
		return err
	}
	kind, record := watch.Modified, e.After
	if !was {
		kind = watch.Added
	} else if !is {
		kind, record = watch.Deleted, e.Last()
	}
	r, err := w.store.view.render(record)
	if err != nil {
		return err
	}
	return w.send(ctx, watch.Event{Type: kind, Object: r.eventObject()})
}

func (w *watcher) sees(record *mirror.Record) (bool, error) {
	if owned := w.store.owns(record); !owned || w.opts.Predicate.Empty() {
		return owned, nil
	}
	r, err := w.store.view.render(record)
	return err == nil && r.matches(w.opts.Predicate), err
}

func (w *watcher) sendBookmark(ctx context.Context, endsInitialEvents bool) error {
	mark := w.store.view.New()
	err := w.store.Versioner().UpdateObject(mark, w.position)
	if err == nil && endsInitialEvents {
		err = storage.AnnotateInitialEventsEndBookmark(mark)
	}
	if err != nil {
		return apierrors.NewInternalError(err)
	}
	return w.send(ctx, watch.Event{Type: watch.Bookmark, Object: mark})
}

func (w *watcher) nextBookmark(ctx context.Context) <-chan time.Time {
	wait := bookmarkInterval
	if deadline, ok := ctx.Deadline(); ok {
		wait = min(wait, time.Until(deadline)-lastBookmark)
	}
	if !w.opts.Predicate.AllowWatchBookmarks || wait <= 0 {
		return nil
	}
	return time.After(wait)
}

func (w *watcher) send(ctx context.Context, event watch.Event) error {
	select {
	case w.results <- event:
		return nil
	case <-time.After(stallLimit):
		return errStalled
	case <-ctx.Done():
		return ctx.Err()
	}
}
