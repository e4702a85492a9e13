package definitions

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/kube/manifest"
	"github.com/chandler-io/chandler/internal/values"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/kinds"
	"github.com/chandler-io/chandler/test/need"
)

// bare starts a sandbox with none of the catalog's definitions, whose names others' would clash with.
func bare(t *testing.T) *testenv.Env {
	e := testenv.Start(t, testenv.Options{Without: append(without, "kube-controller-manager")})
	kinds.Check(t, e.Client.DeleteAllOf(t.Context(), &cozyv1.ApplicationDefinition{}))
	return e
}

// everyField returns a value with something in each place that a schema has, open objects included.
func everyField(s apiextensionsv1.JSONSchemaProps) any {
	switch {
	case s.Type == "array":
		return []any{everyField(*s.Items.Schema)}
	case s.Type != "object":
		return "leaf"
	case s.AdditionalProperties != nil && s.AdditionalProperties.Schema != nil:
		return values.Tree{"key": everyField(*s.AdditionalProperties.Schema)}
	case len(s.Properties) == 0:
		return values.Tree{"free": values.Tree{"form": "leaf"}}
	}
	tree := values.Tree{}
	for name, property := range s.Properties {
		tree[name] = everyField(property)
	}
	return tree
}

func TestCozystackDefinitionsAreServed(t *testing.T) {
	dir := need.Corpus(t, "cozystack-definitions")
	e := bare(t)
	e.Kubectl(t, "apply", "-f", dir)
	files, err := filepath.Glob(filepath.Join(dir, "*.yaml"))
	if err != nil || len(files) == 0 {
		t.Fatalf("no definitions in %s: %v", dir, err)
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			docs, err := manifest.ReadFile(file)
			kinds.Check(t, err)
			given := &cozyv1.ApplicationDefinition{}
			kinds.Check(t, docs[0].Decode(given))
			def := given.DeepCopy()
			kinds.Await(t, e, def, cozyv1.ConditionEstablished, metav1.ConditionTrue)
			if diff := cmp.Diff(given.Spec, def.Served().Spec, cmpopts.EquateEmpty()); diff != "" {
				t.Errorf("the served spec (-file +served):\n%s", diff)
			}
			checkCozystackKind(t, e, def)
		})
	}
}

func checkCozystackKind(t *testing.T, e *testenv.Env, def *cozyv1.ApplicationDefinition) {
	var spec apiextensionsv1.JSONSchemaProps
	kinds.Check(t, json.Unmarshal([]byte(def.Spec.Application.OpenAPISchema), &spec))
	full, _ := json.Marshal(everyField(spec))
	name := "of-" + def.Name
	e.Apply(t, "tenant-root", fmt.Sprintf(`
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: %s
  labels: {apps.cozystack.io/application.group: apps.cozystack.io, apps.cozystack.io/application.kind: %s, apps.cozystack.io/application.name: %s}
spec:
  interval: 5m
  chartRef: {kind: %s, name: %s, namespace: %s}
  values: %s
`, def.Spec.Release.Prefix+name, def.Spec.Application.Kind, name, def.Spec.Release.ChartRef.Kind, def.Spec.Release.ChartRef.Name, def.Spec.Release.ChartRef.Namespace, full))
	app, err := kinds.Resource(e, def).Namespace("tenant-root").Get(t.Context(), name, metav1.GetOptions{})
	kinds.Check(t, err)
	same(t, "spec", app.Object["spec"], string(full))

	testenv.Eventually(t, func() error {
		hr := kinds.Release(t, e, "tenant-root", def.Spec.Release.Prefix+name)
		timeout, disableWait := def.Annotations[cozyv1.InstallTimeoutAnnotation], def.Annotations[cozyv1.DisableWaitAnnotation] == "true"
		if timeout != "" && !strings.HasPrefix(hr.GetInstall().GetTimeout(metav1.Duration{}).Duration.String(), timeout) || hr.GetUpgrade().DisableWait != disableWait {
			return fmt.Errorf("annotations %v are not honoured: %+v", def.Annotations, hr.Spec)
		}
		same(t, "values", hr.Spec.Values, string(full))
		return nil
	})
}

