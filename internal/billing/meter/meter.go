// Package meter runs the Workload controller, ships its records, and publishes how far they are final.
//
// The ledger is the one UsageLedger object. The watermark is its completeThrough: usage before it never
// changes. A store is one VictoriaMetrics. Package workloads has a timeline of how these work together.
package meter

import (
	"context"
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
	// lateness is how long a fact may take to reach kube-apiserver and still keep its own time. A
	// kubelet needs a few seconds to report that a container has ended.
	lateness = 5 * time.Second
	// stall is the time without proof that the feeds are current, after which events count as having come late.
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
	restores *restoreCheck
	registry prometheus.Registerer

	since       int64     // when metering began, if this process began it
	confirmed   int64     // all events before this have been seen, or lie in a gap
	confirmedAt time.Time // when that was last established
	gaps        []chandlerv1.UsageRecord
	archived    int64 // the days before this midnight are closed
	days        atomic.Pointer[openDays]
	health      atomic.Pointer[health]
}

// New returns a Meter, which adds its metrics to registry when it starts.
func New(config *rest.Config, registry prometheus.Registerer, options Options) (*Meter, error) {
	c, err := kube.NewClient(config)
	if err != nil {
		return nil, err
	}
	m := &Meter{Options: options, ledger: newLedger(c, options.Namespace), registry: registry}
	if len(m.Stores) > 0 {
		c = fencedClient{c, m.ledger, func() {
			m.ledger.doubt()
			m.outbox.Doubt()
		}}
	}
	m.outbox = outbox.New(c, m.Namespace, m.Stores, m.OutboxLimit)
	m.tracker = workloads.New(c, m.outbox, workloads.Options{Metering: len(m.Stores) > 0, VCPURatio: m.VCPURatio})
	return m, nil
}

// Start runs until ctx ends, another controller takes the ledger, or etcd is restored.
func (m *Meter) Start(ctx context.Context) error {
	if err := m.start(ctx); err != nil && ctx.Err() == nil {
		return err
	}
	select {
	case <-ctx.Done():
		return nil
	case <-m.ledger.hold.Done():
		return context.Cause(m.ledger.hold)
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
	notes, _ := usage.NotesOf(m.ledger.object) // this process has just written them
	m.restores = &restoreCheck{takeovers: notes.Takeovers, waiting: len(m.Stores)}
	m.askEachStore(ctx, m.restores.ask)
	m.countOpenDays(ctx)
	m.outbox.Observe = func(records ...chandlerv1.UsageRecord) { m.days.Load().add(records...) }
	m.outbox.MarkFrom(status.MarkedThrough.Unix())
	if err := m.registerMetrics(); err != nil {
		return err
	}
	if err := m.startTracker(ctx, first); err != nil {
		return err
	}
	go m.outbox.Ship(ctx)
	go wait.UntilWithContext(ctx, m.checkStores, checkEvery)
	// A lost hold ends the process, even while the watermark is stuck and there is nothing to write.
	go wait.UntilWithContext(ctx, func(ctx context.Context) { _ = m.ledger.held(ctx) }, pause)
	go wait.UntilWithContext(ctx, func(ctx context.Context) {
		if err := m.advance(ctx); err != nil && ctx.Err() == nil {
			klog.FromContext(ctx).Error(err, "Cannot advance the usage watermark")
		}
	}, pause)
	return nil
}

// startTracker reads the cluster and starts to meter. If this process created the ledger, metering begins
// only now. Otherwise the time since the watermark is a gap.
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

// openLedger waits until it has taken the ledger. Without a store it only clears the holder of an existing one. Its
// watermark still counts then: segments that were left open must not end before it.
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
func (m *Meter) advance(running context.Context) error {
	ctx, cancel := context.WithTimeout(running, 2*time.Minute)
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
	restores, takeovers := m.restores.collect()
	m.gaps = append(m.gaps, restores...)
	if err := m.outbox.Append(ctx, m.gaps...); err != nil {
		return err
	}
	m.gaps = nil
	if err := m.closeDays(ctx, usage.Midnight(complete)); err != nil {
		return err
	}
	next, days := m.nextLedger(complete, version, takeovers), m.days.Load()
	losses := days.noteLosses(&next.Status)
	err = m.ledger.write(ctx, next)
	switch {
	case err == nil:
		days.forgetLosses(losses)
		m.copyWatermark(running, m.ledger.watermark())
	case apierrors.IsNotFound(err): // deleting the ledger is how an operator accepts the loss of a store
		if err = m.ledger.begin(ctx, m.confirmed, m.archived, m.Stores); err == nil {
			m.outbox.MarkFrom(usage.Midnight(m.confirmed))
			m.countOpenDays(running)
		}
	}
	return err
}

// nextLedger returns the ledger with a new watermark, and with all else that has changed.
func (m *Meter) nextLedger(complete int64, workloadsVersion string, takeovers []usage.Takeover) *chandlerv1.UsageLedger {
	ledger := m.ledger.object.DeepCopy()
	status := &ledger.Status
	status.MeteringSince = metav1.Unix(max(m.since, status.MeteringSince.Unix()), 0)
	status.CompleteThrough, status.WorkloadsVersion = metav1.Unix(max(complete, status.CompleteThrough.Unix()), 0), workloadsVersion
	status.ArchivedThrough, status.MarkedThrough = metav1.Unix(m.archived, 0), metav1.Unix(m.outbox.MarkedThrough(), 0)
	notes, _ := usage.NotesOf(ledger) // damaged notes are replaced
	notes.Takeovers = takeovers
	if h := m.health.Load(); h != nil {
		h.applyTo(ledger, m.firstOpenDay(), time.Now().Unix())
		notes.Delivered = h.delivered
	}
	usage.SetNotes(ledger, notes)
	return ledger
}
