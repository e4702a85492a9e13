// Package reserves tests that the API refuses what cannot run, and only that, and that it quotes what is then billed.
package reserves

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/apps"
	"github.com/chandler-io/chandler/test/internal/testenv/kinds"
)

var env *testenv.Env

func TestMain(m *testing.M) {
	ratio := []string{"--vcpu-ratio=2.5"}
	os.Exit(testenv.Main(m, &env, testenv.Options{Without: []string{"console"}, Args: map[string][]string{"server": ratio, "controller": ratio}}))
}

// setQuota gives a namespace the quota "q", and waits until it is in force.
func setQuota(t *testing.T, namespace, hard string) {
	t.Helper()
	env.Apply(t, namespace, "{apiVersion: v1, kind: ResourceQuota, metadata: {name: q}, spec: {hard: "+hard+"}}")
	awaitQuota(t, namespace, func(q *corev1.ResourceQuota) bool {
		return len(q.Status.Used) == len(q.Spec.Hard) && equality.Semantic.DeepEqual(q.Spec.Hard, q.Status.Hard)
	})
}

func awaitQuota(t *testing.T, namespace string, done func(*corev1.ResourceQuota) bool) {
	t.Helper()
	testenv.Eventually(t, func() error {
		quota := &corev1.ResourceQuota{}
		kinds.Check(t, env.Client.Get(t.Context(), client.ObjectKey{Namespace: namespace, Name: "q"}, quota))
		if !done(quota) {
			return fmt.Errorf("the quota has %+v", quota.Status)
		}
		return nil
	})
}

// limitedNamespace returns one whose quota the server has seen: until then it lets every order pass.
// The quota must limit something that a Postgres needs.
func limitedNamespace(t *testing.T, hard string) string {
	t.Helper()
	namespace := env.Namespace(t)
	setQuota(t, namespace, hard)
	probe := named("Postgres", namespace, "probe")
	testenv.Eventually(t, func() error {
		if len(quote(t, namespace, probe.Object(t, "{}")).Quota.Needs) == 0 {
			return fmt.Errorf("the server knows of no quota in %s that limits a Postgres", namespace)
		}
		return nil
	})
	return namespace
}

func named(kind, namespace, name string) apps.App {
	return apps.App{Env: env, Kind: kind, Namespace: namespace, Name: name}
}

func order(t *testing.T, app apps.App, spec string, options ...client.CreateOption) error {
	return env.Client.Create(t.Context(), app.Object(t, spec), options...)
}

func wantRefusal(t *testing.T, err error, code int32, text string) {
	t.Helper()
	status, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || status.ErrStatus.Code != code || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want status %d with %q", err, code, text)
	}
}

func workloads(t *testing.T, app apps.App) []cozyv1.Workload {
	t.Helper()
	var list cozyv1.WorkloadList
	kinds.Check(t, env.Client.List(t.Context(), &list, client.InNamespace(app.Namespace), client.MatchingLabels{cozyv1.ReleaseLabel: app.Release()}))
	return list.Items
}

// awaitBound waits until an application has a number of bound claims.
func awaitBound(t *testing.T, app apps.App, want int) {
	t.Helper()
	testenv.Eventually(t, func() error {
		bound := 0
		for _, w := range workloads(t, app) {
			if strings.HasPrefix(w.Name, "pvc-") && w.Status.Operational {
				bound++
			}
		}
		if bound != want {
			return fmt.Errorf("%d claims are bound, want %d", bound, want)
		}
		return nil
	})
}

func parseReserves(t *testing.T, text string) (declared []cozyv1.Reservation) {
	t.Helper()
	kinds.Check(t, yaml.UnmarshalStrict([]byte(text), &declared))
	return declared
}

// warnings collects those that a client is sent.
type warnings struct{ strings.Builder }

func (w *warnings) HandleWarningHeader(_ int, _, text string) { w.WriteString(text + "\n") }

func listeningClient(t *testing.T) (client.Client, *warnings) {
	config, heard := rest.CopyConfig(env.Config), &warnings{}
	config.WarningHandler = heard
	return env.ClientFor(t, config), heard
}
