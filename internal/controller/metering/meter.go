// Package metering runs the Workload controller, ships its records, and publishes how far they are final.
package metering

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/shopspring/decimal"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/kube"
	"github.com/chandler-io/chandler/internal/billing/outbox"
	"github.com/chandler-io/chandler/internal/billing/store"
	"github.com/chandler-io/chandler/internal/billing/usage"
	"github.com/chandler-io/chandler/internal/controller/workloads"
)

const (
	// pause is the time between two moves of the watermark.
	pause = 4 * time.Second
	// lateness is how long a fact may take to reach the API server and still keep its own time. A
	// kubelet needs a few seconds to report that a container has ended.
	lateness = 5 * time.Second
)

// Options are the settings of a Meter.
type Options struct {
	// Namespace holds the ledger and the outbox.
	Namespace string
	// Stores receive every record. With none, there are Workloads but no metering.
	Stores []*store.Store
	// VCPURatio is the number of vCPUs billed for each requested CPU.
	VCPURatio decimal.Decimal
	// OutboxLimit is the number of records at which Workloads' finalizers begin to hold.
	OutboxLimit int
}

// Meter is the writing half of billing. Only the leader may run it.
type Meter struct {
	Options
	client   client.Client
	outbox   *outbox.Outbox
	tracker  *workloads.Tracker
	registry prometheus.Registerer

	ledger    *chandlerv1.UsageLedger // as last read or written
	confirmed int64                   // all events before this have been seen, or lie in a gap
	resumed   time.Time               // the end of the last interruption that has a gap
	gaps      []chandlerv1.UsageRecord
	archived  int64
	published atomic.Int64
	health    atomic.Pointer[[]chandlerv1.StoreStatus]
}

// New returns a Meter, which adds its metrics to registry when it starts.
func New(config *rest.Config, registry prometheus.Registerer, options Options) (*Meter, error) {
	c, err := kube.NewClient(config)
	if err != nil {
		return nil, err
	}
	box := outbox.New(c, options.Namespace, options.Stores, options.OutboxLimit)
	tracker := workloads.New(c, box, workloads.Options{Metering: len(options.Stores) > 0, VCPURatio: options.VCPURatio})
	return &Meter{Options: options, client: c, outbox: box, tracker: tracker, registry: registry}, nil
}

// Start runs until ctx ends.
func (m *Meter) Start(ctx context.Context) error {
	err := m.start(ctx)
	if ctx.Err() != nil {
		return nil
	} else if err != nil {
		return err
	}
	<-ctx.Done()
	return nil
}

func (m *Meter) start(ctx context.Context) error {
	if err := m.registry.Register(m.tracker); err != nil {
		return err
	}
	if len(m.Stores) == 0 {
		return m.tracker.Start(ctx, 0, 0)
	}
	first, err := m.openLedger(ctx)
	if err != nil {
		return err
	}
	status := m.ledger.Status
	m.confirmed, m.archived = status.CompleteThrough.Unix(), status.ArchivedThrough.Unix()
	m.published.Store(m.confirmed)
	m.outbox.MarkFrom(status.MarkedThrough.Unix())
	if err := m.registerMetrics(); err != nil {
		return err
	}
	if err := m.tracker.Start(ctx, m.confirmed, m.archived); err != nil {
		return err
	}
	m.resumed = time.Now()
	if !first || m.resumed.Unix() > m.confirmed+1 {
		m.gaps = append(m.gaps, usage.Gap(billingv1.GapControllerDown, m.confirmed, max(m.resumed.Unix(), m.confirmed)+1))
	}
	go m.outbox.Ship(ctx)
	go wait.UntilWithContext(ctx, m.checkStores, checkEvery)
	go wait.UntilWithContext(ctx, func(ctx context.Context) {
		if err := m.advance(ctx); err != nil && ctx.Err() == nil {
			klog.FromContext(ctx).Error(err, "Cannot advance the usage watermark")
		}
	}, pause)
	return nil
}

// openLedger waits until it has read the ledger or made the first one.
func (m *Meter) openLedger(ctx context.Context) (first bool, err error) {
	err = wait.PollUntilContextCancel(ctx, time.Second, true, func(ctx context.Context) (bool, error) {
		var err error
		if first, err = m.readLedger(ctx, time.Now().Unix()); err != nil {
			klog.FromContext(ctx).Error(err, "Cannot open the usage ledger; trying again")
		}
		return err == nil, nil
	})
	return first, err
}

// readLedger reads the ledger. If there is none, it makes one by which metering begins at since.
func (m *Meter) readLedger(ctx context.Context, since int64) (made bool, err error) {
	ledger := &chandlerv1.UsageLedger{ObjectMeta: metav1.ObjectMeta{Namespace: m.Namespace, Name: chandlerv1.LedgerName}}
	err = m.client.Get(ctx, client.ObjectKeyFromObject(ledger), ledger)
	if made = apierrors.IsNotFound(err); made {
		ledger.Status = chandlerv1.LedgerStatus{
			MeteringSince: metav1.Unix(since, 0), CompleteThrough: metav1.Unix(since, 0),
			ArchivedThrough: metav1.Unix(m.archived, 0), MarkedThrough: metav1.Unix(usage.Midnight(since), 0),
		}
		err = m.client.Create(ctx, ledger)
	}
	if err == nil {
		m.ledger = ledger
	}
	return made, err
}

// advance moves the watermark as far as is certain.
func (m *Meter) advance(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	asked := time.Now()
	resumed, err := m.tracker.Confirm(ctx)
	if err != nil {
		return err
	}
	if resumed.After(m.resumed) {
		m.gaps = append(m.gaps, usage.Gap(billingv1.GapWatchInterrupted, m.confirmed, max(resumed.Unix(), m.confirmed)+1))
		m.resumed = resumed
	}
	m.confirmed = max(m.confirmed, asked.Add(-lateness).Unix())
	complete, version := m.tracker.Seal(m.confirmed)
	if err := m.outbox.Append(ctx, m.gaps...); err != nil {
		return err
	}
	m.gaps = nil
	// Open segments are safe on their Workloads, so they wait while the outbox is short of room.
	if midnight := usage.Midnight(complete); midnight > m.archived && m.outbox.Size() <= m.OutboxLimit/2 {
		if err := m.tracker.Archive(ctx, midnight); err != nil {
			return err
		}
		m.archived = midnight
	}
	return m.publish(ctx, complete, version)
}

func (m *Meter) publish(ctx context.Context, complete int64, workloadsVersion string) error {
	ledger := m.ledger.DeepCopy()
	complete = max(complete, ledger.Status.CompleteThrough.Unix())
	ledger.Status.CompleteThrough, ledger.Status.WorkloadsVersion = metav1.Unix(complete, 0), workloadsVersion
	ledger.Status.ArchivedThrough = metav1.Unix(m.archived, 0)
	ledger.Status.MarkedThrough = metav1.Unix(m.outbox.MarkedThrough(), 0)
	if health := m.health.Load(); health != nil {
		ledger.Status.Stores = slices.Clone(*health)
	}
	err := m.client.Update(ctx, ledger)
	if err == nil {
		m.ledger = ledger
		m.published.Store(complete)
		return nil
	}
	if !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
		return fmt.Errorf("writing the usage ledger: %w", err)
	}
	// Deleting the ledger is how an operator accepts the loss of a store: metering begins anew.
	made, err := m.readLedger(ctx, m.confirmed)
	if made && err == nil {
		m.outbox.MarkFrom(m.ledger.Status.MarkedThrough.Unix())
	}
	return err
}
