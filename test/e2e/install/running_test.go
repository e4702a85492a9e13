package install

import (
	"encoding/json"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/chandler-io/chandler/test/internal/metered"
	"github.com/chandler-io/chandler/test/internal/testenv"
)

// TestARunningPlatform breaks a working Chandler for "check" to find, then removes it and brings it back.
func TestARunningPlatform(t *testing.T) {
	t.Parallel()
	env := testenv.Start(t, testenv.Options{Without: []string{"console"}})
	awaitCheck(t, env, 0, "APIService(s) are available", "23 definition(s) are served", "is reachable and keeps 3650 days")
	t.Run("console", func(t *testing.T) { consoleLogsJSONAndServesMetrics(t, env) })
	t.Run("check", func(t *testing.T) { checkFindsFaults(t, env) })
	t.Run("uninstall", func(t *testing.T) { uninstallAndReturn(t, env) })
}

func consoleLogsJSONAndServesMetrics(t *testing.T, env *testenv.Env) {
	wantText(t, env.ChandlerCmd("console", "--log-format=xml").Fails(t), `"xml" for "--log-format"`)
	wantText(t, env.ChandlerCmd("console", "--metrics-address=nonsense").Fails(t), "--metrics-address")

	console := env.ChandlerCmd("console", "--auth=token", "--log-format=json", "--metrics-address=127.0.0.1:0").Exec(t.Context())
	output, err := console.StdoutPipe()
	must(t, err)
	console.Stderr = console.Stdout
	must(t, console.Start())
	defer func() { _, _ = console.Process.Kill(), console.Wait() }()
	addresses := map[string]string{}
	for lines := json.NewDecoder(output); addresses["Serving the console"] == ""; {
		var line struct{ Msg, Address string }
		must(t, lines.Decode(&line))
		addresses[line.Msg] = line.Address
	}
	page, err := metered.Get("http://" + addresses["Serving metrics"] + "/metrics")
	must(t, err)
	wantText(t, page, "go_goroutines ", "process_cpu_seconds_total ")
}

func checkFindsFaults(t *testing.T, env *testenv.Env) {
	ns := env.Namespace(t)
	env.Apply(t, ns, `
{apiVersion: cozystack.io/v1alpha1, kind: ApplicationDefinition, metadata: {name: bad}, spec: {
  application: {kind: Bad, singular: bad, plural: bads, openAPISchema: '{"type": "nonsense"}'},
  release: {prefix: bad-, chartRef: {kind: OCIRepository, name: bad, namespace: default}}}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: helm-controller, labels: {app.kubernetes.io/component: helm-controller}}, spec: {
  selector: {matchLabels: {app: flux}}, template: {metadata: {labels: {app: flux}}, spec: {containers: [
    {name: manager, image: "registry.example.com:5000/fluxcd/helm-controller:v1.3.0", args: [--no-cross-namespace-refs=true]}]}}}}`)
	awaitCheck(t, env, 1, "definition bad is refused", "spec.application.openAPISchema", "fix: mend that with kubectl edit applicationdefinition bad",
		"forbids cross-namespace references", "fix: remove --no-cross-namespace-refs", "Flux is too old: "+ns+"/helm-controller is v1.3.0")
	env.Kubectl(t, "delete", "-n", ns, "applicationdefinition/bad", "deployment/helm-controller")

	// A running controller remembers a store's retention for a minute.
	env.Restart(t, "victoria-metrics", "-retentionPeriod=31d")
	env.Restart(t, "controller")
	awaitCheck(t, env, 1, "has a retention of 31 days", "-retentionPeriod=400d")
	env.SetArgs(t, "victoria-metrics")
	env.Stop(t, "victoria-metrics")
	env.Stop(t, "server")
	awaitCheck(t, env, 1, "is unreachable", "APIService v1alpha1.apps.cozystack.io is unavailable", "logs deployment/chandler-server")
}

func widgets(versions string) string {
	return `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.example.com}, spec: {
  group: example.com, scope: Namespaced, names: {kind: Widget, plural: widgets}, versions: [
  {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {size: {type: integer}}}}}, ` + versions + `]}}`
}

