// Package sample fills a sandbox with a small platform, and lists what an upgrade or a restore of it must not change.
package sample

import (
	_ "embed"
	"fmt"
	"strings"
	"testing"

	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/apps"
)

const (
	// Tenant is the namespace that holds the applications.
	Tenant = "tenant-acme"
	// SubTenant is the namespace of a tenant below it.
	SubTenant = "tenant-acme-dev"
	root      = "tenant-root"
)

var (
	//go:embed platform.yaml
	platformObjects string
	//go:embed tenant.yaml
	tenantObjects string
)

var queueChart = testenv.Chart{Name: "queue", Version: "1.0.0", Files: map[string]string{"templates/settings.yaml": `
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  size: {{ .Values.size | quote }}
  region: {{ .Values.region | quote }}
`}}

// Fill creates two tenants, a kind with two versions, a CRD with a ConversionPolicy, prices and the Applications.
// It returns once they are Ready. The kind's chart is served until the end of the test.
func Fill(t testing.TB, env *testenv.Env) {
	t.Helper()
	charts := env.ChartRepository(t, root)
	charts.Add(t, queueChart)
	env.Apply(t, root, fmt.Sprintf(
		"{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, metadata: {name: queues}, spec: {url: %q, interval: 1h}}", charts.URL))
	env.Apply(t, root, platformObjects)

	apps.Order(t, env, "Tenant", root, "acme", "{quota: {cpu: 16}}").WaitReady(t)
	apply(t, env, "{apiVersion: apps.cozystack.io/v1alpha1, kind: Tenant, metadata: {name: dev}, spec: {}}")
	db, err := apps.Order(t, env, "Postgres", Tenant, "db", "{replicas: 2, users: [{name: shop}], databases: [{name: orders, owner: shop}]}").Get(t)
	if err != nil {
		t.Fatal(err)
	}
	env.Kubectl(t, "wait", "--timeout=2m", "--for=condition=Established", "applicationdefinition/queue")
	testenv.Eventually(t, func() error {
		return testenv.Lacking(env.Kubectl(t, "get", "crd", "crontabs.example.com", "-o", "jsonpath={.spec.conversion.strategy}"), "Webhook")
	})
	apply(t, env, strings.ReplaceAll(tenantObjects, "OWNER", string(db.UID)))
	WaitReady(t, env)
}

// apply tries until kube-apiserver serves the objects' kinds.
func apply(t testing.TB, env *testenv.Env, objects string) {
	t.Helper()
	Output(t, env.KubectlCmd("apply", "-n", Tenant, "-f", "-").Stdin(objects))
}

// Output runs a command until it succeeds, and returns its standard output.
func Output(t testing.TB, cmd testenv.Cmd) (stdout string) {
	t.Helper()
	testenv.Eventually(t, func() error {
		result := cmd.Run(t)
		if stdout = result.Stdout; result.Code != 0 {
			return fmt.Errorf("%s: exit code %d\n%s%s", cmd, result.Code, result.Stdout, result.Stderr)
		}
		return nil
	})
	return stdout
}

// App names an application in Tenant.
func App(env *testenv.Env, kind, name string) apps.App {
	return apps.App{Env: env, Kind: kind, Namespace: Tenant, Name: name}
}

// Applications lists those that Fill creates.
func Applications(env *testenv.Env) []apps.App {
	return []apps.App{
		{Env: env, Kind: "Tenant", Namespace: root, Name: "acme"}, App(env, "Tenant", "dev"), App(env, "Postgres", "db"),
		App(env, "Redis", "cache"), App(env, "Redis", "pinned"), App(env, "Queue", "mail"), App(env, "Queue", "orders"),
	}
}

// WaitReady waits until the Applications are Ready.
func WaitReady(t testing.TB, env *testenv.Env) {
	t.Helper()
	for _, app := range Applications(env) {
		app.WaitReady(t)
	}
}

// AsAdmin adds to a command's arguments the flags with which it acts as an admin of Tenant.
func AsAdmin(args ...string) []string {
	return append(args, "--as=someone", "--as-group="+Tenant+"-admin", "--namespace="+Tenant)
}
