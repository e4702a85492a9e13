// Package usage holds what the writers and readers of usage records agree on: days, markers, what shows a
// restore of etcd, and the text form of resources. Times are seconds since 1970.
package usage

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
)

const (
	// Day is the length of a UTC day.
	Day = 24 * 60 * 60
	// Decimals is the precision of amounts and quantities.
	Decimals = 9
	// maxText keeps the text form below the 4,096 bytes at which VictoriaMetrics drops a series.
	maxText = 4000
)

// Midnight returns the start of the UTC day that holds t.
func Midnight(t int64) int64 { return t - t%Day }

// Date writes the UTC day that holds t.
func Date(t int64) string { return time.Unix(t, 0).UTC().Format(time.DateOnly) }

// Record states that a segment lasted until end. Days before archived have been recorded already.
func Record(segment chandlerv1.Segment, archived, end int64) chandlerv1.UsageRecord {
	return chandlerv1.UsageRecord{Subject: chandlerv1.SubjectSegment, Segment: segment, From: max(segment.Start, archived), End: end}
}

// Gap states that events between start and end may have been missed.
func Gap(reason string, start, end int64) chandlerv1.UsageRecord {
	segment := chandlerv1.Segment{Format: chandlerv1.UsageFormat, Start: start, Kind: reason}
	return chandlerv1.UsageRecord{Subject: chandlerv1.SubjectGap, Segment: segment, From: start, End: end}
}

// CheckFormat refuses a segment that this release cannot read.
func CheckFormat(segment chandlerv1.Segment) error {
	if segment.Format != chandlerv1.UsageFormat && segment.Format != chandlerv1.PlanUsageFormat {
		return fmt.Errorf("a usage record has format %d, and this release reads formats up to %d", segment.Format, chandlerv1.PlanUsageFormat)
	}
	return nil
}

// FormatResources writes resources as name=amount pairs in a fixed order, with CPU multiplied by
// vcpuRatio. Should they be too many to store, the last extended resources are left out.
func FormatResources(resources corev1.ResourceList, vcpuRatio decimal.Decimal) string {
	names := slices.SortedFunc(maps.Keys(resources), func(a, b corev1.ResourceName) int {
		return cmp.Or(cmp.Compare(strings.Count(string(a), "/"), strings.Count(string(b), "/")), cmp.Compare(a, b))
	})
	var text []byte
	for _, name := range names {
		amount := amountOf(resources[name])
		if name == corev1.ResourceCPU {
			amount = amount.Mul(vcpuRatio).Truncate(Decimals)
		}
		if !amount.IsPositive() {
			continue
		}
		pair := string(name) + "=" + amount.String()
		if len(text)+len(pair) >= maxText {
			break
		}
		text = append(append(text, pair...), ',')
	}
	return strings.TrimSuffix(string(text), ",")
}

func amountOf(q resource.Quantity) decimal.Decimal {
	// A quantity such as 1e100000 is valid, and must not be written out.
	if size := q.AsApproximateFloat64(); size >= math.MaxInt64 {
		return decimal.NewFromInt(math.MaxInt64)
	} else if !(size > 0) {
		return decimal.Zero
	}
	exact := q.AsDec()
	return decimal.NewFromBigInt(exact.UnscaledBig(), -int32(exact.Scale())).Truncate(Decimals)
}

// Amount is one pair of the text form.
type Amount struct {
	Name string
	// Nanos is the amount in billionths.
	Nanos *big.Int
}

// ParseResources reads what FormatResources wrote.
func ParseResources(text string) ([]Amount, error) {
	if text == "" {
		return nil, nil
	}
	var amounts []Amount
	for pair := range strings.SplitSeq(text, ",") {
		name, number, _ := strings.Cut(pair, "=")
		whole, fraction, _ := strings.Cut(number, ".")
		if name == "" || whole == "" || len(whole) > 30 || len(fraction) > Decimals || strings.Trim(whole+fraction, "0123456789") != "" {
			return nil, fmt.Errorf("a usage record has the malformed resource %q", pair)
		}
		nanos, _ := new(big.Int).SetString(whole+fraction+strings.Repeat("0", Decimals-len(fraction)), 10)
		amounts = append(amounts, Amount{name, nanos})
	}
	return amounts, nil
}

// Scope chooses segments by whose they are. The zero Scope chooses all.
type Scope struct {
	Tenant     string
	SubTenants bool
	Workload   string
	Exclude    map[string]bool
}

// Has tells whether a segment is chosen.
func (s Scope) Has(segment *chandlerv1.Segment) bool {
	if (s.Workload != "" && segment.Workload != s.Workload) || s.Exclude[segment.Tenant] {
		return false
	}
	if s.Tenant == "" || segment.Tenant == s.Tenant {
		return true
	}
	if s.SubTenants {
		for ancestor := range strings.SplitSeq(segment.Ancestors, ",") {
			if ancestor == s.Tenant {
				return true
			}
		}
	}
	return false
}
