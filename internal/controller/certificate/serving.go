package certificate

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/chandler-io/chandler/internal/certs"
	"github.com/chandler-io/chandler/internal/controller/single"
)

// ServingSecret is the controller's one cache of the Secret with the server's certificate.
type ServingSecret struct{ *single.Object }

// WatchServingSecret adds the cache to a manager.
func WatchServingSecret(mgr ctrl.Manager, namespace string) (ServingSecret, error) {
	secret, err := single.Watch(mgr, &corev1.Secret{}, namespace, certs.ServingSecret)
	return ServingSecret{secret}, err
}

// Bundle returns the authorities that a client of the server must trust. The error is NotFound until the
// first certificate has been issued.
func (s ServingSecret) Bundle(ctx context.Context) ([]byte, error) {
	var secret corev1.Secret
	if err := s.Get(ctx, &secret); err != nil {
		return nil, err
	}
	return secret.Data[certs.BundleKey], nil
}
