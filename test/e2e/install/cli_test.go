package install

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/chandler-io/chandler/catalog"
	"github.com/chandler-io/chandler/test/internal/testenv"
)

func chandler(t *testing.T, args ...string) testenv.Cmd {
	t.Helper()
	return testenv.Command(testenv.Binary(t), args...)
}

// No container runs in a sandbox, so this is what ties the chart's arguments to the binary's flags.
func TestTheBinaryAcceptsTheChartsArguments(t *testing.T) {
	t.Parallel()
	values := `
appsGroup: apps.example.com
defaultServiceAccount: ""
defaultValuesFrom: [Secret/cozystack-values]
controller: {seedCatalog: false, catalogKinds: [postgres, redis], config: {resources: []}, extraArgs: [--rollout-rate=2]}
billing: {vcpuRatio: 10, dedicated: {enabled: true}}
`
	checked := 0
	for _, object := range objectsIn(t, chandler(t, "install", "--export", "-n", "1234", "-f", "-").Stdin(values).OK(t)) {
		if namespace, found, err := unstructured.NestedString(object.Object, "metadata", "namespace"); err != nil || found && namespace == home {
			t.Errorf("%s %s ignores --namespace: %q, %v", object.GetKind(), object.GetName(), namespace, err)
		}
		if object.GetKind() != "Deployment" {
			continue
		}
		containers, _, _ := unstructured.NestedSlice(object.Object, "spec", "template", "spec", "containers")
		args, _, _ := unstructured.NestedStringSlice(containers[0].(map[string]any), "args")
		wantText(t, chandler(t, append(args, "--help")...).OK(t), "chandler "+args[0]+" [flags]")
		wantText(t, strings.Join(args, " ")+" ", "--log-format=json ")
		if args[0] != "console" {
			wantText(t, strings.Join(args, " ")+" ", "--namespace=1234 ", "--default-service-account= ", "--usage-store-config=")
		}
		checked++
	}
	if checked != 3 {
		t.Errorf("the chart has %d Deployments", checked)
	}
}

func TestEachKindOfTheCatalogCanBeChosen(t *testing.T) {
	t.Parallel()
	defs, err := catalog.Definitions(home)
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, def := range defs {
		names = append(names, def.Name)
	}
	all := strings.Join(names, ",")
	wantText(t, chandler(t, "install", "--export", "--set", "controller.catalogKinds={"+all+"}").OK(t), "--catalog-kinds="+all)
	wantText(t, chandler(t, "install", "--export", "--set", "controller.catalogKinds={postgress}").Fails(t), "catalogKinds", "'postgres'")
}

func TestWhatMustStayIsKeptFromEveryPruner(t *testing.T) {
	t.Parallel()
	for _, object := range objectsIn(t, chandler(t, "install", "--export", "--set", "billing.dedicated.enabled=true").OK(t)) {
		marks, kind := object.GetAnnotations(), object.GetKind()
		stays := marks["helm.sh/resource-policy"] == "keep" || kind == "Namespace" || kind == "CustomResourceDefinition"
		if stays != (marks["kustomize.toolkit.fluxcd.io/prune"] == "disabled") || stays != (marks["argocd.argoproj.io/sync-options"] == "Prune=false,Delete=false") {
			t.Errorf("%s %s has annotations %v", kind, object.GetName(), marks)
		}
	}
}

func TestTheVolumeOfBackupsStays(t *testing.T) {
	t.Parallel()
	found := map[string]*unstructured.Unstructured{}
	for _, object := range objectsIn(t, chandler(t, "install", "--export", "--set", "backup.volume.enabled=true,backup.alerts.enabled=true").OK(t)) {
		if object.GetName() == "chandler-backup" {
			found[object.GetKind()] = object
		}
	}
	wantText(t, fmt.Sprint(found["PersistentVolumeClaim"]), "helm.sh/resource-policy:keep", "Prune=false,Delete=false", "prune:disabled")
	wantText(t, fmt.Sprint(found["PrometheusRule"]), "ChandlerBackupPlanLate")
	wantText(t, fmt.Sprint(found["Deployment"]), "replicas:1", "type:Recreate", "fsGroup:", `"volume":{"path":"/var/lib/chandler/backups"}`)
	containers, _, _ := unstructured.NestedSlice(found["Deployment"].Object, "spec", "template", "spec", "containers")
	args, _, _ := unstructured.NestedStringSlice(containers[0].(map[string]any), "args")
	wantText(t, chandler(t, append(args, "--help")...).OK(t), "chandler backup controller [flags]")
}

