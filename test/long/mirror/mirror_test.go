//go:build long

// Package mirror tests the server's copy of the HelmReleases under faults that take long: a restored etcd, a
// watch that is refused, and a client that does not read.
package mirror

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/sandbox/layout"
	"github.com/chandler-io/chandler/internal/server/apps/mirror"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/kinds"
)

const (
	// many applications are listed with the help of the marker, and few with a census.
	many, few = 70, 3

	byMarker = `chandler_mirror_proofs_total{by="marker"}`
	byCensus = `chandler_mirror_proofs_total{by="census"}`
)

// fixture is a sandbox of its own, with a kind.
type fixture struct {
	*testing.T
	env *testenv.Env
	def *cozyv1.ApplicationDefinition
}

func start(t *testing.T, without ...string) fixture {
	env := testenv.Start(t, testenv.Options{Without: append(without, "console", "kwok", "kube-scheduler", "victoria-metrics")})
	f := fixture{T: t, env: env, def: kinds.New(t, "Note", "")}
	kinds.Define(t, env, f.def)
	return f
}

func (f fixture) in(namespace string) dynamic.ResourceInterface {
	return kinds.Resource(f.env, f.def).Namespace(namespace)
}

// fill returns a new namespace with applications "n0", "n1" and so on.
func (f fixture) fill(count int) string {
	namespace := f.env.Namespace(f)
	for i := range count {
		f.create(namespace, fmt.Sprint("n", i))
	}
	return namespace
}

func (f fixture) create(namespace, name string) {
	f.Helper()
	testenv.Eventually(f, func() error {
		_, err := f.in(namespace).Create(f.Context(), kinds.Object(f, f.def, name, "{}"), metav1.CreateOptions{})
		return client.IgnoreAlreadyExists(err)
	})
}

// wantRightOrRefused lists until a list is answered, which must have the applications that the releases store.
func (f fixture) wantRightOrRefused(namespace string) {
	f.Helper()
	got, want := map[string]bool{}, map[string]bool{}
	testenv.Eventually(f, func() error {
		list, err := f.in(namespace).List(f.Context(), metav1.ListOptions{})
		if err != nil {
			return err
		}
		for _, app := range list.Items {
			got["note-"+app.GetName()] = true
		}
		return nil
	})
	var releases helmv2.HelmReleaseList
	kinds.Check(f, f.env.Client.List(f.Context(), &releases, client.InNamespace(namespace)))
	for _, hr := range releases.Items {
		want[hr.Name] = true
	}
	if !maps.Equal(got, want) {
		f.Fatalf("the list has %v, and the releases are %v", slices.Sorted(maps.Keys(got)), slices.Sorted(maps.Keys(want)))
	}
}

// allow sets the verbs that the server has on HelmReleases.
func (f fixture) allow(verbs ...string) {
	f.Helper()
	role := &rbacv1.ClusterRole{}
	kinds.Check(f, f.env.Client.Get(f.Context(), client.ObjectKey{Name: "chandler-server"}, role))
	role.Rules[slices.IndexFunc(role.Rules, func(rule rbacv1.PolicyRule) bool { return rule.Resources[0] == "helmreleases" })].Verbs = verbs
	kinds.Check(f, f.env.Client.Update(f.Context(), role))
}

func TestListsAfterEtcdIsRestored(t *testing.T) {
	f := start(t, "flux")
	namespaces := []string{f.fill(many), f.fill(few)}
	backup := f.env.CopyEtcd(t)
	server := f.env.PID(t, "server")
	for _, namespace := range namespaces {
		for i := range 50 {
			f.create(namespace, fmt.Sprint("lost", i))
		}
		kinds.Check(t, f.in(namespace).Delete(t.Context(), "n0", metav1.DeleteOptions{}))
		f.wantRightOrRefused(namespace)
	}

	f.env.RestoreEtcd(t, backup)
	for _, namespace := range namespaces {
		f.wantRightOrRefused(namespace)
		f.create(namespace, "new")
		f.wantRightOrRefused(namespace)
	}
	if f.env.PID(t, "server") != server || f.env.Metric(t, "server", `chandler_mirror_relists_total{reason="restored"}`) != 1 {
		t.Error("the server was restarted, or did not count one restore")
	}
}

