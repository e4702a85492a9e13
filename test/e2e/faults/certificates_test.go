package faults

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/cert"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/chandler-io/chandler/internal/certs"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/kinds"
)

const namespace = "chandler-system"

var servers = []string{"server", "server-2"}

func secret(t *testing.T, name string) (s *corev1.Secret) {
	s = &corev1.Secret{}
	testenv.Eventually(t, func() error {
		return env.Client.Get(t.Context(), client.ObjectKey{Namespace: namespace, Name: name}, s)
	})
	return s
}

// call reaches a replica as the aggregator does, over a new connection, and returns its certificate.
func call(t *testing.T, server string, proxy tls.Certificate) (*x509.Certificate, error) {
	service := &apiregistrationv1.APIService{}
	kinds.Check(t, env.Client.Get(t.Context(), client.ObjectKey{Name: "v1alpha1.apps.cozystack.io"}, service))
	roots, err := cert.NewPoolFromBytes(service.Spec.CABundle)
	kinds.Check(t, err)
	transport := &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{
		RootCAs: roots, ServerName: certs.ServiceName + "." + namespace + ".svc", Certificates: []tls.Certificate{proxy},
	}}
	req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, env.URL(server)+"/apis/apps.cozystack.io/v1alpha1/postgreses", nil)
	kinds.Check(t, err)
	req.Header.Set("X-Remote-User", "admin")
	req.Header.Set("X-Remote-Group", "system:masters")
	response, err := transport.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answers %s", server, response.Status)
	}
	return response.TLS.PeerCertificates[0], nil
}

// newProxyAuthority returns a new authority in PEM, and a client certificate from it for the aggregator's name.
func newProxyAuthority(t *testing.T, name string) ([]byte, tls.Certificate) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	kinds.Check(t, err)
	authority, err := cert.NewSelfSignedCACert(cert.Config{CommonName: "next-front-proxy-ca"}, key)
	kinds.Check(t, err)
	leaf, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, NotAfter: time.Now().Add(time.Hour), ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	}, authority, key.Public(), key)
	kinds.Check(t, err)
	encoded, err := cert.EncodeCertificates(authority)
	kinds.Check(t, err)
	return encoded, tls.Certificate{Certificate: [][]byte{leaf}, PrivateKey: key}
}

func TestCertificatesRenewWithNoFailedRequest(t *testing.T) {
	pki := func(name string) string { return filepath.Join(env.Dir, "pki", name) }
	proxy, err := tls.LoadX509KeyPair(pki("front-proxy-client.crt"), pki("front-proxy-client.key"))
	kinds.Check(t, err)
	pids := []int{env.PID(t, servers[0]), env.PID(t, servers[1])}
	// await waits for each replica to meet a condition, while every request must succeed.
	await := func(done func(server string, served *x509.Certificate) error) {
		t.Helper()
		for _, server := range servers {
			testenv.Eventually(t, func() error {
				served, err := call(t, server, proxy)
				kinds.Check(t, err)
				env.Kubectl(t, "get", "--raw", "/apis/apps.cozystack.io/v1alpha1/postgreses")
				return done(server, served)
			})
		}
	}
	renew := func() {
		old, err := call(t, servers[0], proxy)
		kinds.Check(t, err)
		kinds.Check(t, env.Client.Delete(t.Context(), secret(t, certs.ServingSecret)))
		await(func(server string, served *x509.Certificate) error {
			if served.Equal(old) {
				return fmt.Errorf("%s still has the old certificate", server)
			}
			return nil
		})
	}
	renew()

	// A new authority joins the bundle, and the certificate in use stays good.
	lost := secret(t, certs.AuthoritySecret)
	kinds.Check(t, env.Client.Delete(t.Context(), lost))
	await(func(string, *x509.Certificate) error {
		service := &apiregistrationv1.APIService{}
		kinds.Check(t, env.Client.Get(t.Context(), client.ObjectKey{Name: "v1alpha1.apps.cozystack.io"}, service))
		if !bytes.HasPrefix(service.Spec.CABundle, lost.Data[corev1.TLSCertKey]) || bytes.Count(service.Spec.CABundle, []byte("BEGIN")) != 2 {
			return fmt.Errorf("want the old and the new authority in:\n%s", service.Spec.CABundle)
		}
		return nil
	})

	authority, nextProxy := newProxyAuthority(t, proxy.Leaf.Subject.CommonName)
	if _, err := call(t, servers[0], nextProxy); err == nil {
		t.Fatal("an unknown authority's client is let in")
	}
	trusted, err := os.ReadFile(pki("front-proxy-ca.crt"))
	kinds.Check(t, err)
	kinds.Check(t, os.WriteFile(pki("front-proxy-ca.crt"), append(trusted, authority...), 0o600))
	await(func(server string, _ *x509.Certificate) error { _, err := call(t, server, nextProxy); return err })

	if env.PID(t, servers[0]) != pids[0] || env.PID(t, servers[1]) != pids[1] {
		t.Error("a server restarted")
	}
}
