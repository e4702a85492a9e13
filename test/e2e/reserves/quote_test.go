package reserves

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/estimate"
	"github.com/chandler-io/chandler/test/internal/quoted"
	"github.com/chandler-io/chandler/test/internal/tenant"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/apps"
	"github.com/chandler-io/chandler/test/internal/testenv/kinds"
)

// setPrices applies the one price list of this package.
func setPrices(t *testing.T) {
	t.Helper()
	env.Apply(t, "", quoted.PriceList+readGuide(t).prices+`  - {resourceType: vCPUHours, kind: bespoke, price: "0.001"}`)
}

func quote(t *testing.T, namespace string, manifests ...runtime.Object) billingv1.QuoteStatus {
	t.Helper()
	status, err := quoted.Try(t, env.Config, namespace, billingv1.QuoteSpec{}, manifests...)
	kinds.Check(t, err)
	return status
}

func wantText(t *testing.T, text string, wants ...string) {
	t.Helper()
	if err := testenv.Lacking(text, wants...); err != nil {
		t.Error(err)
	}
}

func want[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func fits(fit billingv1.Fit) string {
	if fit.Fits == nil {
		return "unknown"
	}
	return fmt.Sprint(*fit.Fits)
}

const sizedSchema = `{type: object, default: {}, properties: {
  workers: {type: integer, minimum: 1, default: 1}, cpu: {type: string, default: "1"}, class: {type: string, default: ""},
  size: {type: integer, default: 10, x-kubernetes-validations: [{rule: self >= oldSelf, message: cannot shrink}]}}}`

// With the ratio of 2.5, a worker of sized costs 730 × (2.5 × 0.02 + 10 × 0.0001 + 2 × 0.0011) = 38.836.
func sized(t *testing.T, kind string) *cozyv1.ApplicationDefinition {
	def := kinds.New(t, kind, sizedSchema)
	def.Spec.Reserves = parseReserves(t, `[{type: worker, count: self.workers, cpu: self.cpu, storage: self.size * 1000000000, storageClass: self.class}]`)
	return def
}

func TestAQuoteIsOfTheOrderAsItWouldBeTaken(t *testing.T) {
	t.Parallel()
	setPrices(t)
	def := sized(t, "Mill")
	def.Spec.Application.Versions = append(def.Spec.Application.Versions,
		cozyv1.Version{Name: "v2", Served: true, Schema: kinds.JSON(t, strings.Replace(sizedSchema, "workers", "hands", 1))})
	def.Spec.Application.Conversion = &cozyv1.Conversion{}
	kinds.Check(t, yaml.UnmarshalStrict([]byte("rules: [{from: v1alpha1, to: v2, move: [{from: spec.workers, to: spec.hands}]}]"), def.Spec.Application.Conversion))
	kinds.Define(t, env, def)
	app := named("Mill", env.Namespace(t), "a")

	want(t, "the defaults", quoted.Ask(t, app, "").MonthlyCost, "38.836")
	newer := app.Object(t, "{hands: 2}")
	newer.SetAPIVersion("apps.cozystack.io/v2")
	want(t, "another version", quote(t, app.Namespace, newer).MonthlyCost, "77.672")
	later := billingv1.QuoteSpec{StartTimestamp: billingv1.NewTime(time.Date(2200, 1, 1, -365, 0, 0, 0, time.UTC))}
	status, err := quoted.Try(t, env.Config, app.Namespace, later, app.Object(t, ""))
	kinds.Check(t, err)
	want(t, "a price that doubles halfway", status.MonthlyCost, "57.086")
	for spec, refusal := range map[string]string{"{workers: 0}": "spec.workers", "{wrokers: 9}": `unknown field "spec.wrokers"`, "{class: none}": "no such storage class"} {
		_, err := quoted.Try(t, env.Config, app.Namespace, billingv1.QuoteSpec{}, app.Object(t, spec))
		wantText(t, fmt.Sprint(err), refusal)
	}
	if _, err := app.Get(t); err == nil {
		t.Fatal("a quote has placed the order")
	}

	t.Log("edits")
	manifest, err := app.Object(t, "{workers: 2}").MarshalJSON()
	kinds.Check(t, err)
	env.KubectlCmd("apply", "-f", "-").Stdin(string(manifest)).OK(t)
	app.Edit(t, `{cpu: "2"}`)
	edit := quote(t, app.Namespace, app.Object(t, "{}")).Applications[0]
	want(t, "the cost now", edit.Current.MonthlyCost, "150.672")
	want(t, "apply drops what it set, and keeps the rest", edit.MonthlyCost, "75.336")
	status, err = quoted.Try(t, env.Config, app.Namespace, billingv1.QuoteSpec{Replace: true}, app.Object(t, "{}"))
	kinds.Check(t, err)
	want(t, "a replacement", status.MonthlyCost, "38.836")
	saved := app.Object(t, "")
	kinds.Check(t, env.Client.Get(t.Context(), client.ObjectKeyFromObject(saved), saved))
	want(t, "a saved copy", quote(t, app.Namespace, saved).MonthlyCost, "150.672")
	saved.Object["paused"] = true
	want(t, "paused", quote(t, app.Namespace, saved).MonthlyCost, "3.066")
	_, err = quoted.Try(t, env.Config, app.Namespace, billingv1.QuoteSpec{}, app.Object(t, "{size: 1}"))
	wantRefusal(t, err, 422, "cannot shrink")
	want(t, "the cost after those quotes", quote(t, app.Namespace, app.Object(t, "{}")).Applications[0].Current.MonthlyCost, "150.672")
}

func TestAQuoteSaysWhatFitsAndWhatItCannotTell(t *testing.T) {
	t.Parallel()
	setPrices(t)
	kinds.Define(t, env, sized(t, "Forge"))
	kinds.Define(t, env, kinds.New(t, "Vague", ""))
	env.Apply(t, "", "{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: unpriced}, provisioner: sandbox.chandler.io}")
	ns := limitedNamespace(t, "{requests.cpu: 3, count/helmreleases.helm.toolkit.fluxcd.io: 3}")
	forge := func(name, spec string) runtime.Object { return named("Forge", ns, name).Object(t, spec) }
	kinds.Check(t, order(t, named("Forge", ns, "a"), "{}"))

	two := quote(t, ns, forge("b", "{workers: 2}"))
	want(t, "what is left", fits(two.Quota)+fmt.Sprint(two.Quota.Needs[1:]), "true[{q requests.cpu 2 2 3}]")
	both := quote(t, ns, forge("a", "{workers: 2}"), forge("b", "{workers: 2}"))
	want(t, "two that fit only apart", fits(both.Quota)+" "+both.MonthlyCost, "false 155.344")
	wantText(t, both.Quota.Message, "CPU: needs 3 more, 2 left of 3")
	three := quote(t, ns, forge("b", "{workers: 3}"))
	want(t, "too large", fits(three.Quota), "false")
	wantRefusal(t, order(t, named("Forge", ns, "b"), "{workers: 3}"), 403, three.Quota.Message)

	vague := quote(t, ns, forge("b", "{}"), named("Vague", ns, "c").Object(t, "{}"))
	want(t, "no reserves", fmt.Sprintf("%q %t %s", vague.MonthlyCost, vague.Incomplete, fits(vague.Quota)), `"" true unknown`)
	wantText(t, fmt.Sprint(vague.Applications[1].Notes), "has no reserves")
	partial := quote(t, ns, forge("b", "{class: unpriced}"))
	want(t, "no price", fmt.Sprint(partial.Cost), "{38.106 true [PersistentVolumeGBHours]}")

	kinds.Check(t, order(t, named("Vague", ns, "b"), "{}"))
	kinds.Check(t, order(t, named("Vague", ns, "c"), "{}"))
	full := quote(t, ns, forge("d", "{}"))
	want(t, "too many", fits(full.Quota)+" "+full.MonthlyCost, "false 38.836")
	wantText(t, full.Quota.Message, "applications")
}

func TestEveryRoleSeesItsOwnPricesAndNoOthers(t *testing.T) {
	t.Parallel()
	setPrices(t)
	admin := tenant.New(t, env, "asker")
	ns, other := admin.Namespace, env.Namespace(t)
	bespoke := sized(t, "Bespoke")
	bespoke.Spec.OfferedTo = &metav1.LabelSelector{MatchLabels: map[string]string{"kubernetes.io/metadata.name": other}}
	kinds.Define(t, env, bespoke)
	postgres := func(namespace string) runtime.Object { return named("Postgres", namespace, "db").Object(t, "{}") }
	cost := quote(t, ns, postgres(ns)).MonthlyCost

	for _, role := range []string{"view", "use", "admin"} {
		user, flags := env.As("someone", ns+"-"+role), []string{"--as=someone", "--as-group=" + ns + "-" + role}
		status, err := quoted.Try(t, user, ns, billingv1.QuoteSpec{}, postgres(ns))
		kinds.Check(t, err)
		want(t, role+"'s quote", status.MonthlyCost, cost)
		_, err = quoted.Try(t, user, other, billingv1.QuoteSpec{}, postgres(other))
		wantRefusal(t, err, 403, `cannot create resource "quotes"`)
		_, err = quoted.Try(t, user, ns, billingv1.QuoteSpec{}, postgres(other))
		wantRefusal(t, err, 422, "spec.applications[0].metadata.namespace")
		_, err = quoted.Try(t, user, ns, billingv1.QuoteSpec{}, named("Bespoke", ns, "a").Object(t, "{}"))
		wantRefusal(t, err, 403, "is not offered")

		var catalog billingv1.Catalog
		kinds.Check(t, json.Unmarshal([]byte(env.Chandler(t, append(flags, "catalog", "-n", ns, "-o", "json")...)), &catalog))
		offers := map[string]string{}
		for _, offer := range catalog.Offers {
			offers[offer.Kind] = fmt.Sprint(offer.MonthlyCost, " ", offer.Allowed)
		}
		want(t, role+"'s Postgres", offers["Postgres"], fmt.Sprint(cost, " ", role == "admin"))
		want(t, "kinds that are not for "+role, offers["Bespoke"]+offers["Tenant"]+offers["BootBox"]+offers["Kafka"], "")
		hasPriceFor := func(kind string) bool {
			return slices.ContainsFunc(catalog.Prices, func(p chandlerv1.Price) bool { return p.Kind == kind })
		}
		want(t, "prices for Postgres, and another's kind", fmt.Sprint(hasPriceFor("postgres"), hasPriceFor("bespoke")), "true false")
		wantText(t, env.ChandlerCmd(append(flags, "catalog", "-n", other)...).Fails(t), "forbidden")
	}
	wantText(t, admin.Chandler("catalog", "--all").OK(t), "Preview. Kafka needs the Strimzi operator")
	wantText(t, admin.Chandler("catalog", "--prices").OK(t), "PRICE EUR", "2200-01-01")
	wantText(t, admin.Kubectl("get", "catalog", "default", "-o", "yaml").OK(t), "kind: Postgres")
	table := strings.Join(strings.Fields(admin.Kubectl("get", "catalog", "default").OK(t)), " ")
	if !regexp.MustCompile(`^NAME OFFERS CURRENCY default [1-9]\d* EUR$`).MatchString(table) {
		t.Errorf("kubectl prints %s", table)
	}
	wantText(t, env.Chandler(t, "catalog", "-n", other), "Bespoke", " 4.16 EUR", "Tenant")

	t.Log("kubectl needs no right on CRDs, and the server finds an unknown field")
	create := admin.Kubectl("create", "-o", "yaml", "-f", "-")
	manifest := `apiVersion: billing.aenix.io/v1alpha1
kind: Quote
spec:
  replace: false
  applications: [{apiVersion: apps.cozystack.io/v1alpha1, kind: Postgres, metadata: {name: db}, spec: {}}]`
	wantText(t, create.Stdin(manifest).OK(t), `monthlyCost: "`+cost)
	wantText(t, create.Stdin(strings.Replace(manifest, "replace", "replaceAll", 1)).Fails(t), `unknown field "spec.replaceAll"`)
	account := "apiVersion: chandler.io/v1alpha1\nkind: TenantAccount\nmetadata: {name: a}\nspec: {role: view, holder: a, expiresAt: '" +
		time.Now().Add(time.Hour).Format(time.RFC3339) + "'}"
	wantText(t, create.Stdin(account).OK(t), "kind: TenantAccount")

	t.Log("a quote shows nothing that the caller may not read")
	env.Kubectl(t, "create", "rolebinding", "prices", "-n", ns, "--clusterrole=chandler-price-reader", "--user=outsider")
	testenv.Eventually(t, func() error {
		_, err := quoted.Try(t, env.As("outsider"), ns, billingv1.QuoteSpec{}, postgres(ns))
		return testenv.Lacking(fmt.Sprint(err), "a quote needs the right to get it")
	})
}

func TestEstimateReadsFilesAsPeopleSaveThem(t *testing.T) {
	t.Parallel()
	setPrices(t)
	kinds.Define(t, env, sized(t, "Loom"))
	ns, other := limitedNamespace(t, "{requests.cpu: 1}"), env.Namespace(t)
	loom := func(metadata, spec string) string {
		return "apiVersion: apps.cozystack.io/v1alpha1\nkind: Loom\nmetadata: " + metadata + "\nspec: " + spec + "\n"
	}
	text := "\ufeff# looms\n---\n---\n" + loom("{name: a, namespace: "+ns+"}", "{} # defaults") +
		"---\n{apiVersion: v1, kind: ConfigMap}\n---\n" + loom("{generateName: b-, namespace: "+other+"}", "{workers: 2}") + "---\n"
	path := filepath.Join(t.TempDir(), "looms.yaml")
	kinds.Check(t, os.WriteFile(path, []byte(strings.ReplaceAll(text, "\n", "\r\n")), 0o600))

	var result estimate.Result
	kinds.Check(t, json.Unmarshal([]byte(env.Chandler(t, "estimate", "-f", path, "-o", "json")), &result))
	want(t, "the result", fmt.Sprintln(result.MonthlyCost, result.Currency, *result.Fits, len(result.Quotes), len(result.Skipped)), "116.508 EUR true 2 1\n")
	run := func(stdin string) testenv.Cmd { return env.ChandlerCmd("estimate", "-f", "-", "-n", ns).Stdin(stdin) }
	tooLarge, err := apps.App{Kind: "Loom", Name: "a"}.Object(t, "{workers: 2}").MarshalJSON()
	kinds.Check(t, err)
	wantText(t, run(string(tooLarge)).OK(t), "Total for 730 hours: 77.67 EUR", "It does not fit in "+ns, "CPU: needs 2, 1 left of 1")
	good := loom("{name: a}", "{}") + "---\n"
	for stdin, refusal := range map[string]string{
		"# nothing":                               "no application to price",
		good + loom("{name: b}", "{workers: 0}"):  `standard input (document 2): Loom.apps.cozystack.io "b" is invalid: spec.workers`,
		good + good:                               "Duplicate value",
		good + "spec: {}":                         "(document 2): apiVersion and kind are required",
		strings.Replace(good, "Loom", "Lume", 1):  "no such kind of application",
		strings.Replace(good, "alpha1", "", 1):    `supported values: "apps.cozystack.io/v1alpha1"`,
		loom("{name: ../a}", "{}"):                "metadata.name",
		loom("{name: a, namespace: other}", "{}"): "--namespace is",
	} {
		wantText(t, run(stdin).Fails(t), refusal)
	}

	guide, err := os.ReadFile(testenv.RepoPath("docs/estimates.md"))
	kinds.Check(t, err)
	_, manifest, _ := strings.Cut(string(guide), "<<END\n")
	manifest, _, _ = strings.Cut(manifest, "END\n")
	wantText(t, env.KubectlCmd("create", "-n", other, "-o", "yaml", "-f", "-").Stdin(manifest).OK(t), "monthlyCost:", "fits: true")
}
