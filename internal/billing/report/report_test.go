package report

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/usage"
)

const hour = 3600

// november is the midnight that begins 2026-11-01.
var november = time.Date(2026, 11, 1, 0, 0, 0, 0, time.UTC).Unix()

func record(uid, resources string, start, end int64) chandlerv1.UsageRecord {
	return usage.Record(chandlerv1.Segment{
		Format: 1, Start: november + start, Tenant: "t", Workload: "w", UID: uid, Kind: "postgres", Type: "primary", Resources: resources,
	}, 0, november+end)
}

func window(start, end int64) billingv1.Query {
	return billingv1.Query{StartTimestamp: timestamp(november + start), EndTimestamp: timestamp(november + end)}
}

func tryBuild(t *testing.T, q billingv1.Query, prices *Prices, records ...chandlerv1.UsageRecord) (billingv1.Report, error) {
	b := NewBuilder(q)
	for _, r := range records {
		if err := b.Add(r); err != nil {
			return billingv1.Report{}, err
		}
	}
	return b.Build(t.Context(), prices)
}

func build(t *testing.T, q billingv1.Query, prices *Prices, records ...chandlerv1.UsageRecord) billingv1.Report {
	t.Helper()
	report, err := tryBuild(t, q, prices, records...)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func TestEveryResourceType(t *testing.T) {
	got := build(t, window(hour, 2*hour), nil, record("a", "cpu=0.6,ephemeral-storage=2147483648,hugepages-2Mi=1073741824,memory=201326592,"+
		"nvidia.com/gpu=2,nvme.storageclass.storage.k8s.io/requests.storage=10737418240,public.ipaddresspool.metallb.io/requests.ipaddresses=2", 7, 9*hour))
	want := []billingv1.Consumption{
		{ResourceType: "vCPUHours", Quantity: "0.6", ResourceSeconds: "2160"},
		{ResourceType: "MemoryGiBHours", Quantity: "0.1875", ResourceSeconds: "724775731200"},
		{ResourceType: "EphemeralStorageGiBHours", Quantity: "2", ResourceSeconds: "7730941132800"},
		{ResourceType: "PersistentVolumeGBHours", StorageClass: "nvme", Quantity: "10.73741824", ResourceSeconds: "38654705664000"},
		{ResourceType: "IPAddressHours", Pool: "public", Quantity: "2", ResourceSeconds: "7200"},
		{ResourceType: "LifetimeHours", Quantity: "1", ResourceSeconds: "3600"},
		{ResourceType: "hugepages-2Mi", Quantity: "1", ResourceSeconds: "3865470566400"},
		{ResourceType: "nvidia.com/gpu", Quantity: "2", ResourceSeconds: "7200"},
	}
	if diff := cmp.Diff(want, got.Consumers[0].Consumptions); diff != "" {
		t.Error(diff)
	}
}

func TestEachLoadBalancerCountsOnce(t *testing.T) {
	of := func(source, name, resources string) chandlerv1.UsageRecord {
		r := record(name, resources, 0, 2*hour)
		r.Source, r.Workload = source, name
		return r
	}
	report := build(t, window(0, 24*hour), nil, of("Pod", "a-pod", ""), of("Service", "host-name", "services.loadbalancers=1"),
		of("Service", "three-addresses", "services.loadbalancers=1,default.ipaddresspool.metallb.io/requests.ipaddresses=3"),
		// A record from before the type existed gives the report that it always gave.
		of("Service", "uncounted", "default.ipaddresspool.metallb.io/requests.ipaddresses=1"))
	var got []string
	for _, consumer := range report.Consumers {
		for _, c := range consumer.Consumptions {
			got = append(got, fmt.Sprintf("%s %s %s", consumer.Workload, c.ResourceType, c.Quantity))
		}
	}
	want := []string{
		"a-pod LifetimeHours 2",
		"host-name LoadBalancerHours 2", "host-name LifetimeHours 2",
		"three-addresses IPAddressHours 6", "three-addresses LoadBalancerHours 2", "three-addresses LifetimeHours 2",
		"uncounted IPAddressHours 2", "uncounted LifetimeHours 2",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestFourTebibytesForAMonth(t *testing.T) {
	got := build(t, window(0, 720*hour), nil, record("a", "memory=4398046511104", 0, 720*hour)).Totals[0]
	if got.Quantity != "2949120" || got.ResourceSeconds != "11399736556781568000" {
		t.Errorf("%+v", got)
	}
}

func TestOverlapsCountOnce(t *testing.T) {
	got := build(t, window(0, 24*hour), nil,
		record("a", "cpu=4", 2*hour, 3*hour), // recorded just before a crash, and unknown after it
		record("a", "cpu=1", 0, 2*hour), record("a", "cpu=1", 0, 4*hour), record("a", "cpu=1", 0, 4*hour),
		record("a", "cpu=2", 3*hour, 5*hour))
	if cpu, life := got.Totals[0].Quantity, got.Totals[1].Quantity; cpu != "6" || life != "5" {
		t.Errorf("%s vCPU-hours in %s hours, want 6 in 5", cpu, life)
	}
}

func TestPrices(t *testing.T) {
	prices, err := NewPrices(chandlerv1.PriceListSpec{Currency: "EUR", Prices: []chandlerv1.Price{
		{ResourceType: "vCPUHours", Price: "9", EffectiveFrom: "2026-11-04"}, // newer, but wider than the next two
		{ResourceType: "vCPUHours", Price: "0.3", Kind: "postgres", Type: "primary", EffectiveFrom: "2026-11-03"},
		{ResourceType: "vCPUHours", Price: "0.20", Kind: "postgres", EffectiveFrom: "2026-11-02"},
		{ResourceType: "vCPUHours", Price: "0.1"},
		{ResourceType: "vCPUHours", Price: "7", Kind: "redis"},
		{ResourceType: "MemoryGiBHours", Price: "0.000000000001", EffectiveFrom: "2026-11-04"},
		{ResourceType: "PersistentVolumeGBHours", Price: "1"},
		{ResourceType: "PersistentVolumeGBHours", Price: "2", Class: "nvme"},
	}})
	if err != nil {
		t.Fatal(err)
	}
	got := build(t, window(0, 96*hour), prices, record("a", "cpu=1,memory=1073741824,nvme.storageclass.storage.k8s.io/requests.storage=1000000000", 0, 96*hour))
	want := []billingv1.Consumption{
		{ResourceType: "vCPUHours", Quantity: "96", ResourceSeconds: "345600", Cost: "21.6", Charges: []billingv1.Charge{
			{Quantity: "24", UnitPrice: "0.1", Cost: "2.4"}, {Quantity: "24", UnitPrice: "0.2", Cost: "4.8"}, {Quantity: "48", UnitPrice: "0.3", Cost: "14.4"},
		}},
		{ResourceType: "MemoryGiBHours", Quantity: "96", ResourceSeconds: "371085174374400", Cost: "0.000000000024", Charges: []billingv1.Charge{
			{Quantity: "72"}, {Quantity: "24", UnitPrice: "0.000000000001", Cost: "0.000000000024"},
		}},
		{ResourceType: "PersistentVolumeGBHours", StorageClass: "nvme", Quantity: "96", ResourceSeconds: "345600000000000", UnitPrice: "2", Cost: "192"},
		{ResourceType: "LifetimeHours", Quantity: "96", ResourceSeconds: "345600"},
	}
	if diff := cmp.Diff(want, got.Consumers[0].Consumptions); diff != "" {
		t.Error(diff)
	}
	if summary := fmt.Sprint(got.Cost, got.Currency, got.Unpriced); summary != "213.600000000024EUR[MemoryGiBHours LifetimeHours]" || got.Consumers[0].Cost != got.Cost {
		t.Errorf("%s, and %s for the only consumer", summary, got.Consumers[0].Cost)
	}
}

func TestGapsAreClippedAndJoined(t *testing.T) {
	gap := func(reason string, start, end int64) chandlerv1.UsageRecord {
		return usage.Gap(reason, november+start, november+end)
	}
	got := build(t, window(10, 100), nil, gap("a", 50, 60), gap("b", 0, 20), gap("a", 50, 55), gap("a", 58, 200), gap("a", 0, 10)).Gaps
	want := []billingv1.Gap{
		{StartTimestamp: timestamp(november + 10), EndTimestamp: timestamp(november + 20), Reason: "b"},
		{StartTimestamp: timestamp(november + 50), EndTimestamp: timestamp(november + 100), Reason: "a"},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestLimitsNameAField(t *testing.T) {
	for field, workloads := range map[string]int{"groupBy": MaxConsumers/8760 + 1, "step": MaxSteps/8760 + 1} {
		var records []chandlerv1.UsageRecord
		for i := range workloads {
			r := record(fmt.Sprint(i), "", 0, 8760*hour)
			r.Workload = r.UID
			records = append(records, r)
		}
		q := window(0, 8760*hour)
		q.Step = billingv1.StepHour
		_, err := tryBuild(t, q, nil, records...)
		if large, ok := errors.AsType[*TooLargeError](err); !ok || large.Field != field {
			t.Errorf("%d workloads: %v, want an error about %s", workloads, err, field)
		}
	}
}

func TestWindow(t *testing.T) {
	now := time.Date(2027, 1, 1, 1, 0, 0, 0, time.FixedZone("east", 3*hour))
	for given, want := range map[Window]string{
		{}:                                     "2026-12-01T00:00:00Z 2027-01-01T00:00:00Z",
		{Month: "2024-02"}:                     "2024-02-01T00:00:00Z 2024-03-01T00:00:00Z",
		{From: "2026-11-01T03:00:00+03:00"}:    "2026-11-01T00:00:00Z 2026-12-31T22:00:00Z",
		{From: "2026-11-01", To: "2026-11-08"}: "2026-11-01T00:00:00Z 2026-11-08T00:00:00Z",
		{Month: "2026-13"}:                     "--month",
		{Month: "2026-11", To: "2026-11-08"}:   "give either",
		{To: "2026-11-08"}:                     "--to needs --from",
		{From: "yesterday"}:                    "--from",
		{From: "2026-11-08", To: "2026-11-08"}: "--to must be after",
	} {
		start, end, err := given.Resolve(now)
		got := start.Format(time.RFC3339) + " " + end.Format(time.RFC3339)
		if err != nil {
			got = err.Error()
		}
		if !strings.HasPrefix(got, want) {
			t.Errorf("%+v: got %s, want %s", given, got, want)
		}
	}
}
