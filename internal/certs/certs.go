// Package certs issues and renews the server's certificate. It talks to no cluster.
package certs

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"slices"
	"time"

	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// Where certificates are kept and used, in Chandler's namespace.
const (
	// ServiceName is the Service in front of the server.
	ServiceName = "chandler-server"
	// ServingSecret holds the server's certificate and key, and the authorities to trust under BundleKey.
	ServingSecret = "chandler-server-tls"
	// AuthoritySecret holds the authority's key, which the server cannot read.
	AuthoritySecret = "chandler-ca"
	// BundleKey is the key of the CA bundle in ServingSecret.
	BundleKey = "ca.crt"
)

const (
	authorityLife = 10 * 365 * 24 * time.Hour
	servingLife   = 90 * 24 * time.Hour
	clockSkew     = time.Hour
	// TrustDelay is how long a new authority is in the bundle before it replaces a certificate that still works.
	TrustDelay = 10 * time.Minute
)

// Pair is a certificate and its key, in PEM.
type Pair struct {
	Cert, Key []byte
}

// State is all that is stored. Any part of it may be missing or damaged.
type State struct {
	Authority, Serving Pair
	Bundle             []byte
}

// Renew returns the state that should be stored at the given time: the same one, unless something is
// missing or has used two thirds of its life. An authority stays in the bundle until it expires.
func Renew(state State, namespace string, now time.Time) (State, error) {
	host := ServiceName + "." + namespace + ".svc"
	var err error
	if authority := state.Authority.parse(); authority == nil || !authority.Leaf.IsCA || due(authority.Leaf, now) {
		if state.Authority, err = issue(&x509.Certificate{
			Subject: pkix.Name{CommonName: "chandler-ca"}, IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
		}, nil, now, authorityLife); err != nil {
			return state, err
		}
	}
	authority := state.Authority.parse()

	trusted, _ := cert.ParseCertsPEM(state.Bundle)
	trusted = slices.DeleteFunc(trusted, func(c *x509.Certificate) bool { return now.After(c.NotAfter) })
	if !slices.ContainsFunc(trusted, authority.Leaf.Equal) {
		trusted = append(trusted, authority.Leaf)
	}
	if state.Bundle, err = cert.EncodeCertificates(trusted...); err != nil {
		return state, err
	}

	if serving := state.Serving.parse(); serving != nil && verifies(serving.Leaf, state.Bundle, host, now) {
		settling := now.Before(authority.Leaf.NotBefore.Add(clockSkew + TrustDelay))
		current := serving.Leaf.CheckSignatureFrom(authority.Leaf) == nil
		if current && !due(serving.Leaf, now) || !current && settling {
			return state, nil
		}
	}
	state.Serving, err = issue(&x509.Certificate{
		Subject: pkix.Name{CommonName: ServiceName}, DNSNames: []string{host},
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}, authority, now, servingLife)
	return state, err
}

func (p Pair) parse() *tls.Certificate {
	parsed, err := tls.X509KeyPair(p.Cert, p.Key)
	if err != nil {
		return nil
	}
	return &parsed
}

func due(c *x509.Certificate, now time.Time) bool {
	return now.After(c.NotAfter.Add(-c.NotAfter.Sub(c.NotBefore) / 3))
}

func verifies(c *x509.Certificate, bundle []byte, host string, now time.Time) bool {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(bundle)
	_, err := c.Verify(x509.VerifyOptions{Roots: roots, DNSName: host, CurrentTime: now})
	return err == nil
}

// issue makes a certificate with a new key. With no issuer it signs itself.
func issue(template *x509.Certificate, issuer *tls.Certificate, now time.Time, life time.Duration) (Pair, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return Pair{}, err
	}
	template.NotBefore, template.NotAfter = now.Add(-clockSkew), now.Add(life)
	if issuer == nil {
		issuer = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, issuer.Leaf, key.Public(), issuer.PrivateKey)
	if err != nil {
		return Pair{}, err
	}
	var pair Pair
	if pair.Cert, err = cert.EncodeCertificates(&x509.Certificate{Raw: der}); err != nil {
		return Pair{}, err
	}
	pair.Key, err = keyutil.MarshalPrivateKeyToPEM(key)
	return pair, err
}
