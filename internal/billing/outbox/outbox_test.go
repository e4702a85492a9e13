package outbox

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

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/usage"
	"github.com/chandler-io/chandler/internal/billing/victoria"
)

const flushTime = 5 * time.Second

var errDown = errors.New("no answer")

// world is the batches in etcd and two stores, under one lock.
type world struct {
	sync.Mutex
	*Outbox
	t *testing.T

	etcd     map[string]*chandlerv1.UsageBatch
	revision int
	// loseAnswer makes the next write happen and fail.
	loseAnswer bool
	a, b       *scriptedStore
}

func newWorld(t *testing.T) *world {
	w := &world{t: t, etcd: map[string]*chandlerv1.UsageBatch{}}
	w.a, w.b = &scriptedStore{w: w, pushed: map[string]time.Time{}}, &scriptedStore{w: w, pushed: map[string]time.Time{}}
	w.Outbox = &Outbox{api: w, stores: []store{w.a, w.b}}
	go w.Ship(t.Context())
	return w
}

func (w *world) do(change func()) {
	w.Lock()
	defer w.Unlock()
	change()
}

func (w *world) list(context.Context) (all []*chandlerv1.UsageBatch, _ error) {
	w.Lock()
	defer w.Unlock()
	for _, name := range slices.Sorted(maps.Keys(w.etcd)) {
		all = append(all, w.etcd[name].DeepCopy())
	}
	return all, nil
}

func (w *world) listMetadata(ctx context.Context) (items []metav1.PartialObjectMetadata, _ error) {
	all, err := w.list(ctx)
	for _, b := range all {
		items = append(items, metav1.PartialObjectMetadata{ObjectMeta: b.ObjectMeta})
	}
	return items, err
}

func (w *world) get(_ context.Context, name string) (*chandlerv1.UsageBatch, error) {
	w.Lock()
	defer w.Unlock()
	return w.etcd[name].DeepCopy(), nil
}

func (w *world) create(ctx context.Context, b *chandlerv1.UsageBatch) error { return w.update(ctx, b) }

func (w *world) update(_ context.Context, b *chandlerv1.UsageBatch) error {
	w.Lock()
	defer w.Unlock()
	var current string
	if stored := w.etcd[b.Name]; stored != nil {
		current = stored.ResourceVersion
	}
	if current != b.ResourceVersion {
		return errors.New("conflict")
	}
	w.revision++
	b.ResourceVersion = strconv.Itoa(w.revision)
	w.etcd[b.Name] = b.DeepCopy()
	if w.loseAnswer {
		w.loseAnswer = false
		return errDown
	}
	return nil
}

// remove holds the outbox to its promise: a batch goes only once every store has it on disk.
func (w *world) remove(_ context.Context, b *chandlerv1.UsageBatch) error {
	w.Lock()
	defer w.Unlock()
	stored := w.etcd[b.Name]
	if stored == nil {
		return nil
	}
	if stored.ResourceVersion != b.ResourceVersion {
		return errors.New("conflict")
	}
	for _, r := range stored.Records {
		if !w.a.onDisk(r.UID) || !w.b.onDisk(r.UID) {
			w.t.Errorf("%s leaves the outbox before it is on every disk", r.UID)
		}
	}
	delete(w.etcd, b.Name)
	return nil
}

// backup returns a function that puts the present batches back.
func (w *world) backup() (restore func()) {
	w.Lock()
	defer w.Unlock()
	etcd, revision := maps.Clone(w.etcd), w.revision
	return func() { w.do(func() { w.etcd, w.revision = etcd, revision }) }
}

// add appends a record, and tries again after an error as the meter does.
func (w *world) add(uid string) {
	w.t.Helper()
	record := usage.Record(chandlerv1.Segment{UID: uid}, 0, 1)
	if w.Append(w.t.Context(), record) == nil {
		return
	}
	if err := w.Append(w.t.Context(), record); err != nil {
		w.t.Fatal(err)
	}
}

// expectDelivered lets all run to its end.
func (w *world) expectDelivered(uids ...string) {
	w.t.Helper()
	time.Sleep(2 * time.Minute)
	w.Lock()
	defer w.Unlock()
	for _, uid := range uids {
		if !w.a.onDisk(uid) || !w.b.onDisk(uid) {
			w.t.Errorf("%s has not reached every store", uid)
		}
	}
	if len(w.etcd) > 0 || w.Size() > 0 {
		w.t.Errorf("%d batches and %d records are left", len(w.etcd), w.Size())
	}
}

