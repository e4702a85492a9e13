package testenv

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/chandler-io/chandler/internal/kube/manifest"
	"github.com/chandler-io/chandler/internal/kube/scheme"
	"github.com/chandler-io/chandler/internal/sandbox/layout"
)

func newClient(config *rest.Config) (client.WithWatch, error) {
	return client.NewWithWatch(config, client.Options{Scheme: scheme.New()})
}

func (e *Env) connect() (err error) {
	log.SetLogger(logr.Discard())
	if e.Config, err = clientcmd.BuildConfigFromFlags("", e.Kubeconfig); err != nil {
		return err
	}
	e.Config.QPS = -1
	if e.Client, err = newClient(e.Config); err != nil {
		return err
	}
	e.prober, err = layout.NewProber(e.dir)
	return errors.Join(err, layout.ReadJSON(e.dir.EndpointsFile(), &e.endpoints))
}

// As returns a configuration that impersonates a user.
func (e *Env) As(user string, groups ...string) *rest.Config {
	config := rest.CopyConfig(e.Config)
	config.Impersonate = rest.ImpersonationConfig{UserName: user, Groups: groups}
	return config
}

// ClientFor returns a client like Env.Client for another configuration.
func (e *Env) ClientFor(t testing.TB, config *rest.Config) client.WithWatch {
	t.Helper()
	c, err := newClient(config)
	must(t, err)
	return c
}

// KubeconfigFor returns the path of a kubeconfig that impersonates a user.
func (e *Env) KubeconfigFor(t testing.TB, user string, groups ...string) string {
	t.Helper()
	config, err := clientcmd.LoadFromFile(e.Kubeconfig)
	must(t, err)
	for _, info := range config.AuthInfos {
		info.Impersonate, info.ImpersonateGroups = user, groups
	}
	path := filepath.Join(t.TempDir(), "kubeconfig")
	must(t, clientcmd.WriteToFile(*config, path))
	return path
}

// Token returns a token for a ServiceAccount, which it creates if need be.
func (e *Env) Token(t testing.TB, namespace, name string) string {
	t.Helper()
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	must(t, client.IgnoreAlreadyExists(e.Client.Create(t.Context(), account)))
	request := &authenticationv1.TokenRequest{}
	must(t, e.Client.SubResource("token").Create(t.Context(), account, request))
	return request.Status.Token
}

// Namespace creates a namespace that is ready for pods. It stays until the sandbox ends.
func (e *Env) Namespace(t testing.TB) string {
	t.Helper()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "test-"}}
	must(t, e.Client.Create(t.Context(), namespace))
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: namespace.Name, Name: "default"}}
	must(t, client.IgnoreAlreadyExists(e.Client.Create(t.Context(), account)))
	return namespace.Name
}

// Apply applies YAML documents on the server side. Objects that need a namespace and name none get the given one.
func (e *Env) Apply(t testing.TB, namespace, yaml string) {
	t.Helper()
	docs, err := manifest.Read("manifest", strings.NewReader(yaml))
	must(t, err)
	for _, doc := range docs {
		object := &unstructured.Unstructured{}
		must(t, object.UnmarshalJSON(doc.JSON))
		namespaced, err := e.Client.IsObjectNamespaced(object)
		must(t, err)
		if namespaced && object.GetNamespace() == "" {
			object.SetNamespace(namespace)
		}
		must(t, e.Client.Apply(t.Context(), client.ApplyConfigurationFromUnstructured(object), client.FieldOwner("test"), client.ForceOwnership))
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	noteInputs()
	if err != nil {
		t.Fatal(err)
	}
}
