package order

import (
	"fmt"
	"strings"
	"testing"

	"github.com/fluxcd/cli-utils/pkg/kstatus/status"
	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/kinds"
)

// install defines a kind whose chart shows its values in a ConfigMap, and installs one named "a".
func install(t *testing.T, kind, spec string) kubectl {
	k, name := kubectl{t, env.Namespace(t)}, strings.ToLower(kind)
	repository := env.ChartRepository(t, k.namespace)
	repository.Add(t, testenv.Chart{Name: name, Version: "1.0.0", Files: map[string]string{
		"values.yaml": "first: default\nsecond: default\n",
		"templates/values.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: values}\n" +
			"data: {values: {{ .Values | toJson | quote }}}\n",
	}})
	def := kinds.New(t, kind, "{type: object, properties: {first: {type: string, nullable: true}, second: {type: string, nullable: true}}}")
	def.Spec.Release.Chart.SourceRef = helmv2.CrossNamespaceObjectReference{Kind: "HelmRepository", Name: repository.Name, Namespace: repository.Namespace}
	kinds.Define(t, env, def)
	k.command("create -f -").Stdin(fmt.Sprintf("{\"apiVersion\": \"apps.cozystack.io/v1alpha1\", \"kind\": %q, \"metadata\": {\"name\": \"a\"}, \"spec\": %s}", kind, spec)).OK(t)
	k.run("wait --for=condition=Ready --timeout=3m " + name + "/a")
	return k
}

const chartValues = "get configmap values -o jsonpath={.data.values}"

func TestMetadataEditKeepsFluxFinalizerAndGeneration(t *testing.T) {
	t.Parallel()
	k := install(t, "Annotated", "{}")
	k.run("annotate annotated/a note=x")
	k.run("label annotated/a team=db")
	if hr := kinds.Release(t, env, k.namespace, "annotated-a"); hr.Generation != 1 || hr.Labels["team"] != "" {
		t.Errorf("generation %d and labels %v, want 1 and no team", hr.Generation, hr.Labels)
	}
	k.run("delete annotated/a --timeout=3m")
	k.awaitNone("configmap/values --ignore-not-found")
}

func TestSuspendedRelease(t *testing.T) {
	t.Parallel()
	k := install(t, "Suspendable", "{}")
	k.run(`patch helmrelease suspendable-a --type=merge -p {"spec":{"suspend":true}}`)
	k.run(`patch suspendable/a --type=merge -p {"spec":{"first":"edited"}}`)
	if !kinds.Release(t, env, k.namespace, "suspendable-a").Spec.Suspend {
		t.Error("the edit resumed the release")
	}
	k.expect(`get suspendable/a -o jsonpath={.status.conditions[?(@.type=="Suspended")].status}`, "True")
	k.expect(`get suspendable/a -o jsonpath={.status.conditions[?(@.type=="Ready")].reason}`, "Suspended")
	if result := k.command("delete suspendable/a --timeout=3m").Run(t); result.Code != 0 || !strings.Contains(result.Stderr, "resumed") {
		t.Errorf("delete: %+v", result)
	}
	k.awaitNone("configmap/values --ignore-not-found")
}

func TestNullsReachHelm(t *testing.T) {
	t.Parallel()
	k := install(t, "Nullable", `{"first": null}`)
	k.expect(chartValues, `{"second":"default"}`)
	k.run(`patch nullable/a --type=json -p [{"op":"add","path":"/spec/second","value":null}]`)
	k.run("wait --for=condition=Ready --timeout=3m nullable/a")
	k.expect(chartValues, "{}")
}

func TestFinalizerKeepsChartRunning(t *testing.T) {
	t.Parallel()
	k := install(t, "Held", "{}")
	k.run(`patch held/a --type=merge -p {"metadata":{"finalizers":["example.com/backup"]}}`)
	k.run("delete held/a --wait=false")
	if hr := kinds.Release(t, env, k.namespace, "held-a"); hr.DeletionTimestamp != nil {
		t.Error("the release is deleted before the application's finalizer is done")
	}
	k.run(`patch held/a --type=merge -p {"metadata":{"finalizers":null}}`)
	k.awaitNone("held,helmreleases")
	k.awaitNone("configmap/values --ignore-not-found")
}

func TestNothingIsReadyOrGoneWithoutFlux(t *testing.T) {
	k := install(t, "Stalled", "{}")
	env.Stop(t, "flux")
	k.run(`patch stalled/a --type=merge -p {"spec":{"first":"edited"}}`)
	k.command("create -f -").Stdin(`{"apiVersion": "apps.cozystack.io/v1alpha1", "kind": "Stalled", "metadata": {"name": "new"}}`).OK(t)
	for _, name := range []string{"stalled/a", "stalled/new"} {
		k.command("wait --for=condition=Ready --timeout=1s " + name).Fails(t)
		app := &unstructured.Unstructured{}
		kinds.Check(t, app.UnmarshalJSON([]byte(k.run("get -o json "+name))))
		if verdict, err := status.Compute(app); err != nil || verdict.Status != status.InProgressStatus {
			t.Errorf("kstatus of %s: %v, %v", name, verdict, err)
		}
	}

	k.run("delete stalled/a --wait=false")
	k.run(`patch stalled/a --type=merge -p {"metadata":{"finalizers":null}}`)
	k.expect("get stalled/a -o jsonpath={.metadata.finalizers}", "chandler.io/uninstall")
	env.Start(t, "flux")
	k.run("wait --for=delete --timeout=3m stalled/a")
}
