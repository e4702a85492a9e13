package meter

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/usage"
	"github.com/chandler-io/chandler/internal/billing/victoria"
)

const (
	// trustSeconds is how long after reading the ledger this process counts on still holding it. It is well below the
	// time in which leadership can pass.
	trustSeconds = 8
	maxAbsences  = 100
	maxTakeovers = 20
)

var (
	errDeposed  = errors.New("another controller has taken the usage ledger")
	errRestored = errors.New("the usage ledger has gone back in time, so etcd has been restored from a backup")
)

// ledger is this process's hold on the UsageLedger. Leader election alone lets a leader that was frozen
// run on for some seconds, in which it would give old events new times and change final reports.
//
// The hold also ends when etcd is restored. What the process remembers is then ahead of the Workloads, and it
// would overwrite segments whose records were lost with the outbox. The next process starts from what etcd holds.
type ledger struct {
	client  client.Client
	key     client.ObjectKey
	holder  string
	started int64                   // when it took the ledger
	object  *chandlerv1.UsageLedger // as last read or written; only the watermark's goroutine uses it

	written atomic.Pointer[chandlerv1.UsageLedger] // as last written
	heldAt  atomic.Int64
	// hold is cancelled, with the cause, when this process may write no more.
	hold context.Context
	lose context.CancelCauseFunc
}

func newLedger(c client.Client, namespace string) *ledger {
	l := &ledger{
		client: c, key: client.ObjectKey{Namespace: namespace, Name: chandlerv1.LedgerName}, holder: string(uuid.NewUUID()),
		object: &chandlerv1.UsageLedger{},
	}
	l.written.Store(l.object)
	l.hold, l.lose = context.WithCancelCause(context.Background())
	return l
}

// watermark returns the last one that this process has written.
func (l *ledger) watermark() int64 { return l.written.Load().Status.CompleteThrough.Unix() }

func (l *ledger) read(ctx context.Context) error {
	object := &chandlerv1.UsageLedger{}
	err := l.client.Get(ctx, l.key, object)
	if err == nil {
		l.object = object
	}
	return err
}

// wrote takes the outcome of a write.
func (l *ledger) wrote(object *chandlerv1.UsageLedger, err error) error {
	if err == nil {
		l.object = object
		l.written.Store(object)
	}
	return err
}

// take makes this process the holder, of the first ledger if there is none.
func (l *ledger) take(ctx context.Context, stores []*victoria.Store) (first bool, err error) {
	now := time.Now().Unix()
	l.started = now
	if err := l.read(ctx); apierrors.IsNotFound(err) {
		return true, l.begin(ctx, now, 0, stores)
	} else if err != nil {
		return false, err
	}
	object := l.object.DeepCopy()
	object.Status.Holder = l.holder
	setStores(&object.Status, stores, now)
	l.started = noteTakeover(object, now)
	return false, l.wrote(object, l.client.Update(ctx, object))
}

// noteTakeover adds a takeover to a ledger's notes and returns its time, which is never before an earlier one's.
func noteTakeover(object *chandlerv1.UsageLedger, now int64) int64 {
	notes, _ := usage.NotesOf(object) // damaged notes are replaced
	takeover := usage.Takeover{From: max(0, object.Status.CompleteThrough.Unix()), At: now}
	for _, earlier := range notes.Takeovers {
		takeover.At = max(takeover.At, earlier.At)
	}
	// The new one covers those after which the watermark never moved.
	takeovers := slices.DeleteFunc(notes.Takeovers, func(t usage.Takeover) bool { return t.From == takeover.From })
	takeovers = append(takeovers, takeover)
	notes.Takeovers = takeovers[max(0, len(takeovers)-maxTakeovers):]
	usage.SetNotes(object, notes)
	return takeover.At
}

