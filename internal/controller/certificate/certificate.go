// Package certificate keeps the server's certificate and its authority in their Secrets.
package certificate

import (
	"context"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/cert"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/chandler-io/chandler/internal/certs"
	"github.com/chandler-io/chandler/internal/controller/events"
	"github.com/chandler-io/chandler/internal/controller/single"
)

// Setup adds the reconciler to a manager.
func Setup(mgr ctrl.Manager, namespace string, serving ServingSecret) error {
	authority, err := single.Watch(mgr, &corev1.Secret{}, namespace, certs.AuthoritySecret)
	if err != nil {
		return err
	}
	return ctrl.NewControllerManagedBy(mgr).Named("certificate").WithOptions(single.Backoff()).
		WatchesRawSource(single.AtStart).WatchesRawSource(authority.Changes()).WatchesRawSource(serving.Changes()).
		Complete(&reconciler{client: mgr.GetClient(), events: events.NewRecorder(mgr), namespace: namespace})
}

type reconciler struct {
	client    client.Client
	events    events.Recorder
	namespace string
}

func (r *reconciler) Reconcile(ctx context.Context, _ ctrl.Request) (ctrl.Result, error) {
	authority, err := r.read(ctx, certs.AuthoritySecret)
	if err != nil {
		return ctrl.Result{}, err
	}
	serving, err := r.read(ctx, certs.ServingSecret)
	if err != nil {
		return ctrl.Result{}, err
	}
	state, err := certs.Renew(certs.State{Authority: pair(authority), Serving: pair(serving), Bundle: serving.Data[certs.BundleKey]}, r.namespace, time.Now())
	if err != nil {
		return ctrl.Result{}, err
	}
	// The authority goes first, so that no certificate is ever signed by a key that was then lost.
	if err := r.write(ctx, authority, data(state.Authority)); err != nil {
		return ctrl.Result{}, err
	}
	served := data(state.Serving)
	served[certs.BundleKey] = state.Bundle
	return ctrl.Result{RequeueAfter: certs.TrustDelay}, r.write(ctx, serving, served)
}

func pair(secret *corev1.Secret) certs.Pair {
	return certs.Pair{Cert: secret.Data[corev1.TLSCertKey], Key: secret.Data[corev1.TLSPrivateKeyKey]}
}

func data(pair certs.Pair) map[string][]byte {
	return map[string][]byte{corev1.TLSCertKey: pair.Cert, corev1.TLSPrivateKeyKey: pair.Key}
}

// read returns a Secret, or one ready to create. It uses no cache, where a new authority might still be missing.
func (r *reconciler) read(ctx context.Context, name string) (*corev1.Secret, error) {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: r.namespace, Name: name}, Type: corev1.SecretTypeTLS}
	return secret, client.IgnoreNotFound(r.client.Get(ctx, client.ObjectKeyFromObject(secret), secret))
}

func (r *reconciler) write(ctx context.Context, secret *corev1.Secret, data map[string][]byte) error {
	if maps.EqualFunc(secret.Data, data, slices.Equal) {
		return nil
	}
	ctrl.LoggerFrom(ctx).Info("Storing a certificate", "secret", secret.Name)
	old := secret.Data[corev1.TLSCertKey]
	secret.Data = data
	var err error
	if secret.ResourceVersion == "" {
		err = r.client.Create(ctx, secret)
	} else {
		err = r.client.Update(ctx, secret)
	}
	if err != nil {
		return err
	}
	return r.record(secret, old)
}

// record records an Event if a Secret that has just been stored has another certificate than old.
func (r *reconciler) record(secret *corev1.Secret, old []byte) error {
	if slices.Equal(old, secret.Data[corev1.TLSCertKey]) {
		return nil // only the bundle has changed
	}
	chain, err := cert.ParseCertsPEM(secret.Data[corev1.TLSCertKey])
	if err != nil {
		return err
	}
	reason := events.CertificateRenewed
	if len(old) == 0 {
		reason = events.CertificateIssued
	}
	r.events.Record(secret, reason, "The new certificate of %s is valid until %s.", chain[0].Subject.CommonName, chain[0].NotAfter.Format(time.RFC3339))
	return nil
}