func TestEveryPodIsPlacedSizedAndBudgeted(t *testing.T) {
	t.Parallel()
	values := `{billing: {dedicated: {enabled: true}}, nodeSelector: {pool: a}, tolerations: [{key: a}], priorityClassName: a, imagePullSecrets: [{name: a}]}`
	var workloads, budgets []string
	for _, object := range objectsIn(t, chandler(t, "install", "--export", "-f", "-").Stdin(values).OK(t)) {
		selector, _, _ := unstructured.NestedMap(object.Object, "spec", "selector")
		if object.GetKind() == "PodDisruptionBudget" {
			budgets = append(budgets, fmt.Sprint(selector))
		}
		if pod, found, _ := unstructured.NestedMap(object.Object, "spec", "template", "spec"); found {
			workloads = append(workloads, fmt.Sprint(selector))
			wantText(t, fmt.Sprint(pod), "nodeSelector:map[pool:a]", "tolerations:[map[key:a]]", "priorityClassName:a", "imagePullSecrets:[map[name:a]]", "requests:map[cpu:")
		}
	}
	slices.Sort(workloads)
	if slices.Sort(budgets); len(workloads) != 4 || !slices.Equal(workloads, budgets) {
		t.Errorf("the workloads select %v, and the budgets %v", workloads, budgets)
	}
}

func TestBadValuesAreRefusedByName(t *testing.T) {
	t.Parallel()
	for values, want := range map[string]string{
		"imgae: x":                        "imgae",
		"server: {replicas: many}":        "/server/replicas",
		"server: {port: 443}":             "/server/port",
		"server: {nodeCIDRs: [10.0.0.1]}": "/server/nodeCIDRs/0",
		"openShift: maybe":                "/openShift",
		"server: {auditPolicy: {rules: [{level: metadata}]}}": "/server/auditPolicy/rules/0/level",
		"billing: {dedicated: {size: 10 GB}}":                 "/billing/dedicated/size",
		"billing: {dedicated: {size: 0Gi}}":                   "/billing/dedicated/size",
		"appsGroup: Apps":                                     "/appsGroup",
		"- a list":                                            "standard input: values must be a mapping",
		"image: a\nimage: b":                                  `"image" already set`,
	} {
		wantText(t, chandler(t, "install", "--export", "-f", "-").Stdin(values).Fails(t), want)
	}
	wantText(t, chandler(t, "install", "--export", "--set", "image").Fails(t), "--set image")
	wantText(t, chandler(t, "install", "--export", "-n", "No/pe").Fails(t), `--namespace "No/pe"`)
}

func TestEveryCommandHasAnExampleAndCompletes(t *testing.T) {
	t.Parallel()
	names := regexp.MustCompile(`(?m)^([a-z]+)\t`).FindAllStringSubmatch(chandler(t, "__complete", "").OK(t), -1)
	if len(names) < 10 {
		t.Fatalf("completion offers only %v", names)
	}
	for _, name := range names {
		if name[1] != "help" && name[1] != "completion" {
			wantText(t, chandler(t, name[1], "--help").OK(t), "Examples:", "chandler "+name[1])
		}
	}
	for _, shell := range []string{"bash", "zsh", "fish"} {
		wantText(t, chandler(t, "completion", shell).OK(t), "__complete")
	}
	wantText(t, chandler(t, "check", "--help").OK(t), "--kubeconfig", "--context", "--as ")
}

// "go install PATH@VERSION" refuses a module that replaces another, and downloads none of a nested module's files.
func TestTheModuleCanBeInstalled(t *testing.T) {
	t.Parallel()
	text, err := os.ReadFile(testenv.RepoPath("go.mod"))
	must(t, err)
	if found := regexp.MustCompile(`(?m)^(replace|exclude)\b.*|k8s\.io/kubernetes `).Find(text); found != nil {
		t.Errorf("go.mod has %q", found)
	}
	for _, dir := range []string{"catalog", "deploy", "internal"} {
		must(t, filepath.WalkDir(testenv.RepoPath(dir), func(path string, entry os.DirEntry, err error) error {
			if err == nil && (entry.Name() == "go.mod" || entry.Type()&os.ModeSymlink != 0) {
				t.Errorf("%s would be missing from the module", path)
			}
			return err
		}))
	}
}
