package console_test

import (
	"bufio"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/test/internal/consoletest"
)

func passwordOf(t *testing.T, namespace, name string) string {
	t.Helper()
	var secret corev1.Secret
	must(t, env.Client.Get(t.Context(), client.ObjectKey{Namespace: namespace, Name: "postgres-" + name + "-credentials"}, &secret))
	return string(secret.Data["password"])
}

func TestSignInByLink(t *testing.T) {
	t.Parallel()
	link := env.ConsoleURL(t)
	c := consoletest.NewClient(t, link)
	for _, path := range []string{"/", "/tenants", orders, "/t/tenant-acme/usage.csv", "/icons/postgreses", "/signin?key=wrong"} {
		c.Get(path).Want(http.StatusUnauthorized, "Open the link")
	}
	proxied(t, link, member(t, "admin", "tenant-acme")).Get(orders).Want(http.StatusUnauthorized)

	page := c.Get(link).Want(http.StatusOK, "PostgreSQL", "Databases", "A relational database")
	if page.Path != "/t/tenant-root/catalog" {
		t.Errorf("the link led to %s", page.Path)
	}
	if _, secret, _ := strings.Cut(link, "="); strings.Contains(env.Log(t, "console"), secret) {
		t.Error("the link's secret is in the log")
	}
	policy := page.Header.Get("Content-Security-Policy")
	if !strings.Contains(policy, "default-src 'none'") || strings.ContainsAny(policy, "*:") || strings.Contains(policy, "unsafe") {
		t.Errorf("policy %q", policy)
	}
	for _, host := range []string{"console.example", "localhost.example:80", "127.0.0.1.example"} {
		c.Header.Set("Host", host) // the connection still goes to loopback
		c.Get(link).Want(http.StatusForbidden, "only to localhost")
	}
	c.Header.Del("Host")
	csrf, _ := consoletest.Attribute(page.All("name", "csrf")[0], "value")
	c.Post("/signout", url.Values{"csrf": {csrf}})
	c.Get(orders).Want(http.StatusUnauthorized)
}

func TestFlagsThatAreRefused(t *testing.T) {
	t.Parallel()
	short := filepath.Join(t.TempDir(), "key")
	must(t, os.WriteFile(short, []byte("short\n"), 0o600))
	for want, args := range map[string][]string{
		"loopback only":         {"--listen=:0"},
		"must be link or token": {"--auth=none"},
		"at least 32":           {"--auth=token", "--session-key-file=" + short},
	} {
		if got := env.ChandlerCmd(append([]string{"console"}, args...)...).Fails(t); !strings.Contains(got, want) {
			t.Errorf("%s: %q, want %q", args, got, want)
		}
	}
}

func TestWritesNeedTheFormsToken(t *testing.T) {
	t.Parallel()
	c, namespace := administrator(t), env.Namespace(t)
	action, values := await(t, c, "/t/"+namespace+"/order/redises", "", "Order").Form()
	values.Set("/metadata/name", "cache")
	values.Set("do", "save")
	_, foreign := administrator(t).Get(action).Form()
	for _, token := range []string{"", foreign.Get("csrf")} {
		changed := maps.Clone(values)
		changed.Set("csrf", token)
		c.Post(action, changed).Want(http.StatusForbidden, "expired")
	}
	for header, value := range map[string]string{"Origin": "http://127.0.0.1:1", "Sec-Fetch-Site": "same-site"} {
		c.Header = http.Header{header: {value}}
		c.Post(action, values).Want(http.StatusForbidden, "cross-origin")
	}
	c.Header = http.Header{}
	if _, err := application(t, "Redis", namespace, "cache"); err == nil {
		t.Fatal("a refused request made the application")
	}
	values.Set("do", "review")
	c.Post(action, values).Want(http.StatusOK, "Review your order")
}

