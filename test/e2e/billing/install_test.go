package billing

import (
	"context"
	"slices"
	"sync"
	"testing"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/test/internal/metered"
)

// hideWorkloads takes away the controller's rights on Workloads, which keeps it from finishing its start.
func hideWorkloads(t *testing.T) (restore func()) {
	role := &rbacv1.ClusterRole{}
	metered.Must(t, env.Client.Get(t.Context(), client.ObjectKey{Name: "chandler-controller-billing"}, role))
	original := role.DeepCopy().Rules
	role.Rules = slices.DeleteFunc(role.Rules, func(rule rbacv1.PolicyRule) bool { return slices.Contains(rule.Resources, "workloads") })
	metered.Must(t, env.Client.Update(t.Context(), role))
	restore = sync.OnceFunc(func() {
		role.Rules = original
		metered.Must(t, env.Client.Update(context.Background(), role))
	})
	t.Cleanup(restore)
	return restore
}

func TestASlowFirstStartIsNoOutage(t *testing.T) {
	start, ns := begin(t), metered.Tenant(t, env)
	exists := func(chandlerv1.LedgerStatus) bool { return true }
	env.Stop(t, "controller")
	metered.Must(t, env.Client.Delete(t.Context(), metered.Ledger(t, env, exists)))
	metered.Create(t, env, metered.Pod(ns, "db", "1"))
	restore := hideWorkloads(t)
	env.Start(t, "controller")
	blindUntil := waitUntil(metered.Ledger(t, env, exists).CreationTimestamp.Add(3 * time.Second))
	restore()
	open(t, ns, "pod-db")

	q, report := final(t, ns, start)
	if len(report.Gaps) != 1 || report.Gaps[0].Reason != billingv1.GapBeforeMetering || report.Gaps[0].EndTimestamp.Before(blindUntil) {
		t.Fatalf("the gaps are %+v, want only BeforeMetering, until %s or later", report.Gaps, blindUntil)
	}
	if got, want := seconds(report, billingv1.VCPUHours)["db"], q.EndTimestamp.Unix()-report.Gaps[0].EndTimestamp.Unix(); got != want {
		t.Errorf("billed %d s, want the %d s since metering began", got, want)
	}

	env.Restart(t, "controller", second.flag())
	if _, later := final(t, ns, start); !hasGap(later, billingv1.GapControllerDown) {
		t.Errorf("after a restart, the gaps are %+v", later.Gaps)
	}
	expectUnchanged(t, "after a restart", q, report)
}
