package catalog

import (
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/chandler-io/chandler/internal/kube/manifest"
)

const openShiftAPI = "security.openshift.io/v1"

func render(archive io.Reader, values map[string]any, apis ...string) (string, error) {
	chart, err := loader.LoadArchive(archive)
	if err != nil {
		return "", err
	}
	install := action.NewInstall(action.NewConfiguration())
	install.ReleaseName, install.Namespace, install.DryRunStrategy, install.APIVersions = chart.Name()+"-a", "default", action.DryRunClient, apis
	release, err := install.Run(chart, values)
	if err != nil {
		return "", err
	}
	return release.(*releasev1.Release).Manifest, nil
}

// pods returns the pod templates of the two StatefulSets that a chart renders.
func pods(t *testing.T, archive io.Reader, values map[string]any, apis ...string) (templates []corev1.PodTemplateSpec) {
	t.Helper()
	text, err := render(archive, values, apis...)
	must(t, err)
	docs, err := manifest.Read("chart", strings.NewReader(text))
	must(t, err)
	for _, doc := range docs {
		var set appsv1.StatefulSet
		if yaml.Unmarshal(doc.JSON, &set) == nil && set.Kind == "StatefulSet" {
			templates = append(templates, set.Spec.Template)
		}
	}
	if len(templates) != 2 {
		t.Fatalf("the chart has %d StatefulSets", len(templates))
	}
	return templates
}

func TestOnlyOpenShiftGetsOtherPodsThanTheFirstRelease(t *testing.T) {
	index, archive := served(t)
	for _, name := range []string{"postgres", "redis"} {
		first, err := index.Get(name, "1.0.0")
		must(t, err)
		newest, err := index.Get(name, "1.x")
		must(t, err)
		for _, c := range []struct {
			values map[string]any
			apis   []string
			fixed  bool
		}{
			{fixed: true},
			{apis: []string{openShiftAPI}},
			{values: map[string]any{"openShift": true}},
			{values: map[string]any{"openShift": false}, apis: []string{openShiftAPI}, fixed: true},
		} {
			want := pods(t, archive(first), nil)
			if name == "redis" { // Its scripts have changed since, but not its IDs.
				for i, pod := range pods(t, archive(newest), nil) {
					pod.Spec.SecurityContext = want[i].Spec.SecurityContext
					want[i] = pod
				}
			}
			for _, pod := range want {
				if security := pod.Spec.SecurityContext; !c.fixed {
					security.RunAsUser, security.RunAsGroup, security.FSGroup = nil, nil, nil
				}
			}
			if diff := cmp.Diff(want, pods(t, archive(newest), c.values, c.apis...)); diff != "" {
				t.Errorf("%s with %+v (-want +got):\n%s", name, c, diff)
			}
		}
		if _, err := render(archive(newest), map[string]any{"openShift": "yes"}); err == nil || !strings.Contains(err.Error(), `openShift: "yes"`) {
			t.Errorf("%s with a bad value: %v", name, err)
		}
	}
}