// vacate leaves the ledger without a holder, which says that metering is off. The stores stay listed: nothing is
// shipped meanwhile, so they miss records only if others take their place, and take notes that.
func (l *ledger) vacate(ctx context.Context) error {
	if err := l.read(ctx); err != nil || l.object.Status.Holder == "" {
		return err
	}
	l.object.Status.Holder = ""
	return l.client.Update(ctx, l.object)
}

// begin creates a ledger by which metering begins at since.
func (l *ledger) begin(ctx context.Context, since, archived int64, stores []*victoria.Store) error {
	object := &chandlerv1.UsageLedger{
		ObjectMeta: metav1.ObjectMeta{Namespace: l.key.Namespace, Name: l.key.Name},
		Status: chandlerv1.LedgerStatus{
			Holder: l.holder, MeteringSince: metav1.Unix(since, 0), CompleteThrough: metav1.Unix(since, 0),
			ArchivedThrough: metav1.Unix(archived, 0), MarkedThrough: metav1.Unix(usage.Midnight(since), 0),
		},
	}
	setStores(&object.Status, stores, since)
	return l.wrote(object, l.client.Create(ctx, object))
}

// setStores lists the stores, and notes the absence of those that leave or return. One that is merely
// new has none: its markers tell what it holds, so a store may move to another address.
func setStores(status *chandlerv1.LedgerStatus, stores []*victoria.Store, now int64) {
	listed := func(name string) bool {
		return slices.ContainsFunc(stores, func(s *victoria.Store) bool { return s.String() == name })
	}
	for i, a := range status.Absences {
		if a.Until == nil && listed(a.Store) {
			status.Absences[i].Until = new(metav1.Unix(usage.Midnight(now)+usage.Day, 0))
		}
	}
	for _, before := range status.Stores {
		if !listed(before.Name) {
			from := max(status.ArchivedThrough.Unix(), usage.Midnight(status.MeteringSince.Unix()))
			status.Absences = append(status.Absences, chandlerv1.Absence{Store: before.Name, From: metav1.Unix(from, 0)})
		}
	}
	status.Absences, status.Stores = status.Absences[max(0, len(status.Absences)-maxAbsences):], nil
	for _, s := range stores {
		status.Stores = append(status.Stores, chandlerv1.StoreStatus{Name: s.String()})
	}
}

// write takes a changed copy of l.object. After someone else's edit it fails, and the next call starts from that edit.
func (l *ledger) write(ctx context.Context, object *chandlerv1.UsageLedger) error {
	if err := context.Cause(l.hold); err != nil {
		return err
	}
	asked, watermark := time.Now().Unix(), l.watermark()
	err := l.wrote(object, l.client.Update(ctx, object))
	if err == nil {
		return l.check(object, asked, watermark)
	}
	if apierrors.IsConflict(err) && l.read(ctx) == nil {
		return errors.Join(err, l.check(l.object, asked, watermark))
	}
	return err
}

// check takes a state of the ledger that was read after the time asked, and after watermark was written.
func (l *ledger) check(object *chandlerv1.UsageLedger, asked, watermark int64) error {
	switch {
	case object.Status.CompleteThrough.Unix() < watermark:
		l.lose(errRestored)
	case object.Status.Holder != l.holder:
		l.lose(errDeposed)
	default:
		l.heldAt.Store(max(asked, l.heldAt.Load()))
	}
	return context.Cause(l.hold)
}

// doubt makes the next call of held look at the ledger.
func (l *ledger) doubt() { l.heldAt.Store(0) }

// held returns nil if this process was the holder a moment ago, or nobody is.
func (l *ledger) held(ctx context.Context) error {
	asked, watermark := time.Now().Unix(), l.watermark()
	if l.hold.Err() != nil || asked-l.heldAt.Load() < trustSeconds {
		return context.Cause(l.hold)
	}
	object := &chandlerv1.UsageLedger{}
	if err := l.client.Get(ctx, l.key, object); err != nil {
		return client.IgnoreNotFound(err)
	}
	return l.check(object, asked, watermark)
}
