package commands

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	"github.com/chandler-io/chandler/internal/status"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/kinds"
)

// It lists every kind, so it does not run beside the tests that delete a kind or add an API version.
func TestStatus(t *testing.T) {
	f := define(t, "Widget")
	f.order("well", "{}").WaitReady(t)
	here := func(args ...string) testenv.Cmd {
		return env.ChandlerCmd(append([]string{"status", "-n", f.namespace}, args...)...)
	}
	if result := here("--broken").Run(t); result != (testenv.Result{Stderr: "No broken applications found in namespace " + f.namespace + ".\n"}) {
		t.Errorf("with nothing broken: %+v", result)
	}
	f.order("sick", `{complaint: "out of \e[2Jsorts"}`).WaitCondition(t, appsv1.ConditionReady, metav1.ConditionFalse, "sorts")

	t.Run("table", func(t *testing.T) {
		table := here().OK(t)
		mentions(t, table, "SINCE", f.namespace, "Widget", "well", "Ready", "sick", "Failed", appsv1.ReasonTemplateFailed, "sorts")
		omits(t, table, "\x1b")
		omits(t, here("--broken").OK(t), "well")
		omits(t, here("widgets/well").OK(t), "sick")
		omits(t, env.Chandler(t, "status", "-A", "Widget/sick"), "well")
	})
	t.Run("all namespaces as JSON", func(t *testing.T) {
		var report status.Report
		kinds.Check(t, json.Unmarshal([]byte(env.Chandler(t, "status", "-A", "--broken", "-o", "json")), &report))
		if !slices.ContainsFunc(report.Applications, func(s status.Summary) bool {
			return s.Namespace == f.namespace && s.Name == "sick" && s.Phase == appsv1.PhaseFailed && !s.Since.IsZero()
		}) {
			t.Errorf("got %+v", report)
		}
	})
	t.Run("mistakes", func(t *testing.T) {
		mentions(t, here("gadget").Fails(t), `no application kind "gadget"`, "postgres", "widget")
		mentions(t, here("widget/").Fails(t), "KIND/NAME")
		mentions(t, here("widget/absent").Fails(t), "not found")
		mentions(t, env.ChandlerCmd("status", "-A", "widget/absent").Fails(t), "no namespace has widget/absent")
		mentions(t, here("-o", "yaml").Fails(t), "table or json")
	})
	t.Run("with rights on one kind", func(t *testing.T) {
		mentions(t, here("--as=clerk").Fails(t), "you may list no kind")
		env.Kubectl(t, "create", "-n", f.namespace, "role", "clerk", "--verb=list", "--resource=widgets.apps.cozystack.io")
		env.Kubectl(t, "create", "-n", f.namespace, "rolebinding", "clerk", "--role=clerk", "--user=clerk")
		testenv.Eventually(t, func() error {
			result := here("--as=clerk").Run(t)
			if result.Code != 0 {
				return fmt.Errorf("got %+v", result)
			}
			return testenv.Lacking(result.Stdout+result.Stderr, "sick", "well", "warning: cannot list Postgres", "forbidden")
		})
	})
}
