package controller

import (
	"errors"
	"fmt"
	"regexp"

	"github.com/shopspring/decimal"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/chandler-io/chandler/internal/billing/meter"
	"github.com/chandler-io/chandler/internal/billing/victoria"
)

// BillingOptions configures metering.
type BillingOptions struct {
	Stores victoria.Options
	// VCPURatio is a decimal: the number of vCPUs billed for each requested CPU.
	VCPURatio string
	// OutboxLimit is the number of records that may wait for a store.
	OutboxLimit int
}

var ratioText = regexp.MustCompile(`^[0-9]{1,4}(\.[0-9]{1,6})?$`)

func setupBilling(mgr ctrl.Manager, opts Options) error {
	stores, err := opts.Billing.Stores.Open()
	if err != nil {
		return err
	}
	ratio, _ := decimal.NewFromString(ratioText.FindString(opts.Billing.VCPURatio))
	if !ratio.IsPositive() {
		return fmt.Errorf("--vcpu-ratio %q: give a positive decimal, such as 10 or 2.5", opts.Billing.VCPURatio)
	}
	if opts.Billing.OutboxLimit < 1 {
		return errors.New("--usage-outbox-limit must be at least 1")
	}
	m, err := meter.New(mgr.GetConfig(), metrics.Registry, meter.Options{
		Namespace: opts.Namespace, Stores: stores, VCPURatio: ratio, OutboxLimit: opts.Billing.OutboxLimit,
	})
	if err != nil {
		return err
	}
	return mgr.Add(m)
}
