// Package outbox keeps usage records in etcd until every store has them on disk, so that nothing in
// the cluster ever waits for a store.
package outbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/usage"
	"github.com/chandler-io/chandler/internal/billing/victoria"
)

const (
	// DefaultLimit is the number of records at which the outbox takes no more: some 35 MB of etcd.
	DefaultLimit = 100_000
	batchSize    = 100
	apiTimeout   = 30 * time.Second
)

// ErrFull means that the outbox is at its limit. The caller must keep its records.
var ErrFull = errors.New("the usage outbox is full: a store has not been taking records")

// batchWriter is what an Outbox needs of kube-apiserver. A write that returns an error may have happened all the same.
type batchWriter interface {
	// list returns the batches in the order of their names.
	list(context.Context) ([]*chandlerv1.UsageBatch, error)
	create(context.Context, *chandlerv1.UsageBatch) error
	update(context.Context, *chandlerv1.UsageBatch) error
	// remove fails if the batch has changed, and not if it is gone.
	remove(context.Context, *chandlerv1.UsageBatch) error
}

// Outbox is the writing side. One process at a time may use it.
type Outbox struct {
	// Observe, if it is set before any other use, is given each record that is in the outbox, at least once.
	Observe func(...chandlerv1.UsageRecord)

	api    batchWriter
	stores []store
	limit  int

	delivered atomic.Pointer[chandlerv1.UsageRecord]
	doubted   atomic.Bool

	size   atomic.Int64
	oldest atomic.Int64
	marked atomic.Int64

	groupMu sync.Mutex
	group   *group // the callers that wait for the next write

	mu      sync.Mutex // held across writes to kube-apiserver
	loaded  bool       // false until batches is known to match etcd
	batches []*batch   // oldest first
	// vanished are records that left etcd before every store had them. The next Append writes them again.
	vanished []chandlerv1.UsageRecord
}

type batch struct {
	object *chandlerv1.UsageBatch // replaced, never changed
	sent   map[store]delivery
}

type group struct {
	records []chandlerv1.UsageRecord
	once    sync.Once
	err     error
}

// New returns the outbox in a namespace. A limit of zero is none.
func New(c client.Client, namespace string, stores []*victoria.Store, limit int) *Outbox {
	o := &Outbox{api: apiBatches{c, namespace}, limit: limit}
	for _, s := range stores {
		o.stores = append(o.stores, s)
	}
	return o
}

// MarkFrom makes the outbox give an opening marker to each day from this midnight on. A day's marker goes
// ahead of its records and is sent once, so a store that lacks it may lack them.
func (o *Outbox) MarkFrom(midnight int64) { o.marked.Store(midnight) }

// MarkedThrough returns the midnight up to which markers have been written.
func (o *Outbox) MarkedThrough() int64 { return o.marked.Load() }

// Marking tells whether some marker may still be on its way to a store.
func (o *Outbox) Marking() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return !o.loaded || slices.ContainsFunc(o.batches, func(b *batch) bool {
		return slices.ContainsFunc(b.object.Records, func(r chandlerv1.UsageRecord) bool { return r.Subject == chandlerv1.SubjectDay })
	})
}

// Delivered returns the last record of a segment that has left the outbox, or nil.
func (o *Outbox) Delivered() *chandlerv1.UsageRecord { return o.delivered.Load() }

// Size returns the number of records that are waiting.
func (o *Outbox) Size() int { return int(o.size.Load()) }

// Age returns how long the oldest record has waited.
func (o *Outbox) Age() time.Duration {
	if oldest := o.oldest.Load(); oldest != 0 {
		return time.Since(time.Unix(oldest, 0))
	}
	return 0
}

// Append returns nil once the records, and any marker that is due, are in etcd. Callers that come
// while a write is under way share the next one.
func (o *Outbox) Append(ctx context.Context, records ...chandlerv1.UsageRecord) error {
	o.groupMu.Lock()
	if o.group == nil {
		o.group = &group{}
	}
	g := o.group
	g.records = append(g.records, records...)
	o.groupMu.Unlock()

	g.once.Do(func() {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.groupMu.Lock()
		o.group = nil
		o.groupMu.Unlock()
		g.err = o.commit(ctx, g.records)
	})
	return g.err
}

