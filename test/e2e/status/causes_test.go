package status

import (
	"errors"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/test/internal/tenant"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/apps"
	"github.com/chandler-io/chandler/test/internal/testenv/kinds"
	"github.com/chandler-io/chandler/test/internal/testenv/widget"
)

const (
	cpuQuota     = "{apiVersion: v1, kind: ResourceQuota, metadata: {name: q}, spec: {hard: {requests.cpu: 2}}}"
	storageQuota = "{apiVersion: v1, kind: ResourceQuota, metadata: {name: q}, spec: {hard: {requests.storage: 5Gi}}}"
	limitRange   = "{apiVersion: v1, kind: LimitRange, metadata: {name: l}, spec: {limits: [{type: Container, max: {cpu: 1}}]}}"
	deadClass    = "{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: dead}, provisioner: nobody.example.com}"
	bigClaim     = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: c}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 9Gi}}}}"
)

// Each order is stuck for one cause, which its status names, and comes up once its spec is mended.
func TestEachCauseIsNamedAndCanBeMended(t *testing.T) {
	t.Parallel()
	k := widget.Define(t, env, "Stuck")
	cases := []struct {
		name, before, spec, mend string
		reason                   string
		texts                    []string
		app                      apps.App
	}{
		{name: "quota", before: cpuQuota, spec: "{cpu: 4}", mend: "{cpu: 1}", reason: "QuotaExceeded", texts: []string{"4 more of cpu", "0 of 2", "Order less"}},
		{name: "quota-deployment", before: cpuQuota, spec: "{cpu: 4, controller: Deployment}", mend: "{cpu: 1}", reason: "QuotaExceeded"},
		{name: "quota-daemons", before: cpuQuota, spec: "{cpu: 4, controller: DaemonSet}", mend: "{cpu: 10m}", reason: "QuotaExceeded"},
		{name: "quota-template", before: storageQuota, spec: "{size: 9Gi}", mend: "{size: 1Gi}", reason: "QuotaExceeded", texts: []string{"9Gi more of storage"}},
		{name: "quota-claim", before: storageQuota, spec: "{extra: [" + bigClaim + "]}", mend: "{extra: []}", reason: "QuotaExceeded", texts: []string{"0 of 5Gi"}},
		{name: "limits", before: limitRange, spec: "{cpu: 2}", mend: "{cpu: 1}", reason: "LimitRangeViolated", texts: []string{"maximum cpu usage per Container is 1"}},
		{name: "account", spec: "{pod: {serviceAccountName: nobody}}", mend: "{pod: {serviceAccountName: default}}", reason: "PodRefused", texts: []string{`"nobody" not found`}},
		{name: "no-class", spec: "{size: 1Gi, storageClass: fast-ssd}", mend: "{storageClass: standard}", reason: "StorageUnavailable", texts: []string{`"fast-ssd" not found`}},
		{name: "dead-class", before: deadClass, spec: "{size: 1Gi, storageClass: dead}", mend: "{storageClass: standard}", reason: "StorageUnavailable", texts: []string{"class dead"}},
		{name: "no-room", spec: "{cpu: 900k}", mend: "{cpu: 10m}", reason: "Unschedulable", texts: []string{"Insufficient cpu"}},
		{name: "template", spec: "{refuse: colour must be blue}", mend: "{refuse: null}", reason: "TemplateFailed", texts: []string{"refuses this spec: colour must be blue."}},
		{name: "yaml", spec: `{replicas: "[1"}`, mend: "{replicas: 1}", reason: "TemplateFailed", texts: []string{"cannot be rendered"}},
	}
	for i := range cases {
		c, namespace := &cases[i], env.Namespace(t)
		env.Apply(t, namespace, c.before)
		if strings.Contains(c.before, "ResourceQuota") {
			env.Kubectl(t, "wait", "-n", namespace, "resourcequota/q", "--for=jsonpath={.status.used}", "--timeout=2m")
		}
		c.app = k.Order(t, namespace, c.name, c.spec)
	}
	for _, c := range cases {
		ready := widget.Await(t, c.app, appsv1.PhaseFailed, c.reason, c.texts...)
		if strings.Contains(ready.Message, "HelmRelease") || ready.Status != metav1.ConditionFalse {
			t.Errorf("%s: %+v", c.name, ready)
		}
		c.app.Edit(t, c.mend)
	}
	for _, c := range cases {
		widget.Await(t, c.app, appsv1.PhaseReady, "")
	}
}

