// Package meter runs the Workload controller, ships its records, and publishes how far they are final.
package meter

import (
	"context"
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
	"github.com/chandler-io/chandler/internal/billing/meter/workloads"
	"github.com/chandler-io/chandler/internal/billing/outbox"
	"github.com/chandler-io/chandler/internal/billing/usage"
	"github.com/chandler-io/chandler/internal/billing/victoria"
	"github.com/chandler-io/chandler/internal/kube"
)

const (
	// pause is the time between two moves of the watermark.
	pause = 4 * time.Second
	// lateness is how long a fact may take to reach the API server and still keep its own time. A
	// kubelet needs a few seconds to report that a container has ended.
	lateness = 5 * time.Second
	// stall is the time without a confirmation after which events count as having come late.
	stall = 20 * time.Second
)

// Options are the settings of a Meter.
type Options struct {
	// Namespace holds the ledger and the outbox.
	Namespace string
	// Stores receive every record. With none, there are Workloads but no metering.
	Stores []*victoria.Store
	// VCPURatio is the number of vCPUs billed for each requested CPU.
	VCPURatio decimal.Decimal
	// OutboxLimit is the number of records at which Workloads' finalizers begin to hold.
	OutboxLimit int
}

// Meter is the writing half of billing. Only the leader may run it.
type Meter struct {
	Options
	ledger   *ledger
	outbox   *outbox.Outbox
	tracker  *workloads.Tracker
	registry prometheus.Registerer

	since       int64     // when metering began, if this process began it
	confirmed   int64     // all events before this have been seen, or lie in a gap
	confirmedAt time.Time // when that was last established
	gaps        []chandlerv1.UsageRecord
	archived    int64
	published   atomic.Int64
	health      atomic.Pointer[[]chandlerv1.StoreStatus]
}

// New returns a Meter, which adds its metrics to registry when it starts.
func New(config *rest.Config, registry prometheus.Registerer, options Options) (*Meter, error) {
	c, err := kube.NewClient(config)
	if err != nil {
		return nil, err
	}
	m := &Meter{Options: options, ledger: newLedger(c, options.Namespace), registry: registry}
	if len(m.Stores) > 0 {
		c = fencedClient{c, m.ledger}
	}
	m.outbox = outbox.New(c, m.Namespace, m.Stores, m.OutboxLimit)
	m.tracker = workloads.New(c, m.outbox, workloads.Options{Metering: len(m.Stores) > 0, VCPURatio: m.VCPURatio})
	return m, nil
}

// Start runs until ctx ends, or until another controller takes the ledger.
func (m *Meter) Start(ctx context.Context) error {
	if err := m.start(ctx); err != nil && ctx.Err() == nil {
		return err
	}
	select {
	case <-ctx.Done():
		return nil
	case <-m.ledger.deposed:
		return errDeposed
	}
}

