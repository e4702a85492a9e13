package report

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/validation/field"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
)

func pricesOf(t *testing.T, list ...chandlerv1.Price) *Prices {
	t.Helper()
	prices, err := NewPrices(chandlerv1.PriceListSpec{Currency: "EUR", Prices: list})
	if err != nil {
		t.Fatal(err)
	}
	return prices
}

func TestAKindsPriceAppliesHoweverAMonitorSpellsIt(t *testing.T) {
	lower, exact := chandlerv1.Price{ResourceType: "vCPUHours", Kind: "postgres", Price: "2"}, chandlerv1.Price{ResourceType: "vCPUHours", Kind: "Postgres", Price: "3"}
	for _, c := range []struct {
		kind, want string
		prices     []chandlerv1.Price
	}{
		{"Postgres", "2", []chandlerv1.Price{lower}},
		{"Postgres", "3", []chandlerv1.Price{lower, exact}},
		{"Postgres", "3", []chandlerv1.Price{exact, lower}},
		{"postgres", "2", []chandlerv1.Price{lower, exact}},
		{"postgres", "0", []chandlerv1.Price{exact}}, // a stored list does not reprice the past on an upgrade
	} {
		r := record("a", "cpu=1", 0, hour)
		r.Kind = c.kind
		if got := build(t, window(0, hour), pricesOf(t, c.prices...), r).Cost; got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestItemizedChargesHaveTheirPriceAndTimes(t *testing.T) {
	prices := pricesOf(t,
		chandlerv1.Price{ResourceType: "vCPUHours", Price: "1"},
		chandlerv1.Price{ResourceType: "vCPUHours", Price: "2", EffectiveFrom: "2026-11-02"},
		chandlerv1.Price{ResourceType: "vCPUHours", Price: "1", Kind: "postgres", EffectiveFrom: "2026-11-03"},
		chandlerv1.Price{ResourceType: "LifetimeHours", Price: "0"})
	q := window(0, 96*hour)
	q.ItemizePrices = true
	covered := record("b", "cpu=1", 60*hour, 70*hour)
	covered.Covered = true
	var got []string
	for _, c := range build(t, q, prices, record("a", "cpu=1", hour, 50*hour), covered).Consumers[0].Consumptions {
		for _, charge := range c.Charges {
			got = append(got, fmt.Sprintf("%s at %s, hours %d to %d, costs %s", charge.PriceID, charge.UnitPrice,
				(charge.StartTimestamp.Unix()-november)/hour, (charge.EndTimestamp.Unix()-november)/hour, charge.Cost))
		}
	}
	want := []string{
		"vCPUHours;covered-by-plan at 0, hours 60 to 70, costs 0",
		"vCPUHours at 1, hours 1 to 24, costs 23", "vCPUHours;kind=postgres at 1, hours 48 to 50, costs 2",
		"vCPUHours at 2, hours 24 to 48, costs 48", "LifetimeHours at 0, hours 1 to 50, costs 0",
		"LifetimeHours;covered-by-plan at 0, hours 60 to 70, costs 0",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestACurrencyChangeEndsEarlierPrices(t *testing.T) {
	list := chandlerv1.PriceListSpec{
		Currency:        "BGN",
		CurrencyChanges: []chandlerv1.CurrencyChange{{EffectiveFrom: "2027-03-01", Currency: "USD"}, {EffectiveFrom: "2026-12-01", Currency: "EUR"}},
		Prices: []chandlerv1.Price{
			{ResourceType: "vCPUHours", Price: "2"}, {ResourceType: "vCPUHours", Kind: "postgres", Price: "4"},
			{ResourceType: "vCPUHours", Price: "1", EffectiveFrom: "2026-12-01"},
		},
	}
	for months, want := range map[[2]time.Month]string{{11, 12}: "BGN 2 4", {12, 15}: "EUR 1", {15, 16}: "USD", {11, 13}: "refused"} {
		spec, err := InEffect(list, time.Date(2026, months[0], 1, 0, 0, 0, 0, time.UTC), time.Date(2026, months[1], 1, 0, 0, 0, 0, time.UTC))
		got := spec.Currency
		for _, p := range spec.Prices {
			got += " " + p.Price
		}
		if _, ok := errors.AsType[*field.Error](err); ok {
			got = "refused"
		}
		if got != want {
			t.Errorf("months %d: got %q (%v), want %q", months, got, err, want)
		}
	}
}

func TestThePricesInEffectCostWhatTheWholeListDoes(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 2))
		var list []chandlerv1.Price
		for _, kind := range []string{"", "postgres", "redis"} {
			for _, from := range []string{"", "2026-10-31", "2026-11-01", "2026-11-02", "2026-11-03"} {
				if random.IntN(2) == 0 {
					list = append(list, chandlerv1.Price{ResourceType: "vCPUHours", Kind: kind, EffectiveFrom: from, Price: fmt.Sprint(random.IntN(9))})
				}
			}
		}
		random.Shuffle(len(list), func(i, j int) { list[i], list[j] = list[j], list[i] })
		times := cuts(random, 4)
		q, r := window(times[0], times[len(times)-1]+1), record("a", "cpu=1", 0, 3*24*hour)
		part, err := InEffect(chandlerv1.PriceListSpec{Prices: list}, q.StartTimestamp.Time, q.EndTimestamp.Time)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(build(t, q, pricesOf(t, list...), r), build(t, q, pricesOf(t, part.Prices...), r)); diff != "" {
			t.Fatalf("seed %d: %s", seed, diff)
		}
	}
}

func TestThePayerIsTheTenantBelowTheRoot(t *testing.T) {
	q := window(0, hour)
	q.GroupBy = billingv1.ByPayer
	for ancestors, want := range map[string]string{"": "", "other": "", "tenant-root": "t", "tenant-root,top": "top", "tenant-root,top,top-mid": "top"} {
		r := record("a", "cpu=1", 0, hour)
		r.Ancestors = ancestors
		consumers := build(t, q, nil, r).Consumers
		if !slices.ContainsFunc(consumers, func(c billingv1.Consumer) bool { return c.Payer == want && c.Kind == "postgres" }) {
			t.Errorf("below %q: got %+v, want the payer %q", ancestors, consumers, want)
		}
	}
}
