package server

import (
	"context"
	"crypto/tls"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apiserver/pkg/server/dynamiccertificates"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"github.com/chandler-io/chandler/internal/certs"
)

// servingCertificate follows the Secret that the controller issues. It keeps the last good pair, so
// that the Secret can be deleted or renewed with no restart.
type servingCertificate struct {
	mu        sync.Mutex
	pair      certs.Pair
	listeners []dynamiccertificates.Listener
}

// watchCertificate returns once there is a certificate to serve.
func watchCertificate(ctx context.Context, cluster *rest.Config, namespace string) (*servingCertificate, error) {
	core, err := corev1client.NewForConfig(cluster)
	if err != nil {
		return nil, err
	}
	c, first := &servingCertificate{}, make(chan struct{})
	arrived := sync.OnceFunc(func() { close(first) })
	load := func(obj any) {
		if c.load(obj.(*corev1.Secret)) {
			arrived()
		}
	}
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(core.RESTClient(), "secrets", namespace, fields.OneTermEqualSelector("metadata.name", certs.ServingSecret)),
		ObjectType:    &corev1.Secret{},
		Handler:       cache.ResourceEventHandlerFuncs{AddFunc: load, UpdateFunc: func(_, obj any) { load(obj) }},
	})
	go informer.RunWithContext(ctx)
	klog.InfoS("Waiting for the serving certificate, which the controller issues", "secret", klog.KRef(namespace, certs.ServingSecret))
	select {
	case <-first:
		return c, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (c *servingCertificate) load(secret *corev1.Secret) bool {
	pair := certs.Pair{Cert: secret.Data[corev1.TLSCertKey], Key: secret.Data[corev1.TLSPrivateKeyKey]}
	if _, err := tls.X509KeyPair(pair.Cert, pair.Key); err != nil {
		klog.ErrorS(err, "Ignoring a serving certificate", "secret", klog.KObj(secret))
		return false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pair = pair
	for _, listener := range c.listeners {
		listener.Enqueue()
	}
	return true
}

func (c *servingCertificate) Name() string { return certs.ServingSecret }

func (c *servingCertificate) CurrentCertKeyContent() (cert, key []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.pair.Cert, c.pair.Key
}

func (c *servingCertificate) AddListener(listener dynamiccertificates.Listener) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.listeners = append(c.listeners, listener)
}
