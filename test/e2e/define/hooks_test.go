package define

import (
	"testing"

	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/kinds"
)

func TestFluxWaitsForTheFirstOrderOfAChartWithPostHooks(t *testing.T) {
	t.Parallel()
	namespace := env.Namespace(t)
	repository := env.ChartRepository(t, namespace)
	repository.Add(t, testenv.Chart{Name: "seeded", Version: "1.0.0", Files: map[string]string{
		"values.yaml":         "rows: 1",
		"templates/hook.yaml": `{apiVersion: v1, kind: ConfigMap, metadata: {name: "{{ .Release.Name }}-seed", annotations: {helm.sh/hook: post-install}}}`,
	}})
	report := establish(t, "Seeded", "seeded", "--repo", repository.URL)
	must(t, testenv.Lacking(report, "ConfigMap {{ .release }}-seed", "expect the workloads to be up"))
	order(t, env.Kubeconfig, application("Seeded", namespace, "one", spec{})).OK(t)
	if kinds.Release(t, env, namespace, "seeded-one").GetInstall().DisableWait {
		t.Error("the release has disableWait, so its hook would not wait for its workloads")
	}
}
