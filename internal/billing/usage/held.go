package usage

import (
	"cmp"
	"fmt"
	"regexp"

	"github.com/shopspring/decimal"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
)

// The meter and estimates both name what is held through these, so that the two meet the same prices.

// Volume returns what a claim holds.
func Volume(class string, size resource.Quantity) corev1.ResourceList {
	return corev1.ResourceList{corev1.ResourceName(className(class) + cozyv1.StorageSuffix): size}
}

// Addresses returns the IP addresses that a load balancer holds.
func Addresses(pool string, count int64) corev1.ResourceList {
	return corev1.ResourceList{corev1.ResourceName(className(pool) + cozyv1.AddressSuffix): *resource.NewQuantity(count, resource.DecimalSI)}
}

// LoadBalancer returns what is metered of a load balancer. It counts as one, however many addresses it has.
func LoadBalancer(addresses corev1.ResourceList) corev1.ResourceList {
	resources := addresses.DeepCopy()
	resources[corev1.ResourceServicesLoadBalancers] = resource.MustParse("1")
	return resources
}

// Plan returns what a plan holds.
func Plan() corev1.ResourceList {
	return corev1.ResourceList{cozyv1.PlanResource: resource.MustParse("1")}
}

// className returns name if it is valid. Annotations are free text.
func className(name string) string {
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		name = ""
	}
	return cmp.Or(name, "default")
}

var ratioText = regexp.MustCompile(`^[0-9]{1,4}(\.[0-9]{1,6})?$`)

// ParseVCPURatio reads the flag --vcpu-ratio.
func ParseVCPURatio(text string) (decimal.Decimal, error) {
	ratio, _ := decimal.NewFromString(ratioText.FindString(text))
	if !ratio.IsPositive() {
		return ratio, fmt.Errorf("--vcpu-ratio %q: give a positive decimal, such as 10 or 2.5", text)
	}
	return ratio, nil
}
