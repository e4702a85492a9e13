package billing

import (
	"encoding/base64"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/usageclient"
	"github.com/chandler-io/chandler/internal/billing/victoria"
	"github.com/chandler-io/chandler/internal/install"
	"github.com/chandler-io/chandler/internal/sandbox/demo"
	"github.com/chandler-io/chandler/test/internal/metered"
	"github.com/chandler-io/chandler/test/internal/testenv"
)

// renderChart returns the chart's objects by kind and name.
func renderChart(t *testing.T, namespace, values string) map[string]*unstructured.Unstructured {
	var parsed map[string]any
	metered.Must(t, yaml.Unmarshal([]byte(values), &parsed))
	objects, err := install.Render(namespace, parsed)
	metered.Must(t, err)
	byName := map[string]*unstructured.Unstructured{}
	for _, object := range objects {
		byName[object.GetKind()+"/"+object.GetName()] = object
	}
	return byName
}

func TestTheChartDeploysAndConfiguresStores(t *testing.T) {
	t.Parallel()
	ns := env.Namespace(t)
	env.Kubectl(t, "label", "namespace", ns, "pod-security.kubernetes.io/enforce=restricted")
	objects := renderChart(t, ns, `billing: {vcpuRatio: 10, secretName: mine, dedicated: {enabled: true}, stores: [{url: "https://existing.invalid"}]}`)
	for _, name := range []string{"Secret/chandler-usage-stores", "Service/chandler-usage", "StatefulSet/chandler-usage", "NetworkPolicy/chandler-usage"} {
		metered.Must(t, env.Client.Create(t.Context(), objects[name], client.FieldValidation("Strict")))
	}
	env.Kubectl(t, "rollout", "status", "statefulset/chandler-usage", "-n", ns, "--timeout=2m")

	files, _, _ := unstructured.NestedStringMap(objects["Secret/chandler-usage-stores"].Object, "data")
	var got []string
	for name, encoded := range files {
		content, err := base64.StdEncoding.DecodeString(encoded)
		metered.Must(t, err)
		path := filepath.Join(t.TempDir(), name)
		content = []byte(strings.ReplaceAll(string(content), "/etc/chandler/usage-password/password", os.DevNull))
		metered.Must(t, os.WriteFile(path, content, 0o600))
		stores, err := victoria.Options{ConfigFile: path}.Open()
		metered.Must(t, err)
		got = append(got, fmt.Sprint(stores))
		for _, process := range []string{"Deployment/chandler-server", "Deployment/chandler-controller"} {
			metered.Must(t, env.Client.Create(t.Context(), objects[process], client.DryRunAll, client.FieldValidation("Strict")))
			if text := fmt.Sprint(objects[process].Object); !strings.Contains(text, "--usage-store-config=/etc/chandler/usage/"+name) || !strings.Contains(text, "name:mine") {
				t.Errorf("%s does not get the stores: %s", process, text)
			}
			metered.Must(t, testenv.Lacking(fmt.Sprint(objects[process].Object), "--vcpu-ratio=10"))
		}
	}
	want := fmt.Sprintf("[chandler-usage-0.chandler-usage.%[1]s.svc:8428 chandler-usage-1.chandler-usage.%[1]s.svc:8428 existing.invalid]", ns)
	if !slices.Equal(got, []string{want}) {
		t.Errorf("the stores are %v", got)
	}
}

func TestAlertRulesAreValidAndNameRealMetrics(t *testing.T) {
	t.Parallel()
	var rule struct {
		Spec struct {
			Groups []struct {
				Rules []struct{ Alert, Expr string }
			}
		}
	}
	text, err := renderChart(t, metered.System, `billing: {alerts: {enabled: true}}`)["PrometheusRule/chandler-metering"].MarshalJSON()
	metered.Must(t, err)
	metered.Must(t, yaml.Unmarshal(text, &rule))
	page, err := metered.Get(env.URL("controller-metrics") + "/metrics")
	metered.Must(t, err)
	for _, r := range rule.Spec.Groups[0].Rules {
		if _, err := metered.Get(env.URL(firstStore) + "/api/v1/query?query=" + url.QueryEscape(r.Expr)); err != nil {
			t.Errorf("%s: %v", r.Alert, err)
		}
		for _, metric := range regexp.MustCompile(`chandler_\w+`).FindAllString(r.Expr, -1) {
			if !strings.Contains(page, "# TYPE "+metric+" ") {
				t.Errorf("%s: the controller has no metric %s", r.Alert, metric)
			}
		}
	}
}

// The demonstration brings a price list, so no other test may run meanwhile.
func TestTheDemonstrationSaysThatItIsSynthetic(t *testing.T) {
	second.kill() // the history goes to one store only
	defer second.start(t)
	t.Cleanup(func() { env.Kubectl(t, "delete", "pricelist", "default") })
	q := query("tenant-root", time.Now().AddDate(0, 0, -28), time.Now().AddDate(0, 0, -7))
	q.IncludeSubTenants, q.GroupBy = true, billingv1.ByTenant
	metered.Must(t, demo.Seed(t.Context(), env.Config, env.URL(firstStore)))
	first := ask(t, q)
	if len(first.Consumers) != 3 || !first.Synthetic || len(first.Unpriced) > 0 || first.Cost == "0" {
		t.Errorf("the history is %+v", first)
	}
	metered.Must(t, demo.Seed(t.Context(), env.Config, env.URL(firstStore)))
	expectUnchanged(t, "after seeding again", q, first)
	testenv.Eventually(t, func() error {
		answer, err := usageclient.Report(t.Context(), env.As("someone", "tenant-acme-view"), query("tenant-acme", time.Now().Add(-time.Second), time.Now()))
		if err == nil && (len(answer.Report.Consumers) == 0 || answer.Report.Synthetic) {
			return fmt.Errorf("the present is %+v", answer.Report)
		}
		return err
	})
}