// The real node enforces no memory limit, so this reports what a kubelet that does would.
func TestOutOfMemoryIsNamed(t *testing.T) {
	t.Parallel()
	app := widget.Define(t, env, "Hungry").Order(t, env.Namespace(t), "a", "{hold: true}")
	widget.Await(t, app, appsv1.PhaseInstalling, "Progressing", "has no ready pod")
	report(t, podOf(t, app), `{phase: Running, containerStatuses: [{name: main, image: i, restartCount: 1,
		state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {reason: OOMKilled, exitCode: 137}}}]}`)
	widget.Await(t, app, appsv1.PhaseFailed, "OutOfMemory", "64Mi")
}

func TestWhatNeverComesUpFailsAtTheTimeout(t *testing.T) {
	t.Parallel()
	k := widget.Define(t, env, "Slow", func(def *cozyv1.ApplicationDefinition) {
		def.Annotations = map[string]string{cozyv1.InstallTimeoutAnnotation: "3s"}
	})
	app := k.Order(t, env.Namespace(t), "a", "{hold: true}")
	widget.Await(t, app, appsv1.PhaseFailed, "TooFewReplicas", "StatefulSet slow-a has no ready pod")
	reportReady(t, podOf(t, app), true)
	widget.Await(t, app, appsv1.PhaseReady, "")
}

func TestAMissingChartVersionIsNamed(t *testing.T) {
	t.Parallel()
	app := widget.Define(t, env, "Pinned").Order(t, env.Namespace(t), "a", "{}").WaitReady(t)
	env.Kubectl(t, "patch", "-n", app.Namespace, "pinned/a", "--type=merge", "-p", `{"appVersion":"17"}`)
	widget.Await(t, app, appsv1.PhaseFailed, "ChartUnavailable", "'17'", "appVersion")
}

// Helm waits for a hook, and for all else where the definition asks it to. The cause shows while it does.
func TestTheCauseShowsWhileHelmWaits(t *testing.T) {
	t.Parallel()
	short := func(def *cozyv1.ApplicationDefinition) {
		metav1.SetMetaDataAnnotation(&def.ObjectMeta, cozyv1.InstallTimeoutAnnotation, "15s")
	}
	hooked := widget.Define(t, env, "Hooked", short).Order(t, env.Namespace(t), "a", `{hook: "pre-install,pre-upgrade", cpu: 900k}`)
	widget.Await(t, hooked, appsv1.PhaseFailed, "Unschedulable", "Job hooked-a-hook")
	hooked.Delete(t)

	awaited := widget.Define(t, env, "Awaited", short, func(def *cozyv1.ApplicationDefinition) {
		def.Annotations[cozyv1.DisableWaitAnnotation] = "false"
	}).Order(t, env.Namespace(t), "a", "{cpu: 900k}")
	widget.Await(t, awaited, appsv1.PhaseFailed, "Unschedulable")
	if kinds.Release(t, env, awaited.Namespace, awaited.Release()).Spec.Install.DisableWait {
		t.Error("Flux does not wait")
	}
	awaited.Delete(t)
}

func TestFluxWaitsForAChartThatNeedsIt(t *testing.T) {
	t.Parallel()
	k, namespace := widget.Define(t, env, "Migrated"), env.Namespace(t)
	k.Order(t, namespace, "first", "{hook: post-install}").WaitReady(t)
	testenv.Eventually(t, func() error {
		second := k.Order(t, namespace, "second", "{}")
		defer second.Delete(t)
		if kinds.Release(t, env, namespace, second.Release()).Spec.Install.DisableWait {
			return errors.New("a new release has disableWait")
		}
		return nil
	})
	// The second has no hook. If it was ready before it went, it has cleared the field until the next pass.
	testenv.Eventually(t, func() error {
		return testenv.Lacking(env.Kubectl(t, "get", "appdef", "migrated", "-o", "jsonpath={.status.fluxWaits}"), "post-install")
	})
}

