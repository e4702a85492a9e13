package check

import (
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	auditv1 "k8s.io/apiserver/pkg/apis/audit/v1"

	"github.com/chandler-io/chandler/test/internal/testenv"
)

func writeFile(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file.yaml")
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

const auditPolicy = `
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules: [{level: RequestResponse, resources: [{group: apps.cozystack.io, resources: [postgreses]}]}]`

func TestAuditEventsHaveTheUserAndTheBodies(t *testing.T) {
	ns, log := env.Namespace(t), filepath.Join(t.TempDir(), "audit.log")
	restartWith(t, "server", "--audit-policy-file="+writeFile(t, auditPolicy), "--audit-log-path="+log)
	asAlice := []string{"--as=alice", "--as-group=system:masters"}
	order(ns, "audited", asAlice...).OK(t)
	wantText(t, env.Kubectl(t, append(asAlice, "get", "-n", ns, "postgres", "-o", "json")...), `"audited"`)

	testenv.Eventually(t, func() error {
		text, err := os.ReadFile(log)
		must(t, err)
		events := map[string]auditv1.Event{}
		for line := range strings.Lines(string(text)) {
			var event auditv1.Event
			if err := json.Unmarshal([]byte(line), &event); err != nil {
				return err // the line may be half written
			}
			if event.User.Username == "alice" {
				events[event.Verb] = event
			}
		}
		sent, listed := events["create"].RequestObject, events["list"].ResponseObject
		if sent == nil || listed == nil {
			return fmt.Errorf("alice's events lack a body: %+v", events)
		}
		return errors.Join(testenv.Lacking(string(sent.Raw), `"name":"audited"`), testenv.Lacking(string(listed.Raw), `"name":"audited"`))
	})
}

// handshake connects to the server with one version of TLS and, if any are given, only those suites.
func handshake(t *testing.T, version uint16, suites ...uint16) error {
	t.Helper()
	address, err := url.Parse(env.URL("server"))
	must(t, err)
	// What is negotiated is under test, and not who answers.
	config := &tls.Config{InsecureSkipVerify: true, MinVersion: version, MaxVersion: version, CipherSuites: suites}
	connection, err := tls.Dial("tcp", address.Host, config)
	if err != nil {
		return err
	}
	return connection.Close()
}

func TestTLSCanBeNarrowed(t *testing.T) {
	const allowed, other = tls.TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256, tls.TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384
	must(t, handshake(t, tls.VersionTLS12, other))

	restartWith(t, "server", "--tls-cipher-suites="+tls.CipherSuiteName(allowed))
	must(t, handshake(t, tls.VersionTLS12, allowed))
	wantText(t, fmt.Sprint(handshake(t, tls.VersionTLS12, other)), "handshake failure")

	env.Restart(t, "server", "--tls-min-version=VersionTLS13")
	awaitAPI(t)
	must(t, handshake(t, tls.VersionTLS13))
	wantText(t, fmt.Sprint(handshake(t, tls.VersionTLS12)), "protocol version not supported")
}

func TestBadServerFlagsAreRefusedByName(t *testing.T) {
	policy := "--audit-policy-file=" + writeFile(t, auditPolicy)
	for want, flags := range map[string][]string{
		`--tls-min-version "1.3": must be one of`:           {"--tls-min-version=1.3"},
		"--tls-cipher-suites: Cipher suite RC5":             {"--tls-cipher-suites=RC5"},
		"--tls-cipher-suites: must include":                 {"--tls-cipher-suites=TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256"},
		"--audit-policy-file: is needed":                    {"--audit-log-path=-"},
		"--audit-policy-file: needs --audit-log-path":       {policy},
		"--audit-policy-file: failed to read":               {"--audit-log-path=-", "--audit-policy-file=" + filepath.Join(t.TempDir(), "absent")},
		"invalid audit log format xml":                      {policy, "--audit-log-path=-", "--audit-log-format=xml"},
		`--skip-admission-webhook "a.example.com": must be`: {"--skip-admission-webhook=a.example.com"},
	} {
		wantText(t, testenv.Command(env.Binary, append([]string{"server"}, flags...)...).Fails(t), want)
	}
}
