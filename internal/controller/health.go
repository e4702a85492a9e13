package controller

import (
	"context"
	"errors"
	"net/http"
	"time"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/healthz"

	"github.com/chandler-io/chandler/internal/controller/certificate"
)

// checkTimeout keeps all checks together within the readiness probe's five seconds.
const checkTimeout = time.Second

// addHealthChecks makes a replica ready once its caches have filled, which shows that it reaches kube-apiserver
// and has its rights.
//
// No check depends on being the leader: a standby serves the catalog's charts, and a rolling update waits for
// it. Nor does a filled cache fail its check when kube-apiserver is away, which would take out all replicas at once.
func addHealthChecks(mgr ctrl.Manager, access cache.Cache, serving certificate.ServingSecret) error {
	return errors.Join(
		mgr.AddHealthzCheck("ping", healthz.Ping),
		mgr.AddReadyzCheck("releases-synced", synced(mgr.GetCache())),
		mgr.AddReadyzCheck("access-synced", synced(access)),
		mgr.AddReadyzCheck("certificate-synced", readable(serving)),
	)
}

func synced(c cache.Cache) healthz.Checker {
	return func(req *http.Request) error {
		ctx, cancel := context.WithTimeout(req.Context(), checkTimeout)
		defer cancel()
		if !c.WaitForCacheSync(ctx) {
			return errors.New("the cache has not filled")
		}
		return nil
	}
}

// readable passes without the Secret too, since only the leader can create it.
func readable(serving certificate.ServingSecret) healthz.Checker {
	return func(req *http.Request) error {
		ctx, cancel := context.WithTimeout(req.Context(), checkTimeout)
		defer cancel()
		_, err := serving.Bundle(ctx)
		return client.IgnoreNotFound(err)
	}
}