func TestATenantSeesWhyItsDatabaseIsDown(t *testing.T) {
	t.Parallel()
	admin := tenant.New(t, env, "down")
	app := admin.Order(t, "Postgres", "db", "{}")
	env.Kubectl(t, "scale", "-n", app.Namespace, "statefulset/postgres-db-primary", "--replicas=0")
	widget.Await(t, app, appsv1.PhaseDegraded, "TooFewReplicas", "postgres-db-primary has been scaled to zero")

	table := strings.Fields(admin.Kubectl("get", "postgres").OK(t))
	if got := strings.Join(slices.Delete(table, 8, 10), " "); got != "NAME READY AGE VERSION STATUS REASON db False Degraded TooFewReplicas" {
		t.Errorf("kubectl get shows %s", got)
	}
	testenv.Eventually(t, func() error {
		_, events, _ := strings.Cut(admin.Kubectl("describe", "postgres", "db").OK(t), "Events:")
		return testenv.Lacking(events, "Normal", "Ready", "Warning", "TooFewReplicas", "scaled to zero")
	})
	// This is the next step that the message gives.
	widget.Await(t, app.Edit(t, "{users: [{name: ann}]}"), appsv1.PhaseReady, "")
}

func TestAFailedJobCountsAfterItIsCleanedUp(t *testing.T) {
	t.Parallel()
	const job = `{apiVersion: batch/v1, kind: Job, metadata: {name: j}, spec: {activeDeadlineSeconds: 1, template: {
		metadata: {annotations: {sandbox.chandler.io/hold: "true"}}, spec: {restartPolicy: Never, containers: [{name: c, image: i}]}}}}`
	app := widget.Define(t, env, "Batched").Order(t, env.Namespace(t), "a", "{extra: ["+job+"]}")
	widget.Await(t, app, appsv1.PhaseFailed, "JobFailed", "Job j has failed: ")
	env.Kubectl(t, "delete", "-n", app.Namespace, "job/j")
	widget.Await(t, app, appsv1.PhaseFailed, "JobFailed", "Job j has failed.")
}

// No driver here fails to grow a volume, so this reports what the resizer of one that does would.
func TestAGrowthThatTheDriverFailsAtIsNamedAndCanBeLessened(t *testing.T) {
	t.Parallel()
	namespace := env.Namespace(t)
	env.Apply(t, "", "{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: stiff}, provisioner: stiff.example.com, allowVolumeExpansion: true}")
	env.Apply(t, "", `{apiVersion: v1, kind: PersistentVolume, metadata: {name: `+namespace+`}, spec: {
		storageClassName: stiff, capacity: {storage: 10Gi}, accessModes: [ReadWriteOnce], csi: {driver: stiff.example.com, volumeHandle: h}}}`)
	app := apps.Order(t, env, "Postgres", namespace, "db", "{replicas: 1, storageClass: stiff}").WaitReady(t).Edit(t, "{size: 900Gi}").WaitReady(t)
	resizerSays := func(conditions string) {
		env.Kubectl(t, "patch", "-n", namespace, "pvc/data-postgres-db-primary-0", "--subresource=status", "--type=merge", "-p", `{"status":{"conditions":`+conditions+`}}`)
	}
	resizerSays(`[{"type":"ControllerResizeError","status":"True","message":"the pool is full"}]`)
	widget.Await(t, app, appsv1.PhaseDegraded, "StorageUnavailable", "cannot grow to 900Gi: the pool is full", "above 10Gi")
	widget.Await(t, app.Edit(t, "{size: 10Gi}"), appsv1.PhaseFailed, "StorageUnavailable", "a little above")
	resizerSays("null")
	app.Edit(t, "{size: 11Gi}").WaitReady(t)
}
