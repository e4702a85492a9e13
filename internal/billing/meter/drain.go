package meter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/outbox"
	"github.com/chandler-io/chandler/internal/billing/usage"
	"github.com/chandler-io/chandler/internal/kube"
)

// ErrSegmentsLost tells that Drain has freed the Workloads, but had nowhere to record their usage.
var ErrSegmentsLost = errors.New("the usage of open segments is lost")

// Drain moves every open segment to the outbox in namespace and removes the Workloads' finalizers, so
// that nothing waits for a controller. The controller must have stopped. The next one ships the records.
func Drain(ctx context.Context, config *rest.Config, namespace string) error {
	c, err := kube.NewClient(config)
	if err != nil {
		return err
	}
	ledger := &chandlerv1.UsageLedger{}
	err = c.Get(ctx, client.ObjectKey{Namespace: namespace, Name: chandlerv1.LedgerName}, ledger)
	if client.IgnoreNotFound(err) != nil && !meta.IsNoMatchError(err) {
		return fmt.Errorf("reading the usage ledger: %w", err)
	}
	var held []*cozyv1.Workload
	var records []chandlerv1.UsageRecord
	_, err = kube.List(ctx, c, &cozyv1.WorkloadList{}, func(o client.Object) {
		w := o.(*cozyv1.Workload)
		if controllerutil.ContainsFinalizer(w, cozyv1.UsageFinalizer) {
			held = append(held, w)
			records = append(records, lastRecord(w, ledger.Status)...)
		}
	})
	if client.IgnoreNotFound(err) != nil && !meta.IsNoMatchError(err) {
		return fmt.Errorf("listing Workloads: %w", err)
	}
	var lost error
	err = outbox.New(c, namespace, nil, 0).Append(ctx, records...)
	if apierrors.IsNotFound(err) || apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		lost = fmt.Errorf("namespace %s has been deleted, so %w (%d in all)", namespace, ErrSegmentsLost, len(records))
	} else if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(16)
	for _, w := range held {
		group.Go(func() error { return release(ctx, c, w) })
	}
	return cmp.Or(group.Wait(), lost)
}

func lastRecord(w *cozyv1.Workload, ledger chandlerv1.LedgerStatus) []chandlerv1.UsageRecord {
	end := min(time.Now().Unix(), usage.LatestEnd(w))
	end = max(end, ledger.CompleteThrough.Unix())
	if w.Status.Segment != nil {
		if r := usage.Record(*w.Status.Segment, ledger.ArchivedThrough.Unix(), end); r.From < r.End {
			return []chandlerv1.UsageRecord{r}
		}
	}
	return nil
}

func release(ctx context.Context, c client.Client, w *cozyv1.Workload) error {
	key := client.ObjectKeyFromObject(w)
	err := retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		current := &cozyv1.Workload{}
		if err := c.Get(ctx, key, current); err != nil {
			return err
		}
		controllerutil.RemoveFinalizer(current, cozyv1.UsageFinalizer)
		current.Status.Segment = nil
		return c.Update(ctx, current)
	})
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("releasing Workload %s: %w", key, err)
	}
	return nil
}
