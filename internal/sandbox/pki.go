package sandbox

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/keyutil"

	"github.com/chandler-io/chandler/internal/sandbox/layout"
	"github.com/chandler-io/chandler/internal/sandbox/node"
)

const (
	credentialLifetime = 10 * 365 * 24 * time.Hour
	frontProxyUser     = "front-proxy-client"
)

// keyPair is a certificate and its key.
type keyPair struct {
	cert *x509.Certificate
	key  *ecdsa.PrivateKey
}

// ensurePKI makes the control plane's keys once. They are kept, so that credentials outlast a restart.
func ensurePKI(dir layout.Dir) error {
	// This key is written last, and so marks a complete set.
	tokenKey := dir.Path("pki", "service-account.key")
	if _, err := os.Stat(tokenKey); err == nil {
		return nil
	}
	ca, err := issue(dir, "ca", pkix.Name{CommonName: "sandbox-ca"}, nil)
	if err != nil {
		return err
	}
	proxyCA, err := issue(dir, "front-proxy-ca", pkix.Name{CommonName: "sandbox-front-proxy-ca"}, nil)
	if err != nil {
		return err
	}
	_, servingErr := issue(dir, "serving", pkix.Name{CommonName: "localhost"}, ca)
	_, adminErr := issue(dir, "admin", pkix.Name{CommonName: "admin", Organization: []string{"system:masters"}}, ca)
	_, proxyErr := issue(dir, frontProxyUser, pkix.Name{CommonName: frontProxyUser}, proxyCA)
	key, keyErr := keyutil.MakeEllipticPrivateKeyPEM()
	if err := errors.Join(servingErr, adminErr, proxyErr, keyErr); err != nil {
		return err
	}
	return layout.WriteFile(tokenKey, key)
}

// issue writes NAME.crt and NAME.key. Without an issuer it makes a certificate authority.
func issue(dir layout.Dir, name string, subject pkix.Name, issuer *keyPair) (*keyPair, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		Subject:               subject,
		NotBefore:             time.Now().Add(-time.Hour),
		NotAfter:              time.Now().Add(credentialLifetime),
		KeyUsage:              x509.KeyUsageDigitalSignature,
		BasicConstraintsValid: true,
	}
	if issuer == nil {
		template.IsCA = true
		template.KeyUsage |= x509.KeyUsageCertSign
		issuer = &keyPair{cert: template, key: key}
	} else {
		template.ExtKeyUsage = []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth}
		template.DNSNames = []string{"localhost", "kubernetes", "kubernetes.default", "kubernetes.default.svc", "kubernetes.default.svc.cluster.local"}
		template.IPAddresses = []net.IP{net.ParseIP(loopback), net.ParseIP(node.APIServiceAddress)}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, issuer.cert, key.Public(), issuer.key)
	if err != nil {
		return nil, err
	}
	cert, certErr := x509.ParseCertificate(der)
	keyPEM, keyErr := keyutil.MarshalPrivateKeyToPEM(key)
	return &keyPair{cert: cert, key: key}, errors.Join(certErr, keyErr,
		layout.WriteFile(dir.Path("pki", name+".key"), keyPEM),
		layout.WriteFile(dir.Path("pki", name+".crt"), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})),
	)
}

// writeKubeconfig writes a kubeconfig that needs no other file.
func (s *sandbox) writeKubeconfig(path, namespace string, user *clientcmdapi.AuthInfo) error {
	const name = "chandler-sandbox"
	config := clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{
			name: {Server: s.endpoints[layout.APIServer].URL, CertificateAuthority: s.pki("ca.crt")},
		},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: user},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name, Namespace: namespace}},
		CurrentContext: name,
	}
	if err := clientcmdapi.FlattenConfig(&config); err != nil {
		return err
	}
	content, err := clientcmd.Write(config)
	if err != nil {
		return err
	}
	return layout.WriteFile(path, content)
}

func (s *sandbox) pki(file string) string { return s.dir.Path("pki", file) }

// kubeconfigOf is the kubeconfig that the sandbox wrote for one of its own users.
func (s *sandbox) kubeconfigOf(user string) string { return s.dir.Path("config", user+".kubeconfig") }