func (m *Meter) start(ctx context.Context) error {
	if err := m.registry.Register(m.tracker); err != nil {
		return err
	}
	first, err := m.openLedger(ctx)
	if err != nil {
		return err
	}
	status := m.ledger.object.Status
	m.confirmed, m.archived = max(0, status.CompleteThrough.Unix()), max(0, status.ArchivedThrough.Unix())
	if len(m.Stores) == 0 {
		if err := m.tracker.Follow(ctx); err != nil {
			return err
		}
		return m.tracker.Start(ctx, m.confirmed, m.archived)
	}
	m.published.Store(m.confirmed)
	m.outbox.MarkFrom(status.MarkedThrough.Unix())
	if err := m.registerMetrics(); err != nil {
		return err
	}
	if err := m.startTracker(ctx, first); err != nil {
		return err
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

// startTracker accounts for the time until the cluster has been read. With a first ledger, that time is
// before metering. With any other, it ends an outage.
func (m *Meter) startTracker(ctx context.Context, first bool) error {
	if err := m.tracker.Follow(ctx); err != nil {
		return err
	}
	if first {
		m.confirmed = max(m.confirmed, time.Now().Unix())
		m.since = m.confirmed
	}
	if err := m.tracker.Start(ctx, m.confirmed, m.archived); err != nil {
		return err
	}
	m.confirmedAt = time.Now()
	if !first {
		m.noteGap(billingv1.GapControllerDown, m.confirmedAt)
	}
	return nil
}

// openLedger waits until it has taken the ledger. Without a store it vacates one that is there, and reads it since
// the segments that it has to close may have been reported.
func (m *Meter) openLedger(ctx context.Context) (first bool, err error) {
	err = wait.PollUntilContextCancel(ctx, time.Second, true, func(ctx context.Context) (bool, error) {
		var err error
		if len(m.Stores) == 0 {
			err = client.IgnoreNotFound(m.ledger.vacate(ctx))
		} else {
			first, err = m.ledger.take(ctx, m.Stores)
		}
		if err != nil {
			klog.FromContext(ctx).Error(err, "Cannot open the usage ledger; trying again")
		}
		return err == nil, nil
	})
	return first, err
}

func (m *Meter) noteGap(reason string, until time.Time) {
	m.gaps = append(m.gaps, usage.Gap(reason, m.confirmed, max(until.Unix(), m.confirmed)+1))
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
	now := time.Now()
	if now.Unix()-m.confirmedAt.Unix() > int64(stall.Seconds()) { // by the wall clock, which a suspended machine keeps
		m.noteGap(billingv1.GapWatchInterrupted, now)
	} else if resumed.After(m.confirmedAt) {
		m.noteGap(billingv1.GapWatchInterrupted, resumed)
	}
	m.confirmed, m.confirmedAt = max(m.confirmed, asked.Add(-lateness).Unix()), now
	complete, version := m.tracker.Seal(m.confirmed)
	if err := m.outbox.Append(ctx, m.gaps...); err != nil {
		return err
	}
	m.gaps = nil
	if err := m.archive(ctx, usage.Midnight(complete)); err != nil {
		return err
	}
	return m.publish(ctx, complete, version)
}

// archive closes the days before a midnight. Open segments are safe on their Workloads, so this waits
// while the outbox is short of room.
func (m *Meter) archive(ctx context.Context, midnight int64) error {
	if midnight <= m.archived || m.outbox.Size() > m.OutboxLimit/2 {
		return nil
	}
	var closing []chandlerv1.UsageRecord
	if from := max(m.archived, usage.Midnight(m.ledger.object.Status.MeteringSince.Unix())); from < midnight {
		closing = append(closing, usage.ClosingMarker(from, midnight))
	}
	if err := m.tracker.Archive(ctx, midnight, closing...); err != nil {
		return err
	}
	m.archived = midnight
	return nil
}

func (m *Meter) publish(ctx context.Context, complete int64, workloadsVersion string) error {
	status := *m.ledger.object.Status.DeepCopy()
	complete = max(complete, status.CompleteThrough.Unix())
	status.MeteringSince = metav1.Unix(max(m.since, status.MeteringSince.Unix()), 0)
	status.CompleteThrough, status.WorkloadsVersion = metav1.Unix(complete, 0), workloadsVersion
	status.ArchivedThrough, status.MarkedThrough = metav1.Unix(m.archived, 0), metav1.Unix(m.outbox.MarkedThrough(), 0)
	if health := m.health.Load(); health != nil {
		status.Stores = slices.Clone(*health)
	}
	err := m.ledger.write(ctx, status)
	switch {
	case err == nil:
		m.published.Store(complete)
	case apierrors.IsNotFound(err): // how an operator accepts the loss of a store
		if err = m.ledger.begin(ctx, m.confirmed, m.archived, m.Stores); err == nil {
			m.outbox.MarkFrom(usage.Midnight(m.confirmed))
		}
	}
	return err
}