// scriptedStore returns a record from memory at once, and has it on disk after flushTime.
type scriptedStore struct {
	w      *world
	pushed map[string]time.Time
	down   bool
}

func (s *scriptedStore) onDisk(uid string) bool {
	pushed, ok := s.pushed[uid]
	return ok && time.Since(pushed) >= flushTime
}

func (s *scriptedStore) crash() {
	s.w.do(func() { maps.DeleteFunc(s.pushed, func(uid string, _ time.Time) bool { return !s.onDisk(uid) }) })
}

func (s *scriptedStore) setDown(down bool) { s.w.do(func() { s.down = down }) }

func (s *scriptedStore) String() string { return "scripted" }

func (s *scriptedStore) Settings(context.Context) (victoria.Settings, error) {
	return victoria.Settings{Flush: flushTime}, nil
}

func (s *scriptedStore) Push(_ context.Context, records []chandlerv1.UsageRecord) error {
	s.w.Lock()
	defer s.w.Unlock()
	if s.down {
		return errDown
	}
	for _, r := range records {
		if s.pushed[r.UID].IsZero() {
			s.pushed[r.UID] = time.Now()
		}
	}
	return nil
}

func (s *scriptedStore) Holds(_ context.Context, records []chandlerv1.UsageRecord) (bool, error) {
	s.w.Lock()
	defer s.w.Unlock()
	if s.down {
		return false, errDown
	}
	return !slices.ContainsFunc(records, func(r chandlerv1.UsageRecord) bool { return s.pushed[r.UID].IsZero() }), nil
}

// Each fault strikes at every half second of a record's delivery.
func TestNoFaultLosesARecord(t *testing.T) {
	for name, fault := range map[string]func(w *world, restore func()){
		"a store crashes":           func(w *world, _ func()) { w.a.crash() },
		"a write's answer is lost":  func(w *world, _ func()) { w.do(func() { w.loseAnswer = true }) },
		"etcd forgets a record":     func(w *world, restore func()) { restore(); w.Doubt() },
		"etcd forgets, store crash": func(w *world, restore func()) { restore(); w.Doubt(); w.a.crash() },
	} {
		for _, outage := range []bool{false, true} { // while a store is down, batches grow
			for delay := time.Duration(0); delay < 25*time.Second; delay += 500 * time.Millisecond {
				synctest.Test(t, func(t *testing.T) {
					w := newWorld(t)
					w.b.setDown(outage)
					w.add("first")
					restore := w.backup()
					w.add("second")
					time.Sleep(delay)
					fault(w, restore)
					w.add("third")
					time.Sleep(time.Minute)
					w.b.setDown(false)
					w.expectDelivered("first", "second", "third")
					if t.Failed() {
						t.Logf("%s after %s, with a store down: %t", name, delay, outage)
					}
				})
			}
		}
	}
}

func TestAFullOutboxTakesRecordsOnceItsStoreIsBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t)
		w.limit = 1
		w.b.setDown(true)
		w.add("first")
		time.Sleep(time.Hour)
		if err := w.Append(t.Context(), chandlerv1.UsageRecord{}); !errors.Is(err, ErrFull) || w.Delivered() != nil {
			t.Errorf("got %v, and %+v is delivered", err, w.Delivered())
		}
		w.b.setDown(false)
		w.expectDelivered("first")
		w.add("second")
		w.expectDelivered("second")
		if delivered := w.Delivered(); delivered == nil || delivered.UID != "second" {
			t.Errorf("%+v is the last that was delivered", delivered)
		}
	})
}

func TestTheReaderNoticesAVersionThatIsGivenOutAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t)
		w.b.setDown(true)
		reader := &Reader{api: w}
		expect := func(holder, want string) {
			t.Helper()
			batches, err := reader.Read(t.Context(), holder)
			var got []string
			for _, b := range batches {
				for _, r := range b.Records {
					got = append(got, r.UID)
				}
			}
			if err != nil || strings.Join(got, " ") != want {
				t.Errorf("read %v, want %s: %v", got, want, err)
			}
		}
		w.add("first")
		restore := w.backup()
		w.add("forgotten")
		expect("old", "first forgotten")
		restore()
		next := &Outbox{api: w, stores: w.stores}
		if err := next.Append(t.Context(), usage.Record(chandlerv1.Segment{UID: "new"}, 0, 1)); err != nil {
			t.Fatal(err)
		}
		expect("new", "first new")
	})
}
