package reserves

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/shopspring/decimal"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/definition"
	"github.com/chandler-io/chandler/internal/release"
	"github.com/chandler-io/chandler/test/internal/metered"
	"github.com/chandler-io/chandler/test/internal/quoted"
	"github.com/chandler-io/chandler/test/internal/tenant"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/apps"
	"github.com/chandler-io/chandler/test/internal/testenv/kinds"
)

// guide is the example of plans in the docs.
type guide struct{ definition, prices, order string }

func readGuide(t *testing.T) guide {
	t.Helper()
	text, err := os.ReadFile(testenv.RepoPath("docs/estimates.md"))
	kinds.Check(t, err)
	blocks := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(string(text), -1)
	if len(blocks) != 3 {
		t.Fatalf("the guide has %d blocks of YAML", len(blocks))
	}
	return guide{blocks[0][1], blocks[1][1], blocks[2][1]}
}

// onPlan waits until an application is metered on a plan, and returns since when.
func onPlan(t *testing.T, app apps.App, plan string) time.Time {
	t.Helper()
	w := metered.Workload(t, env, app.Namespace, "plan-"+app.Release(), func(w *cozyv1.Workload) bool {
		return w.Status.Segment != nil && w.Status.Segment.Type == plan
	})
	return time.Unix(w.Status.Segment.Start, 0)
}

// paidFor returns the seconds of each plan and of each resource type that had a price above zero.
func paidFor(report billingv1.Report) map[string]int64 {
	seconds := map[string]int64{}
	for _, consumer := range report.Consumers {
		for _, c := range consumer.Consumptions {
			switch {
			case c.ResourceType == billingv1.PlanMonths:
				seconds[consumer.Type+" at "+c.UnitPrice] += decimal.RequireFromString(c.ResourceSeconds).IntPart()
			case c.Cost != "0":
				seconds[c.ResourceType] += decimal.RequireFromString(c.ResourceSeconds).IntPart()
			}
		}
	}
	return seconds
}

func TestTheGuidesPlansAreQuotedAndBilled(t *testing.T) {
	t.Parallel()
	setPrices(t)
	example, charts := readGuide(t), env.ChartRepository(t, "default")
	charts.AddPath(t, testenv.RepoPath("examples/site"))
	env.Apply(t, metered.System, fmt.Sprintf("{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, metadata: {name: charts}, spec: {url: %q, interval: 1m}}", charts.URL))
	env.ChandlerCmd("lint", "-").Stdin(example.definition + "---\n" + example.order).OK(t)
	wantText(t, env.ChandlerCmd("lint", "-").Stdin(strings.Replace(example.definition, "plan: self.plan", "plan: self.plna", 1)).Run(t).Stdout, "spec.plan", "plna")
	env.Apply(t, "", example.definition)
	kinds.Await(t, env, &cozyv1.ApplicationDefinition{ObjectMeta: metav1.ObjectMeta{Name: "site"}}, cozyv1.ConditionEstablished, metav1.ConditionTrue)
	admin := tenant.New(t, env, "planner")
	app := named("Site", admin.Namespace, "shop")
	for plan, price := range map[string]string{"S": "9", "M": "16.5", "L": "29.99"} {
		want(t, "the estimate for "+plan, quoted.Ask(t, app, "{plan: "+plan+"}").MonthlyCost, price)
	}
	wantText(t, admin.Chandler("estimate", "-f", "-").Stdin(example.order).OK(t), "Total for 730 hours: 16.50 EUR")
	wantText(t, strings.Join(strings.Fields(admin.Chandler("catalog").OK(t)), " "), "Site 9.00 EUR S")

	before := time.Now().Add(-time.Second)
	admin.Kubectl("apply", "-f", "-").Stdin(example.order).OK(t)
	ordered := onPlan(t, app.WaitReady(t), "M")
	metered.Workload(t, env, app.Namespace, "pod-site-shop-1", func(w *cozyv1.Workload) bool { return w.Status.Segment != nil && time.Since(ordered) > time.Second })
	changed := onPlan(t, app.Edit(t, "{plan: L}").WaitReady(t), "L")
	recorded, err := release.ReadPlan(kinds.Release(t, env, app.Namespace, app.Release()))
	kinds.Check(t, err)
	want(t, "the second of the change", changed.Unix(), recorded.Since.Unix())
	admin.Chandler("restart", "site/shop").OK(t)
	app.WaitReady(t)
	ran := time.Now().Add(time.Second).Truncate(time.Second)
	running := quoted.Report(t, env, app.Namespace, before, ran)
	want(t, "what it paid for while it ran", fmt.Sprint(paidFor(running)),
		fmt.Sprint(map[string]int64{"M at 16.5": changed.Unix() - ordered.Unix(), "L at 29.99": ran.Unix() - changed.Unix()}))
	if !slices.ContainsFunc(running.Totals, func(c billingv1.Consumption) bool { return c.ResourceType == billingv1.VCPUHours }) {
		t.Errorf("the report does not list what the plan covers: %+v", running.Totals)
	}

	t.Log("paused, it pays for its volumes")
	paused := app.Object(t, "{plan: L}")
	paused.Object["paused"] = true
	resting := quote(t, app.Namespace, paused).Applications[0].Estimate
	admin.Chandler("pause", "site/shop").OK(t)
	app.Wait(t, func(a *appsv1.Application) error { return testenv.Lacking(string(a.Status.Phase), "Paused") })
	metered.Workload(t, env, app.Namespace, "plan-site-shop", func(w *cozyv1.Workload) bool { return w.Status.Segment == nil })
	// The meter hears of the pods' end by another watch than of the pause.
	testenv.Eventually(t, func() error {
		for _, w := range workloads(t, app) {
			if strings.HasPrefix(w.Name, "pod-") && w.Status.Segment != nil {
				return fmt.Errorf("%s is still metered", w.Name)
			}
		}
		return nil
	})
	if report := quoted.WantBill(t, env, app.Namespace, map[string]billingv1.Estimate{app.Release(): resting}); len(report.Consumers) != 4 || report.Cost == "0" {
		t.Errorf("four volumes are billed as %+v", report)
	}
	admin.Chandler("resume", "site/shop").OK(t)
	resumed := onPlan(t, app.WaitReady(t), "L")
	// Usage is counted in whole seconds, so what ends in the second of its start costs nothing.
	metered.Workload(t, env, app.Namespace, "plan-site-shop", func(*cozyv1.Workload) bool { return time.Since(resumed) > 2*time.Second })
	app.Delete(t)
	metered.Gone(t, env, &cozyv1.Workload{ObjectMeta: metav1.ObjectMeta{Namespace: app.Namespace, Name: "plan-site-shop"}})
	paid := paidFor(quoted.Report(t, env, app.Namespace, resumed, time.Now().Add(time.Second)))
	if paid[billingv1.VCPUHours] != 0 || paid["L at 29.99"] == 0 {
		t.Errorf("from its resume to its end it paid for %v", paid)
	}
}

