// Package define takes charts from "chandler define" through kubectl apply to running, billed applications.
package define

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
	"github.com/chandler-io/chandler/test/internal/testenv"
)

var env *testenv.Env

func TestMain(m *testing.M) {
	os.Exit(testenv.Main(m, &env, testenv.Options{Without: []string{"console"}}))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// establish defines a kind and applies what is printed, on the client side as most people do.
// It returns the report.
func establish(t *testing.T, kind string, args ...string) string {
	t.Helper()
	printed := env.ChandlerCmd(append([]string{"define", "--kind", kind}, args...)...).Run(t)
	if printed.Code != 0 {
		t.Fatalf("define: %s", printed.Stderr)
	}
	env.KubectlCmd("apply", "-f", "-").Stdin(printed.Stdout).OK(t)
	env.Kubectl(t, "wait", "--for=condition=Established", "--timeout=3m", "applicationdefinition/"+strings.ToLower(kind))
	return printed.Stderr
}

func application(kind, namespace, name string, spec map[string]any) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "apps.cozystack.io/v1alpha1", "kind": kind,
		"metadata": map[string]any{"namespace": namespace, "name": name}, "spec": spec,
	}}
}

// order applies an application with kubectl, as the holder of a kubeconfig.
func order(t *testing.T, kubeconfig string, app *unstructured.Unstructured) testenv.Cmd {
	text, err := app.MarshalJSON()
	must(t, err)
	return env.KubectlCmd("--kubeconfig", kubeconfig, "apply", "-f", "-").Stdin(string(text))
}

func waitHealthy(t *testing.T, app *unstructured.Unstructured) {
	t.Helper()
	ref := app.GetKind() + "/" + app.GetName()
	for _, condition := range []string{"Ready", "WorkloadsReady"} {
		if env.KubectlCmd("wait", "-n", app.GetNamespace(), "--for=condition="+condition, "--timeout=3m", ref).Run(t).Code != 0 {
			t.Fatalf("not %s:\n%s", condition, env.Kubectl(t, "get", "-n", app.GetNamespace(), ref, "-o", "yaml"))
		}
	}
}

// waitBilled waits until every workload of a namespace is in its usage report under the kind, and the
// report has a quantity of each resource type.
func waitBilled(t *testing.T, kubeconfig, namespace, kind string, resourceTypes ...string) {
	t.Helper()
	testenv.Eventually(t, func() error {
		result := env.ChandlerCmd("usage", "--kubeconfig", kubeconfig, "--tenant", namespace, "-o", "json").Run(t)
		var usage billingv1.UsageReport
		if err := json.Unmarshal([]byte(result.Stdout), &usage); err != nil {
			return fmt.Errorf("%w: %s", err, result.Stderr)
		}
		for _, resourceType := range resourceTypes {
			if !slices.ContainsFunc(usage.Report.Totals, func(c billingv1.Consumption) bool { return c.ResourceType == resourceType && c.Quantity != "0" }) {
				return fmt.Errorf("no %s in %s", resourceType, result.Stdout)
			}
		}
		for _, name := range strings.Fields(env.Kubectl(t, "get", "pods,pvc", "-n", namespace, "-o", "jsonpath={.items[*].metadata.name}")) {
			if !slices.ContainsFunc(usage.Report.Consumers, func(c billingv1.Consumer) bool { return c.Workload == name && c.Kind == strings.ToLower(kind) }) {
				return fmt.Errorf("%s is not billed as a %s: %s", name, kind, result.Stdout)
			}
		}
		return nil
	})
}

// newTenant returns the namespace of a new tenant, and the kubeconfig of its administrator.
func newTenant(t *testing.T, name string) (namespace, kubeconfig string) {
	t.Helper()
	must(t, env.Client.Create(t.Context(), application("Tenant", "tenant-root", name, map[string]any{})))
	env.Kubectl(t, "wait", "-n", "tenant-root", "--for=condition=Ready", "--timeout=3m", "tenant/"+name)
	namespace = "tenant-" + name
	return namespace, env.KubeconfigFor(t, "admin-of-"+name, namespace+"-admin")
}

// mayOrder waits until the roles of a tenant's administrator have caught up with a new kind.
func mayOrder(t *testing.T, kubeconfig string, app *unstructured.Unstructured) {
	t.Helper()
	testenv.Eventually(t, func() error {
		if result := order(t, kubeconfig, app).Run(t); result.Code != 0 {
			return fmt.Errorf("ordering: %s", result.Stderr)
		}
		return nil
	})
}
