package controller

import ctrl "sigs.k8s.io/controller-runtime"

func setupBilling(mgr ctrl.Manager, opts Options) error {
	return nil
}

// BillingOptions configures metering.
type BillingOptions struct{}
