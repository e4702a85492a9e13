package meter

import (
	"context"
	"errors"
	"slices"
	"sync"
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
	// trustSeconds is how long a look at the ledger counts as proof of holding it. It is well below the
	// time in which leadership can pass.
	trustSeconds = 8
	maxAbsences  = 100
)

var errDeposed = errors.New("another controller has taken the usage ledger")

// ledger is this process's hold on the UsageLedger. Leader election alone lets a leader that was frozen
// run on for some seconds, in which it would give old events new times and change final reports.
type ledger struct {
	client client.Client
	key    client.ObjectKey
	holder string
	object *chandlerv1.UsageLedger // as last read or written; only the watermark's goroutine uses it

	heldAt  atomic.Int64
	deposed chan struct{}
	depose  func()
}

func newLedger(c client.Client, namespace string) *ledger {
	deposed := make(chan struct{})
	return &ledger{
		client: c, key: client.ObjectKey{Namespace: namespace, Name: chandlerv1.LedgerName}, holder: string(uuid.NewUUID()),
		object: &chandlerv1.UsageLedger{}, deposed: deposed, depose: sync.OnceFunc(func() { close(deposed) }),
	}
}

func (l *ledger) read(ctx context.Context) error {
	object := &chandlerv1.UsageLedger{}
	err := l.client.Get(ctx, l.key, object)
	if err == nil {
		l.object = object
	}
	return err
}

// take makes this process the holder, of the first ledger if there is none.
func (l *ledger) take(ctx context.Context, stores []*victoria.Store) (first bool, err error) {
	now := time.Now().Unix()
	if err := l.read(ctx); apierrors.IsNotFound(err) {
		return true, l.begin(ctx, now, 0, stores)
	} else if err != nil {
		return false, err
	}
	l.object.Status.Holder = l.holder
	setStores(&l.object.Status, stores, now)
	return false, l.client.Update(ctx, l.object)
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
	err := l.client.Create(ctx, object)
	if err == nil {
		l.object = object
	}
	return err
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

// write replaces the status. After someone else's edit it fails, and the next call starts from that edit.
func (l *ledger) write(ctx context.Context, status chandlerv1.LedgerStatus) error {
	if err := l.check(l.object, 0); err != nil {
		return err
	}
	object, asked := l.object.DeepCopy(), time.Now().Unix()
	object.Status = status
	err := l.client.Update(ctx, object)
	if err == nil {
		l.object = object
		return l.check(object, asked)
	}
	if apierrors.IsConflict(err) && l.read(ctx) == nil {
		return errors.Join(err, l.check(l.object, asked))
	}
	return err
}

// check takes a state of the ledger that is no older than asked.
func (l *ledger) check(object *chandlerv1.UsageLedger, asked int64) error {
	if object.Status.Holder != l.holder {
		l.depose()
		return errDeposed
	}
	l.heldAt.Store(max(asked, l.heldAt.Load()))
	return nil
}

// held returns nil if this process was the holder a moment ago, or nobody is.
func (l *ledger) held(ctx context.Context) error {
	asked := time.Now().Unix()
	if asked-l.heldAt.Load() < trustSeconds {
		return nil
	}
	object := &chandlerv1.UsageLedger{}
	if err := l.client.Get(ctx, l.key, object); err != nil {
		return client.IgnoreNotFound(err)
	}
	return l.check(object, asked)
}

// fencedClient changes Workloads and the outbox only while it holds the ledger.
type fencedClient struct {
	client.WithWatch
	ledger *ledger
}

func (c fencedClient) Create(ctx context.Context, object client.Object, opts ...client.CreateOption) error {
	if err := c.ledger.held(ctx); err != nil {
		return err
	}
	return c.WithWatch.Create(ctx, object, opts...)
}

func (c fencedClient) Update(ctx context.Context, object client.Object, opts ...client.UpdateOption) error {
	if err := c.ledger.held(ctx); err != nil {
		return err
	}
	return c.WithWatch.Update(ctx, object, opts...)
}

func (c fencedClient) Delete(ctx context.Context, object client.Object, opts ...client.DeleteOption) error {
	if err := c.ledger.held(ctx); err != nil {
		return err
	}
	return c.WithWatch.Delete(ctx, object, opts...)
}
