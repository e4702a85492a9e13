package demo

import (
	"fmt"
	"time"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/usage"
)

// part is a made-up pod, claim or load balancer. It runs from and until these hours of each day, or
// all the time when they are equal.
type part struct {
	tenant, application, kind, typ, source, name, resources string
	from, until                                             int64
}

const (
	acme, dev, globex   = "tenant-acme", "tenant-acme-dev", "tenant-globex"
	pod, claim, service = "Pod", "PersistentVolumeClaim", "Service"

	database = "cpu=0.5,memory=536870912"
	cache    = "cpu=0.25,memory=268435456"
)

func volume(gib int64) string { return fmt.Sprint("standard", cozyv1.StorageSuffix, "=", gib<<30) }

var parts = []part{
	{acme, "postgres-orders", "postgres", "primary", pod, "postgres-orders-0", database, 0, 0},
	{acme, "postgres-orders", "postgres", "primary", claim, "data-postgres-orders-0", volume(10), 0, 0},
	{acme, "postgres-orders", "postgres", "replica", pod, "postgres-orders-replica-0", database, 0, 0},
	{acme, "postgres-orders", "postgres", "replica", claim, "data-postgres-orders-replica-0", volume(10), 0, 0},
	{acme, "redis-sessions", "redis", "replica", pod, "redis-sessions-0", cache, 0, 0},
	{acme, "redis-sessions", "redis", "replica", pod, "redis-sessions-1", cache, 0, 0},
	{acme, "", cozyv1.KindUnmonitored, "pod", pod, "nightly-export", "cpu=2,memory=4294967296", 1, 3},
	{dev, "postgres-staging", "postgres", "primary", pod, "postgres-staging-0", database, 8, 18},
	{dev, "postgres-staging", "postgres", "primary", claim, "data-postgres-staging-0", volume(5), 0, 0},
	{globex, "postgres-ledger", "postgres", "primary", pod, "postgres-ledger-0", "cpu=2,memory=8589934592", 0, 0},
	{globex, "postgres-ledger", "postgres", "primary", claim, "data-postgres-ledger-0", volume(50), 0, 0},
	{globex, "postgres-ledger", "postgres", "primary", service, "postgres-ledger", "services.loadbalancers=1,default" + cozyv1.AddressSuffix + "=1", 0, 0},
}

// history returns usage from the start of the month before end.
func history(end time.Time) []chandlerv1.UsageRecord {
	first := time.Date(end.Year(), end.Month()-1, 1, 0, 0, 0, 0, time.UTC).Unix()
	var records []chandlerv1.UsageRecord
	for _, p := range parts {
		if p.from == p.until {
			records = append(records, p.record(first, end.Unix()))
			continue
		}
		for day := first; day+p.from*3600 < end.Unix(); day += usage.Day {
			if weekday := time.Unix(day, 0).UTC().Weekday(); weekday != time.Saturday && weekday != time.Sunday {
				records = append(records, p.record(day+p.from*3600, min(day+p.until*3600, end.Unix())))
			}
		}
	}
	return records
}

func (p part) record(start, end int64) chandlerv1.UsageRecord {
	ancestors := cozyv1.RootTenant
	if p.tenant == dev {
		ancestors += "," + acme
	}
	return usage.Record(chandlerv1.Segment{
		Format: chandlerv1.UsageFormat, Start: start, Tenant: p.tenant, Ancestors: ancestors, Application: p.application,
		Source: p.source, Workload: p.name, UID: fmt.Sprint("synthetic-", p.name, "-", start), Kind: p.kind, Type: p.typ,
		Resources: p.resources, Synthetic: true,
	}, 0, end)
}
