package server

import (
	"crypto/tls"
	"errors"
	"fmt"
	"slices"
	"strings"

	cliflag "k8s.io/component-base/cli/flag"
)

// TLSOptions narrows what the server negotiates. The names are those of kube-apiserver's flags.
type TLSOptions struct {
	MinVersion   string
	CipherSuites []string
}

func (o TLSOptions) validate() error {
	version, err := cliflag.TLSVersion(o.MinVersion)
	if err != nil {
		return fmt.Errorf("--tls-min-version %q: must be one of %s", o.MinVersion, strings.Join(cliflag.TLSPossibleVersions(), ", "))
	}
	suites, err := cliflag.TLSCipherSuites(o.CipherSuites)
	if err != nil {
		return fmt.Errorf("--tls-cipher-suites: %w; the secure ones are %s", err, strings.Join(cliflag.PreferredTLSCipherNames(), ", "))
	}
	if len(suites) > 0 && version < tls.VersionTLS13 && !slices.Contains(suites, tls.TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256) {
		return errors.New("--tls-cipher-suites: must include TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256, " +
			"which HTTP/2 needs with the server's ECDSA certificate, unless --tls-min-version is VersionTLS13")
	}
	return nil
}
