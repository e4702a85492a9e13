package sandbox

import (
	"fmt"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	ociregistry "github.com/google/go-containerregistry/pkg/registry"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/registry"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/chandler-io/chandler/test/internal/testenv"
)

const (
	retrying    = `install: {strategy: {name: RetryOnFailure, retryInterval: 1s}}, upgrade: {strategy: {name: RetryOnFailure, retryInterval: 1s}}`
	progressing = "Reconciling=True/Progressing"
	account     = `{apiVersion: v1, kind: ServiceAccount, metadata: {name: installer}}`
	binding     = `{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: installer},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}, subjects: [{kind: ServiceAccount, name: installer}]}`
)

func TestFluxInstallsUpgradesAndUninstalls(t *testing.T) {
	t.Parallel()
	r := newRelease(t)
	r.apply(`values: {pod: running}`)
	hr := r.succeeded("Install", 1)
	wantMessage(t, hr, fmt.Sprintf("Helm install succeeded for release %s/app.v1 with chart demo@1.0.0", r.ns))
	if !slices.Equal(hr.Finalizers, []string{"finalizers.fluxcd.io"}) || hr.Status.LastAttemptedRevision != "1.0.0" || hr.Status.StorageNamespace != r.ns {
		t.Errorf("finalizers %v, status %+v", hr.Finalizers, hr.Status)
	}
	shown := r.shown()
	if shown.Labels["helm.toolkit.fluxcd.io/name"] != "app" || shown.Labels["helm.toolkit.fluxcd.io/namespace"] != r.ns ||
		shown.Annotations["meta.helm.sh/release-name"] != "app" || shown.ManagedFields[0].Manager != "helm-controller" {
		t.Errorf("the object does not show its origin: %+v", shown.ObjectMeta)
	}

	testenv.Eventually(t, func() error {
		var events corev1.EventList
		must(t, env.Client.List(t.Context(), &events, client.InNamespace(r.ns), client.MatchingFields{"involvedObject.name": "app", "reason": "InstallSucceeded"}))
		if len(events.Items) != 1 {
			return fmt.Errorf("%d Events tell of the install", len(events.Items))
		}
		return nil
	})

	r.apply(`values: {colour: blue}`)
	r.succeeded("Upgrade", 2)
	r.wantShown("values", `{"colour":"blue"}`)
	awaitGone(t, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: r.ns, Name: "worker"}})

	r.apply(`values: {colour: blue}, timeout: 4m`) // a new generation, but nothing for Helm
	r.succeeded("Upgrade", 2)

	r.repo.Add(t, demoChart("demo", "2.0.0")) // outside the release's range
	r.repo.Add(t, demoChart("demo", "1.1.0"))
	history := r.succeeded("Upgrade", 3).Status.History
	if history[0].ChartVersion != "1.1.0" || history[0].Status != "deployed" || history[1].Status != "superseded" {
		t.Errorf("history: %+v, %+v", history[0], history[1])
	}

	r.delete()
	awaitGone(t, shown)
}

func TestFluxMergesValuesFromUnderValues(t *testing.T) {
	t.Parallel()
	r := newRelease(t)
	r.apply(`values: {a: inline, colour: null}, valuesFrom: [{kind: Secret, name: first}, {kind: ConfigMap, name: second, valuesKey: more},
  {kind: ConfigMap, name: absent, optional: true}, {kind: ConfigMap, name: second, valuesKey: one, targetPath: d.e}]`)
	r.expect("Ready=False/ValuesError", progressing)
	env.Apply(t, r.ns, `
{apiVersion: v1, kind: Secret, metadata: {name: first}, stringData: {values.yaml: "{a: first, b: first, c: first}"}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: second}, data: {more: "b: second", one: "7"}}`)
	r.succeeded("Install", 1)
	r.wantShown("values", `{"a":"inline","b":"second","c":"first","d":{"e":7}}`)
}