func TestSharedConsole(t *testing.T) {
	t.Parallel()
	key := filepath.Join(t.TempDir(), "key")
	must(t, os.WriteFile(key, []byte(strings.Repeat("k", 32)), 0o600))
	address, log := startShared(t, "--session-key-file="+key)
	viewer, reader := member(t, "view", "tenant-acme", "tenant-acme-dev"), member(t, "use", "tenant-acme")
	await(t, proxied(t, address, reader), orders, "credentials", "Reveal")
	password := passwordOf(t, "tenant-acme", "orders")

	t.Run("its account reads no tenant's data", func(t *testing.T) {
		account := env.ClientFor(t, env.As("system:serviceaccount:chandler-system:chandler-console"))
		for _, list := range []client.ObjectList{&corev1.SecretList{}, &corev1.EventList{}, &helmv2.HelmReleaseList{}, &cozyv1.WorkloadList{}} {
			if err := account.List(t.Context(), list, client.InNamespace("tenant-acme")); !apierrors.IsForbidden(err) {
				t.Errorf("%T: %v", list, err)
			}
		}
	})
	t.Run("signing in with a token", func(t *testing.T) {
		c := consoletest.NewClient(t, address)
		form := c.Get(orders).Want(http.StatusOK, "Sign in")
		for _, token := range []string{"wrong", "two words", strings.Repeat("x", 9000)} {
			form.Submit("token", token).Want(http.StatusUnauthorized, "token")
		}
		if page := form.Submit("token", " "+reader+"\n").Want(http.StatusOK, "Sign out"); page.Path != orders {
			t.Errorf("signing in led to %s", page.Path)
		}
		for _, next := range []string{"//127.0.0.1:1/", `/t/../\127.0.0.1:1`, "http://127.0.0.1:1/t/a"} {
			if page := form.Submit("token", reader, "next", next); page.Path != "/t/tenant-acme/catalog" {
				t.Errorf("next=%s led to %s", next, page.Path)
			}
		}
		c.Origin, _ = startShared(t, "--session-key-file="+key)
		c.Get(orders).Want(http.StatusOK, "Endpoints")
	})
	t.Run("behind a proxy", func(t *testing.T) {
		proxied(t, address, "wrong").Get(orders).Want(http.StatusUnauthorized)
		c := consoletest.NewClient(t, address)
		c.Header.Set("X-Forwarded-Access-Token", reader)
		c.Header.Set("Impersonate-Group", "system:masters")
		if page := c.Get(orders).Want(http.StatusOK, "postgres-orders-rw.tenant-acme.svc:5432"); strings.Contains(page.Body, "Sign out") {
			t.Error("there is no session to end, yet it is offered")
		}
		c.Get("/t/tenant-globex/apps").Want(http.StatusForbidden)
	})
	t.Run("the switcher", func(t *testing.T) {
		c := proxied(t, address, viewer)
		if got := c.Get("/tenants").Text("tenants"); got != "Search tenants tenant-acme tenant-acme-dev" {
			t.Errorf("tenants: %s", got)
		}
		if c.Get("/t/tenant-globex/apps").Want(http.StatusForbidden).Body != c.Get("/t/tenant-absent/apps").Body {
			t.Error("the answer tells whether a tenant exists")
		}
		c.Get("/t/tenant-globex/usage.csv").Want(http.StatusForbidden)
		proxied(t, address, member(t, "view")).Get("/").Want(http.StatusOK, "You have no tenant yet")
	})
	t.Run("sub-tenants' usage is offered to those who may read it", func(t *testing.T) {
		for token, want := range map[string]int{viewer: 1, reader: 0} {
			if got := len(proxied(t, address, token).Get("/t/tenant-acme/usage").All("id", "subtenants")); got != want {
				t.Errorf("%d controls, want %d", got, want)
			}
		}
	})
	t.Run("stalled sign-ins keep nobody else out", func(t *testing.T) {
		own, _ := startShared(t)
		const stalled, slots = 300, 64
		answers := make(chan string, stalled)
		for range stalled {
			conn, err := net.Dial("tcp", strings.TrimPrefix(own, "http://"))
			must(t, err)
			defer conn.Close()
			fmt.Fprint(conn, "POST /signin HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/x-www-form-urlencoded\r\nContent-Length: 99\r\n\r\ntoken=")
			go func() {
				line, _ := bufio.NewReader(conn).ReadString('\n')
				answers <- line
			}()
		}
		for range stalled - slots {
			if answer := <-answers; !strings.Contains(answer, "503") {
				t.Fatalf("a sign-in past the limit got %q", answer)
			}
		}
		proxied(t, own, reader).Get(orders).Want(http.StatusOK)
	})
	t.Run("credentials", func(t *testing.T) {
		page := proxied(t, address, reader).Get(orders)
		if strings.Contains(page.Body, password) {
			t.Error("the password is in the page before it is asked for")
		}
		if got := page.Submit().Want(http.StatusOK, password).Header.Get("Cache-Control"); got != "no-store" {
			t.Errorf("Cache-Control: %s", got)
		}
	})
	t.Run("a viewer's own requests", func(t *testing.T) {
		c := proxied(t, address, viewer)
		c.Get(orders).Want(http.StatusOK)
		// The forms are those of someone who may send them.
		c.Header.Set("Authorization", "Bearer "+member(t, "admin", "tenant-acme"))
		reveal := await(t, c, orders, "credentials", "Reveal")
		edit, order, remove := c.Get(orders+"/edit"), c.Get("/t/tenant-acme/order/redises"), c.Get(orders+"/delete")
		c.Header.Set("Authorization", "Bearer "+viewer)
		for _, page := range []*consoletest.Page{
			reveal.Submit(), edit.Submit("/spec/replicas", "9", "do", "save"), order.Submit("/metadata/name", "mine", "do", "save"), remove.Submit("name", "orders"),
		} {
			if page.Want(http.StatusForbidden); strings.Contains(page.Body, password) {
				t.Errorf("%s shows the password", page.Path)
			}
		}
	})
	said, err := os.ReadFile(log)
	must(t, err)
	for _, secret := range []string{viewer, reader, password} {
		if strings.Contains(string(said), secret) {
			t.Error("a secret is in the log")
		}
	}
}

func TestATenantsOwnKubeconfig(t *testing.T) {
	t.Parallel()
	link, _ := start(t, "--kubeconfig="+env.KubeconfigFor(t, "someone", "tenant-acme-admin"))
	c := consoletest.NewClient(t, link)
	if page := c.Get(link).Want(http.StatusOK, "Postgres", "A relational database"); page.Path != "/t/tenant-acme/catalog" {
		t.Errorf("the link led to %s", page.Path)
	}
	c.Get("/tenants?namespace=tenant-acme-dev").Want(http.StatusOK, "staging")
	await(t, c, orders, "workloads", "postgres-orders")
	c.Get(orders+"/edit").Submit("/spec/replicas", "3", "do", "review").Want(http.StatusOK, "spec.replicas was 2 becomes 3")
}
