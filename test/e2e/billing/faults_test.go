package billing

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/meter"
	"github.com/chandler-io/chandler/internal/billing/usage"
	"github.com/chandler-io/chandler/internal/billing/usageclient"
	"github.com/chandler-io/chandler/internal/billing/victoria"
	"github.com/chandler-io/chandler/test/internal/metered"
	"github.com/chandler-io/chandler/test/internal/testenv"
)

func expectUnchanged(t *testing.T, when string, q billingv1.Query, issued billingv1.Report) {
	t.Helper()
	again := ask(t, q)
	again.CompleteThrough = issued.CompleteThrough
	if diff := cmp.Diff(issued, again); diff != "" {
		t.Errorf("%s, a final report has changed: %s", when, diff)
	}
}

func awaitShipped(t *testing.T, tenant string) {
	t.Helper()
	testenv.Eventually(t, func() error {
		for _, batch := range metered.Outbox(t, env) {
			if slices.ContainsFunc(batch.Records, func(r chandlerv1.UsageRecord) bool { return r.Tenant == tenant }) {
				return fmt.Errorf("%s is still in the outbox", batch.Name)
			}
		}
		return nil
	})
}

func hasGap(report billingv1.Report, reason string) bool {
	return slices.ContainsFunc(report.Gaps, func(g billingv1.Gap) bool { return g.Reason == reason })
}

func TestChurnThroughCrashesAndAnOutage(t *testing.T) {
	start, ns, doomed := begin(t), metered.Tenant(t, env), metered.Tenant(t, env)
	steady := metered.Pod(ns, "steady", "1")
	metered.Create(t, env, steady, metered.Pod(doomed, "db", "1"), metered.Claim(doomed, "db", "1Gi"))
	stop := churn(t, ns)
	early, issuedEarly := final(t, ns, start)

	t.Log("kill -9 of the controller, and an outage of both stores")
	env.Crash(t, firstStore)
	second.kill()
	env.Kill(t, "controller")
	_, err := usageclient.Report(t.Context(), env.Config, early)
	expectError(t, err, apierrors.IsServiceUnavailable, "usage store")
	deleteNamespace(t, doomed)
	env.Kubectl(t, "get", "postgreses", "-A")
	if page, err := metered.Get(env.URL("controller-metrics") + "/metrics"); metered.Metric(page, "chandler_metering_outbox_records") == 0 {
		t.Errorf("the metrics show no waiting records: %v", err)
	}

	t.Log("kill -9 of a store that has just acknowledged a push")
	second.killOnPush.Store(true)
	second.start(t)
	env.Start(t, firstStore)
	testenv.Eventually(t, func() error {
		if second.killOnPush.Load() {
			return errors.New("nothing has been pushed")
		}
		return nil
	})
	second.start(t)
	lives := stop()
	lived, err := removeNow(t.Context(), steady)
	metered.Must(t, err)
	whole, issued := final(t, ns, start)
	expectExactOutsideGaps(t, whole, issued.Gaps, append(lives, lived))
	if got := seconds(issued, billingv1.VCPUHours)["steady"]; got != lived.end-lived.start || !hasGap(issued, billingv1.GapControllerDown) {
		t.Errorf("a pod that ran for %d s through the gaps %+v is billed %d s", lived.end-lived.start, issued.Gaps, got)
	}
	expectUnchanged(t, "after the faults", early, issuedEarly)

	t.Log("each store answers alone")
	awaitShipped(t, ns)
	env.Crash(t, firstStore)
	expectUnchanged(t, "from the second store", whole, issued)
	second.replace(t)
	_, err = usageclient.Report(t.Context(), env.Config, whole)
	expectError(t, err, apierrors.IsServiceUnavailable, "it has lost the records of")
	env.Start(t, firstStore)
	expectUnchanged(t, "from the first store", whole, issued)
	metered.Ledger(t, env, func(s chandlerv1.LedgerStatus) bool {
		return len(s.Stores) == 2 && s.Stores[0].RetentionDays == 3650 && strings.Contains(s.Stores[1].Error, "lost")
	})
	if _, gone := final(t, doomed, start); len(gone.Consumers) != 2 {
		t.Errorf("the deleted namespace has the consumers %+v, want its pod and its claim", gone.Consumers)
	}
}