func TestFluxWaitsForAMissingChart(t *testing.T) {
	t.Parallel()
	r := newRelease(t)
	r.applySpec(`chart: {spec: {chart: late, sourceRef: {kind: HelmRepository, name: ` + r.repo.Name + `}}}`)
	if hr := r.expect("Ready=False/SourceNotReady", progressing); hr.Status.ObservedGeneration != -1 {
		t.Errorf("observedGeneration is %d before any attempt", hr.Status.ObservedGeneration)
	}
	r.repo.Add(t, demoChart("late", "3.0.0"))
	r.succeeded("Install", 1)
}

func TestFluxLeavesASuspendedReleaseAlone(t *testing.T) {
	t.Parallel()
	r := newRelease(t)
	r.apply(`values: {colour: blue}`)
	r.succeeded("Install", 1)
	r.apply(`values: {colour: green}, suspend: true`)
	hr := r.object()
	await(t, r.ns, "app", hr, func() bool { return hr.Status.ObservedGeneration == 2 })
	r.delete()
	r.wantShown("values", `{"colour":"blue"}`)
}

func TestFluxActsAsTheServiceAccount(t *testing.T) {
	t.Parallel()
	r := newRelease(t)
	env.Apply(t, r.ns, account)
	r.apply(`serviceAccountName: installer`)
	wantMessage(t, r.expect("Ready=False/StateError", progressing), `"system:serviceaccount:`+r.ns+`:installer" cannot list resource "secrets"`)
	env.Apply(t, r.ns, binding)
	r.succeeded("Install", 1)

	// With its account gone, the release is left behind.
	must(t, env.Client.Delete(t.Context(), &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: r.ns, Name: "installer"}}))
	r.delete()
	r.wantShown("version", "1.0.0")
}

func TestFluxTakesOverAnObjectUnlessForbidden(t *testing.T) {
	t.Parallel()
	r := newRelease(t)
	env.Apply(t, r.ns, `{apiVersion: v1, kind: ConfigMap, metadata: {name: shown}, data: {version: foreign}}`)
	r.apply(`install: {disableTakeOwnership: true, strategy: {name: RetryOnFailure, retryInterval: 1h}}`)
	hr := r.expect("Ready=False/InstallFailed", "Released=False/InstallFailed", "Reconciling=True/ProgressingWithRetry")
	wantMessage(t, hr, "invalid ownership metadata")
	r.wantShown("version", "foreign")
	r.apply(``)
	r.succeeded("Install", 1)
	r.wantShown("version", "1.0.0")
}

func TestFluxKeepsTheLastRevisionWhenAnUpgradeCannotRender(t *testing.T) {
	t.Parallel()
	r := newRelease(t)
	const slowly = `upgrade: {strategy: {name: RetryOnFailure, retryInterval: 1h}}, `
	r.apply(slowly)
	r.succeeded("Install", 1)
	r.apply(slowly + `values: {broken: true}`)
	wantMessage(t, r.expect("Ready=False/UpgradeFailed", "Released=False/UpgradeFailed", "Reconciling=True/ProgressingWithRetry"), "broken on request")
	hr := r.object()
	await(t, r.ns, "app", hr, func() bool { return hr.Status.ObservedGeneration == 2 })
	r.apply(slowly)
	r.succeeded("Upgrade", 1) // Flux names the action that had failed, although it runs none
}

func TestFluxStallsAfterATimeoutUnlessItRetries(t *testing.T) {
	t.Parallel()
	r := newRelease(t)
	r.apply(`timeout: 2s, values: {pod: held}`)
	hr := r.expect("Ready=False/InstallFailed", "Released=False/InstallFailed", "Stalled=True/RetriesExceeded")
	if hr.Status.InstallFailures != 1 || hr.Status.History.Latest().Status != "failed" {
		t.Errorf("status: %+v", hr.Status)
	}
	r.apply(`timeout: 2s, values: {pod: held}, ` + retrying)
	await(t, r.ns, "app", hr, func() bool { return hr.Status.History.Latest().Version >= 3 })
	r.apply(`values: {pod: running}, ` + retrying)
	r.expect("Ready=True/UpgradeSucceeded", "Released=True/UpgradeSucceeded")
}

