// Package invoiced gives the tests of invoices past months to close: tenants, prices and usage.
package invoiced

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/account"
	"github.com/chandler-io/chandler/internal/billing/invoice"
	"github.com/chandler-io/chandler/internal/billing/usage"
	"github.com/chandler-io/chandler/internal/billing/victoria"
	"github.com/chandler-io/chandler/internal/sandbox/layout"
	"github.com/chandler-io/chandler/test/internal/metered"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/apps"
)

var started = time.Now().UTC()

// MonthsAgo returns a month before the one in which the tests started.
func MonthsAgo(n int) invoice.Month {
	month, _ := invoice.ParseMonth(time.Date(started.Year(), started.Month()-time.Month(n), 1, 0, 0, 0, 0, time.UTC).Format("2006-01"))
	return month
}

// Day returns the start of a day of a month, from 1.
func Day(month invoice.Month, day int) time.Time { return month.Start().AddDate(0, 0, day-1) }

// Pod returns the record of a pod that held some resources. Its tenant's ancestors follow from its name.
func Pod(tenant, name, resources string, start time.Time, length time.Duration) chandlerv1.UsageRecord {
	var ancestors []string
	if words := strings.Split(tenant, "-"); words[0] == "tenant" && tenant != cozyv1.RootTenant {
		ancestors = []string{cozyv1.RootTenant}
		for i := 2; i < len(words); i++ {
			ancestors = append(ancestors, strings.Join(words[:i], "-"))
		}
	}
	return usage.Record(chandlerv1.Segment{
		Format: chandlerv1.UsageFormat, Start: start.Unix(), Tenant: tenant, Ancestors: strings.Join(ancestors, ","), Application: "app",
		Source: "Pod", Workload: name, UID: fmt.Sprint(tenant, name, start.Unix()), Kind: "web", Type: "server", Resources: resources,
	}, 0, start.Add(length).Unix())
}

// Backfill puts past usage into the sandbox's store, and returns once it can be read.
func Backfill(t testing.TB, env *testenv.Env, records ...chandlerv1.UsageRecord) {
	t.Helper()
	metered.Ledger(t, env, func(s chandlerv1.LedgerStatus) bool { return s.CompleteThrough.After(s.MeteringSince.Time) })
	s, err := victoria.New(victoria.Config{URL: env.URL(layout.VictoriaMetrics)})
	metered.Must(t, err)
	for some := range slices.Chunk(records, 5000) {
		metered.Must(t, s.Push(t.Context(), some))
	}
	time.Sleep(victoria.Visible) // the store would cache an earlier query's empty answer
	_, err = metered.Get(env.URL(layout.VictoriaMetrics) + "/internal/force_flush")
	metered.Must(t, err)
	testenv.Eventually(t, func() error {
		if held, err := s.Holds(t.Context(), records[max(0, len(records)-100):]); !held {
			return fmt.Errorf("the store does not return the usage: %w", err)
		}
		return nil
	})
}

// Tenant orders a tenant, and returns once its roles can read its invoices.
func Tenant(t testing.TB, env *testenv.Env, parent, name, spec string) apps.App {
	t.Helper()
	app := apps.Order(t, env, "Tenant", parent, name, spec)
	namespace := strings.TrimSuffix(parent, "-root") + "-" + name
	testenv.Eventually(t, func() error {
		return testenv.Lacking(env.KubectlCmd(As(namespace, "view", "auth", "can-i", "list", "invoices")...).Run(t).Stdout, "yes")
	})
	return app
}

// Backdate says that a tenant has had its namespace since an earlier time, and waits for its account to follow.
func Backdate(t testing.TB, env *testenv.Env, name string, since time.Time) {
	t.Helper()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}
	metered.Patch(t, env, namespace, fmt.Sprintf(`{"metadata": {"annotations": {%q: %q}}}`, chandlerv1.SinceAnnotation, since.Format(time.RFC3339)))
	testenv.Eventually(t, func() error {
		holders, err := account.Holders(t.Context(), env.Client, name)
		if err == nil && (len(holders) == 0 || !holders[len(holders)-1].Spec.Since.Time.Equal(since)) {
			return fmt.Errorf("the accounts are %+v", holders)
		}
		return err
	})
}

// Delete deletes a tenant directly below the root, and waits until its namespace has gone.
func Delete(t testing.TB, app apps.App) {
	t.Helper()
	app.Delete(t)
	metered.Gone(t, app.Env, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "tenant-" + app.Name}})
}

// As adds the flags that make a command run in a tenant's namespace with one of its roles.
func As(namespace, role string, args ...string) []string {
	return append(args, "--as=someone", "--as-group="+namespace+"-"+role, "--namespace="+namespace)
}

// AddPrices returns a command that appends prices, each a JSON object, to the price list.
func AddPrices(env *testenv.Env, prices ...string) testenv.Cmd {
	var operations []string
	for _, price := range prices {
		operations = append(operations, `{"op": "add", "path": "/spec/prices/-", "value": `+price+`}`)
	}
	return env.KubectlCmd("patch", "pricelist", "default", "--type=json", "-p", "["+strings.Join(operations, ",")+"]")
}

// Price returns a price as JSON. A zero time leaves it without a date.
func Price(resourceType, price string, from time.Time) string {
	p := chandlerv1.Price{ResourceType: resourceType, Price: price}
	if !from.IsZero() {
		p.EffectiveFrom = from.Format(time.DateOnly)
	}
	text, _ := json.Marshal(p)
	return string(text)
}

// Close returns the command that closes a month.
func Close(env *testenv.Env, month invoice.Month, flags ...string) testenv.Cmd {
	return env.ChandlerCmd(append([]string{"invoice", "close", "--month", month.String()}, flags...)...)
}

// Show returns the command that prints an invoice.
func Show(env *testenv.Env, tenant string, month invoice.Month, flags ...string) testenv.Cmd {
	return env.ChandlerCmd(append([]string{"invoice", "show", tenant, "--month", month.String()}, flags...)...)
}

// Read returns an invoice as the command prints it.
func Read(t testing.TB, env *testenv.Env, tenant string, month invoice.Month, flags ...string) (inv invoice.Invoice) {
	t.Helper()
	metered.Must(t, json.Unmarshal([]byte(Show(env, tenant, month, append(flags, "-o", "json")...).OK(t)), &inv))
	return inv
}

// List returns a month's invoices as the command lists them.
func List(t testing.TB, env *testenv.Env, month invoice.Month, flags ...string) (all []invoice.Invoice) {
	t.Helper()
	metered.Must(t, json.Unmarshal([]byte(env.Chandler(t, append([]string{"invoice", "list", "--month", month.String(), "-o", "json"}, flags...)...)), &all))
	return all
}

// Expect fails the test unless a text has all these parts.
func Expect(t testing.TB, text string, parts ...string) {
	t.Helper()
	if err := testenv.Lacking(text, parts...); err != nil {
		t.Error(err)
	}
}
