package console_test

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/oauth2-proxy/mockoidc"
	"k8s.io/client-go/util/cert"
)

// tokenLifetime is short, so that a test can outlast a token.
const tokenLifetime = 15 * time.Second

// oidcIssuer is an identity provider on loopback that the sandbox's API server trusts.
type oidcIssuer struct {
	*mockoidc.MockOIDC
	dir string
	// serving has a certificate for loopback, whose authority is in caFile.
	serving *tls.Config
}

func startIssuer() (*oidcIssuer, error) {
	certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	if err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair(certificate, key)
	if err != nil {
		return nil, err
	}
	i := &oidcIssuer{serving: &tls.Config{Certificates: []tls.Certificate{pair}}}
	if i.MockOIDC, err = mockoidc.NewServer(nil); err != nil {
		return nil, err
	}
	i.AccessTTL, i.ClientID = tokenLifetime, "kubectl"
	if err := i.AddMiddleware(i.asRealIssuer); err != nil {
		return nil, err
	}
	mockoidc.ScopesSupported = append(mockoidc.ScopesSupported, "offline_access")
	if _, err := i.Keypair.KeyID(); err != nil { // its first call writes, with no lock
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	if i.dir, err = os.MkdirTemp("", "chandler-issuer-"); err != nil {
		return nil, err
	}
	return i, errors.Join(os.WriteFile(i.caFile(), certificate, 0o600), i.Start(tls.NewListener(listener, i.serving), i.serving.Clone()), i.writeConfig(certificate))
}

func (i *oidcIssuer) caFile() string { return filepath.Join(i.dir, "ca.crt") }

func (i *oidcIssuer) close() { _, _ = i.Server.Close(), os.RemoveAll(i.dir) }

func (i *oidcIssuer) configFile() string { return filepath.Join(i.dir, "authentication.yaml") }

// writeConfig writes the manual's file for kube-apiserver, with this issuer in it.
func (i *oidcIssuer) writeConfig(authority []byte) error {
	config, err := documented("apiVersion: apiserver.config.k8s.io/")
	if err != nil {
		return err
	}
	own := fmt.Sprintf("%s\n    certificateAuthority: %q", i.Issuer(), authority)
	return os.WriteFile(i.configFile(), []byte(strings.Replace(config, "https://id.example.com", own, 1)), 0o600)
}

// asRealIssuer takes what the mock does not: a client without a secret, and the scope openid in any place.
func (i *oidcIssuer) asRealIssuer(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.ParseForm() == nil && r.Form.Get("client_id") != "" && !r.Form.Has("client_secret") {
			r.Form.Set("client_secret", i.ClientSecret)
		}
		if others, found := strings.CutSuffix(r.Form.Get("scope"), " openid"); found {
			r.Form.Set("scope", "openid "+others)
		}
		next.ServeHTTP(w, r)
	})
}

// idToken returns a user's token, with groups, that is good for some time from now.
func (i *oidcIssuer) idToken(t *testing.T, user mockoidc.User, lifetime time.Duration) string {
	t.Helper()
	config := i.Config()
	config.AccessTTL = lifetime
	token, err := (&mockoidc.Session{User: user, Scopes: []string{"email", "groups"}}).IDToken(config, i.Keypair, time.Now())
	must(t, err)
	return token
}

// acmeAdmin returns an administrator of tenant-acme whose 200 other groups make a token of nearly 8 KiB.
func acmeAdmin() *mockoidc.MockUser {
	user := &mockoidc.MockUser{Subject: "ada", Email: "ada@example.test", EmailVerified: true, Groups: []string{"tenant-acme-admin"}}
	for i := range 200 {
		user.Groups = append(user.Groups, fmt.Sprintf("tenant-customer-%d-admin", i))
	}
	return user
}
