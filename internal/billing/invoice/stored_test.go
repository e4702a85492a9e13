//go:build !race

// These tests compress many megabytes, which is slow under the race detector, in code that has no goroutines.

package invoice

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
)

func TestAnInvoiceOfAnySizeFitsInEtcd(t *testing.T) {
	for name, c := range map[string]struct {
		tenants, kinds int
		compressed     bool
		wantKinds      bool
		wantSections   int
	}{
		"small":                  {3, 3, false, true, 3},
		"1,000 sub-tenants":      {1000, 5, true, true, 1000},
		"each with many kinds":   {1000, 12, true, false, 1000},
		"sub-tenants in a churn": {12_000, 1, true, false, maxItemised + 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			consumers, cost := randomUsage(rand.New(rand.NewPCG(1, 1)), c.tenants, c.kinds)
			lines, err := Lines(consumers)
			must(t, err)
			inv := invoiceOf("EUR", "3", lines)
			must(t, inv.AddUp())
			spec, err := inv.Pack()
			must(t, err)
			stored, err := json.Marshal(spec)
			must(t, err)
			read, err := Unpack(inv.Number, &spec)
			must(t, err)
			checkAddsUp(t, read, cost)
			sections, err := Sections(read.Lines)
			must(t, err)
			if len(stored) > 1100<<10 || (spec.CompressedDetails != nil) != c.compressed || len(sections) != c.wantSections || (read.Lines[0].Kind != "") != c.wantKinds {
				t.Errorf("%d bytes, %d of them compressed, with %d sections and lines such as %+v", len(stored), len(spec.CompressedDetails), len(sections), read.Lines[0])
			}
			if c.wantKinds && !slices.Equal(read.Lines, lines) {
				t.Error("the lines have changed")
			}
		})
	}
}

func TestWhatCannotBeReadIsRefused(t *testing.T) {
	whole := compress([]byte(`{"lines": []}`))
	for want, spec := range map[string]chandlerv1.InvoiceSpec{
		"has format 2":    {Format: 2},
		"is damaged":      {Format: 1, CompressedDetails: whole[:len(whole)-2]},
		"expands to more": {Format: 1, CompressedDetails: compress(make([]byte, maxExpanded+1))},
	} {
		if _, err := Unpack("n", &spec); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
