// Package quotes measures how long a tenant waits for a price.
package quotes

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/runtime"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/quoteclient"
	"github.com/chandler-io/chandler/test/internal/metered"
	"github.com/chandler-io/chandler/test/internal/quoted"
	"github.com/chandler-io/chandler/test/internal/tenant"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/apps"
)

// BenchmarkEstimate asks as the viewer of a tenant that has a quota and 20 applications.
func BenchmarkEstimate(b *testing.B) {
	env := testenv.Start(b, testenv.Options{Without: []string{"console"}})
	env.Apply(b, "", quoted.PriceList)
	namespace := tenant.New(b, env, "acme").Namespace
	apps.App{Env: env, Kind: "Tenant", Namespace: "tenant-root", Name: "acme"}.Edit(b, `{quota: {cpu: "50", memory: 100Gi, storage: 1Ti}}`).WaitReady(b)
	for i := range 20 {
		apps.Order(b, env, "Postgres", namespace, fmt.Sprint("db", i), "{replicas: 1}").WaitReady(b)
	}
	c, err := quoteclient.New(env.As("someone", namespace+"-view"))
	metered.Must(b, err)
	quote := func(name, spec string, fits bool) func(*testing.B) {
		manifest := apps.App{Kind: "Postgres", Name: name}.Object(b, spec)
		return func(b *testing.B) {
			status, err := c.Quote(b.Context(), namespace, billingv1.QuoteSpec{Applications: []runtime.RawExtension{{Object: manifest}}})
			if err != nil || status.Incomplete || *status.Quota.Fits != fits {
				b.Fatalf("got %+v (%v)", status, err)
			}
		}
	}
	// A plain read of an application shows how fast the machine is.
	measure(b, "get", func(b *testing.B) {
		_, err := apps.App{Env: env, Kind: "Postgres", Namespace: namespace, Name: "db0"}.Get(b)
		metered.Must(b, err)
	})
	measure(b, "order", quote("new", "{replicas: 3}", true))
	measure(b, "edit", quote("db0", "{replicas: 3}", true))
	measure(b, "over-quota", quote("new", "{size: 2Ti}", false))
	measure(b, "catalog", func(b *testing.B) {
		_, err := c.Catalog(b.Context(), namespace)
		metered.Must(b, err)
	})
	measure(b, "command", func(b *testing.B) {
		env.Chandler(b, "estimate", "-f", "examples/postgres.yaml", "-o", "json", "-n", namespace, "--as=someone", "--as-group="+namespace+"-view")
	})
}

// measure times 200 calls, one after another, after 10 that are not counted.
func measure(b *testing.B, name string, call func(*testing.B)) {
	b.Run(name, func(b *testing.B) {
		var took []float64
		for range 210 {
			start := time.Now()
			call(b)
			took = append(took, time.Since(start).Seconds()*1000)
		}
		took = slices.Sorted(slices.Values(took[10:]))
		b.ReportMetric(took[len(took)/2], "p50-ms")
		b.ReportMetric(took[len(took)*95/100], "p95-ms")
		b.ReportMetric(0, "ns/op")
	})
}
