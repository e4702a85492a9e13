package controller

import ctrl "sigs.k8s.io/controller-runtime"

func setupTenants(mgr ctrl.Manager, opts Options) error {
	return nil
}
