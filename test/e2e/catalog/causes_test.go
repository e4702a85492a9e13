package catalog

import (
	"testing"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	"github.com/chandler-io/chandler/test/internal/testenv/apps"
	"github.com/chandler-io/chandler/test/internal/testenv/widget"
)

// These causes take a kubelet. test/e2e/status has the others.
func TestCausesOnTheRealNode(t *testing.T) {
	t.Parallel()
	node := realNode.Get(t)
	k, namespace := widget.Define(t, node, "Widget"), node.Namespace(t)
	node.DescribeOnFailure(t, namespace)
	const image, script = "{image: docker.io/library/redis:7.2-bookworm}", "{script: exec sleep infinity}"
	cases := []struct {
		name, spec, mend, reason, text string
		app                            apps.App
	}{
		{name: "image", spec: "{image: example.invalid/none:1}", mend: image, reason: "ImageUnavailable", text: "example.invalid/none:1"},
		{name: "crash", spec: "{script: exit 3}", mend: script, reason: "Crashing", text: "exit status 3"},
		{name: "crash-deployment", spec: "{script: exit 4, controller: Deployment}", mend: script, reason: "Crashing", text: "exit status 4"},
		{name: "hook", spec: "{script: exit 5, hook: 'pre-install,pre-upgrade'}", mend: "{hook: null, script: null}", reason: "HookFailed", text: "exit status 5"},
		{name: "root", spec: "{pod: {securityContext: {runAsNonRoot: true}}}", mend: "{pod: null}", reason: "CannotStart", text: "runAsNonRoot"},
	}
	for i, c := range cases {
		cases[i].app = k.Order(t, namespace, c.name, c.spec)
	}
	for _, c := range cases {
		// A container with no probe is ready for the moment that it runs, so the phase may be Failed or Degraded.
		widget.Await(t, c.app, "", c.reason, c.text)
		c.app.Edit(t, c.mend)
	}
	for _, c := range cases {
		widget.Await(t, c.app, appsv1.PhaseReady, "")
	}
}
