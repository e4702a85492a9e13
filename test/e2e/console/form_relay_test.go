package console_test

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/chandler-io/chandler/test/internal/consoletest"
)

// relay is a second console, whose requests to the sandbox can be made to fail in one namespace.
type relay struct {
	link string
	// failing maps a namespace to the resource that is down in it.
	failing sync.Map
}

func startRelay(t *testing.T) *relay {
	t.Helper()
	target, err := url.Parse(env.Config.Host)
	must(t, err)
	proxy, r := httputil.NewSingleHostReverseProxy(target), &relay{}
	proxy.Transport, err = rest.TransportFor(env.Config)
	must(t, err)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if r.isDown(request.URL.Path) {
			http.Error(w, "down", http.StatusServiceUnavailable)
			return
		}
		proxy.ServeHTTP(w, request)
	}))
	t.Cleanup(server.Close)

	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	must(t, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"relay": {Server: server.URL}},
		Contexts:       map[string]*clientcmdapi.Context{"relay": {Cluster: "relay"}},
		CurrentContext: "relay",
	}, kubeconfig))
	r.link, _ = start(t, "--kubeconfig="+kubeconfig)
	return r
}

func (r *relay) signIn(t *testing.T) *consoletest.Client {
	t.Helper()
	c := consoletest.NewClient(t, r.link)
	c.Get(r.link).Want(http.StatusOK)
	return c
}

// fail takes down one resource of a namespace, such as "/quotes", in place of any other.
func (r *relay) fail(namespace, resource string) { r.failing.Store(namespace, resource) }

func (r *relay) isDown(path string) bool {
	_, rest, _ := strings.Cut(path, "/namespaces/")
	namespace, _, _ := strings.Cut(rest, "/")
	resource, found := r.failing.Load(namespace)
	return found && strings.HasPrefix(rest, namespace+resource.(string))
}
