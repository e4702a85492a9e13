// Package kube holds the clients that billing reaches the API server with.
package kube

import (
	"errors"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
)

// NewClient returns a client with no cache and no rate limit of its own: its callers have a fixed
// number of workers, and the API server's flow control does the rest.
func NewClient(config *rest.Config) (client.WithWatch, error) {
	scheme := runtime.NewScheme()
	err := errors.Join(corev1.AddToScheme(scheme), cozyv1.AddToScheme(scheme), chandlerv1.AddToScheme(scheme), billingv1.AddToScheme(scheme))
	if err != nil {
		return nil, err
	}
	config = rest.CopyConfig(config)
	config.QPS, config.RateLimiter, config.ContentType = -1, nil, ""
	return client.NewWithWatch(config, client.Options{Scheme: scheme})
}
