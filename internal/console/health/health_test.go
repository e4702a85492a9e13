package health

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
)

func TestOf(t *testing.T) {
	for conditions, want := range map[string]struct{ label, detail string }{
		"":                                    {"Installing", ""},
		"Ready=Unknown":                       {"Installing", ""},
		"Ready=Unknown Released=True":         {"Updating", ""},
		"Ready=Unknown Released=False":        {"Retrying", "about Released"},
		"Ready=True WorkloadsReady=True":      {"Ready", ""},
		"Ready=True WorkloadsReady=False":     {"Degraded", "about WorkloadsReady"},
		"Ready=False=InstallFailed":           {"Failed", "about Ready"},
		"Ready=False=SomethingNew":            {"Failed", "about Ready"},
		"Ready=False=SourceNotReady":          {"Waiting", "about Ready"},
		"Ready=True Suspended=True":           {"Suspended", ""},
		"deleted Ready=True":                  {"Deleting", ""},
		"deleted Ready=False=UninstallFailed": {"Deleting", "about Ready"},
	} {
		app := &appsv1.Application{}
		for condition := range strings.FieldsSeq(conditions) {
			if condition == "deleted" {
				app.DeletionTimestamp = &metav1.Time{}
				continue
			}
			parts := strings.Split(condition+"=", "=")
			app.Status.Conditions = append(app.Status.Conditions,
				metav1.Condition{Type: parts[0], Status: metav1.ConditionStatus(parts[1]), Reason: parts[2], Message: "about " + parts[0]})
		}
		if got := Of(app); got.Label != want.label || got.Detail != want.detail || got.Summary == "" {
			t.Errorf("%q: %+v, want %+v", conditions, got, want)
		}
	}
}

func TestALoadBalancerShowsOnlyAddressesThatItHas(t *testing.T) {
	for count, want := range map[string]string{"0": "", "1": "1 address from public"} {
		status := cozyv1.WorkloadStatus{Resources: corev1.ResourceList{"public" + cozyv1.AddressSuffix: resource.MustParse(count)}}
		if got := strings.Join(describe(cozyv1.Workload{Status: status}).Resources, ", "); got != want {
			t.Errorf("with %s addresses: %q, want %q", count, got, want)
		}
	}
}
