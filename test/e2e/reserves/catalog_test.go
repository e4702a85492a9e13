package reserves

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/catalog"
	"github.com/chandler-io/chandler/internal/definition"
	"github.com/chandler-io/chandler/internal/values"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/apps"
	"github.com/chandler-io/chandler/test/internal/testenv/kinds"
)

// specs has those with which each kind is ordered, besides its defaults.
var specs = map[string][]string{
	"Postgres": {"{replicas: 1, resources: {cpu: 2}}", `{replicas: 3, size: 1Ti, storageClass: other, resources: {cpu: "0.25", memory: 1Gi}}`},
	"Redis":    {"{replicas: 1, size: 5Gi, storageClass: other, resources: {cpu: 1, memory: 100Mi}}"},
}

func TestTheCatalogReservesWhatItRuns(t *testing.T) {
	t.Parallel()
	env.Apply(t, "", "{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: other}, provisioner: sandbox.chandler.io}")
	defs, err := catalog.Definitions("platform")
	kinds.Check(t, err)
	namespace := env.Namespace(t)
	for _, def := range defs {
		if !hasMonitors(t, def) {
			continue
		}
		kind, errs := definition.Compile(def, definition.Platform{})
		kinds.Check(t, errs.ToAggregate())
		name := def.Spec.Application.Kind
		if kind.Reserves == nil || specs[name] == nil {
			t.Errorf("%s has monitors, so it needs reserves, and specs in this test", name)
			continue
		}
		for i, spec := range append([]string{"{}"}, specs[name]...) {
			app := apps.Order(t, env, name, namespace, fmt.Sprint("a", i), spec)
			t.Run(fmt.Sprint(name, i), func(t *testing.T) {
				t.Parallel()
				want := promised(t, kind, spec)
				app.WaitReady(t)
				testenv.Eventually(t, func() error {
					if diff := cmp.Diff(want, shown(workloads(t, app))); diff != "" {
						return fmt.Errorf("%s (-reserves +Workloads):\n%s", spec, diff)
					}
					return nil
				})
			})
		}
	}
}

// hasMonitors reports whether a definition, or a template of its chart, makes WorkloadMonitors.
func hasMonitors(t *testing.T, def *cozyv1.ApplicationDefinition) bool {
	chart := os.DirFS("../../../catalog/" + def.Spec.Release.Chart.Name + "/chart")
	templates, err := fs.Glob(chart, "templates/*")
	if err != nil || len(templates) == 0 {
		t.Fatalf("%s has no templates: %v", def.Name, err)
	}
	return len(def.Spec.Workloads) > 0 || slices.ContainsFunc(templates, func(path string) bool {
		text, err := fs.ReadFile(chart, path)
		kinds.Check(t, err)
		return strings.Contains(string(text), "kind: WorkloadMonitor")
	})
}

// promised counts the Workloads that a kind's reserves stand for, by type and resources.
func promised(t *testing.T, kind *definition.Kind, spec string) map[string]int64 {
	tree, err := values.Parse(kinds.JSON(t, spec))
	kinds.Check(t, err)
	reservations, err := kind.Reserves.Evaluate(tree)
	kinds.Check(t, err)
	counts := map[string]int64{}
	for _, r := range reservations {
		if r.HasPod {
			counts[fmt.Sprintf("%s cpu=%d memory=%d", r.Type, r.CPU.MilliValue(), r.Memory.Value())] += r.Count
		}
		if !r.Storage.IsZero() {
			class := r.StorageClass
			if class == "" {
				class = "standard"
			}
			counts[fmt.Sprintf("%s %s=%d", r.Type, class+cozyv1.StorageSuffix, r.Storage.Value())] += r.Count
		}
		counts[r.Type+" load balancer"] += r.LoadBalancers
	}
	maps.DeleteFunc(counts, func(_ string, n int64) bool { return n == 0 })
	return counts
}

// shown counts Workloads as promised does.
func shown(all []cozyv1.Workload) map[string]int64 {
	counts := map[string]int64{}
	for _, w := range all {
		switch held := w.Status.Resources; {
		case strings.HasPrefix(w.Name, "pod-"):
			counts[fmt.Sprintf("%s cpu=%d memory=%d", w.Status.Type, held.Cpu().MilliValue(), held.Memory().Value())]++
		case strings.HasPrefix(w.Name, "svc-"):
			counts[w.Status.Type+" load balancer"]++
		default:
			for key, size := range held {
				counts[fmt.Sprintf("%s %s=%d", w.Status.Type, key, size.Value())]++
			}
		}
	}
	return counts
}
