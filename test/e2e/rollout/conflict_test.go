package rollout

import (
	"context"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/apps"
)

const conflictingWebhook = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: %[1]s}
webhooks:
- name: conflict.chandler.test
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig: {url: %[2]q, caBundle: %[3]s}
  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}
  rules: [{apiGroups: [helm.toolkit.fluxcd.io], apiVersions: ["*"], resources: [helmreleases], operations: [UPDATE]}]
  matchConditions: [{name: version, expression: object.spec.chart.spec.version != oldObject.spec.chart.spec.version}]`

// conflictAtVersionChanges has the next changes of a release's chart version fail, as if another write had come
// first. It returns how many are still to fail.
func conflictAtVersionChanges(t *testing.T, app apps.App, count int32) *atomic.Int32 {
	t.Helper()
	var left atomic.Int32
	left.Store(count)
	server := httptest.NewTLSServer(&admission.Webhook{Handler: admission.HandlerFunc(func(_ context.Context, r admission.Request) admission.Response {
		if !*r.DryRun && left.Add(-1) < 0 {
			return admission.Allowed("")
		}
		return admission.Errored(http.StatusConflict, fmt.Errorf("%s has been modified", r.Name))
	})})
	t.Cleanup(server.Close)
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	env.Apply(t, "", fmt.Sprintf(conflictingWebhook, app.Namespace, server.URL, base64.StdEncoding.EncodeToString(authority)))
	trial := env.KubectlCmd("patch", "-n", app.Namespace, "helmrelease/"+app.Release(), "--dry-run=server", "--type=merge",
		"-p", `{"spec":{"chart":{"spec":{"version":"0.0.1"}}}}`)
	testenv.Eventually(t, func() error { return testenv.Lacking(trial.Run(t).Stderr, "has been modified") })
	return &left
}
