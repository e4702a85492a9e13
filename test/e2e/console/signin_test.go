package console_test

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/oauth2-proxy/mockoidc"
	"k8s.io/client-go/util/cert"

	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/need"
)

// documented returns the block of the page on signing in that starts with a text.
func documented(start string) (string, error) {
	page, err := os.ReadFile(testenv.RepoPath("docs", "sign-in.md"))
	if err != nil {
		return "", err
	}
	for block := range strings.SplitSeq(string(page), "```") {
		if _, content, _ := strings.Cut(block, "\n"); strings.HasPrefix(content, start) {
			return strings.TrimSpace(content), nil
		}
	}
	return "", fmt.Errorf("no block of sign-in.md starts with %q", start)
}

// The issuer signs in whoever is next in its one queue, so this does not run beside the others.
func TestStaffSignInToKubectlAsDocumented(t *testing.T) {
	plugin, dir := need.Program(t, "kubectl-oidc_login"), t.TempDir()
	path := strings.Join([]string{filepath.Dir(env.KubectlCmd().Exec(t.Context()).Path), filepath.Dir(plugin), dir, os.Getenv("PATH")}, string(os.PathListSeparator))
	shell := func(start string) testenv.Cmd {
		script, err := documented(start)
		must(t, err)
		script = strings.ReplaceAll(script, "acme.kubeconfig", filepath.Join(dir, "acme.kubeconfig"))
		return env.Command("sh", "-ec", script).Env("PATH="+path, "HOME="+dir, "SSL_CERT_FILE="+issuer.caFile(), "BROWSER=xdg-open")
	}
	shell("kubectl apply -n tenant-acme").OK(t)

	// The browser is this test, to which the plugin hands the address.
	for _, opener := range []string{"xdg-open", "open"} {
		must(t, os.WriteFile(filepath.Join(dir, opener), []byte("#!/bin/sh\necho \"visit $1\" >&2\n"), 0o700))
	}
	roots, err := cert.NewPool(issuer.caFile())
	must(t, err)
	browser := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
	issuer.QueueUser(&mockoidc.MockUser{Subject: "sam", Email: "sam@example.test", EmailVerified: true, Groups: []string{"tenant-root-view"}})
	whoami := shell("kubectl --kubeconfig acme.kubeconfig").Start(t)
	page, err := browser.Get(whoami.Await(t, `visit (http://localhost:\d+\S*)`)[1])
	must(t, err)
	must(t, page.Body.Close())
	whoami.Await(t, `(?s)sam@example.test.*tenant-root-view`)

	staff := func(args ...string) testenv.Cmd {
		return env.KubectlCmd(append(args, "--kubeconfig", filepath.Join(dir, "acme.kubeconfig"))...).Env("PATH="+path, "HOME="+dir, "SSL_CERT_FILE="+issuer.caFile())
	}
	must(t, testenv.Lacking(staff("get", "postgres", "-o", "name").OK(t), "orders"))
	must(t, testenv.Lacking(staff("delete", "postgres/orders", "--dry-run=server").Fails(t), "Forbidden"))
}

func TestTheIssuerCannotNameKubernetesOwnGroups(t *testing.T) {
	t.Parallel()
	console, _ := startShared(t)
	await(t, proxied(t, console, issuer.idToken(t, acmeAdmin(), time.Hour)), orders, "credentials", "Reveal")
	master := &mockoidc.MockUser{Subject: "m", Email: "m@example.test", EmailVerified: true, Groups: []string{"system:masters"}}
	proxied(t, console, issuer.idToken(t, master, time.Hour)).Get(orders).Want(http.StatusUnauthorized)
}
