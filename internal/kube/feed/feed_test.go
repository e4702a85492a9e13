package feed

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var errDown = errors.New("connection refused")

// script is a resource whose history a test writes. Version n is the state after the first n writes.
type script struct {
	mu        sync.Mutex
	writes    []string // +name creates, -name deletes, and anything else is a write to another resource
	compacted int
	down      bool
	breaks    int // a watch ends when this changes
}

func (s *script) do(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

func (s *script) write(writes ...string) { s.do(func() { s.writes = append(s.writes, writes...) }) }

// outage breaks the watch, and makes a change while nothing answers.
func (s *script) outage(length time.Duration, change func()) {
	s.do(func() { s.down, s.breaks = true, s.breaks+1 })
	time.Sleep(length)
	s.do(func() { change(); s.down = false })
}

func object(name string, version int) client.Object {
	return &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Name: name, UID: types.UID(name), ResourceVersion: strconv.Itoa(version)}}
}

func (s *script) String() string { return "script" }

func (s *script) latest(ctx context.Context) (string, error) {
	return s.list(ctx, "", func(client.Object) {})
}

func (s *script) list(_ context.Context, at string, visit func(client.Object)) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	version, err := strconv.Atoi(at)
	if err != nil {
		version = len(s.writes)
	}
	switch {
	case s.down:
		return "", errDown
	case version < s.compacted:
		return "", apierrors.NewResourceExpired("too old")
	case version > len(s.writes):
		tooLarge := apierrors.NewTimeoutError("too large", 1)
		tooLarge.ErrStatus.Details.Causes = []metav1.StatusCause{{Type: metav1.CauseTypeResourceVersionTooLarge}}
		return "", tooLarge
	}
	for i, write := range s.writes[:version] {
		if write[0] == '+' && !slices.Contains(s.writes[i:version], "-"+write[1:]) {
			visit(object(write[1:], i+1))
		}
	}
	return strconv.Itoa(version), nil
}

// watch accepts any version, as kube-apiserver does one that it has yet to reach.
func (s *script) watch(ctx context.Context, after string, timeout time.Duration) (watch.Interface, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.down {
		return nil, errDown
	}
	sent, _ := strconv.Atoi(after)
	events, breaks, end := make(chan watch.Event, 100), s.breaks, time.Now().Add(timeout)
	step := func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.breaks != breaks {
			return false
		}
		for ; sent < len(s.writes); sent++ {
			if kind, ok := map[byte]watch.EventType{'+': watch.Added, '-': watch.Deleted}[s.writes[sent][0]]; ok {
				events <- watch.Event{Type: kind, Object: object(s.writes[sent][1:], sent+1)}
			}
		}
		if time.Until(end) == 2*time.Second {
			events <- watch.Event{Type: watch.Bookmark, Object: object("", sent)}
		}
		return time.Now().Before(end)
	}
	go func() {
		defer close(events)
		for step() {
			select {
			case <-ctx.Done():
				return
			case <-time.After(100 * time.Millisecond):
			}
		}
	}()
	return watch.NewProxyWatcher(events), nil
}

// follower is a running feed, with what its handler holds and every call that it got.
type follower struct {
	*Feed
	mu    sync.Mutex
	holds map[string]bool
	calls []string
}

func follow(t *testing.T, s *script) *follower {
	f := &follower{holds: map[string]bool{}}
	note := func(call string, change func()) {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.calls = append(f.calls, call)
		change()
	}
	f.Feed = newFeed(s, Handler[string]{
		Reduce: client.Object.GetName,
		Update: func(name, _ string) { note("+"+name, func() { f.holds[name] = true }) },
		Delete: func(name, _ string) { note("-"+name, func() { delete(f.holds, name) }) },
		Replace: func(names []string, _ string) {
			note("list", func() {
				clear(f.holds)
				for _, name := range names {
					f.holds[name] = true
				}
			})
		},
	})
	go f.Run(t.Context())
	synctest.Wait()
	return f
}

// expect checks the handler at the moment that Confirm returns.
func (f *follower) expect(t *testing.T, holds, calls string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	defer cancel()
	if err := f.Confirm(ctx); err != nil {
		t.Fatal(err)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	gotHolds, gotCalls := strings.Join(slices.Sorted(maps.Keys(f.holds)), " "), strings.Join(f.calls, " ")
	if gotHolds != holds || gotCalls != calls {
		t.Errorf("the handler holds %q after %q, want %q after %q", gotHolds, gotCalls, holds, calls)
	}
}

func TestConfirmAsksForABookmark(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &script{writes: []string{"+a"}}
		f := follow(t, s)
		time.Sleep(2 * longWatch)
		s.write("+b", "-b", "other")
		f.expect(t, "a", "list +b -b")
	})
}

func TestAnOutage(t *testing.T) {
	rewrite := func(writes ...string) func(*script) { return func(s *script) { s.writes = writes } }
	brief := rewrite("+a", "+b", "-a", "+c", "-c")
	for name, c := range map[string]struct {
		length       time.Duration
		change       func(*script)
		holds, calls string
		late         bool
	}{
		"short":                          {time.Second, brief, "b", "list +b -a +c -c", false},
		"long":                           {time.Minute, brief, "b", "list +b -a +c -c", true},
		"past a compaction":              {time.Second, func(s *script) { brief(s); s.compacted = 5 }, "b", "list +b -a list", true},
		"restored to an earlier version": {time.Second, rewrite("+a"), "a", "list +b -a list", true},
		"restored, and at its old one":   {time.Second, rewrite("+a", "other", "other"), "a", "list +b -a list", true},
		"restored, and past its old one": {time.Second, rewrite("+a", "+c", "other", "+d"), "a c d", "list +b -a list", true},
		"restored between two requests":  {0, rewrite("+a", "+c", "other", "+d"), "a c d", "list +b -a list", true},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := &script{writes: []string{"+a"}}
				f := follow(t, s)
				s.write("+b", "-a")
				time.Sleep(time.Minute)
				before := time.Now()
				s.outage(c.length, func() { c.change(s) })
				time.Sleep(150 * time.Millisecond) // the watch has ended, and the feed is backing off
				f.expect(t, c.holds, c.calls)
				if late := f.Resumed().After(before); late != c.late {
					t.Errorf("events count as late: %t", late)
				}
			})
		})
	}
}
