package console_test

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/util/cert"

	"github.com/chandler-io/chandler/test/internal/consoletest"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/need"
)

// ingress serves TLS in front of one address, with nginx's default limits on headers. It returns a browser for it.
func ingress(t *testing.T, network, address string) *consoletest.Client {
	t.Helper()
	const responseHeaders, requestHeader = 4 << 10, 8 << 10
	proxy := &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetXForwarded()
			r.Out.URL.Scheme, r.Out.URL.Host = "http", r.In.Host
		},
		Transport: &http.Transport{MaxResponseHeaderBytes: responseHeaders, DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, address)
		}},
	}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if len(r.Header.Get("Cookie")) > requestHeader {
			http.Error(w, "the cookies are too large", http.StatusBadRequest)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	server.TLS = issuer.serving
	server.StartTLS()
	t.Cleanup(server.Close)
	roots, err := cert.NewPool(issuer.caFile())
	must(t, err)
	return consoletest.NewClient(t, server.URL).Via(&http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}})
}

// documentedFlags returns the flags of oauth2-proxy from the manual, for a shell, with other values for some.
func documentedFlags(t *testing.T, values map[string]string) string {
	t.Helper()
	command, err := documented("oauth2-proxy ")
	must(t, err)
	flags := strings.TrimPrefix(command, "oauth2-proxy ")
	for name, value := range values {
		flag := regexp.MustCompile("--" + name + `=\S+`)
		if !flag.MatchString(flags) {
			t.Fatalf("the documented command has no --%s: %s", name, flags)
		}
		flags = flag.ReplaceAllLiteralString(flags, fmt.Sprintf("--%s='%s'", name, value))
	}
	return flags
}

// serveSocket runs a program, and waits until it listens on a Unix socket.
func serveSocket(t *testing.T, socket string, command testenv.Cmd) {
	t.Helper()
	logPath := background(t, command)
	said := func() []byte {
		text, _ := os.ReadFile(logPath)
		return text
	}
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("%s\n%s", command, said())
		}
	})
	testenv.Eventually(t, func() error {
		conn, err := net.Dial("unix", socket)
		if err != nil {
			return err
		}
		return conn.Close()
	})
}

// behindOAuth2Proxy runs the documented command in front of a console, and returns a browser for it.
func behindOAuth2Proxy(t *testing.T, program, redis, console string) *consoletest.Client {
	t.Helper()
	dir, err := os.MkdirTemp("", "proxy-") // t.TempDir can be too long for a socket's path
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	in := func(name string) string { return filepath.Join(dir, name) }
	must(t, os.WriteFile(in("client-secret"), []byte(issuer.ClientSecret), 0o600))
	must(t, os.WriteFile(in("cookie-secret"), fmt.Appendf(nil, "%x", rand.Text()[:16]), 0o600))
	serveSocket(t, in("redis"), testenv.Command(redis, "--port", "0", "--unixsocket", in("redis"), "--dir", dir))

	browser := ingress(t, "unix", in("proxy"))
	flags := documentedFlags(t, map[string]string{
		"http-address": "unix://" + in("proxy"), "upstream": console, "redis-connection-url": "unix://" + in("redis"),
		"oidc-issuer-url": issuer.Issuer(), "client-id": issuer.ClientID, "redirect-url": browser.Origin + "/oauth2/callback",
		"client-secret-file": in("client-secret"), "cookie-secret-file": in("cookie-secret"), "cookie-refresh": "2s",
	})
	serveSocket(t, in("proxy"), testenv.Command("sh", "-c", `exec "$0" --provider-ca-file="$1" `+flags, program, issuer.caFile()))
	return browser
}

func TestTheDocumentedOAuth2Proxy(t *testing.T) {
	t.Parallel()
	program, redis := need.Program(t, "oauth2-proxy"), need.Program(t, "redis-server")
	console, _ := startShared(t)
	await(t, proxied(t, console, issuer.idToken(t, acmeAdmin(), time.Hour)), orders, "credentials", "Reveal")
	browser := behindOAuth2Proxy(t, program, redis, console)
	browser.Get(orders).Want(http.StatusForbidden, "Sign in with OpenID Connect")

	issuer.QueueUser(acmeAdmin())
	page := browser.Get("/oauth2/start?rd="+url.QueryEscape(orders)).Want(http.StatusOK, "ada@example.test", "Reveal")
	browser.Header.Set("Origin", browser.Origin)
	page.Submit().Want(http.StatusOK, passwordOf(t, "tenant-acme", "orders"))

	// Once a later token has expired, so has every one that the proxy has had.
	later := proxied(t, console, issuer.idToken(t, acmeAdmin(), tokenLifetime))
	testenv.Eventually(t, func() error {
		if status := later.Get(orders).Status; status != http.StatusUnauthorized {
			return fmt.Errorf("a token that is to expire gets the status %d", status)
		}
		return nil
	})
	browser.Get(orders).Want(http.StatusOK, "ada@example.test")

	browser.Get("/oauth2/sign_out")
	browser.Get(orders).Want(http.StatusForbidden, "Sign in with OpenID Connect")
}

func TestALongTokenSignsInThroughAnIngress(t *testing.T) {
	t.Parallel()
	console, _ := startShared(t)
	token := issuer.idToken(t, acmeAdmin(), time.Hour)
	if len(token) < 7<<10 {
		t.Fatalf("the token has only %d bytes", len(token))
	}
	await(t, proxied(t, console, token), orders, "credentials", "Reveal")
	browser := ingress(t, "tcp", strings.TrimPrefix(console, "http://"))
	browser.Get(orders).Want(http.StatusOK, "Sign in").Submit("token", token).Want(http.StatusOK, "ada@example.test", "Reveal")
}
