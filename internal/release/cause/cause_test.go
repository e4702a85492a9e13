package cause

import (
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

var now = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

func check(t *testing.T, name string, got Cause, reason, text string) {
	t.Helper()
	if got.Reason != reason || !strings.Contains(got.Message, text) {
		t.Errorf("%s: got %+v, want %q with %q", name, got, reason, text)
	}
}

func TestOfFlux(t *testing.T) {
	const failed = "Helm install failed for release ns/a with chart c@1.0.0: "
	for _, c := range []struct{ reason, message, want, text string }{
		{"SourceNotReady", "HelmChart 'ns/a' is not ready: latest generation of object has not been reconciled", "", ""},
		{"ArtifactFailed", `could not get Source object: HelmChart.source.toolkit.fluxcd.io "ns-a" not found`, "", ""},
		{"SourceNotReady", "HelmChart 'ns/a' is not ready: no 'c' chart with version matching '17' found", "ChartUnavailable", "fetched: no 'c' chart"},
		{"InstallFailed", failed + "execution error at (c/templates/a.yaml:1:2): exceeded quota: of words.", "TemplateFailed", "spec: exceeded quota: of words. Correct"},
		{"InstallFailed", failed + "template: c/templates/a.yaml:3:4:\n  executing \"x\" at <.Values.a.b>: nil pointer", "TemplateFailed", `3:4: executing "x"`},
		{"UpgradeFailed", failed + "pre-upgrade hooks failed: job j failed: BackoffLimitExceeded", "HookFailed", "A pre-upgrade step of its chart failed: job j failed"},
		{"InstallFailed", failed + "failed post-install: timed out", "HookFailed", "A post-install step"},
		{"InstallFailed", failed + `services "s" is forbidden: exceeded quota: q, requested: services.loadbalancers=1, used: services.loadbalancers=2, limited: services.loadbalancers=2`,
			"QuotaExceeded", "1 more of services.loadbalancers, and 2 of 2 is in use"},
		{"UpgradeFailed", failed + "only dynamically provisioned pvc can be resized and the storageclass that provisions the pvc must support resize", "StorageUnavailable", "cannot grow"},
		{"InstallFailed", failed + `clusterroles "x" is forbidden`, "InstallFailed", `applied: clusterroles "x" is forbidden.`},
		{"ValuesError", "could not resolve Secret", "ValuesError", "could not resolve Secret"},
	} {
		check(t, c.message, OfFlux(c.reason, c.message), c.want, c.text)
	}
}

func TestOfRefusedPod(t *testing.T) {
	for _, c := range []struct{ message, want, text string }{
		{"exceeded quota: q, requested: requests.cpu=4,requests.memory=1Gi, used: requests.cpu=500m,requests.memory=0, limited: requests.cpu=2,requests.memory=512Mi",
			"QuotaExceeded", "4 more of cpu, and 500m of 2 is in use; it needs 1Gi more of memory, and 0 of 512Mi is in use."},
		{"failed quota: q: must specify limits.cpu for: main", "QuotaExceeded", "each pod must specify limits.cpu for: main."},
		{"forbidden: [minimum memory usage per Container is 1Gi, but request is 64Mi]", "LimitRangeViolated", "but request is 64Mi."},
		{`violates PodSecurity "restricted:latest"`, "PodRefused", "StatefulSet s: violates PodSecurity"},
	} {
		check(t, c.message, OfRefusedPod("StatefulSet s", c.message), c.want, c.text)
	}
}

func TestOfPod(t *testing.T) {
	const justNow, longAgo = `finishedAt: "2030-01-01T11:59:00Z"`, `finishedAt: "2030-01-01T10:00:00Z"`
	for _, c := range []struct{ container, scheduling, want, text string }{
		{container: "state: {waiting: {reason: ContainerCreating}}"},
		{container: "state: {waiting: {reason: ErrImagePull, message: one}}", want: "ImageUnavailable", text: "image repo/app:1 of pod p"},
		{container: "state: {waiting: {reason: CreateContainerConfigError, message: no secret}}", want: "CannotStart", text: "no secret"},
		{container: "restartCount: 1, state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {exitCode: 0}}", want: "Crashing", text: "status 0"},
		{container: "restartCount: 5, state: {running: {}}, lastState: {terminated: {exitCode: 2, " + justNow + "}}", want: "Crashing", text: "status 2"},
		{container: "restartCount: 5, state: {running: {}}, lastState: {terminated: {exitCode: 2, " + longAgo + "}}"},
		{container: "restartCount: 1, state: {running: {}}, lastState: {terminated: {exitCode: 255, " + justNow + "}}"},
		{container: "ready: true, restartCount: 5, state: {running: {}}, lastState: {terminated: {reason: OOMKilled, " + justNow + "}}"},
		{container: "state: {terminated: {reason: OOMKilled, exitCode: 137}}", want: "OutOfMemory", text: "its 64Mi of memory"},
		{scheduling: "0/3 nodes are available: pod has unbound immediate PersistentVolumeClaims."},
		{scheduling: "0/3 nodes are available: 3 node(s) didn't find available persistent volumes to bind.", want: "StorageUnavailable"},
		{scheduling: "0/3 nodes are available: 3 Insufficient cpu. preemption: 0/3 nodes", want: "Unschedulable", text: "3 Insufficient cpu. Order"},
	} {
		pod := &corev1.Pod{}
		err := yaml.UnmarshalStrict([]byte(`
metadata: {name: p}
spec: {restartPolicy: Always, containers: [{name: c, image: "repo/app:1", resources: {limits: {memory: 64Mi}}}]}
status: {containerStatuses: [{name: c, `+c.container+`}]}`), pod)
		if err != nil {
			t.Fatal(err)
		}
		if c.scheduling != "" {
			pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Reason: corev1.PodReasonUnschedulable, Message: c.scheduling}}
		}
		check(t, c.container+c.scheduling, OfPod(pod, now), c.want, c.text)
	}
}

// Whatever a chart or a webhook says, the message is one line of bounded length.
func FuzzMessagesStayShort(f *testing.F) {
	f.Add("exceeded quota: q, requested: a=1,,b, used: =, limited: a")
	f.Add("execution error at (a): " + strings.Repeat("é\n", 3000))
	f.Add("failed pre-install: maximum cpu usage per ")
	f.Fuzz(func(t *testing.T, message string) {
		for _, c := range []Cause{OfFlux("InstallFailed", message), OfRefusedPod("Job j", message)} {
			if !c.Found() || strings.Contains(c.Message, "\n") || utf8.RuneCountInString(c.Message) > maxQuote+300 {
				t.Errorf("%q gives %+v", message, c)
			}
		}
	})
}
