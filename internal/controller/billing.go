package controller

import (
	"errors"
	"fmt"
	"regexp"

	"github.com/shopspring/decimal"

	"github.com/chandler-io/chandler/internal/billing/meter"
	"github.com/chandler-io/chandler/internal/billing/victoria"
)

// BillingOptions configures metering.
type BillingOptions struct {
	Stores victoria.Options
	// VCPURatio is a decimal: the number of vCPUs billed for each requested CPU.
	VCPURatio string
	// OutboxLimit is the number of records that may wait for a usage store.
	OutboxLimit int
}

var ratioText = regexp.MustCompile(`^[0-9]{1,4}(\.[0-9]{1,6})?$`)

// meterOptions checks the flags and opens the stores.
func (o BillingOptions) meterOptions(namespace string) (meter.Options, error) {
	stores, err := o.Stores.Open()
	if err != nil {
		return meter.Options{}, err
	}
	ratio, _ := decimal.NewFromString(ratioText.FindString(o.VCPURatio))
	if !ratio.IsPositive() {
		return meter.Options{}, fmt.Errorf("--vcpu-ratio %q: give a positive decimal, such as 10 or 2.5", o.VCPURatio)
	}
	if o.OutboxLimit < 1 {
		return meter.Options{}, errors.New("--usage-outbox-limit must be at least 1")
	}
	return meter.Options{Namespace: namespace, Stores: stores, VCPURatio: ratio, OutboxLimit: o.OutboxLimit}, nil
}