func (o *Outbox) commit(ctx context.Context, records []chandlerv1.UsageRecord) error {
	marked, tomorrow := o.marked.Load(), usage.Midnight(time.Now().Unix())+usage.Day
	due := marked != 0 && marked < tomorrow
	if due {
		records = slices.Insert(records, 0, usage.Marker(marked, tomorrow))
	}
	if len(records) == 0 && len(o.vanished) == 0 {
		return nil
	}
	if err := o.load(ctx); err != nil {
		return err
	}
	if o.limit > 0 && o.Size() >= o.limit {
		return ErrFull
	}
	defer o.measure()
	records = slices.Concat(o.vanished, records)
	for len(records) > 0 {
		written, err := o.write(ctx, records)
		if err != nil {
			o.loaded = false // the write may have happened all the same
			return fmt.Errorf("writing to the usage outbox: %w", err)
		}
		o.observe(records[:written])
		records = records[written:]
	}
	o.vanished = nil
	if due {
		o.marked.CompareAndSwap(marked, tomorrow)
	}
	return nil
}

// write puts some of the records into one batch. The last batch is filled up until every store has
// been sent it, so that a long outage makes few objects.
func (o *Outbox) write(ctx context.Context, records []chandlerv1.UsageRecord) (int, error) {
	ctx, cancel := context.WithTimeout(ctx, apiTimeout)
	defer cancel()
	name := fmt.Sprintf("usage-%019d", time.Now().UnixNano())
	if n := len(o.batches); n > 0 {
		last := o.batches[n-1]
		if room := batchSize - len(last.object.Records); room > 0 && len(last.sent) < len(o.stores) {
			grown := last.object.DeepCopy()
			count := min(room, len(records))
			grown.Records = append(grown.Records, records[:count]...)
			err := o.api.update(ctx, grown)
			if err == nil {
				last.object = grown
			}
			return count, err
		}
		var previous int64 // names keep their order when the clock steps back
		if _, err := fmt.Sscanf(last.object.Name, "usage-%d", &previous); err == nil {
			name = max(name, fmt.Sprintf("usage-%019d", previous+1))
		}
	}
	count := min(batchSize, len(records))
	object := &chandlerv1.UsageBatch{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Records:    slices.Clone(records[:count]),
	}
	err := o.api.create(ctx, object)
	if err == nil {
		o.batches = append(o.batches, newBatch(object))
	}
	return count, err
}

func newBatch(object *chandlerv1.UsageBatch) *batch {
	return &batch{object: object, sent: map[store]delivery{}}
}

func (o *Outbox) observe(records []chandlerv1.UsageRecord) {
	if o.Observe != nil {
		o.Observe(records...)
	}
}

// Doubt makes the outbox read its batches again before its next step, since etcd may have been restored.
func (o *Outbox) Doubt() { o.doubted.Store(true) }

// Load returns nil once the batches in etcd have been read.
func (o *Outbox) Load(ctx context.Context) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.load(ctx)
}

// load reads the batches unless they are known. What was known of their delivery is kept.
func (o *Outbox) load(ctx context.Context) error {
	if o.doubted.Swap(false) {
		o.loaded = false
	}
	if o.loaded {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, 4*apiTimeout)
	defer cancel()
	objects, err := o.api.list(ctx)
	if err != nil {
		return fmt.Errorf("reading the usage outbox: %w", err)
	}
	known := map[string]*batch{}
	for _, b := range o.batches {
		known[b.object.Name] = b
	}
	batches := make([]*batch, len(objects))
	for i, object := range objects {
		b := known[object.Name]
		if b != nil && extends(object.Records, b.object.Records) {
			o.observe(object.Records[len(b.object.Records):])
			b.object = object
			delete(known, object.Name)
		} else {
			o.observe(object.Records)
			b = newBatch(object)
		}
		batches[i] = b
	}
	for _, b := range o.batches {
		if known[b.object.Name] != nil && !o.safe(b) {
			o.vanished = append(o.vanished, b.object.Records...)
		}
	}
	o.batches, o.loaded = batches, true
	o.measure()
	return nil
}

// extends tells whether records begin with earlier. A batch only grows, unless etcd is restored.
func extends(records, earlier []chandlerv1.UsageRecord) bool {
	return len(records) >= len(earlier) && slices.Equal(records[:len(earlier)], earlier)
}

func (o *Outbox) measure() {
	var size, oldest int64
	for _, b := range o.batches {
		size += int64(len(b.object.Records))
		oldest = cmp.Or(oldest, b.object.CreationTimestamp.Unix())
	}
	o.size.Store(size)
	o.oldest.Store(oldest)
}
