package storage

import (
	"context"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/apiserver/pkg/endpoints/handlers/responsewriters"
	"k8s.io/apiserver/pkg/storage"

	"github.com/chandler-io/chandler/internal/release"
	"github.com/chandler-io/chandler/internal/server/apps/mirror"
)

const (
	// Bookmarks come as from the host: once a minute, and shortly before the watch times out.
	bookmarkInterval, lastBookmark = time.Minute, 2 * time.Second
	// vanishWait is how long an event that changes nothing is held, for the deletion that should follow it.
	vanishWait = 2 * time.Second
)

// Watch streams from the mirror. It adds no watch on the host.
func (s *Store) Watch(ctx context.Context, key string, opts storage.ListOptions) (watch.Interface, error) {
	from, err := s.Versioner().ParseResourceVersion(opts.ResourceVersion)
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(ctx)
	w := &watcher{store: s, opts: opts, results: make(chan watch.Event, 16), stop: stop, position: from}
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
	events, err := w.store.mirror.Subscribe(scope, w.position)
	if err != nil {
		return err
	}
	defer events.Close()
	if initial {
		if err := w.sendInitial(ctx, start.Records); err != nil {
			return err
		}
	}
	return w.stream(ctx, events)
}

func (w *watcher) sendInitial(ctx context.Context, records []*mirror.Record) error {
	for _, record := range records {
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
		batch, open := events.Take()
		for ; len(batch) > 0; batch = batch[1:] {
			var vanishes bool
			if batch, vanishes = awaitVanishing(ctx, batch, events); vanishes {
				continue
			}
			if err := w.sendChange(ctx, batch[0]); err != nil {
				return err
			}
			w.position = batch[0].Revision
		}
		if !open {
			return nil // the client resumes from its last event, and learns then if that is too old
		}
		if reached > 0 {
			w.position = max(w.position, reached)
			if err := w.sendBookmark(ctx, false); err != nil {
				return err
			}
		}
	}
}

// awaitVanishing reports whether the first event is one that a CRD would not send, and that the
// object's deletion follows. Removing the last finalizer takes two writes here. If the second does not
// come the event is sent after all, so that no informer keeps a stale resourceVersion.
func awaitVanishing(ctx context.Context, batch []*mirror.Event, events *mirror.Subscription) ([]*mirror.Event, bool) {
	first := batch[0]
	if first.Before == nil || first.After == nil || !release.AboutToVanish(first.Before.Release, first.After.Release) {
		return batch, false
	}
	timeout := time.After(vanishWait)
	for {
		if i := slices.IndexFunc(batch[1:], func(e *mirror.Event) bool { return e.Subject().Key == first.After.Key }); i >= 0 {
			return batch, batch[1+i].After == nil
		}
		select {
		case <-events.Ready:
			more, open := events.Take()
			if batch = append(batch, more...); !open {
				return batch, false
			}
		case <-timeout:
			return batch, false
		case <-ctx.Done():
			return batch, false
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
	if err != nil || !was && !is {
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
	case <-ctx.Done():
		return ctx.Err()
	}
}
