package report

import (
	"bytes"
	"cmp"
	"math/big"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/usage"
)

// resourceType is what one consumption is of. Its class is a storage class or an address pool.
type resourceType struct{ name, class string }

var typeOrder = []string{
	billingv1.PlanMonths, billingv1.VCPUHours, billingv1.MemoryGiBHours, billingv1.EphemeralStorageGiBHours,
	billingv1.PersistentVolumeGBHours, billingv1.IPAddressHours, billingv1.LoadBalancerHours, billingv1.BackupGBHours, billingv1.LifetimeHours,
}

func (t resourceType) compare(other resourceType) int {
	rank := func(name string) uint { return uint(slices.Index(typeOrder, name)) } // unknown ones last
	return cmp.Or(cmp.Compare(rank(t.name), rank(other.name)), strings.Compare(t.name, other.name), strings.Compare(t.class, other.class))
}

// rate is how fast a segment consumes one resource type.
type rate struct {
	resourceType
	nanos *big.Int
	// perHour is the number of resource-seconds in a quantity of one. It is nil for a plan, since months differ in length.
	perHour *big.Int
	prices  timeline
}

var (
	pieceHour = big.NewInt(3600)
	gibHour   = big.NewInt(3600 << 30)
	gbHour    = big.NewInt(3600e9)
	one       = big.NewInt(1e9)
)

func ratesOf(resources string) ([]rate, error) {
	amounts, err := usage.ParseResources(resources)
	if err != nil {
		return nil, err
	}
	// A backup does not run, so it has no lifetime to bill.
	if len(amounts) == 1 && amounts[0].Name == cozyv1.BackupStorage {
		return []rate{{resourceType: resourceType{name: billingv1.BackupGBHours}, nanos: amounts[0].Nanos, perHour: gbHour}}, nil
	}
	if len(amounts) == 1 && amounts[0].Name == cozyv1.PlanResource {
		return []rate{{resourceType: resourceType{name: billingv1.PlanMonths}}}, nil
	}
	rates := []rate{{resourceType: resourceType{name: billingv1.LifetimeHours}, nanos: one, perHour: pieceHour}}
	for _, amount := range amounts {
		t, perHour := classify(amount.Name)
		rates = append(rates, rate{resourceType: t, nanos: amount.Nanos, perHour: perHour})
	}
	return rates, nil
}

func classify(resource string) (resourceType, *big.Int) {
	if class, ok := strings.CutSuffix(resource, cozyv1.StorageSuffix); ok {
		return resourceType{billingv1.PersistentVolumeGBHours, class}, gbHour
	}
	if pool, ok := strings.CutSuffix(resource, cozyv1.AddressSuffix); ok {
		return resourceType{billingv1.IPAddressHours, pool}, pieceHour
	}
	switch {
	case resource == "cpu":
		return resourceType{name: billingv1.VCPUHours}, pieceHour
	case resource == "memory":
		return resourceType{name: billingv1.MemoryGiBHours}, gibHour
	case resource == "ephemeral-storage":
		return resourceType{name: billingv1.EphemeralStorageGiBHours}, gibHour
	case resource == string(corev1.ResourceServicesLoadBalancers):
		return resourceType{name: billingv1.LoadBalancerHours}, pieceHour
	case strings.HasPrefix(resource, "hugepages-"):
		return resourceType{name: resource}, gibHour
	}
	return resourceType{name: resource}, pieceHour
}

// formatNanos writes a number of billionths as a decimal.
func formatNanos(n *big.Int) string { return formatScaled(n, usage.Decimals) }

// formatScaled writes n with a point before its last digits.
func formatScaled(n *big.Int, decimals int) string {
	var buffer [96]byte
	digits := append(buffer[:0], "0000000000000000000000"[:decimals]...)
	if n.IsUint64() {
		digits = strconv.AppendUint(digits, n.Uint64(), 10)
	} else {
		digits = n.Append(digits, 10)
	}
	point := len(digits) - decimals
	whole, fraction := digits[min(decimals, point-1):point], bytes.TrimRight(digits[point:], "0")
	if len(fraction) == 0 {
		return string(whole)
	}
	return string(whole) + "." + string(fraction)
}