const configFile = `resources:
- application: {kind: Cache, singular: cache, plural: caches}
  release:
    prefix: cache-
    chart: {name: cache, version: 1.0.0, sourceRef: {kind: HelmRepository, name: charts, namespace: default}}
`

func TestConfigFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "config.yaml")
	save := func(text string) { kinds.Check(t, os.WriteFile(path, []byte(text), 0o644)) }
	theirs := define(t, kinds.New(t, "Queue", sized))
	save("\ufeff" + strings.ReplaceAll(configFile+"---\n"+strings.NewReplacer("cache", "queue", "Cache", "Queue").Replace(configFile), "\n", "\r\n"))
	env.Restart(t, "controller", "--config", path)
	defer env.Restart(t, "controller")

	def := &cozyv1.ApplicationDefinition{ObjectMeta: metav1.ObjectMeta{Name: "cache"}}
	kinds.Await(t, env, def, cozyv1.ConditionEstablished, metav1.ConditionTrue)
	awaitLog := func(text string) {
		testenv.Eventually(t, func() error {
			if !strings.Contains(env.Log(t, "controller"), text) {
				return fmt.Errorf("the controller has not logged %q", text)
			}
			return nil
		})
	}
	awaitLog("exists and is not from this file")
	save("resources:\n- app: {}\n")
	awaitLog("resources[0].app")
	kinds.Check(t, env.Client.Get(t.Context(), client.ObjectKeyFromObject(def), def))

	save(strings.Replace(configFile, "1.0.0", "2.0.0", 1))
	env.Kubectl(t, "wait", "appdef/cache", "--for=jsonpath={.spec.release.chart.version}=2.0.0", "--timeout=2m")
	save("resources: []")
	awaitGone(t, "get", "appdef/cache", "-o", "name")
	refused(t, theirs.tryCreate("a", "{size: large}"), 422, "spec.size")
}

// TestReferenceConfig takes the reference config file down both paths, on a platform set up as for
// Cozystack's charts and under another group name.
func TestReferenceConfig(t *testing.T) {
	path := filepath.Join(need.Corpus(t, "examples"), "config.yaml")
	defaults := []string{"--default-values-from=Secret/cozystack-values", "--default-service-account="}
	e := testenv.Start(t, testenv.Options{
		Without: append(without, "kube-controller-manager"), Flags: []string{"--apps-group=apps.example.com"},
		Args: map[string][]string{"controller": append(defaults, "--config", path), "server": defaults},
	})
	order := func(name string) {
		kinds.Await(t, e, &cozyv1.ApplicationDefinition{ObjectMeta: metav1.ObjectMeta{Name: "postgres"}}, cozyv1.ConditionEstablished, metav1.ConditionTrue)
		app := &unstructured.Unstructured{Object: values.Tree{
			"apiVersion": "apps.example.com/v1alpha1", "kind": "Postgres", "metadata": values.Tree{"name": name}, "spec": values.Tree{"any": "thing"},
		}}
		resource := schema.GroupVersionResource{Group: "apps.example.com", Version: "v1alpha1", Resource: "postgreses"}
		_, err := dynamic.NewForConfigOrDie(e.Config).Resource(resource).Namespace("default").Create(t.Context(), app, metav1.CreateOptions{})
		kinds.Check(t, err)
		hr := kinds.Release(t, e, "default", "postgres-"+name)
		same(t, "release", []any{hr.Labels["cozystack.io/ui"], hr.Spec.Chart.Spec.SourceRef.Name, hr.Spec.Values, hr.Spec.ValuesFrom, hr.Spec.ServiceAccountName},
			`["true", cozystack-apps, {any: thing}, [{kind: Secret, name: cozystack-values}], ""]`)
	}
	order("kept")
	e.Restart(t, "controller", defaults...)
	e.Kubectl(t, "delete", "appdef/postgres")
	e.KubectlCmd("apply", "-f", "-").Stdin(e.Chandler(t, "define", "--config", path)).OK(t)
	order("printed")
}
