// Package billing tests metering and reports on a platform with two independent stores: the sandbox's
// own, and one that is reached as a cluster is.
package billing

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/usageclient"
	"github.com/chandler-io/chandler/internal/billing/victoria"
	"github.com/chandler-io/chandler/test/internal/metered"
	"github.com/chandler-io/chandler/test/internal/testenv"
)

const firstStore = "victoria-metrics"

var (
	env    *testenv.Env
	second *remoteStore
)

func TestMain(m *testing.M) {
	metered.RunAllAtOnce()
	var err error
	if second, err = newRemoteStore(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	flags := []string{second.flag()}
	code := testenv.Main(m, &env, testenv.Options{Without: []string{"console"}, Args: map[string][]string{"server": flags, "controller": flags}})
	second.close()
	os.Exit(code)
}

// begin returns the first second that lies after every gap so far.
func begin(t *testing.T) time.Time {
	t.Helper()
	second.start(t)
	ns := metered.Tenant(t, env)
	pod := metered.Pod(ns, "probe", "1")
	metered.Create(t, env, pod)
	metered.Workload(t, env, ns, "pod-probe", nil) // the controller is following the cluster
	remove(t, pod)
	return waitUntil(time.Now().Add(2 * time.Second).Truncate(time.Second))
}

// waitUntil lets time pass, which is what is being billed.
func waitUntil(moment time.Time) time.Time {
	time.Sleep(time.Until(moment))
	return moment
}

// remove deletes a pod at once, and returns how many seconds it lived by the API server's clock.
func remove(t *testing.T, pod *corev1.Pod) int64 {
	t.Helper()
	last, err := removeNow(t.Context(), pod)
	metered.Must(t, err)
	return last.end - last.start
}

func open(t *testing.T, namespace, workload string) chandlerv1.Segment {
	t.Helper()
	return *metered.Workload(t, env, namespace, workload, func(w *cozyv1.Workload) bool { return w.Status.Segment != nil }).Status.Segment
}

func query(tenant string, start, end time.Time) billingv1.Query {
	return billingv1.Query{Tenant: tenant, StartTimestamp: billingv1.NewTime(start), EndTimestamp: billingv1.NewTime(end)}
}

func ask(t *testing.T, q billingv1.Query) billingv1.Report {
	t.Helper()
	answer, err := usageclient.Report(t.Context(), env.Config, q)
	metered.Must(t, err)
	return answer.Report
}

// final waits until a tenant's usage from start to now is final, and returns it.
func final(t *testing.T, tenant string, start time.Time) (billingv1.Query, billingv1.Report) {
	t.Helper()
	q := query(tenant, start, time.Now().Add(time.Second))
	metered.Complete(t, env, q.EndTimestamp.Time)
	report := ask(t, q)
	if report.Provisional || report.CompleteThrough.Before(q.EndTimestamp.Time) {
		t.Fatalf("the report is complete only through %s", report.CompleteThrough)
	}
	return q, report
}

// seconds returns the resource-seconds of one type, for each workload.
func seconds(report billingv1.Report, resourceType string) map[string]int64 {
	sums := map[string]int64{}
	for _, consumer := range report.Consumers {
		for _, c := range consumer.Consumptions {
			if c.ResourceType == resourceType {
				sums[consumer.Workload] += decimal.RequireFromString(c.ResourceSeconds).IntPart()
			}
		}
	}
	return sums
}

// backfill puts past usage into both stores.
func backfill(t *testing.T, records ...chandlerv1.UsageRecord) {
	t.Helper()
	second.start(t)
	stores, err := victoria.Options{URLs: []string{env.URL(firstStore)}, ConfigFile: second.configFile()}.Open()
	metered.Must(t, err)
	for _, s := range stores {
		metered.Must(t, s.Push(t.Context(), records))
	}
	time.Sleep(victoria.Visible)
	for _, s := range stores {
		awaitHeld(t, s, records)
	}
}

func awaitHeld(t *testing.T, s *victoria.Store, records []chandlerv1.UsageRecord) {
	t.Helper()
	testenv.Eventually(t, func() error {
		if held, err := s.Holds(t.Context(), records); !held {
			return fmt.Errorf("%s does not hold %+v: %w", s, records, err)
		}
		return nil
	})
}

func expectError(t *testing.T, err error, is func(error) bool, parts ...string) {
	t.Helper()
	if err == nil || !is(err) {
		t.Fatalf("got %v, want an error about %v", err, parts)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("%q is missing from: %v", part, err)
		}
	}
}

func deleteNamespace(t *testing.T, name string) {
	t.Helper()
	namespace := &corev1.Namespace{}
	namespace.Name = name
	metered.Must(t, client.IgnoreNotFound(env.Client.Delete(t.Context(), namespace)))
	metered.Gone(t, env, namespace)
}
