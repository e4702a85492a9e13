package workloads

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/shopspring/decimal"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/outbox"
	"github.com/chandler-io/chandler/internal/billing/usage"
	"github.com/chandler-io/chandler/internal/kube/feed"
	"github.com/chandler-io/chandler/internal/release"
)

const (
	workloadWorkers = 16
	monitorWorkers  = 4
)

// Outbox takes records. Once Append returns nil they are durable.
type Outbox interface {
	Append(context.Context, ...chandlerv1.UsageRecord) error
	// Age is how long the oldest record has waited for a store.
	Age() time.Duration
}

// Options are the settings of a Tracker.
type Options struct {
	// Metering gives Workloads a segment and a finalizer. Without it the outbox gets only the segments
	// that were left open by an earlier run.
	Metering bool
	// VCPURatio is the number of vCPUs billed for each requested CPU.
	VCPURatio decimal.Decimal
}

type queue = workqueue.TypedRateLimitingInterface[types.NamespacedName]

// Tracker is the controller of Workloads and of the status of WorkloadMonitors.
type Tracker struct {
	client  client.Client
	outbox  Outbox
	options Options
	now     func() int64

	inputs        []*feed.Feed // what segments are made from
	workloads     *feed.Feed
	workloadQueue queue
	monitorQueue  queue

	mu               sync.Mutex
	started          bool
	adopting         bool
	namespaces       map[string]*namespace
	workloadsVersion string
	// floor is the earliest time that a change can still be given.
	floor int64
	// archived is the midnight up to which open segments have been recorded.
	archived int64
	// unsettled holds the entries with changes that are not in etcd yet. Each has the time up to which
	// etcd is right about it, which the watermark must not pass.
	unsettled map[*entry]int64
	// expiring holds the entries whose open segment has a deadline.
	expiring sets.Set[*entry]
}

// New returns a Tracker that does nothing until it is run.
func New(c client.WithWatch, box Outbox, options Options) *Tracker {
	t := &Tracker{
		client: c, outbox: box, options: options, now: func() int64 { return time.Now().Unix() },
		workloadQueue: newQueue("workloads"), monitorQueue: newQueue("workloadmonitors"),
		namespaces: map[string]*namespace{}, unsettled: map[*entry]int64{}, expiring: sets.New[*entry](),
	}
	t.inputs = []*feed.Feed{
		t.namespaceFeed(c), t.monitorFeed(c), t.statefulSetFeed(c),
		t.sourceFeed(c, pods, &corev1.PodList{}, reducePod),
		t.sourceFeed(c, claims, &corev1.PersistentVolumeClaimList{}, reduceClaim),
		t.sourceFeed(c, services, &corev1.ServiceList{}, reduceService),
		t.sourceFeed(c, backups, &chandlerv1.ApplicationBackupList{}, reduceBackup),
		t.sourceFeed(c, plans, plannedReleases(), reducePlan, client.HasLabels{release.PlannedLabel}),
	}
	t.workloads = t.workloadFeed(c)
	return t
}

func newQueue(name string) queue {
	return workqueue.NewTypedRateLimitingQueueWithConfig(
		workqueue.NewTypedItemExponentialFailureRateLimiter[types.NamespacedName](20*time.Millisecond, 10*time.Second),
		workqueue.TypedRateLimitingQueueConfig[types.NamespacedName]{Name: name})
}

func (t *Tracker) locked(f func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	f()
}

func (t *Tracker) feeds() []*feed.Feed { return append([]*feed.Feed{t.workloads}, t.inputs...) }

// Follow starts the feeds, which run until ctx ends, and returns once each has listed its resource. It
// meters and writes nothing.
func (t *Tracker) Follow(ctx context.Context) error {
	context.AfterFunc(ctx, t.workloadQueue.ShutDown)
	context.AfterFunc(ctx, t.monitorQueue.ShutDown)
	for _, f := range t.feeds() {
		go f.Run(ctx)
	}
	for _, f := range t.feeds() {
		if err := f.Await(ctx, ""); err != nil {
			return err
		}
	}
	return nil
}

// Start begins to keep Workloads, until ctx ends. Follow must have returned. Usage before floor is
// final, and the days before archived are recorded.
func (t *Tracker) Start(ctx context.Context, floor, archived int64) error {
	if err := t.begin(floor, archived); err != nil {
		return err
	}
	for range workloadWorkers {
		go work(ctx, t.workloadQueue, t.syncWorkload)
	}
	for range monitorWorkers {
		go work(ctx, t.monitorQueue, t.syncMonitor)
	}
	return nil
}

func (t *Tracker) begin(floor, archived int64) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.started, t.floor, t.archived = true, floor, archived
	var planEntries, others []*entry
	for e := range t.entries {
		if segment := e.storedSegment(); segment != nil {
			if err := usage.CheckFormat(*segment); err != nil {
				return errors.Join(errors.New("cannot take over Workload "+e.key().String()), err)
			}
		}
		if strings.HasPrefix(e.name, plans.short+"-") {
			planEntries = append(planEntries, e)
		} else {
			others = append(others, e)
		}
	}
	// The segments of the others depend on those of plans, and must not be touched before they are adopted.
	t.adopting = true
	for _, e := range append(planEntries, others...) {
		t.adopt(e)
	}
	t.adopting = false
	return nil
}

// entries iterates over every entry.
func (t *Tracker) entries(yield func(*entry) bool) {
	for _, ns := range t.namespaces {
		for _, e := range ns.entries {
			if !yield(e) {
				return
			}
		}
	}
}

func work(ctx context.Context, q queue, sync func(context.Context, types.NamespacedName) error) {
	for {
		key, shutDown := q.Get()
		if shutDown || ctx.Err() != nil {
			return
		}
		attempt, cancel := context.WithTimeout(ctx, time.Minute)
		if err := sync(attempt, key); err == nil {
			q.Forget(key)
		} else {
			if !expected(err) && ctx.Err() == nil {
				klog.FromContext(ctx).Error(err, "Cannot write; trying again", "object", key)
			}
			q.AddRateLimited(key)
		}
		cancel()
		q.Done(key)
	}
}

// expected tells whether an error is not worth logging: it comes from acting on a state that is a moment
// old, or a metric shows it.
func expected(err error) bool {
	return apierrors.IsConflict(err) || apierrors.IsNotFound(err) || apierrors.IsAlreadyExists(err) ||
		apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) || errors.Is(err, outbox.ErrFull)
}
