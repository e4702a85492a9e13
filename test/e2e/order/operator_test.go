package order

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/kinds"
)

// awaitEvents waits until kubectl shows an Event for each of the reasons.
func (k kubectl) awaitEvents(args string, reasons ...string) {
	k.Helper()
	testenv.Eventually(k, func() error {
		shown := strings.Join(strings.Fields(k.run(args)), " ")
		for _, reason := range reasons {
			if !strings.Contains(shown, "Normal "+reason+" ") && !strings.Contains(shown, "Warning "+reason+" ") {
				return fmt.Errorf("kubectl %s shows no Event %s: %.2000s", args, reason, shown[max(0, strings.LastIndex(shown, "Events:")):])
			}
		}
		return nil
	})
}

// freeze refuses version 2.0.0 of a chart to the HelmReleases of a namespace.
const freeze = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: freeze}
spec:
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %s}}
    resourceRules: [{apiGroups: [helm.toolkit.fluxcd.io], apiVersions: ["*"], resources: [helmreleases], operations: [UPDATE]}]
  validations: [{expression: object.spec.chart.spec.version != '2.0.0', message: frozen}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: freeze}
spec: {policyName: freeze, validationActions: [Deny]}
`

// This runs alone, because kubectl's discovery can fail while an APIService comes or goes.
func TestEventsTellOfTrouble(t *testing.T) {
	k := kubectl{t, env.Namespace(t)}
	env.Apply(t, "", fmt.Sprintf(freeze, k.namespace))
	def := kinds.New(t, "Troubled", "")
	def.Spec.Application.Versions[0].Name = "v7"
	kinds.Define(t, env, def)
	k.command("create -f -").Stdin(`{"apiVersion": "apps.cozystack.io/v7", "kind": "Troubled", "metadata": {"name": "a"}}`).OK(t)
	testenv.Eventually(t, func() error {
		probe := k.command(`patch helmrelease troubled-a --dry-run=server --type=merge -p {"spec":{"chart":{"spec":{"version":"2.0.0"}}}}`)
		return testenv.Lacking(probe.Run(t).Stderr, "frozen")
	})

	kinds.Edit(t, env, def, func() { def.Spec.Release.Chart.Version = "2.0.0" })
	env.AwaitEvents(t, def, "RolloutFailing")

	// The refusal quotes the type, and so is longer than an Event may be.
	kinds.Edit(t, env, def, func() {
		def.Spec.Application.Versions[0].Schema = kinds.JSON(t, "{type: object, properties: {size: {type: "+strings.Repeat("é", 1000)+"}}}")
	})
	env.AwaitEvents(t, def, "Refused")

	kinds.Check(t, env.Client.Delete(t.Context(), def))
	shared := kubectl{t, "default"}
	shared.awaitEvents("get events --field-selector involvedObject.name=v7.apps.cozystack.io", "Created", "Removed")
	if events := shared.run("get events --field-selector involvedObject.name=" + def.Name); strings.Contains(events, k.namespace) {
		t.Errorf("an Event outside the tenant's namespace names it:\n%s", events)
	}
}

func TestControllerNamesItsReadinessChecks(t *testing.T) {
	t.Parallel()
	testenv.Eventually(t, func() error {
		response, err := http.Get(env.URL("controller") + "/readyz?verbose")
		if err != nil {
			return err
		}
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		if err != nil {
			return err
		}
		return testenv.Lacking(string(body), "releases-synced ok", "access-synced ok", "certificate-synced ok")
	})
}
