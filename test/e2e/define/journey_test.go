package define

import (
	"cmp"
	"fmt"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	ociregistry "github.com/google/go-containerregistry/pkg/registry"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/registry"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
	"github.com/chandler-io/chandler/test/internal/testenv"
)

type spec = map[string]any

var guestbook = testenv.RepoPath("examples", "charts", "guestbook")

// TestFromChartToBill follows docs/getting-started.md.
func TestFromChartToBill(t *testing.T) {
	t.Parallel()
	repository := env.ChartRepository(t, env.Namespace(t))
	repository.AddPath(t, guestbook)
	establish(t, "Guestbook", "guestbook", "--repo", repository.URL, "--expose", "replicas,title,storage.size", "--set", "resources.requests.cpu=500m")
	if text := env.Kubectl(t, "explain", "guestbook.spec.storage.size"); !strings.Contains(strings.Join(strings.Fields(text), " "), `each copy's disk. Chart default: "1Gi"`) {
		t.Errorf("kubectl explain lacks the chart's comment or default:\n%s", text)
	}

	namespace, admin := newTenant(t, "acme")
	app := application("Guestbook", namespace, "visitors", spec{"replicas": 2, "title": nil})
	mayOrder(t, admin, app)
	for field, refused := range map[string]spec{
		"spec.replicas":     {"replicas": "two"},
		"spec.image":        {"image": "another"},
		"spec.resources":    {"resources": spec{"requests": spec{"cpu": "1m"}}},
		"spec.extraObjects": {"extraObjects": []any{spec{"kind": "Pod"}}},
	} {
		if message := order(t, admin, application("Guestbook", namespace, "refused", refused)).Fails(t); !strings.Contains(message, field) {
			t.Errorf("the refusal does not name %s: %s", field, message)
		}
	}
	waitHealthy(t, app)
	if got := env.Kubectl(t, "get", "pods", "-n", namespace, "-o", "jsonpath={.items[*].spec.containers[0].resources.requests.cpu}"); got != "500m 500m" {
		t.Errorf("the pods request %q, want the fixed value twice", got)
	}
	env.Kubectl(t, "wait", "-n", namespace, "guestbook/visitors", "--timeout=2m", `--for=jsonpath={.status.resources[?(@.kind=="Secret")].name}=guestbook-visitors-admin`)
	details := env.Chandler(t, "credentials", "--kubeconfig", admin, "-n", namespace, "guestbook/visitors")
	if !strings.Contains(details, "password") || !strings.Contains(details, "guestbook-visitors."+namespace) {
		t.Errorf("the tenant does not see its password and Service:\n%s", details)
	}
	waitBilled(t, admin, namespace, "Guestbook", billingv1.VCPUHours, billingv1.MemoryGiBHours, billingv1.PersistentVolumeGBHours)
}

func TestChartInRegistry(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(ociregistry.New(ociregistry.Logger(log.New(io.Discard, "", 0))))
	t.Cleanup(server.Close)
	chart, err := loader.Load(guestbook)
	must(t, err)
	archive, err := chartutil.Save(chart, t.TempDir())
	must(t, err)
	data, err := os.ReadFile(archive)
	must(t, err)
	client, err := registry.NewClient(registry.ClientOptPlainHTTP(), registry.ClientOptBasicAuth("unused", "unused"),
		registry.ClientOptCredentialsFile(filepath.Join(t.TempDir(), "registry.json")))
	must(t, err)
	address := strings.TrimPrefix(server.URL, "http://") + "/charts/guestbook"
	_, err = client.Push(data, address+":1.0.0")
	must(t, err)

	if report := establish(t, "Visitorbook", "oci://"+address, "--plain-http"); !strings.Contains(report, "left out: extraObjects") {
		t.Errorf("the report is silent on extraObjects:\n%s", report)
	}
	app := application("Visitorbook", env.Namespace(t), "hall", spec{})
	order(t, env.Kubeconfig, app).OK(t)
	waitHealthy(t, app)
}

// A definition confines its chart unless someone edits it, and define says so beforehand.
func TestChartThatNeedsTheClusterIsConfined(t *testing.T) {
	t.Parallel()
	repository := env.ChartRepository(t, env.Namespace(t))
	repository.Add(t, testenv.Chart{Name: "agent", Version: "1.0.0", Files: map[string]string{
		"templates/role.yaml": "apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata:\n  name: {{ .Release.Name }}\n",
	}})
	report := establish(t, "Agent", "agent", "--repo", repository.URL, "--source", "HelmRepository/"+repository.Name+"."+repository.Namespace)
	if !strings.Contains(report, "warning: ClusterRole {{ .release }}: cluster-scoped") {
		t.Errorf("no warning in:\n%s", report)
	}
	namespace := env.Namespace(t)
	order(t, env.Kubeconfig, application("Agent", namespace, "one", spec{})).OK(t)
	testenv.Eventually(t, func() error {
		if status := env.Kubectl(t, "get", "-n", namespace, "agent/one", "-o", "jsonpath={.status}"); !strings.Contains(status, "clusterroles") || !strings.Contains(status, "forbidden") {
			return fmt.Errorf("the install is not refused: %s", status)
		}
		return nil
	})
}

// TestOwnCharts takes each whole chart in the folder CHANDLER_CHARTS from define to a usage report.
// Without that variable it takes the example charts.
func TestOwnCharts(t *testing.T) {
	t.Parallel()
	repository := env.ChartRepository(t, env.Namespace(t))
	for i, dir := range chartsIn(t, cmp.Or(os.Getenv("CHANDLER_CHARTS"), filepath.Dir(guestbook))) {
		t.Run(filepath.Base(dir), func(t *testing.T) {
			t.Parallel()
			chart, err := loader.Load(dir)
			must(t, err)
			repository.AddPath(t, dir)
			kind := fmt.Sprint("Own", i) // unlike the chart's name, which changes how most charts name their objects
			t.Log(establish(t, kind, chart.Name(), "--repo", repository.URL, "--version", chart.Metadata.Version))
			namespace, admin := newTenant(t, strings.ToLower(kind))
			app := application(kind, namespace, "first", spec{})
			mayOrder(t, admin, app)
			waitHealthy(t, app)
			waitBilled(t, admin, namespace, kind, billingv1.LifetimeHours)
			t.Log(env.Chandler(t, "usage", "--tenant", namespace))
		})
	}
}
