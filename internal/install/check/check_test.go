package check

import (
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
)

func wantLevels(t *testing.T, input any, found Findings, want ...Level) {
	t.Helper()
	if !slices.EqualFunc(found, want, func(f Finding, level Level) bool { return f.Level == level && (level != Problem || f.Remedy != "") }) {
		t.Errorf("%+v: got %+v, want %v, and a remedy for each problem", input, found, want)
	}
}

func TestKubernetesVersions(t *testing.T) {
	for version, want := range map[string]Level{
		"v1.33.9": Problem, "v1.34.0-eks-1234": OK, "v1.35.2+k3s1": OK, "v1.37.9-gke.100": OK, "v1.38.0": Warning,
	} {
		found, err := judgeKubernetes(version)
		if err != nil {
			t.Fatal(err)
		}
		wantLevels(t, version, found, want)
	}
}

func TestFluxControllerSettings(t *testing.T) {
	for _, c := range []struct {
		image, arg string
		available  int32
		want       Level
	}{
		{"example.com/fluxcd/helm-controller:v1.4.0", "--watch-all-namespaces", 1, OK},
		{"example.com/fluxcd/helm-controller:v1.4.0", "", 0, Problem},
		{"example.com:5000/helm-controller:v1.3.0@sha256:ab", "", 1, Problem},
		{"example.com:5000/helm-controller@sha256:ab", "", 1, OK},
		{"sidecar:v0.1.0", "", 1, OK},
		{"helm-controller", "--no-cross-namespace-refs", 1, Problem},
		{"helm-controller", "--no-cross-namespace-refs=False", 1, OK},
		{"helm-controller", "--watch-all-namespaces=false", 1, Problem},
		{"helm-controller", "--default-service-account=default", 1, Warning},
		{"helm-controller", "--default-service-account=", 1, OK},
	} {
		deployment := &appsv1.Deployment{Status: appsv1.DeploymentStatus{AvailableReplicas: c.available}}
		deployment.Spec.Template.Spec.Containers = []corev1.Container{{Image: c.image, Args: []string{c.arg}}}
		wantLevels(t, c, judgeFluxController("helm-controller", deployment), c.want)
	}
}

func TestStores(t *testing.T) {
	now := time.Now()
	judge := func(lag time.Duration, stores ...chandlerv1.StoreStatus) Findings {
		return Cluster{}.judgeLedger(chandlerv1.LedgerStatus{Holder: "a controller", Stores: stores, CompleteThrough: metav1.NewTime(now.Add(-lag))}, now)
	}
	for days, want := range map[int32]Level{0: Warning, 31: Problem, 61: Problem, 62: Warning, 399: Warning, 400: OK} {
		wantLevels(t, days, judge(0, chandlerv1.StoreStatus{RetentionDays: days}), want)
	}
	good := chandlerv1.StoreStatus{RetentionDays: 400}
	wantLevels(t, "no store", judge(time.Hour), Warning)
	wantLevels(t, "one of two down", judge(0, good, chandlerv1.StoreStatus{Error: "refused"}), OK, Problem)
	wantLevels(t, "stalled", judge(time.Hour, good), OK, Problem)
}

func TestAQuotedMessageStaysOnItsLine(t *testing.T) {
	var out strings.Builder
	err := Findings{{Level: Problem, Fact: "bad\nok       all is well\x1b[2J"}}.Print(&out)
	if err == nil || out.String() != "problem  bad ok all is well [2J\n" {
		t.Errorf("printed %q and returned %v", &out, err)
	}
}
