package usagereport

import (
	"context"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/usage"
	"github.com/chandler-io/chandler/internal/kube/feed"
)

// openSegments caches the segment of each Workload.
type openSegments struct {
	feed *feed.Feed

	mu         sync.RWMutex
	byWorkload map[types.NamespacedName]openSegment
}

type openSegment struct {
	workload  types.NamespacedName
	segment   *chandlerv1.Segment
	latestEnd int64
}

func newOpenSegments(c client.WithWatch) *openSegments {
	o := &openSegments{}
	o.feed = feed.New(c, &cozyv1.WorkloadList{}, feed.Handler[openSegment]{
		Reduce: reduceWorkload,
		Replace: func(all []openSegment, _ string) {
			byWorkload := make(map[types.NamespacedName]openSegment, len(all))
			for _, open := range all {
				byWorkload[open.workload] = open
			}
			o.mu.Lock()
			defer o.mu.Unlock()
			o.byWorkload = byWorkload
		},
		Update: func(open openSegment, _ string) {
			o.mu.Lock()
			defer o.mu.Unlock()
			o.byWorkload[open.workload] = open
		},
		Delete: func(open openSegment, _ string) {
			o.mu.Lock()
			defer o.mu.Unlock()
			delete(o.byWorkload, open.workload)
		},
	})
	return o
}

func reduceWorkload(object client.Object) openSegment {
	w := object.(*cozyv1.Workload)
	open := openSegment{workload: client.ObjectKeyFromObject(w), latestEnd: usage.LatestEnd(w)}
	if s := w.Status.Segment; s != nil && s.Tenant == w.Namespace { // whoever edits a Workload cannot bill another namespace
		open.segment = s
	}
	return open
}

// read returns the segments in scope as records that end now at the latest. It waits until the cache is as new as the ledger.
func (o *openSegments) read(ctx context.Context, scope usage.Scope, ledger chandlerv1.LedgerStatus, now int64) ([]chandlerv1.UsageRecord, error) {
	if err := o.feed.Await(ctx, ledger.WorkloadsVersion); err != nil {
		return nil, err
	}
	o.mu.RLock()
	defer o.mu.RUnlock()
	var records []chandlerv1.UsageRecord
	for _, open := range o.byWorkload {
		if open.segment == nil || !scope.Has(open.segment) {
			continue
		}
		end := min(now, open.latestEnd)
		records = append(records, usage.Record(*open.segment, 0, max(end, ledger.CompleteThrough.Unix())))
	}
	return records, nil
}
