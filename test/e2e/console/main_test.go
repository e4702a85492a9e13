package console_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/chandler-io/chandler/test/internal/consoletest"
	"github.com/chandler-io/chandler/test/internal/testenv"
)

var (
	env    *testenv.Env
	issuer *oidcIssuer
)

// The demonstration brings tenant-acme with Postgres orders, its sub-tenant, tenant-globex, prices and past usage.
func TestMain(m *testing.M) {
	var err error
	if issuer, err = startIssuer(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	code := testenv.Main(m, &env, testenv.Options{Demo: true, Args: map[string][]string{
		"kube-apiserver": {"--authentication-config=" + issuer.configFile()},
		"controller":     {"--catalog-values=oidcIssuer=" + issuer.Issuer() + ",oidcClientID=" + issuer.ClientID},
	}})
	issuer.close()
	os.Exit(code)
}

const orders = "/t/tenant-acme/apps/postgreses/orders"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// administrator signs in to the sandbox's own console.
func administrator(t *testing.T) *consoletest.Client {
	t.Helper()
	c := consoletest.NewClient(t, env.ConsoleURL(t))
	c.Get(env.ConsoleURL(t)).Want(http.StatusOK)
	return c
}

func background(t *testing.T, command testenv.Cmd) (logPath string) {
	t.Helper()
	return consoletest.Background(t, command)
}

func start(t *testing.T, args ...string) (address, logPath string) {
	t.Helper()
	return consoletest.Start(t, env, args...)
}

func startShared(t *testing.T, args ...string) (address, logPath string) {
	t.Helper()
	return consoletest.StartShared(t, env, args...)
}

func member(t *testing.T, role string, namespaces ...string) string {
	t.Helper()
	return consoletest.Member(t, env, role, namespaces...)
}

// proxied returns a client whose requests carry a token, as behind an authenticating proxy.
func proxied(t *testing.T, address, token string) *consoletest.Client {
	c := consoletest.NewClient(t, address)
	c.Header.Set("Authorization", "Bearer "+token)
	return c
}

// await opens a page until it is served and the element with this id shows a text.
func await(t *testing.T, c *consoletest.Client, path, id, text string) (page *consoletest.Page) {
	t.Helper()
	testenv.Eventually(t, func() error {
		if page = c.Get(path); page.Status != http.StatusOK || !strings.Contains(page.Text(id), text) {
			return fmt.Errorf("%s: status %d, and no %q in #%s of: %.2000s", path, page.Status, text, id, page.Text(""))
		}
		return nil
	})
	return page
}

func application(t *testing.T, kind, namespace, name string) (*unstructured.Unstructured, error) {
	app := &unstructured.Unstructured{}
	app.SetAPIVersion("apps.cozystack.io/v1alpha1")
	app.SetKind(kind)
	return app, env.Client.Get(t.Context(), client.ObjectKey{Namespace: namespace, Name: name}, app)
}

func wantSpec(t *testing.T, kind, namespace, name, spec string) *unstructured.Unstructured {
	t.Helper()
	app, err := application(t, kind, namespace, name)
	must(t, err)
	want, err := yaml.YAMLToJSON([]byte(spec))
	must(t, err)
	got, err := json.Marshal(app.Object["spec"])
	must(t, err)
	if diff := cmp.Diff(string(want), string(got)); diff != "" {
		t.Fatalf("spec (-want +got):\n%s", diff)
	}
	return app
}

// define adds a kind whose chart has one template. Its plural is its name and an s; the rest is YAML of
// spec.application and of spec.
func define(t *testing.T, kind, name, template, versions, spec string) {
	t.Helper()
	repo := env.ChartRepository(t, "chandler-system")
	repo.Add(t, testenv.Chart{Name: name, Version: "1.0.0", Files: map[string]string{"templates/all.yaml": template}})
	env.Apply(t, "", fmt.Sprintf(`
apiVersion: cozystack.io/v1alpha1
kind: ApplicationDefinition
metadata: {name: %[2]s}
spec: {
  application: {kind: %[1]s, plural: %[2]ss, %[4]s},
  release: {prefix: %[2]s-, values: {fixed: 1}, chart: {name: %[2]s, sourceRef: {kind: HelmRepository, name: %[3]s, namespace: chandler-system}}},
  %[5]s }`, kind, name, repo.Name, versions, spec))
	testenv.Eventually(t, func() error {
		if _, err := application(t, kind, "default", "absent"); !apierrors.IsNotFound(err) {
			return fmt.Errorf("%s is not served: %w", kind, err)
		}
		return nil
	})
}

// create makes an application named one. The rest is YAML of its metadata and its spec.
func create(t *testing.T, kind, namespace, metadata, spec string) {
	t.Helper()
	raw, err := yaml.YAMLToJSON(fmt.Appendf(nil, "{apiVersion: apps.cozystack.io/v1alpha1, kind: %s, metadata: {name: one, namespace: %s, %s}, spec: %s}", kind, namespace, metadata, spec))
	must(t, err)
	app := &unstructured.Unstructured{}
	must(t, app.UnmarshalJSON(raw))
	must(t, env.Client.Create(t.Context(), app))
}

func patch(t *testing.T, object client.Object, merge string) {
	t.Helper()
	must(t, env.Client.Patch(t.Context(), object, client.RawPatch(types.MergePatchType, []byte(merge))))
}
