package controller

import (
	"errors"

	"github.com/chandler-io/chandler/internal/billing/meter"
	"github.com/chandler-io/chandler/internal/billing/usage"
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

// meterOptions checks the flags and opens the stores.
func (o BillingOptions) meterOptions(namespace string) (meter.Options, error) {
	stores, err := o.Stores.Open()
	if err != nil {
		return meter.Options{}, err
	}
	ratio, err := usage.ParseVCPURatio(o.VCPURatio)
	if err != nil {
		return meter.Options{}, err
	}
	if o.OutboxLimit < 1 {
		return meter.Options{}, errors.New("--usage-outbox-limit must be at least 1")
	}
	return meter.Options{Namespace: namespace, Stores: stores, VCPURatio: ratio, OutboxLimit: o.OutboxLimit}, nil
}
