package tenants

import (
	"slices"
	"testing"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/release"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/apps"
)

func setFinalizers(t *testing.T, app apps.App, list string) {
	t.Helper()
	must(t, env.Client.Patch(t.Context(), app.Object(t, ""), mergePatch(t, "metadata: {finalizers: "+list+"}")))
}

func releaseOf(t *testing.T, app apps.App) *helmv2.HelmRelease {
	t.Helper()
	hr := &helmv2.HelmRelease{}
	must(t, env.Client.Get(t.Context(), key(app.Namespace, app.Release()), hr))
	return hr
}

func guarded(t *testing.T, app apps.App, want bool) func() error {
	return func() error {
		return same(app.Name+" is guarded", want, slices.Contains(releaseOf(t, app).Finalizers, release.GuardFinalizer))
	}
}

func TestFinalizersHoldUnlessTheirTenantGoes(t *testing.T) {
	t.Parallel()
	defineKind(t, "Holder", "")
	ordinary := apps.Order(t, env, "Holder", env.Namespace(t), "ordinary", objects()).WaitReady(t)
	staying := apps.Order(t, env, "Holder", newTenant(t, cozyv1.RootTenant, "staying", ""), "staying", objects()).WaitReady(t)
	held := []apps.App{ordinary, staying}
	for _, app := range held {
		setFinalizers(t, app, "[example.com/hold]")
	}
	env.Kubectl(t, "delete", "namespace", ordinary.Namespace, "--wait=false")
	must(t, env.Client.Delete(t.Context(), releaseOf(t, staying)))
	for _, app := range held {
		testenv.Eventually(t, func() error { return same("deleted", true, releaseOf(t, app).DeletionTimestamp != nil) })
		testenv.Consistently(t, 2*time.Second, guarded(t, app, true))
		setFinalizers(t, app, "null")
		waitGone(t, key(app.Namespace, app.Release()), &helmv2.HelmRelease{})
	}
	waitGone(t, key("", ordinary.Namespace), &corev1.Namespace{})
}

func TestALostGuardReturns(t *testing.T) {
	t.Parallel()
	defineKind(t, "Guarded", "")
	namespace := env.Namespace(t)
	plain := apps.Order(t, env, "Guarded", namespace, "plain", objects()).WaitReady(t)
	held := apps.Order(t, env, "Guarded", namespace, "held", objects()).WaitReady(t)
	setFinalizers(t, held, "[example.com/hold]")
	must(t, env.Client.Patch(t.Context(), releaseOf(t, held), mergePatch(t, "metadata: {finalizers: [finalizers.fluxcd.io]}")))
	testenv.Eventually(t, guarded(t, held, true))
	must(t, guarded(t, plain, false)())
	app, err := held.Get(t)
	must(t, err)
	must(t, same("finalizers", []string{"example.com/hold"}, app.Finalizers))
}