func TestAWatchThatIsRefused(t *testing.T) {
	f := start(t, "flux")
	namespace := f.fill(few)
	f.allow("get", "list", "create", "patch", "delete")
	f.env.Kill(t, layout.APIServer)
	testenv.Eventually(t, func() error {
		return testenv.Lacking(f.env.Inspect(t, "server", "/readyz?verbose"), "[-]helmrelease-mirror failed")
	})
	if f.env.Metric(t, "server", "chandler_mirror_watching") != 0 || f.env.Metric(t, "server", "chandler_mirror_watch_failures_total") == 0 {
		t.Error("the metrics do not show the failure")
	}

	f.env.WaitReady(t, layout.APIServer)
	f.allow("get", "list", "watch", "create", "patch", "delete")
	f.env.WaitReady(t, "server")
	f.create(namespace, "new")
	f.wantRightOrRefused(namespace)
	if f.env.Metric(t, "server", "chandler_mirror_watching") != 1 {
		t.Error("the metrics do not show that it works again")
	}
}

// Flux runs in this test, to show that it leaves the marker alone and lets it go.
func TestTheMarker(t *testing.T) {
	f := start(t)
	namespace := f.fill(many)
	wantProof := func(series string) {
		t.Helper()
		testenv.Eventually(t, func() error {
			before := f.env.Metric(t, "server", series)
			f.env.Namespace(t) // as on a busy cluster
			f.wantRightOrRefused(namespace)
			if f.env.Metric(t, "server", series) == before {
				return fmt.Errorf("a list does not add to %s", series)
			}
			return nil
		})
	}
	wantProof(byMarker)
	first := kinds.Release(t, f.env, "chandler-system", mirror.MarkerName)
	wantProof(byMarker)
	if later := kinds.Release(t, f.env, "chandler-system", mirror.MarkerName); later.Generation != first.Generation || len(later.Status.History) > 0 {
		t.Errorf("a write gives Flux work: generation %d, history %v", later.Generation, later.Status.History)
	}

	f.env.Kubectl(t, "delete", "-n", "chandler-system", "helmrelease", mirror.MarkerName, "--timeout=2m")
	wantProof(byMarker)

	f.env.Kubectl(t, "delete", "-n", "chandler-system", "helmrelease", mirror.MarkerName, "--timeout=2m")
	f.allow("get", "list", "watch")
	wantProof(byCensus)
}

func TestAWatchThatIsNotReadIsCutOff(t *testing.T) {
	f := start(t, "flux")
	namespace := f.fill(1)
	httpClient, err := rest.HTTPClientFor(f.env.Config)
	kinds.Check(t, err)
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet,
		f.env.Config.Host+"/apis/apps.cozystack.io/v1alpha1/namespaces/"+namespace+"/notes?watch=1", nil)
	kinds.Check(t, err)
	unread, err := httpClient.Do(request)
	kinds.Check(t, err)
	defer unread.Body.Close()

	for i := range 300 {
		patch := fmt.Appendf(nil, `{"spec":{"text":"%d%s"}}`, i, strings.Repeat("x", 200_000))
		_, err := f.in(namespace).Patch(t.Context(), "n0", types.MergePatchType, patch, metav1.PatchOptions{})
		kinds.Check(t, err)
	}
	f.wantRightOrRefused(namespace)
	if held := f.env.Metric(t, "server", "chandler_mirror_history_bytes"); held == 0 || held > 32<<20 {
		t.Errorf("history holds %.0f bytes", held)
	}
	if f.env.Metric(t, "server", "chandler_mirror_watchers_cut_off_total") == 0 {
		t.Error("the watch was not cut off")
	}
}