func TestDeletingTheLedgerAcceptsTheLossOfAStore(t *testing.T) {
	start := time.Now()
	second.replace(t)
	lost := metered.Ledger(t, env, func(chandlerv1.LedgerStatus) bool { return true })
	metered.Must(t, env.Client.Delete(t.Context(), lost))
	anew := metered.Ledger(t, env, func(s chandlerv1.LedgerStatus) bool { return s.MeteringSince.After(lost.Status.MeteringSince.Time) })
	env.Crash(t, firstStore)
	testenv.Eventually(t, func() error {
		answer, err := usageclient.Report(t.Context(), env.Config, query("", start.Add(-time.Hour), start.Add(time.Hour)))
		if err == nil && !answer.Report.Gaps[0].EndTimestamp.Equal(anew.Status.MeteringSince.Time) {
			t.Errorf("metering began anew at %s, and the gaps are %+v", anew.Status.MeteringSince, answer.Report.Gaps)
		}
		return err
	})
}

func TestANewVCPURatioStartsANewSegment(t *testing.T) {
	ns := metered.Tenant(t, env)
	metered.Create(t, env, metered.Pod(ns, "db", "100m"))
	open(t, ns, "pod-db")
	changed := time.Now().Unix()
	env.Restart(t, "controller", second.flag(), "--vcpu-ratio=10")
	defer env.Restart(t, "controller", second.flag())
	metered.Workload(t, env, ns, "pod-db", func(w *cozyv1.Workload) bool {
		return w.Status.Segment.Resources == "cpu=1" && w.Status.Segment.Start >= changed && w.Status.Resources.Cpu().String() == "100m"
	})
}

func TestAStoreThatWasOffTheListDoesNotAnswer(t *testing.T) {
	second.start(t)
	name := metered.Ledger(t, env, func(s chandlerv1.LedgerStatus) bool { return len(s.Stores) == 2 }).Status.Stores[1].Name
	env.Restart(t, "controller")
	metered.Ledger(t, env, func(s chandlerv1.LedgerStatus) bool { return len(s.Absences) == 1 && s.Absences[0].Store == name })
	env.Restart(t, "controller", second.flag())
	ledger := metered.Ledger(t, env, func(s chandlerv1.LedgerStatus) bool { return s.Absences[0].Until != nil })
	env.Crash(t, firstStore)
	_, err := usageclient.Report(t.Context(), env.Config, query("", time.Now().Add(-time.Minute), time.Now()))
	expectError(t, err, apierrors.IsServiceUnavailable, "off the list")
	metered.Patch(t, env, ledger, `{"status": {"absences": null}}`)
}

func TestADeposedControllerStops(t *testing.T) {
	pid := env.PID(t, "controller")
	metered.Patch(t, env, metered.Ledger(t, env, func(chandlerv1.LedgerStatus) bool { return true }), `{"status": {"holder": "another"}}`)
	metered.Ledger(t, env, func(s chandlerv1.LedgerStatus) bool { return s.Holder != "another" })
	if env.PID(t, "controller") == pid {
		t.Error("the same process has taken the ledger back")
	}
}

func TestAFullOutboxHoldsWorkloads(t *testing.T) {
	start, ns := time.Now(), metered.Tenant(t, env)
	pod := metered.Pod(ns, "db", "1")
	metered.Create(t, env, pod)
	segment := open(t, ns, "pod-db")

	// With a store down, the record of the restart's own gap fills an outbox of one.
	env.Crash(t, firstStore)
	env.Restart(t, "controller", second.flag(), "--usage-outbox-limit=1")
	testenv.Eventually(t, func() error {
		page, _ := metered.Get(env.URL("controller-metrics") + "/metrics")
		if metered.Metric(page, "chandler_metering_outbox_records") == 0 {
			return errors.New("the outbox has room")
		}
		return nil
	})
	waitUntil(time.Unix(segment.Start+1, 0))
	remove(t, pod)
	metered.Gone(t, env, pod)
	w := metered.Workload(t, env, ns, "pod-db", nil)
	metered.Must(t, env.Client.Delete(t.Context(), w)) // as the garbage collector does, sooner or later
	testenv.Consistently(t, time.Second, func() error {
		return env.Client.Get(t.Context(), client.ObjectKeyFromObject(w), w)
	})

	env.Start(t, firstStore)
	env.Restart(t, "controller", second.flag())
	want := w.DeletionTimestamp.Unix() - segment.Start
	metered.Gone(t, env, w)
	if got := seconds(ask(t, query(ns, start, time.Now())), billingv1.VCPUHours)["db"]; got != want {
		t.Errorf("billed %d s, want the %d s until the Workload was marked deleted", got, want)
	}
}

