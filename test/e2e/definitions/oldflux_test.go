package definitions

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/kustomize"
	admissionv1 "k8s.io/api/admission/v1"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/release"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/kinds"
)

// These tests change or count what all releases share, so they are not parallel.

// downgradeFlux takes fields, as dotted paths below spec, out of the CRD of HelmReleases. The function
// that it returns puts them back.
func downgradeFlux(t *testing.T, fields ...string) (upgrade func()) {
	t.Helper()
	crd := &apiextensionsv1.CustomResourceDefinition{}
	kinds.Check(t, env.Client.Get(t.Context(), client.ObjectKey{Name: release.CRDName}, crd))
	whole, err := json.Marshal(map[string]any{"spec": map[string]any{"versions": crd.Spec.Versions}})
	kinds.Check(t, err)
	upgrade = func() {
		kinds.Check(t, env.Client.Patch(context.Background(), crd, client.RawPatch(types.MergePatchType, whole)))
	}
	t.Cleanup(upgrade)
	for _, field := range fields {
		path := "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/" + strings.ReplaceAll(field, ".", "/properties/")
		kinds.Check(t, env.Client.Patch(t.Context(), crd, client.RawPatch(types.JSONPatchType, fmt.Appendf(nil, `[{"op": "remove", "path": %q}]`, path))))
	}
	return upgrade
}

// releasePatches returns kube-apiserver's counters of patches to HelmReleases.
func releasePatches(t *testing.T) (counters string) {
	t.Helper()
	for line := range strings.Lines(env.Kubectl(t, "get", "--raw", "/metrics")) {
		if strings.HasPrefix(line, "apiserver_request_total{") && strings.Contains(line, `resource="helmreleases"`) && strings.Contains(line, `verb="PATCH"`) {
			counters += line
		}
	}
	if counters == "" {
		t.Fatal("kube-apiserver has counted no patch of a HelmRelease")
	}
	return counters
}

// wantNoPatches watches for the length of several passes of the rollout.
func wantNoPatches(t *testing.T) {
	t.Helper()
	before := releasePatches(t)
	testenv.Consistently(t, 4*time.Second, func() error {
		if now := releasePatches(t); now != before {
			return fmt.Errorf("releases are still being patched:\n%s%s", before, now)
		}
		return nil
	})
}

func TestFieldsThatFluxLacksAreReportedUntilItIsUpgraded(t *testing.T) {
	upgrade := downgradeFlux(t, "waitStrategy", "healthCheckExprs", "upgrade.timeout")
	f := define(t, kinds.New(t, "Early", ""))
	f.create("old", "{size: 1}")
	f.awaitRollout(cozyv1.Rollout{Total: 1, Updated: 1}, "Complete")

	f.edit(func() {
		f.def.Annotations = map[string]string{cozyv1.InstallTimeoutAnnotation: "15m"}
		f.def.Spec.Release.Chart.Version = "2.0.0"
		f.def.Spec.Release.WaitStrategy = "legacy"
		f.def.Spec.Release.HealthCheckExprs = []kustomize.CustomHealthCheck{{
			APIVersion: "example.com/v1", Kind: "Widget", HealthCheckExpressions: kustomize.HealthCheckExpressions{Current: "true"},
		}}
	})
	f.create("new", "{}")
	f.patch("new", "{spec: {size: 2}}")
	const lacks = "lacks spec.healthCheckExprs, spec.upgrade.timeout, spec.waitStrategy"
	mentions(t, f.awaitRollout(cozyv1.Rollout{Total: 2}, "FluxTooOld"), lacks, "upgrade Flux")
	spec := f.release("old").Spec
	same(t, "what Flux knows", []any{spec.Chart.Spec.Version, spec.Install.Timeout, spec.Values}, "[2.0.0, 15m0s, {size: 1}]")
	wantNoPatches(t)
	mentions(t, env.ChandlerCmd("check").Run(t).Stdout, "warning  definition early is not rolled out", lacks)

	unused := kinds.New(t, "Unused", "")
	unused.Spec.Release.WaitStrategy = "poller"
	mentions(t, define(t, unused).awaitRollout(cozyv1.Rollout{}, "FluxTooOld"), "lacks spec.waitStrategy:")

	upgrade()
	f.awaitRollout(cozyv1.Rollout{Total: 2, Updated: 2}, "Complete")
	for _, name := range []string{"old", "new"} {
		spec := f.release(name).Spec
		same(t, name, []any{spec.WaitStrategy, len(spec.HealthCheckExprs), spec.Upgrade.Timeout}, "[{name: legacy}, 1, 15m0s]")
	}
	kinds.Await(t, env, unused, cozyv1.ConditionRolledOut, metav1.ConditionTrue)
	wantNoPatches(t)
}

func TestAChangeThatAdmissionUndoesIsReported(t *testing.T) {
	f := define(t, kinds.New(t, "Undone", ""))
	f.create("a", "{}")
	hook := httptest.NewTLSServer(http.HandlerFunc(forceAccount))
	t.Cleanup(hook.Close)
	config := &admissionregistrationv1.MutatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: f.namespace}, Webhooks: []admissionregistrationv1.MutatingWebhook{{
		Name: "account.example.com", AdmissionReviewVersions: []string{"v1"}, SideEffects: new(admissionregistrationv1.SideEffectClassNone),
		NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: f.namespace}},
		ClientConfig: admissionregistrationv1.WebhookClientConfig{
			URL: &hook.URL, CABundle: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: hook.Certificate().Raw}),
		},
		Rules: []admissionregistrationv1.RuleWithOperations{{
			Operations: []admissionregistrationv1.OperationType{admissionregistrationv1.Update},
			Rule:       admissionregistrationv1.Rule{APIGroups: []string{helmv2.GroupVersion.Group}, APIVersions: []string{"*"}, Resources: []string{"helmreleases"}},
		}},
	}}}
	kinds.Check(t, env.Client.Create(t.Context(), config))
	testenv.Eventually(t, func() error {
		f.patch("a", fmt.Sprintf("{spec: {nonce: %q}}", time.Now()))
		if account := f.release("a").Spec.ServiceAccountName; account != "forced" {
			return fmt.Errorf("the webhook is not in force: the account is %s", account)
		}
		return nil
	})
	mentions(t, f.awaitRollout(cozyv1.Rollout{Total: 1}, "Failed"), "/spec/serviceAccountName", "does not keep it")

	kinds.Check(t, env.Client.Delete(t.Context(), config))
	f.awaitRollout(cozyv1.Rollout{Total: 1, Updated: 1}, "Complete")
}

func forceAccount(w http.ResponseWriter, req *http.Request) {
	var review admissionv1.AdmissionReview
	if err := json.NewDecoder(req.Body).Decode(&review); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	review.Response = &admissionv1.AdmissionResponse{
		UID: review.Request.UID, Allowed: true, PatchType: new(admissionv1.PatchTypeJSONPatch),
		Patch: []byte(`[{"op": "add", "path": "/spec/serviceAccountName", "value": "forced"}]`),
	}
	_ = json.NewEncoder(w).Encode(review)
}
