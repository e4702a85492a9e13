//go:build long

package billing

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/release"
	"github.com/chandler-io/chandler/test/internal/metered"
	"github.com/chandler-io/chandler/test/internal/quoted"
	"github.com/chandler-io/chandler/test/internal/testenv/apps"
	"github.com/chandler-io/chandler/test/internal/testenv/kinds"
)

func TestPlansAreBilledToTheSecondThroughAnOutage(t *testing.T) {
	p := start(t)
	p.Apply(t, "", quoted.PriceList+`  - {resourceType: PlanMonths, price: "10"}`)
	def := kinds.New(t, "Club", "")
	def.Spec.Plan = "self.plan"
	def.Spec.Workloads = []cozyv1.WorkloadTemplate{{Type: "web", Selector: map[string]string{"app": "{{ .name }}"}}}
	kinds.Define(t, p.Env, def)
	since := func(app apps.App) int64 {
		plan, err := release.ReadPlan(kinds.Release(t, p.Env, p.tenant, app.Release()))
		metered.Must(t, err)
		return plan.Since.Unix()
	}
	seconds := func(n time.Duration) { time.Sleep(n * time.Second) } // passing time is what is billed
	db := apps.Order(t, p.Env, "Club", p.tenant, "db", "{plan: S}")
	ordered, pod := since(db), p.run("web")
	metered.Workload(t, p.Env, p.tenant, "pod-web", func(w *cozyv1.Workload) bool { return w.Status.Segment.Covered })
	from := time.Now().Add(time.Second)
	seconds(3)

	p.Crash(t, "controller")
	seconds(2)
	changed := since(db.Edit(t, "{plan: L}"))
	added := apps.Order(t, p.Env, "Club", p.tenant, "new", "{plan: M}")
	joined := max(since(added), kinds.Release(t, p.Env, p.tenant, added.Release()).CreationTimestamp.Unix())
	seconds(3)
	p.Start(t, "controller")
	metered.Workload(t, p.Env, p.tenant, "plan-club-new", nil)

	t.Log("the plans outlive their definition")
	p.end(pod)
	metered.Must(t, p.Client.Delete(t.Context(), def))
	seconds(2)
	end := time.Now().Unix()
	issued := p.final(p.query(from, time.Unix(end, 0)))
	got := map[string]string{}
	for _, consumer := range issued.report.Consumers {
		if c := consumer.Consumptions[0]; c.ResourceType == billingv1.PlanMonths {
			got[consumer.Type] = c.ResourceSeconds
		} else {
			got[consumer.Workload] += consumer.Cost
		}
	}
	want := map[string]string{"S": fmt.Sprint(changed - max(ordered, from.Unix())), "L": fmt.Sprint(end - changed), "M": fmt.Sprint(end - joined), "web": "0"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("in seconds of each plan, and the cost of the pod (-want +got):\n%s", diff)
	}

	t.Log("the store gives back what it was given")
	p.Kubectl(t, "delete", "helmreleases", "-n", p.tenant, "--all")
	for _, app := range []apps.App{db, added} {
		metered.Gone(t, p.Env, &cozyv1.Workload{ObjectMeta: metav1.ObjectMeta{Namespace: p.tenant, Name: "plan-" + app.Release()}})
	}
	p.awaitEmptyOutbox()
	p.expectSame(issued, p.final(issued.query).report)
}
