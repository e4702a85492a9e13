package define

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/google/go-cmp/cmp"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/chandler-io/chandler/test/need"
)

var strict = client.FieldValidation("Strict")

// chartsIn returns the folders below dir that hold a chart.
func chartsIn(t *testing.T, dir string) []string {
	found, err := filepath.Glob(filepath.Join(dir, "*", "Chart.yaml"))
	if must(t, err); len(found) == 0 {
		t.Fatalf("%s holds no chart", dir)
	}
	for i, path := range found {
		found[i] = filepath.Dir(path)
	}
	return found
}

func kindFor(dir string) string { return "Corpus" + strings.ReplaceAll(filepath.Base(dir), "-", "") }

func ownValues(t *testing.T, dir string) map[string]any {
	file, err := os.Open(filepath.Join(dir, "values.yaml"))
	must(t, err)
	defer file.Close()
	values, err := loader.LoadValues(file)
	must(t, err)
	text, err := json.Marshal(values)
	must(t, err)
	return decode(t, text)
}

func decode(t *testing.T, text []byte) map[string]any {
	values := map[string]any{}
	if len(text) > 0 {
		must(t, json.Unmarshal(text, &values))
	}
	return values
}

// TestCorpus passes the values and schemas of public charts through the API. They come without templates.
func TestCorpus(t *testing.T) {
	dirs := chartsIn(t, need.Corpus(t, "charts"))
	namespace := env.Namespace(t)
	var definitions []string
	for _, dir := range dirs {
		args := []string{"define", dir, "--kind", kindFor(dir), "--all"}
		first := env.ChandlerCmd(args...).Run(t)
		if again := env.ChandlerCmd(args...).Run(t); first.Code != 0 || first != again {
			t.Fatalf("%s fails, or gives two results:\n%s\n%s", dir, first.Stderr, again.Stderr)
		}
		definitions = append(definitions, first.Stdout)
	}
	all := strings.Join(definitions, "---\n")
	env.KubectlCmd("apply", "-f", "-").Stdin(all).OK(t)
	defer env.KubectlCmd("delete", "--wait=false", "-f", "-").Stdin(all).OK(t)
	env.KubectlCmd("wait", "--for=condition=Established", "--timeout=5m", "-f", "-").Stdin(all).OK(t)

	for _, dir := range dirs {
		t.Run(filepath.Base(dir), func(t *testing.T) {
			kind := kindFor(dir)
			for name, spec := range map[string]map[string]any{"empty": {}, "own": ownValues(t, dir)} {
				app := application(kind, namespace, name, spec).DeepCopy()
				must(t, env.Client.Apply(t.Context(), client.ApplyConfigurationFromUnstructured(app.DeepCopy()), client.FieldOwner("test"), client.DryRunAll))
				must(t, env.Client.Create(t.Context(), app, strict))
				var release helmv2.HelmRelease
				must(t, env.Client.Get(t.Context(), client.ObjectKey{Namespace: namespace, Name: strings.ToLower(kind) + "-" + name}, &release))
				var stored []byte
				if release.Spec.Values != nil {
					stored = release.Spec.Values.Raw
				}
				if diff := cmp.Diff(spec, decode(t, stored)); diff != "" {
					t.Errorf("the %s spec reaches Helm changed:\n%s", name, diff)
				}
				must(t, env.Client.Delete(t.Context(), app))
			}
		})
	}
}
