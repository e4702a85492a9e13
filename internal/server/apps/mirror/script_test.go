package mirror

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/chandler-io/chandler/internal/release"
)

var (
	caches  = Scope{Kind: "Cache"}
	errDown = errors.New("connection refused")
)

// script is a source whose every step a test chooses: what is written, when the watch hears of it, and what fails.
type script struct {
	mu sync.Mutex
	// changes[i] has revision i+1. One without a record is a write to another resource.
	changes []change
	// heard is the revision up to which the watch may deliver.
	heard    uint64
	lagging  bool
	watchErr error
	touchErr error
	// touched, if set, is received from between a write to the marker and its answer.
	touched chan struct{}
	stream  *scriptedStream
	calls   map[string]int
}

type change struct {
	kind   watch.EventType
	record *Record
}

func recordAt(kind, key string, revision uint64, size int) *Record {
	namespace, name, _ := strings.Cut(key, "/")
	return &Record{
		Release: &helmv2.HelmRelease{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}},
		Key:     key, Revision: revision, ID: release.Identity{Kind: kind}, size: size, digest: digestOf([]byte(key + formatRevision(revision))),
	}
}

// mirrored starts a mirror of a cluster that holds some releases.
func mirrored(t *testing.T, keys ...string) (*Mirror, *script) {
	s := &script{calls: map[string]int{}}
	s.writeElsewhere(1)
	s.put(keys...)
	m, err := start(t.Context(), s, Options{Group: "apps.test", Namespace: "home"})
	if err != nil {
		t.Fatal(err)
	}
	synctest.Wait()
	return m, s
}

// do changes the script, and lets the watch deliver what it may.
func (s *script) do(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	if !s.lagging {
		s.heard = s.now()
	}
	if s.stream != nil {
		select {
		case s.stream.wake <- struct{}{}:
		default:
		}
	}
}

func (s *script) now() uint64 { return uint64(len(s.changes)) }

func (s *script) write(kind watch.EventType, of, key string, size int) (revision uint64) {
	s.do(func() {
		revision = s.now() + 1
		s.changes = append(s.changes, change{kind, recordAt(of, key, revision, size)})
	})
	return revision
}

func (s *script) put(keys ...string) {
	for _, key := range keys {
		s.write(watch.Modified, caches.Kind, key, 1000)
	}
}

func (s *script) remove(key string) { s.write(watch.Deleted, caches.Kind, key, 1000) }

func (s *script) writeElsewhere(n int) {
	s.do(func() { s.changes = append(s.changes, make([]change, n)...) })
}

func (s *script) lag(lagging bool) { s.do(func() { s.lagging = lagging }) }

// failWatches ends the watch with an error, as it does all later ones until it is called with nil.
func (s *script) failWatches(err error) {
	s.do(func() {
		s.watchErr = err
		if s.stream != nil {
			s.stream.err = cmp.Or(s.stream.err, err)
		}
	})
}

func (s *script) restore(revision uint64) { s.do(func() { s.changes = s.changes[:revision] }) }

func (s *script) count(call string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.calls[call]
}

func (s *script) snapshot(call, namespace string, options metav1.ListOptions) Snapshot {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls[call]++
	revision := s.now()
	if options.ResourceVersionMatch == metav1.ResourceVersionMatchExact {
		revision = parseRevision(options.ResourceVersion)
	}
	ofOneKind, held := strings.Contains(options.LabelSelector, ","), map[string]*Record{}
	for _, c := range s.changes[:revision] {
		switch {
		case c.record == nil || !(Scope{Namespace: namespace}).holds(c.record) || (ofOneKind && c.record.kind() == ""):
		case c.kind == watch.Deleted:
			delete(held, c.record.Key)
		default:
			held[c.record.Key] = c.record
		}
	}
	records := slices.Collect(maps.Values(held))
	sortRecords(records)
	return Snapshot{Records: records, Revision: revision}
}

func (s *script) list(_ context.Context, namespace string, options metav1.ListOptions) (Snapshot, error) {
	return s.snapshot("list", namespace, options), nil
}

func (s *script) census(_ context.Context, namespace string, options metav1.ListOptions) (census, error) {
	snapshot := s.snapshot("census", namespace, options)
	c := census{revision: snapshot.Revision}
	for _, record := range snapshot.Records {
		c.include(record.Revision)
	}
	return c, nil
}

func (s *script) revision(context.Context) (uint64, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.now(), nil
}

func (s *script) touch(_ context.Context, marker *helmv2.HelmRelease) (uint64, error) {
	s.mu.Lock()
	s.calls["touch"]++
	err, touched := s.touchErr, s.touched
	s.mu.Unlock()
	if err != nil {
		return 0, err
	}
	revision := s.write(watch.Modified, "", marker.Namespace+"/"+marker.Name, 100)
	if touched != nil {
		<-touched
	}
	return revision, nil
}

func (s *script) watch(ctx context.Context, options metav1.ListOptions) (eventStream, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls["watch"]++
	s.stream = &scriptedStream{
		ctx: ctx, script: s, sent: parseRevision(options.ResourceVersion), wake: make(chan struct{}, 1),
		timeout: time.After(time.Duration(*options.TimeoutSeconds) * time.Second),
	}
	return s.stream, s.watchErr
}

type scriptedStream struct {
	ctx     context.Context
	script  *script
	sent    uint64
	err     error
	wake    chan struct{}
	timeout <-chan time.Time
}

func (w *scriptedStream) Close() error { return nil }

func (w *scriptedStream) next() (watch.EventType, *Record, error) {
	for {
		if c, err := w.due(); err != nil || c.record != nil {
			return c.kind, c.record, err
		}
		select {
		case <-w.wake:
		case <-w.timeout:
			return "", nil, io.EOF
		case <-w.ctx.Done():
			return "", nil, w.ctx.Err()
		}
	}
}

func (w *scriptedStream) due() (change, error) {
	w.script.mu.Lock()
	defer w.script.mu.Unlock()
	for w.err == nil && w.sent < w.script.heard {
		w.sent++
		if c := w.script.changes[w.sent-1]; c.record != nil {
			return c, nil
		}
	}
	return change{}, w.err
}