// This test runs alone, because it kills Flux.
func TestFluxFinishesAnInstallThatItDiedIn(t *testing.T) {
	r := newRelease(t)
	r.apply(`values: {pod: held}, ` + retrying)
	r.expect("Ready=Unknown/Progressing", progressing)
	await(t, r.ns, "worker", &corev1.Pod{}, func() bool { return true })
	env.Crash(t, "flux")
	r.apply(`values: {pod: running}, ` + retrying)
	env.Start(t, "flux")
	r.succeeded("Upgrade", 2)
}

func TestFluxReinstallsWhenTheChartChangesName(t *testing.T) {
	t.Parallel()
	r := newRelease(t)
	r.repo.Add(t, demoChart("other", "1.2.0"))
	r.apply(``)
	r.succeeded("Install", 1)
	before := r.shown().UID
	r.patch(`{"spec":{"chart":{"spec":{"chart":"other"}}}}`)
	hr := r.object()
	await(t, r.ns, "app", hr, func() bool { return hr.Status.History.Len() > 0 && hr.Status.History.Latest().ChartName == "other" })
	r.succeeded("Install", 1)
	if r.shown().UID == before {
		t.Error("the old chart's object survived")
	}
}

func TestFluxReadsAHelmChart(t *testing.T) {
	t.Parallel()
	r := newRelease(t)
	env.Apply(t, r.ns, `{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmChart, metadata: {name: demo},
  spec: {interval: 1h, chart: demo, sourceRef: {kind: HelmRepository, name: `+r.repo.Name+`}}}`)
	r.applySpec(`chartRef: {kind: HelmChart, name: demo}`)
	r.succeeded("Install", 1)
	r.repo.Add(t, demoChart("demo", "1.1.0"))
	r.succeeded("Upgrade", 2)
	r.wantShown("version", "1.1.0")
}

func TestFluxReadsAnOCIRepository(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(ociregistry.New(ociregistry.Logger(log.New(io.Discard, "", 0))))
	t.Cleanup(server.Close)
	name := strings.TrimPrefix(server.URL, "http://") + "/charts/demo"
	path, err := chartutil.Save(demoChart("demo", "1.4.0").Load(t), t.TempDir())
	must(t, err)
	content, err := os.ReadFile(path)
	must(t, err)
	pusher, err := registry.NewClient(registry.ClientOptPlainHTTP(), registry.ClientOptCredentialsFile(path+".json"))
	must(t, err)
	pushed, err := pusher.Push(content, name+":1.4.0")
	must(t, err)

	r := &release{t: t, ns: env.Namespace(t)}
	env.Apply(t, r.ns, `{apiVersion: source.toolkit.fluxcd.io/v1, kind: OCIRepository, metadata: {name: demo}, spec: {interval: 1h,
  url: "oci://`+name+`", insecure: true, ref: {semver: 1.x}, layerSelector: {mediaType: `+registry.ChartLayerMediaType+`, operation: copy}}}`)
	r.applySpec(`chartRef: {kind: OCIRepository, name: demo}`)
	r.succeeded("Install", 1)
	r.wantShown("version", "1.4.0+"+strings.TrimPrefix(pushed.Manifest.Digest, "sha256:")[:12])
}

func TestFluxWaitsForADependency(t *testing.T) {
	t.Parallel()
	first, second := newRelease(t), newRelease(t)
	second.apply(`dependsOn: [{name: app, namespace: ` + first.ns + `}]`)
	second.expect("Ready=False/DependencyNotReady", progressing)
	if err := env.Client.Get(t.Context(), client.ObjectKey{Namespace: second.ns, Name: "shown"}, &corev1.ConfigMap{}); err == nil {
		t.Error("installed before its dependency")
	}
	first.apply(``)
	second.succeeded("Install", 1)
}
