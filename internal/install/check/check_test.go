package check

import (
	"slices"
	"strings"
	"testing"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/admission/plugin/webhook"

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
		{"helm-controller", "--default-service-account=default", 1, Problem},
		{"helm-controller", "--default-service-account", 1, Problem},
		{"helm-controller", "--default-service-account=", 1, OK},
	} {
		deployment := &appsv1.Deployment{Status: appsv1.DeploymentStatus{AvailableReplicas: c.available}}
		deployment.Spec.Template.Spec.Containers = []corev1.Container{{Image: c.image, Args: []string{c.arg}}}
		wantLevels(t, c, judgeFluxController("helm-controller", deployment, true), c.want)
	}
}

func TestLoopbackURLs(t *testing.T) {
	for address, want := range map[string]bool{
		"https://localhost:5443/a": true, "https://LOCALHOST./": true, "https://hooks.localhost": true, "https://127.8.0.1": true,
		"https://[::1]:9443": true, "https://[::ffff:127.0.0.1]": true, "https://0.0.0.0:1": true,
		"https://localhost.example.com": false, "https://192.0.2.1/localhost": false, "": false,
	} {
		hook := &admissionregistrationv1.ValidatingWebhook{ClientConfig: admissionregistrationv1.WebhookClientConfig{URL: &address}}
		if got := loopbackURL(webhook.NewValidatingWebhookAccessor("", "", hook)); (got != nil) != want {
			t.Errorf("%q: got %v", address, got)
		}
	}
}

func TestOtherFailuresOfAReleaseAreNotBlamedOnAKnownSetting(t *testing.T) {
	for _, c := range []struct{ account, reason, message, want string }{
		{"", "AccessDenied", "a rule of some later Flux", "denies access to the source of"},
		{"chandler-installer", "InstallFailed", `User "system:serviceaccount:ns:chandler-installer" cannot`, ""},
		{"", "InstallFailed", `User "system:serviceaccount:flux-system:helm-controller" cannot`, ""},
		{"", "InstallFailed", `User "system:serviceaccount:ns:helm-controller" cannot`, ""},
		{"", "InstallFailed", "a chart that speaks of cross-namespace references", ""},
	} {
		hr := &helmv2.HelmRelease{ObjectMeta: metav1.ObjectMeta{Namespace: "ns"}, Spec: helmv2.HelmReleaseSpec{ServiceAccountName: c.account}}
		hr.Status.Conditions = []metav1.Condition{{Type: "Ready", Status: metav1.ConditionFalse, Reason: c.reason, Message: c.message}}
		if got, _ := refusalOf(hr); got.cause != c.want {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}

func TestStores(t *testing.T) {
	now := time.Now()
	judge := func(lag time.Duration, stores ...chandlerv1.StoreStatus) Findings {
		return Cluster{}.judgeLedger(chandlerv1.LedgerStatus{Holder: "a controller", Stores: stores, CompleteThrough: metav1.NewTime(now.Add(-lag))}, true, now)
	}
	for days, want := range map[int32]Level{0: Warning, 31: Problem, 61: Problem, 62: Warning, 399: Warning, 400: OK} {
		wantLevels(t, days, judge(0, chandlerv1.StoreStatus{RetentionDays: days}), want)
	}
	good := chandlerv1.StoreStatus{RetentionDays: 400}
	wantLevels(t, "one of two down", judge(0, good, chandlerv1.StoreStatus{Error: "refused"}), OK, Problem)
	wantLevels(t, "stalled", judge(time.Hour, good), OK, Problem)
}

func TestStoresWhileNothingIsMetered(t *testing.T) {
	vacated := chandlerv1.LedgerStatus{Stores: []chandlerv1.StoreStatus{{RetentionDays: 400}}, CompleteThrough: metav1.Now()}
	for arg, want := range map[string]string{
		"--seed-catalog=true":              "no usage store is set",
		"--usage-store-config=stores.yaml": "has not looked at the usage stores yet",
		"--usage-store=http://store":       "has not looked at the usage stores yet",
	} {
		controller := &appsv1.Deployment{}
		controller.Spec.Template.Spec.Containers = []corev1.Container{{Args: []string{arg}}}
		for _, ledger := range []chandlerv1.LedgerStatus{{}, vacated} {
			found := Cluster{}.judgeLedger(ledger, namesStore(controller), time.Now())
			if len(found) != 1 || found[0].Level != Warning || !strings.Contains(found[0].Fact, want) {
				t.Errorf("%s and %+v: got %+v, want a warning with %q", arg, ledger, found, want)
			}
		}
	}
}

func TestCountsOfBackupsAreNotGivenAsCurrent(t *testing.T) {
	for unreadable, want := range map[int32]string{
		0: "backup location default can be written and read",
		2: "the last scan of backup location default found 2 backup(s) that cannot be read",
	} {
		location := chandlerv1.BackupLocation{ObjectMeta: metav1.ObjectMeta{Name: "default"}, Status: chandlerv1.BackupLocationStatus{
			Backups: 3, Unreadable: unreadable, CheckedAt: new(metav1.Now()),
			Conditions: []metav1.Condition{{Type: chandlerv1.ConditionReady, Status: metav1.ConditionTrue}},
		}}
		if found := (Cluster{}).judgeLocation(location, time.Now()); len(found) != 1 || found[0].Fact != want {
			t.Errorf("got %+v, want %q", found, want)
		}
	}
}

func TestAQuotedMessageStaysOnItsLine(t *testing.T) {
	var out strings.Builder
	err := Findings{{Level: Problem, Fact: "bad\nok       all is well\x1b[2J"}}.Print(&out)
	if err == nil || out.String() != "problem  bad ok all is well [2J\n" {
		t.Errorf("printed %q and returned %v", &out, err)
	}
}