func TestARestartOfTheAPIServerIsAGap(t *testing.T) {
	start, ns := begin(t), metered.Tenant(t, env)
	pod := metered.Pod(ns, "db", "1")
	metered.Create(t, env, pod)
	open(t, ns, "pod-db")
	env.Kill(t, "kube-apiserver")
	env.WaitReady(t, "kube-apiserver")
	end := time.Now()
	metered.Complete(t, env, end)
	testenv.Eventually(t, func() error {
		answer, err := usageclient.Report(t.Context(), env.Config, query(ns, start, end))
		if err != nil {
			return err
		}
		if got, want := seconds(answer.Report, billingv1.VCPUHours)["db"], end.Unix()-pod.CreationTimestamp.Unix(); got != want || !hasGap(answer.Report, billingv1.GapWatchInterrupted) {
			t.Errorf("billed %d s of %d, with the gaps %+v", got, want, answer.Report.Gaps)
		}
		return nil
	})
}

func TestAFrozenControllerLeavesAGap(t *testing.T) {
	start, ns := begin(t), metered.Tenant(t, env)
	pod := metered.Pod(ns, "db", "1")
	metered.Create(t, env, pod)
	open(t, ns, "pod-db")
	pid := env.PID(t, "controller")
	metered.Must(t, syscall.Kill(pid, syscall.SIGSTOP))
	end := waitUntil(time.Now().Add(22 * time.Second).Truncate(time.Second))
	metered.Must(t, syscall.Kill(pid, syscall.SIGCONT))
	metered.Complete(t, env, end)
	report := ask(t, query(ns, start, end))
	if got, want := seconds(report, billingv1.VCPUHours)["db"], end.Unix()-pod.CreationTimestamp.Unix(); got != want || !hasGap(report, billingv1.GapWatchInterrupted) {
		t.Errorf("billed %d s of %d, with the gaps %+v", got, want, report.Gaps)
	}
}

// backdate makes it look as if the controller had stopped three days ago, an hour after a Workload began.
func backdate(t *testing.T, w *cozyv1.Workload) (began time.Time) {
	today := usage.Midnight(time.Now().Unix())
	began, midnight := time.Unix(today-3*usage.Day+7*3600, 0), metav1.Unix(today-3*usage.Day, 0)
	metered.Patch(t, env, w, fmt.Sprintf(`{"status": {"segment": {"start": %d}}}`, began.Unix()))
	ledger := metered.Ledger(t, env, func(chandlerv1.LedgerStatus) bool { return true })
	// To the stores this looks like a restore of etcd.
	metav1.SetMetaDataAnnotation(&ledger.ObjectMeta, usage.AcceptedAnnotation, time.Now().Add(time.Hour).UTC().Format(time.RFC3339))
	ledger.Status = chandlerv1.LedgerStatus{
		MeteringSince: metav1.NewTime(began), CompleteThrough: metav1.NewTime(began.Add(time.Hour)), ArchivedThrough: midnight, MarkedThrough: midnight,
		Stores: ledger.Status.Stores,
	}
	metered.Must(t, env.Client.Update(t.Context(), ledger))
	return began
}

func TestDrainingAndPassingMidnight(t *testing.T) {
	second.start(t)
	ns := metered.Tenant(t, env)
	metered.Create(t, env, metered.Pod(ns, "db", "1"))
	segment := open(t, ns, "pod-db")
	env.Stop(t, "controller")
	began := backdate(t, metered.Workload(t, env, ns, "pod-db", nil))
	env.Start(t, "controller")

	today := usage.Midnight(time.Now().Unix())
	metered.Ledger(t, env, func(s chandlerv1.LedgerStatus) bool { return s.ArchivedThrough.Unix() >= today })
	s, err := victoria.New(victoria.Config{URL: env.URL(firstStore)})
	metered.Must(t, err)
	segment.Start = began.Unix()
	awaitHeld(t, s, []chandlerv1.UsageRecord{usage.Record(segment, 0, today), usage.TallyMarker(usage.OwnerOf(&segment), today-usage.Day, usage.Day)})

	env.Stop(t, "controller")
	end := time.Now()
	metered.Must(t, meter.Drain(t.Context(), env.Config, metered.System))
	if w := metered.Workload(t, env, ns, "pod-db", nil); len(w.Finalizers) > 0 {
		t.Errorf("finalizers %v are left", w.Finalizers)
	}
	for _, when := range []string{"once drained", "under the next controller"} {
		if got, want := seconds(ask(t, query(ns, began.Add(-time.Hour), end)), billingv1.VCPUHours)["db"], end.Unix()-began.Unix(); got != want {
			t.Errorf("%s: billed %d s, want %d", when, got, want)
		}
		env.Start(t, "controller")
		open(t, ns, "pod-db")
	}
}
