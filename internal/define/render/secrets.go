package render

import (
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/chandler-io/chandler/internal/values"
)

var (
	// privateText matches private keys in the forms of PEM, OpenPGP, PuTTY, age, WireGuard and kubeconfigs.
	privateText = regexp.MustCompile(`BEGIN [A-Z0-9 ]*PRIVATE KEY|PuTTY-User-Key-File|AGE-SECRET-KEY-1|(?m:^\s*PrivateKey\s*=\s*\S)|client-key-data"?:\s*"?\w`)
	// privateFile matches the names that programs give to files of private keys.
	privateFile = regexp.MustCompile(`(?i)(^|[._-])(tls|ca|ssl|server|client)[._-]key(\.pem)?$|private[._-]?key|(^|[._-])key\.pem$|\.(p12|pfx|jks|keytab)$|^id_(rsa|dsa|ecdsa|ed25519)$`)
	// notKeyItself matches names that only mention a key.
	notKeyItself = regexp.MustCompile(`(?i)trust|(password|passphrase|path|file|id)$`)
	jsonWebKey   = regexp.MustCompile(`(?s)"kty"\s*:.*"d"\s*:|"d"\s*:.*"kty"\s*:`)
	dockerLogin  = regexp.MustCompile(`(?s)"auths"\s*:\s*\{.*"(auth|password)"\s*:`)
	longBase64   = regexp.MustCompile(`[A-Za-z0-9+/]{60,}={0,2}`)
)

// WhyHide says why tenants should not read a Secret, or returns nothing.
func (b *Bench) WhyHide(secret Object) string {
	return whyHideSecret(secret, platformSecrets(b.Fixed))
}

func whyHideSecret(o Object, platformSecrets []string) string {
	data := o.SecretData()
	for _, key := range slices.Sorted(maps.Keys(data)) {
		if what := privateContent(key, data[key]); what != "" {
			return fmt.Sprintf("it holds %s, in %s", what, key)
		}
	}
	// These types say what is not there to be seen yet, or has no form to know it by.
	switch kind := corev1.SecretType(o.Text("type")); kind {
	case corev1.SecretTypeServiceAccountToken, corev1.SecretTypeDockercfg, corev1.SecretTypeDockerConfigJson, corev1.SecretTypeBootstrapToken:
		return fmt.Sprintf("its type is %s", kind)
	case corev1.SecretTypeTLS, corev1.SecretTypeSSHAuth:
		if data[corev1.TLSCertKey] == "" || data[corev1.TLSPrivateKeyKey] != "" {
			return fmt.Sprintf("its type is %s", kind)
		}
	}
	contents := slices.AppendSeq(slices.Collect(maps.Values(data)), maps.Values(o.StringMap("data")))
	for _, secret := range platformSecrets {
		if slices.ContainsFunc(contents, func(content string) bool { return strings.Contains(content, secret) }) {
			return "it holds a value that the platform fixes"
		}
	}
	return ""
}

// privateContent names what an entry of a Secret holds, if that is more than a login to the application.
func privateContent(key, content string) string {
	// What a tenant has put there is no secret from it.
	namedSo := privateFile.MatchString(key) && !notKeyItself.MatchString(key) && content != "" && !strings.Contains(content, Marker)
	switch {
	case namedSo || holdsPrivateKey(content):
		return "a private key"
	case dockerLogin.MatchString(content):
		return "a registry login"
	}
	for _, encoded := range longBase64.FindAllString(content, -1) {
		if decoded, err := base64.StdEncoding.DecodeString(encoded); err == nil && holdsPrivateKey(string(decoded)) {
			return "a private key"
		}
	}
	return ""
}

func holdsPrivateKey(content string) bool {
	if privateText.MatchString(content) || jsonWebKey.MatchString(content) {
		return true
	}
	_, notPKCS8 := x509.ParsePKCS8PrivateKey([]byte(content))
	_, notPKCS1 := x509.ParsePKCS1PrivateKey([]byte(content))
	_, notEC := x509.ParseECPrivateKey([]byte(content))
	return notPKCS8 == nil || notPKCS1 == nil || notEC == nil
}

var (
	sensitivePath = regexp.MustCompile(`(?i)pass|secret|token|key|credential|licen[cs]e|dsn|ur[il]$|connection`)
	// publicKey matches the keys that name a user or an object, even where they stand among secrets.
	publicKey = regexp.MustCompile(`(?i)(user|name)$`)
)

// platformSecrets returns the fixed values that tenants should not read.
func platformSecrets(fixed map[string]any) []string {
	var secrets []string
	var collect func(at values.Path, v any)
	collect = func(at values.Path, v any) {
		switch v := v.(type) {
		case nil, bool:
		case map[string]any:
			for key, inner := range v {
				collect(at.Child(key), inner)
			}
		case []any:
			for _, item := range v {
				collect(at, item)
			}
		default:
			if text := fmt.Sprint(v); text != "" && sensitivePath.MatchString(at.String()) && !publicKey.MatchString(at.String()) {
				secrets = append(secrets, text)
			}
		}
	}
	collect(nil, fixed)
	return secrets
}
