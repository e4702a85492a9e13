package check

import (
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/meta"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/test/internal/testenv/kinds"
	"github.com/chandler-io/chandler/test/internal/testenv/widget"
)

// withoutStandIn stops the stand-in for Flux, which has none of the settings that these tests are about.
func withoutStandIn(t *testing.T) {
	if !env.RealFlux {
		env.Stop(t, "flux")
	}
}

// fluxSays writes the Ready condition that Flux's own controller would, unless that is running.
func fluxSays(t *testing.T, namespace, name, reason, message string) {
	t.Helper()
	if env.RealFlux {
		return
	}
	hr := kinds.Release(t, env, namespace, name)
	before := hr.DeepCopy()
	apimeta.SetStatusCondition(&hr.Status.Conditions, metav1.Condition{Type: meta.ReadyCondition, Status: metav1.ConditionFalse, Reason: reason, Message: message})
	must(t, env.Client.Status().Patch(t.Context(), hr, client.MergeFrom(before)))
}

func fluxWith(t *testing.T, flags ...string) {
	t.Helper()
	if env.RealFlux {
		restartWith(t, "flux", flags...)
	}
}

func TestARefusedSourceIsBlamedOnTheRightSetting(t *testing.T) {
	withoutStandIn(t)
	ns, def := env.Namespace(t), kinds.New(t, "Artifact", "")
	def.Spec.Release.Chart = nil
	def.Spec.Release.ChartRef = &helmv2.CrossNamespaceSourceReference{Kind: "ExternalArtifact", Namespace: "default", Name: "chart"}
	kinds.Define(t, env, def)
	remove(t, "-n", ns, "helmrelease/artifact-a", "applicationdefinition/artifact")
	_, err := kinds.Resource(env, def).Namespace(ns).Create(t.Context(), kinds.Object(t, def, "a", "{}"), metav1.CreateOptions{})
	must(t, err)

	fluxSays(t, ns, "artifact-a", "AccessDenied", "can't access 'ExternalArtifact/default/chart', ExternalArtifact feature gate is disabled")
	report := awaitCheck(t, 1, "ExternalArtifact feature gate closed", "1 release(s), such as "+ns+"/artifact-a", "fix: add ExternalArtifact=true")
	wantNoText(t, report, "cross-namespace")

	t.Run("cross-namespace", func(t *testing.T) {
		fluxWith(t, "--feature-gates=ExternalArtifact=true", "--no-cross-namespace-refs")
		fluxSays(t, ns, "artifact-a", "AccessDenied", "cross-namespace references are not allowed: cannot access ExternalArtifact default/chart")
		wantNoText(t, awaitCheck(t, 1, "refuses the cross-namespace references", "fix: remove --no-cross-namespace-refs"), "feature gate")
	})
	t.Run("mended", func(t *testing.T) {
		fluxWith(t, "--feature-gates=ExternalArtifact=true")
		fluxSays(t, ns, "artifact-a", helmv2.ArtifactFailedReason, "the source does not exist")
		awaitCheck(t, 0)
	})
}

func TestATenantShowsThatFluxHasADefaultAccount(t *testing.T) {
	withoutStandIn(t)
	remove(t, "tenant/locked")
	fluxWith(t, "--default-service-account=default")
	env.Apply(t, "tenant-root", `{apiVersion: apps.cozystack.io/v1alpha1, kind: Tenant, metadata: {name: locked}, spec: {}}`)
	fluxSays(t, "tenant-root", "tenant-locked", "StateError", `secrets is forbidden: User "system:serviceaccount:tenant-root:default" cannot list resource "secrets"`)
	awaitCheck(t, 1, "problem  Flux has --default-service-account", "tenant-root/tenant-locked", "fix: remove --default-service-account")
}

func TestADefaultAccountIsAProblemWhileAKindInstallsAsFlux(t *testing.T) {
	ns := env.Namespace(t)
	remove(t, "-n", ns, "deployment/helm-controller")
	env.Apply(t, ns, `
{apiVersion: apps/v1, kind: Deployment, metadata: {name: helm-controller, labels: {app.kubernetes.io/component: helm-controller}}, spec: {
  selector: {matchLabels: {app: flux}}, template: {metadata: {labels: {app: flux}}, spec: {containers: [
    {name: manager, image: helm-controller, args: [--default-service-account=default]}]}}}}`)
	const flagged = "/helm-controller has --default-service-account"
	awaitCheck(t, 1, "problem  Flux's "+ns+flagged, "fix: remove --default-service-account")

	setAccount := func(name string) {
		env.Kubectl(t, "patch", "applicationdefinition/tenant", "--type=merge", "-p", `{"spec": {"release": {"serviceAccountName": "`+name+`"}}}`)
	}
	t.Cleanup(func() { setAccount("") })
	setAccount("own")
	awaitCheck(t, 1, "warning  Flux's "+ns+flagged) // the exit code stays 1 because no node runs the Deployment's pod
}

func TestKindsThatFluxWaitsForNeedWorkers(t *testing.T) {
	ns := env.Namespace(t)
	remove(t, "-n", ns, "deployment/helm-controller", "applicationdefinition/patient", "applicationdefinition/hooked")
	deployFlux := func(args string) {
		env.Apply(t, ns, `
{apiVersion: apps/v1, kind: Deployment, metadata: {name: helm-controller, labels: {app.kubernetes.io/component: helm-controller}}, spec: {
  selector: {matchLabels: {app: flux}}, template: {metadata: {labels: {app: flux}}, spec: {containers: [
    {name: manager, image: helm-controller, args: [`+args+`]}]}}}}`)
	}
	deployFlux("")
	// The exit code is 1 throughout, because no node runs the Deployment's pod.
	plain := awaitCheck(t, 1, "definition(s) are served")
	wantNoText(t, plain, "worker")
	wantNoText(t, plain, "feature gate")

	// No node runs this hook, so Helm waits for it until the timeout.
	hooked := widget.Define(t, env, "Hooked", func(def *cozyv1.ApplicationDefinition) {
		def.Annotations = map[string]string{cozyv1.InstallTimeoutAnnotation: "2s"}
	}).Order(t, ns, "a", "{hook: pre-install}")
	wantNoText(t, awaitCheck(t, 1, "has 4 worker(s)", "Hooked (the hooks of its chart)"), "feature gate")
	hooked.Delete(t)

	def := kinds.New(t, "Patient", "")
	def.Annotations = map[string]string{cozyv1.DisableWaitAnnotation: "false"}
	kinds.Define(t, env, def)
	awaitCheck(t, 1, "warning  Flux's "+ns+"/helm-controller has 4 worker(s)", "Patient (its definition has "+cozyv1.DisableWaitAnnotation+"=false)",
		"CancelHealthCheckOnNewRevision off, so the mend of a stuck Patient")

	deployFlux("--concurrent=32, --feature-gates=CancelHealthCheckOnNewRevision=true")
	awaitCheck(t, 1, "is set up for the kinds that it waits for: Patient")
}