func uninstallAndReturn(t *testing.T, env *testenv.Env) {
	await := func(want string, args ...string) {
		t.Helper()
		testenv.Eventually(t, func() error {
			result := env.KubectlCmd(args...).Run(t)
			return testenv.Lacking(result.Stdout+result.Stderr, want)
		})
	}
	await("No resources found", "get", "postgres")
	kept, doomed := env.Namespace(t), env.Namespace(t)
	for _, ns := range []string{kept, doomed} {
		env.Apply(t, ns, `{apiVersion: apps.cozystack.io/v1alpha1, kind: Postgres, spec: {},
  metadata: {name: db, labels: {team: a}, finalizers: [example.com/backup]}}`)
	}
	for _, ns := range []string{kept, doomed} {
		env.Kubectl(t, "wait", "-n", ns, "--for=condition=Ready", "--timeout=2m", "postgres/db")
		await("chandler.io/usage", "get", "-n", ns, "workloads", "-o", "jsonpath={..finalizers}")
	}
	view := func() string {
		return env.Kubectl(t, "get", "-n", kept, "postgres/db", "-o",
			"jsonpath={.metadata['uid','generation','labels','finalizers']} {.spec} {.status.version} {.status.conditions[?(@.type=='Ready')].status}") +
			env.Kubectl(t, "get", "-n", kept, "pods,pvc,secrets", "-o", "jsonpath={.items[*].metadata['name','uid']}")
	}
	before := view()

	env.Apply(t, "", widgets(`{name: v2, served: true, storage: false, schema: {openAPIV3Schema: {type: object, properties: {count: {type: integer}}}}}`)+`
---
{apiVersion: chandler.io/v1alpha1, kind: ConversionPolicy, metadata: {name: widgets.example.com},
  spec: {rules: [{from: v1, to: v2, move: [{from: size, to: count}]}]}}`)
	await("Webhook", "get", "crd/widgets.example.com", "-o", "jsonpath={.spec.conversion.strategy}")
	wantText(t, env.ChandlerCmd("uninstall").Fails(t), "refusing to uninstall", "widgets.example.com", "chandler migrate")
	env.Kubectl(t, "get", "-n", kept, "postgres/db") // the refusal changed nothing

	// A real cluster's pods go with their Deployments.
	env.Stop(t, "controller")
	env.Stop(t, "server")
	env.Apply(t, "", widgets(""))
	env.Chandler(t, "uninstall")
	env.Chandler(t, "uninstall")
	left := env.Kubectl(t, "get", "apiservices,crds", "-o", "jsonpath={..service.name}") +
		env.Kubectl(t, "get", "-A", "helmreleases,workloads,workloadmonitors,conversionpolicies,applicationdefinitions", "-o", "jsonpath={..metadata.finalizers}")
	if strings.Contains(left, "chandler") {
		t.Errorf("something still waits for Chandler: %s", left)
	}
	env.Kubectl(t, "delete", "namespace", doomed, "--timeout=2m")

	server, err := url.Parse(env.URL("server"))
	must(t, err)
	env.Chandler(t, "install", "--set", "external.host=localhost,external.serverPort="+server.Port())
	for _, process := range []string{"controller", "server"} {
		// The accounts are new, and so are their tokens.
		path := filepath.Join(env.Dir, "config", process+".kubeconfig")
		config, err := clientcmd.LoadFromFile(path)
		must(t, err)
		for name := range config.AuthInfos {
			config.AuthInfos[name] = &clientcmdapi.AuthInfo{Token: env.Token(t, home, "chandler-"+process)}
		}
		must(t, clientcmd.WriteToFile(*config, path))
		env.Start(t, process)
	}
	awaitCheck(t, env, 0)
	await("db", "get", "-n", kept, "postgres", "-o", "name")
	if diff := cmp.Diff(before, view()); diff != "" {
		t.Errorf("the application has changed (-before +after):\n%s", diff)
	}
	await("chandler.io/usage", "get", "-n", kept, "workloads", "-o", "jsonpath={..finalizers}")

	// Installing over a sandbox must not cut it off from its own processes.
	env.Chandler(t, "install", "--reset-values")
	env.Kubectl(t, "get", "-n", kept, "postgres/db")
}
