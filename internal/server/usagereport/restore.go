package usagereport

import (
	"context"
	"errors"
	"fmt"
	"time"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/usage"
	"github.com/chandler-io/chandler/internal/billing/victoria"
)

// A restore of etcd brings back pods that had ended, and loses the records that were in the outbox. Reports
// on the time since the backup would differ from those that were given out as final, so they are refused.
var errRestored = errors.New("etcd has been restored from a backup")

// findRestores returns the gaps of restores in the window that the controller may not have recorded yet.
func (r *REST) findRestores(ctx context.Context, g *gathered, s *victoria.Store) ([]chandlerv1.UsageRecord, error) {
	var gaps []chandlerv1.UsageRecord
	for _, takeover := range g.notes.Takeovers {
		gap := takeover.RestoreGap()
		if !g.overlaps(&gap) {
			continue
		}
		watermark, err := s.WatermarkPast(ctx, takeover)
		if err != nil {
			return nil, err
		}
		if watermark != 0 {
			gaps = append(gaps, gap)
		}
	}
	return gaps, r.checkLedgerIsCurrent(ctx, g, s)
}

// checkLedgerIsCurrent finds a restore after which no controller has started yet: the store is ahead of the ledger.
func (r *REST) checkLedgerIsCurrent(ctx context.Context, g *gathered, s *victoria.Store) error {
	complete := g.ledger.Status.CompleteThrough.Unix()
	if g.query.EndTimestamp.Unix() <= complete {
		return nil
	}
	watermark, err := s.WatermarkPast(ctx, usage.Takeover{From: complete, At: g.now.Add(time.Minute).Unix()})
	if watermark == 0 || err != nil {
		return err
	}
	// The ledger may simply have moved on since it was read.
	again, err := r.readLedger(ctx)
	if err != nil {
		return err
	}
	if again.Status.CompleteThrough.Unix() >= watermark {
		if again.Status.Holder != g.ledger.Status.Holder { // the new one may have found a restore
			return errors.New("another controller took over during the report; try again")
		}
		return nil
	}
	return fmt.Errorf("%w: usage was final through %s, and the cluster knows it only through %s; wait for the controller to start",
		errRestored, moment(watermark), moment(complete))
}

// refuseRestore fails if a record is the gap of a restore that lies in the window and has not been accepted.
func (g *gathered) refuseRestore(r *chandlerv1.UsageRecord) error {
	if r.Subject != chandlerv1.SubjectGap || r.Kind != billingv1.GapEtcdRestored || !g.overlaps(r) || r.End <= usage.AcceptedThrough(g.ledger) {
		return nil
	}
	return fmt.Errorf("%w, so the usage from %s until then is uncertain, and may differ from earlier reports. "+
		"To get reports that show it as a gap, an administrator runs: kubectl annotate usageledger %s -n %s --overwrite %s=%s",
		errRestored, moment(r.Start), g.ledger.Name, g.ledger.Namespace, usage.AcceptedAnnotation, moment(max(g.now.Unix(), r.End)))
}

func (g *gathered) overlaps(r *chandlerv1.UsageRecord) bool {
	return r.From < g.query.EndTimestamp.Unix() && r.End > g.query.StartTimestamp.Unix()
}

func moment(t int64) string { return time.Unix(t, 0).UTC().Format(time.RFC3339) }