func TestAPlanFollowsItsDefinitionAndIsNeverLostSilently(t *testing.T) {
	t.Parallel()
	def := kinds.New(t, "Club", "{type: object, properties: {tier: {type: string}}}")
	kinds.Define(t, env, def)
	ns := metered.Tenant(t, env)
	gold, bare := apps.Order(t, env, "Club", ns, "gold", "{tier: gold}"), apps.Order(t, env, "Club", ns, "bare", "{}")

	kinds.Edit(t, env, def, func() { def.Spec.Plan = "size(self.tier)" })
	wantText(t, kinds.Await(t, env, def, cozyv1.ConditionAccepted, metav1.ConditionFalse).Message, "spec.plan", "where a string is needed")
	kinds.Edit(t, env, def, func() { def.Spec.Plan = "self.tier" })
	onPlan(t, gold, "gold")
	onPlan(t, bare, cozyv1.UnknownPlan)
	env.AwaitEvents(t, kinds.Release(t, env, ns, bare.Release()), "PlanUnknown")
	testenv.Eventually(t, func() error {
		return testenv.Lacking(fmt.Sprint(order(t, named("Club", ns, "new"), "{}", client.DryRunAll)), "its plan cannot be worked out")
	})
	wantRefusal(t, gold.TryEdit(t, "{tier: null}"), 422, "no such key: tier")
	onPlan(t, bare.Edit(t, "{tier: tin}"), "tin")

	t.Log("values that are written past the server")
	hr := &helmv2.HelmRelease{ObjectMeta: metav1.ObjectMeta{Namespace: ns, Name: gold.Release()}}
	metered.Patch(t, env, hr, `{"spec": {"values": {"tier": "platinum"}}}`)
	onPlan(t, gold, "platinum")
	metered.Patch(t, env, hr, `{"spec": {"values": {"tier": null}}}`)
	env.AwaitEvents(t, hr, "PlanUnknown")
	onPlan(t, gold, "platinum")

	t.Log("a change that never takes effect: this kind's chart is nowhere")
	testenv.Eventually(t, func() error {
		late := kinds.Release(t, env, ns, bare.Release())
		plan, err := release.ReadPlan(late)
		if err != nil || plan.Deadline.IsZero() {
			return fmt.Errorf("the plan is %+v (%w)", plan, err)
		}
		plan.Deadline = metav1.Now()
		plan.Store(late)
		return env.Client.Update(t.Context(), late)
	})
	metered.Workload(t, env, ns, "plan-"+bare.Release(), func(w *cozyv1.Workload) bool { return w.Status.Segment == nil })
	env.AwaitEvents(t, kinds.Release(t, env, ns, bare.Release()), "PlanLapsed")

	kinds.Edit(t, env, def, func() { def.Spec.Plan = "" })
	metered.Gone(t, env, &cozyv1.Workload{ObjectMeta: metav1.ObjectMeta{Namespace: ns, Name: "plan-" + gold.Release()}})
}

func TestAnApplicationThatIsPinnedToAnOldVersionStillChangesItsPlan(t *testing.T) {
	t.Parallel()
	def := kinds.New(t, "Guild", "{type: object, properties: {tier: {type: string}}}")
	kinds.Define(t, env, def)
	app := named("Guild", metered.Tenant(t, env), "old")
	pinned := app.Object(t, "{tier: small}")
	pinned.Object["appVersion"] = "1.0.0"
	kinds.Check(t, env.Client.Create(t.Context(), pinned))

	kinds.Edit(t, env, def, func() {
		old, schema := definition.Versions(def)[0], kinds.JSON(t, "{type: object, properties: {plan: {type: string}}}")
		old.Storage = false
		def.Spec.Application.Versions = []cozyv1.Version{old, {Name: "v2", Served: true, Storage: true, Schema: schema}}
		def.Spec.Application.Conversion = &cozyv1.Conversion{Rules: []chandlerv1.ConversionRule{
			{From: old.Name, To: "v2", Move: []chandlerv1.FieldMove{{From: "spec.tier", To: "spec.plan"}}},
		}}
	})
	kinds.Await(t, env, def, cozyv1.ConditionEstablished, metav1.ConditionTrue)
	kinds.Edit(t, env, def, func() { def.Spec.Plan = "self.plan" })
	onPlan(t, app, "small")
	onPlan(t, app.Edit(t, "{tier: large}"), "large")
	want(t, "its stored version", kinds.Release(t, env, app.Namespace, app.Release()).Annotations[release.VersionAnnotation], appsv1.DefaultVersion)
}
