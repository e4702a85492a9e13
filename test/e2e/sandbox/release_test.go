package sandbox

import (
	"fmt"
	"strings"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/chandler-io/chandler/test/internal/testenv"
)

// demoChart shows its values and version in a ConfigMap, and on request adds a pod, held or not, or fails to render.
func demoChart(name, version string) testenv.Chart {
	return testenv.Chart{Name: name, Version: version, Files: map[string]string{
		"values.yaml": "colour: red\n",
		"templates/config.yaml": `{{ if .Values.broken }}{{ fail "broken on request" }}{{ end }}
apiVersion: v1
kind: ConfigMap
metadata: {name: shown}
data: {values: {{ toJson .Values | quote }}, version: {{ .Chart.Version | quote }}}
`,
		"templates/pod.yaml": `{{ with .Values.pod }}
apiVersion: v1
kind: Pod
metadata: {name: worker, annotations: {sandbox.chandler.io/hold: "{{ eq . "held" }}"}}
spec: {containers: [{name: c, image: i}]}
{{ end }}`,
	}}
}

// release is HelmRelease "app" in a namespace of its own.
type release struct {
	t    *testing.T
	ns   string
	repo *testenv.Repository
}

func newRelease(t *testing.T) *release {
	t.Helper()
	r := &release{t: t, ns: env.Namespace(t)}
	r.repo = env.ChartRepository(t, r.ns)
	r.repo.Add(t, demoChart("demo", "1.0.0"))
	return r
}

// apply writes the HelmRelease with the repository's chart and more fields of spec, in YAML's flow style.
func (r *release) apply(fields string) {
	r.t.Helper()
	r.applySpec(fmt.Sprintf(`chart: {spec: {chart: demo, version: 1.x, sourceRef: {kind: HelmRepository, name: %s}}}, %s`, r.repo.Name, fields))
}

func (r *release) applySpec(fields string) {
	r.t.Helper()
	env.Apply(r.t, r.ns, `{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: app}, spec: {interval: 1h, `+fields+`}}`)
}

func (r *release) patch(patch string) {
	r.t.Helper()
	must(r.t, env.Client.Patch(r.t.Context(), r.object(), client.RawPatch(types.MergePatchType, []byte(patch))))
}

func (r *release) object() *helmv2.HelmRelease {
	return &helmv2.HelmRelease{ObjectMeta: metav1.ObjectMeta{Namespace: r.ns, Name: "app"}}
}

// expect waits until the conditions are exactly these, each as Type=Status/Reason, and Ready is about the present generation.
func (r *release) expect(conditions ...string) *helmv2.HelmRelease {
	r.t.Helper()
	var hr *helmv2.HelmRelease
	testenv.Eventually(r.t, func() error {
		hr = r.object()
		must(r.t, env.Client.Get(r.t.Context(), client.ObjectKeyFromObject(hr), hr))
		ready := apimeta.FindStatusCondition(hr.Status.Conditions, "Ready")
		matches := ready != nil && ready.ObservedGeneration == hr.Generation && len(conditions) == len(hr.Status.Conditions)
		for _, c := range hr.Status.Conditions {
			matches = matches && strings.Contains(strings.Join(conditions, " ")+" ", fmt.Sprintf("%s=%s/%s ", c.Type, c.Status, c.Reason))
		}
		if !matches {
			return fmt.Errorf("want %v at generation %d, have %+v", conditions, hr.Generation, hr.Status.Conditions)
		}
		return nil
	})
	return hr
}

// succeeded waits for an Install or an Upgrade to have made the given revision.
func (r *release) succeeded(action string, revision int) *helmv2.HelmRelease {
	r.t.Helper()
	hr := r.object()
	await(r.t, r.ns, "app", hr, func() bool {
		return hr.Status.ObservedGeneration == hr.Generation && hr.Status.History.Len() > 0 && hr.Status.History.Latest().Version == revision
	})
	return r.expect("Ready=True/"+action+"Succeeded", "Released=True/"+action+"Succeeded")
}

func (r *release) shown() *corev1.ConfigMap {
	r.t.Helper()
	shown := &corev1.ConfigMap{}
	must(r.t, env.Client.Get(r.t.Context(), client.ObjectKey{Namespace: r.ns, Name: "shown"}, shown))
	return shown
}

func (r *release) wantShown(key, want string) {
	r.t.Helper()
	if got := r.shown().Data[key]; got != want {
		r.t.Errorf("the chart's %s: got %s, want %s", key, got, want)
	}
}

func (r *release) delete() {
	r.t.Helper()
	must(r.t, env.Client.Delete(r.t.Context(), r.object()))
	awaitGone(r.t, r.object())
}

func wantMessage(t *testing.T, hr *helmv2.HelmRelease, want string) {
	t.Helper()
	if got := apimeta.FindStatusCondition(hr.Status.Conditions, "Ready").Message; !strings.Contains(got, want) {
		t.Errorf("Ready says %q, want it to contain %q", got, want)
	}
}
