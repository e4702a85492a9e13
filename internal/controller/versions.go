package controller

import ctrl "sigs.k8s.io/controller-runtime"

func setupVersions(mgr ctrl.Manager, opts Options) error {
	return nil
}
