//go:build long

// Package billing tests that bills survive restores and greedy clients. Each test has a sandbox of its own.
package billing

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/usage"
	"github.com/chandler-io/chandler/internal/billing/usageclient"
	"github.com/chandler-io/chandler/test/internal/metered"
	"github.com/chandler-io/chandler/test/internal/testenv"
)

const store = "victoria-metrics"

// platform is a sandbox with one store and one tenant.
type platform struct {
	*testenv.Env
	t      *testing.T
	tenant string
}

func start(t *testing.T) platform {
	// These tests are about one day, so none begins in its last ten minutes.
	testenv.EventuallyWithin(t, 11*time.Minute, func() error {
		if now := time.Now().Unix(); usage.Midnight(now) != usage.Midnight(now+600) {
			return errors.New("it is nearly midnight")
		}
		return nil
	})
	env := testenv.Start(t, testenv.Options{Without: []string{"console"}})
	return platform{env, t, metered.Tenant(t, env)}
}

// run starts a pod, and returns once it has been metered for a second.
func (p platform) run(name string) *corev1.Pod {
	p.t.Helper()
	pod := metered.Pod(p.tenant, name, "1")
	metered.Create(p.t, p.Env, pod)
	w := metered.Workload(p.t, p.Env, p.tenant, "pod-"+name, func(w *cozyv1.Workload) bool { return w.Status.Segment != nil })
	metered.Complete(p.t, p.Env, time.Unix(w.Status.Segment.Start+1, 0))
	return pod
}

// end deletes a pod, and returns once its record has left its Workload.
func (p platform) end(pod *corev1.Pod) {
	p.t.Helper()
	w := metered.Workload(p.t, p.Env, p.tenant, "pod-"+pod.Name, nil)
	metered.Must(p.t, p.Client.Delete(p.t.Context(), pod, client.GracePeriodSeconds(0)))
	metered.Gone(p.t, p.Env, w)
}

func (p platform) ledger() *chandlerv1.UsageLedger {
	return metered.Ledger(p.t, p.Env, func(chandlerv1.LedgerStatus) bool { return true })
}

func (p platform) awaitEmptyOutbox() {
	p.t.Helper()
	testenv.Eventually(p.t, func() error {
		if batches := metered.Outbox(p.t, p.Env); len(batches) > 0 {
			return fmt.Errorf("the outbox has %d batches", len(batches))
		}
		return nil
	})
}

// bill is a final report with its query.
type bill struct {
	query  billingv1.Query
	report billingv1.Report
}

func (p platform) query(start, end time.Time) billingv1.Query {
	return billingv1.Query{Tenant: p.tenant, StartTimestamp: billingv1.NewTime(start), EndTimestamp: billingv1.NewTime(end)}
}

// final waits until a query has a final answer.
func (p platform) final(query billingv1.Query) (b bill) {
	p.t.Helper()
	metered.Complete(p.t, p.Env, query.EndTimestamp.Time)
	testenv.Eventually(p.t, func() error {
		answer, err := usageclient.Report(p.t.Context(), p.Config, query)
		if err == nil {
			b = bill{query, answer.Report}
		}
		return err
	})
	return b
}

func (p platform) expectSame(issued bill, again billingv1.Report) {
	p.t.Helper()
	again.CompleteThrough = issued.report.CompleteThrough
	if diff := cmp.Diff(issued.report, again); diff != "" {
		p.t.Fatalf("a final report has changed: %s", diff)
	}
}

// awaitRefusal asks for a bill again until it is refused with some words. Meanwhile it must not change.
func (p platform) awaitRefusal(issued bill, words string) (message string) {
	p.t.Helper()
	testenv.Eventually(p.t, func() error {
		answer, err := usageclient.Report(p.t.Context(), p.Config, issued.query)
		if err == nil {
			p.expectSame(issued, answer.Report)
			return fmt.Errorf("it is not refused with %q", words)
		}
		message = err.Error()
		if !apierrors.IsServiceUnavailable(err) || !strings.Contains(message, words) {
			return err
		}
		return nil
	})
	return message
}
