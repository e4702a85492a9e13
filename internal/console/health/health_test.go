package health

import (
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
)

func TestOf(t *testing.T) {
	const message = "the cause and the next step"
	broke, suspended := time.Unix(1000, 0).UTC(), time.Unix(2000, 0).UTC()
	for _, c := range []struct {
		phase     appsv1.Phase
		ready     metav1.ConditionStatus
		reason    string
		suspended bool
		want      State
	}{
		{"Installing", "Unknown", "Progressing", false, State{Tone: Busy, Label: "Installing", Detail: message, Since: broke}},
		{"Ready", "True", "InstallSucceeded", false, State{Tone: Good, Label: "Ready", Since: broke}},
		{"Degraded", "False", "Crashing", false, State{Tone: Warning, Label: "Degraded", Reason: "Crashing", Detail: message, Since: broke}},
		{"Failed", "False", "QuotaExceeded", false, State{Tone: Bad, Label: "Failed", Reason: "QuotaExceeded", Detail: message, Since: broke}},
		{"Deleting", "False", "Deleting", true, State{Tone: Busy, Label: "Deleting", Detail: message, Since: broke}},
		{"Deleting", "False", "UninstallFailed", false, State{Tone: Bad, Label: "Deleting", Reason: "UninstallFailed", Detail: message, Since: broke}},
		{"Ready", "True", "InstallSucceeded", true, State{Tone: Warning, Label: "Suspended", Since: suspended}},
		{"Degraded", "False", "Crashing", true, State{Tone: Warning, Label: "Degraded", Reason: "Crashing", Detail: message, Since: broke}},
		{"Novel", "False", "Novel", false, State{Tone: Warning, Label: "Novel", Detail: message, Since: broke}},
	} {
		app := &appsv1.Application{Status: appsv1.ApplicationStatus{Phase: c.phase, Conditions: []metav1.Condition{
			{Type: appsv1.ConditionReady, Status: c.ready, Reason: c.reason, Message: message, LastTransitionTime: metav1.NewTime(broke)},
		}}}
		if c.suspended {
			app.Status.Conditions = append(app.Status.Conditions,
				metav1.Condition{Type: appsv1.ConditionSuspended, Status: metav1.ConditionTrue, Message: "suspended", LastTransitionTime: metav1.NewTime(suspended)})
		}
		got := Of(app)
		if c.want.Summary = got.Summary; got != c.want || got.Summary == "" {
			t.Errorf("%s, %s: got %+v, want %+v", c.phase, c.reason, got, c.want)
		}
	}
}

func TestALoadBalancerShowsOnlyAddressesThatItHas(t *testing.T) {
	for count, want := range map[string]string{"0": "", "1": "1 address from public"} {
		status := cozyv1.WorkloadStatus{Resources: corev1.ResourceList{"public" + cozyv1.AddressSuffix: resource.MustParse(count)}}
		if got := strings.Join(Describe(cozyv1.Workload{Status: status}).Resources, ", "); got != want {
			t.Errorf("with %s addresses: %q, want %q", count, got, want)
		}
	}
}
