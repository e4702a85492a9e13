package invoices

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/test/internal/invoiced"
	"github.com/chandler-io/chandler/test/internal/metered"
)

type edit func(*chandlerv1.PriceListSpec)

type warnings []string

func (w *warnings) HandleWarningHeader(_ int, _, text string) { *w = append(*w, text) }

// rehearse tries an edit of the price list as the administrator, and stores nothing.
func rehearse(t *testing.T, change edit) (warned string, _ error) {
	t.Helper()
	var heard warnings
	config := rest.CopyConfig(env.Config)
	config.WarningHandler = &heard
	c := env.ClientFor(t, config)
	err := retry.RetryOnConflict(wait.Backoff{Steps: 100}, func() error {
		list := &chandlerv1.PriceList{}
		metered.Must(t, env.Client.Get(t.Context(), client.ObjectKey{Name: chandlerv1.PriceListName}, list))
		change(&list.Spec)
		list.Status = chandlerv1.PriceListStatus{} // as in "kubectl replace"
		return c.Update(t.Context(), list, client.DryRunAll)
	})
	return strings.Join(heard, "\n"), err
}

func date(t time.Time) string { return t.Format(time.DateOnly) }

func add(prices ...chandlerv1.Price) edit {
	return func(s *chandlerv1.PriceListSpec) { s.Prices = append(s.Prices, prices...) }
}

func remove(resourceType, from string) edit {
	return func(s *chandlerv1.PriceListSpec) {
		s.Prices = slices.DeleteFunc(s.Prices, func(p chandlerv1.Price) bool { return p.ResourceType == resourceType && p.EffectiveFrom == from })
	}
}

func reprice(resourceType, from string) edit {
	return func(s *chandlerv1.PriceListSpec) {
		remove(resourceType, from)(s)
		add(chandlerv1.Price{ResourceType: resourceType, EffectiveFrom: from, Price: "77"})(s)
	}
}

func changeCurrency(from time.Time) edit {
	return func(s *chandlerv1.PriceListSpec) {
		s.CurrencyChanges = []chandlerv1.CurrencyChange{{EffectiveFrom: date(from), Currency: "USD"}}
	}
}

func TestAClosedMonthKeepsItsPrices(t *testing.T) {
	const used, unused, always = "example.com/used", "example.com/unused", "1970-01-01"
	month := invoiced.MonthsAgo(40)
	before, during := date(month.Start().AddDate(0, 0, -10)), date(invoiced.Day(month, 10))
	invoiced.AddPrices(env, invoiced.Price(used, "1", undated), invoiced.Price(used, "2", month.Start().AddDate(0, 0, -10)),
		invoiced.Price(used, "3", invoiced.Day(month, 10)), invoiced.Price(unused, "1", undated)).OK(t)
	t.Parallel()
	invoiced.Backfill(t, env, invoiced.Pod("tenant-locked", "a", used+"=1", month.Start(), hour))
	invoiced.Close(env, month).OK(t)

	const reaches, currency = "would reach a closed month", "spec.currencyChanges"
	lastDay := date(month.End().AddDate(0, 0, -1))
	for name, c := range map[string]struct {
		edit    edit
		refusal string
	}{
		"editing the price of its first day": {reprice(used, before), reaches},
		"editing a price from within it":     {reprice(used, during), reaches},
		"removing a price":                   {remove(used, during), reaches},
		"a price on its last day":            {add(chandlerv1.Price{ResourceType: used, Price: "9", EffectiveFrom: lastDay}), reaches},
		"a narrower price with no date":      {add(chandlerv1.Price{ResourceType: used, Price: "9", Kind: "web"}), reaches},
		"another currency":                   {func(s *chandlerv1.PriceListSpec) { s.Currency = "USD" }, currency},
		"another currency from then":         {changeCurrency(month.Start()), currency},
		"no prices":                          {func(s *chandlerv1.PriceListSpec) { s.Prices = []chandlerv1.Price{} }, reaches},

		"a price from the next day":           {add(chandlerv1.Price{ResourceType: used, Price: "9", EffectiveFrom: date(month.End())}), ""},
		"editing a price that had ended":      {reprice(used, always), ""},
		"editing a type that it did not use":  {reprice(unused, always), ""},
		"pricing a new type with no date":     {add(chandlerv1.Price{ResourceType: "example.com/new", Price: "9"}), ""},
		"another currency from a later month": {changeCurrency(invoiced.MonthsAgo(-2).Start()), ""},
		"another order":                       {func(s *chandlerv1.PriceListSpec) { slices.Reverse(s.Prices) }, ""},
		"another provider":                    {func(s *chandlerv1.PriceListSpec) { s.Provider = "Renamed" }, ""},
	} {
		if _, err := rehearse(t, c.edit); (err == nil) != (c.refusal == "") || !strings.Contains(fmt.Sprint(err), c.refusal) {
			t.Errorf("%s: got %v, want the refusal %q", name, err, c.refusal)
		}
	}
	invoiced.Expect(t, env.KubectlCmd("delete", "pricelist", "default").Fails(t), "cannot be deleted")
	invoiced.Expect(t, env.KubectlCmd("delete", "--raw", "/apis/chandler.io/v1alpha1/pricelists").Fails(t), "cannot be deleted")
	for _, status := range []string{`null`, `{"locks": [{"month": "` + month.String() + `"}]}`} {
		invoiced.Expect(t, env.KubectlCmd("patch", "pricelist", "default", "--subresource=status", "--type=merge", "-p", `{"status": `+status+`}`).Fails(t), "cannot be reopened")
	}
}

func TestRepricingThePastWarns(t *testing.T) {
	const open = "example.com/open"
	invoiced.AddPrices(env, invoiced.Price(open, "1", undated)).OK(t)
	t.Parallel()
	now := time.Now().UTC()
	for name, c := range map[string]struct {
		edit    edit
		warning string
	}{
		"no date":          {add(chandlerv1.Price{ResourceType: open, Kind: "web", Price: "2"}), "holds from 1970-01-01, so it reprices past usage"},
		"today":            {add(chandlerv1.Price{ResourceType: open, Price: "2", EffectiveFrom: date(now)}), "reprices past usage"},
		"an edit":          {reprice(open, "1970-01-01"), "reprices past usage"},
		"a removal":        {remove(open, "1970-01-01"), "removing the price of " + open},
		"a currency":       {func(s *chandlerv1.PriceListSpec) { s.Currency = "USD" }, "changes the currency of past usage"},
		"a dated currency": {changeCurrency(invoiced.MonthsAgo(0).Start()), "changes the currency of past usage"},
		"a later price":    {add(chandlerv1.Price{ResourceType: open, Price: "2", EffectiveFrom: date(now.AddDate(0, 0, 2))}), ""},
		"a later currency": {changeCurrency(invoiced.MonthsAgo(-2).Start()), ""},
		"no change":        {func(*chandlerv1.PriceListSpec) {}, ""},
	} {
		// Once another test has closed a month, some of these are refused as well.
		if warned, _ := rehearse(t, c.edit); (warned == "") != (c.warning == "") || !strings.Contains(warned, c.warning) {
			t.Errorf("%s: got the warning %q, want %q", name, warned, c.warning)
		}
	}
}

func TestAPriceThatCannotApplyIsRefused(t *testing.T) {
	later := date(invoiced.MonthsAgo(-2).Start())
	for price, want := range map[chandlerv1.Price]string{
		{ResourceType: "vCPUHours", Kind: "Postgres"}: "write kind: postgres",
		{ResourceType: "vCPUHours", Class: "nvme"}:    "vCPUHours has no class",
	} {
		price.Price, price.EffectiveFrom = "1", later
		if _, err := rehearse(t, add(price)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%+v: got %v, want %q", price, err, want)
		}
	}
	month := invoiced.MonthsAgo(45)
	invoiced.AddPrices(env, invoiced.Price("example.com/typo", "1", undated), `{"resourceType": "example.com/typo", "kind": "wbe", "price": "2"}`).OK(t)
	t.Parallel()
	invoiced.Backfill(t, env, invoiced.Pod("tenant-typo", "a", "example.com/typo=1", month.Start(), hour))
	invoiced.Expect(t, invoiced.Close(env, month, "--dry-run").Run(t).Stderr, "check their spelling: wbe")
}
