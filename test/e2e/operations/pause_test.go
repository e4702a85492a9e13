package operations

import (
	"fmt"
	"strings"
	"testing"

	apimeta "k8s.io/apimachinery/pkg/api/meta"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/apps"
	"github.com/chandler-io/chandler/test/internal/testenv/kinds"
	"github.com/chandler-io/chandler/test/internal/testenv/widget"
)

// forgetful is a StatefulSet that deletes its claims when it is scaled down.
const forgetful = `replicas: 2, persistentVolumeClaimRetentionPolicy: {whenScaled: Delete},
  volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]`

const service = `{apiVersion: v1, kind: Service, metadata: {name: door}, spec: {selector: {app: store}, ports: [{port: 80}]}}`

func TestAPauseStopsEveryKindOfPodAndKeepsAllElse(t *testing.T) {
	t.Parallel()
	namespace := env.Namespace(t)
	app := widget.Define(t, env, "Sleeper").Order(t, namespace, "a", "{extra: ["+strings.Join([]string{
		owner("StatefulSet", "store", forgetful), owner("Deployment", "web", ""), owner("DaemonSet", "agent", ""), owner("ReplicaSet", "bare", "replicas: 2"),
		`{apiVersion: batch/v1, kind: CronJob, metadata: {name: nightly}, spec: {schedule: "0 0 30 2 *", jobTemplate: {spec: {template: ` + template("nightly", "Never") + `}}}}`,
		service,
	}, ", ")+"]}").WaitReady(t)
	// An autoscaler's count is what comes back. A stranger with the application's labels is left alone.
	env.Kubectl(t, "scale", "-n", namespace, "deployment/web", "--replicas=3")
	env.Apply(t, namespace, strings.Replace(owner("Deployment", "stranger", ""), "{name: stranger}",
		"{name: stranger, labels: {app.kubernetes.io/managed-by: Helm, helm.toolkit.fluxcd.io/name: sleeper-a}}", 1))
	env.Kubectl(t, "wait", "-n", namespace, "--for=condition=Available", "--timeout=2m", "deployment/stranger")
	specs := func() string {
		return get(t, namespace, "statefulsets,deployments,daemonsets,cronjobs", "{.items[*].spec}")
	}
	hadSpecs, had, revision := specs(), possessions(t, app), helmRevision(t, app)

	want(t, "output", chandler(app, "pause").OK(t), "sleeper/a paused\n")
	left := pods(t, namespace)
	if len(left) != 1 || !strings.HasPrefix(left[0].Name, "stranger-") {
		t.Fatalf("want only the stranger's pod, have %d", len(left))
	}
	want(t, "the CronJob's suspend", get(t, namespace, "cronjob/nightly", "{.spec.suspend}"), "true")
	wantText(t, env.Kubectl(t, "get", "sleepers", "-n", namespace), "False", "Paused")
	wantText(t, env.ChandlerCmd("status", "-n", namespace, "--broken").Run(t).Stderr, "No broken applications")
	if got, _ := app.Get(t); apimeta.FindStatusCondition(got.Status.Conditions, appsv1.ConditionSuspended) != nil {
		t.Error("a pause shows as the provider's suspension")
	}
	for _, command := range []string{"restart", "logs"} {
		wantText(t, chandler(app, command).Fails(t), "it is paused")
	}

	want(t, "output", chandler(app, "resume").OK(t), "sleeper/a resumed\n")
	want(t, "ready pods when resume returns", get(t, namespace, "statefulset/store", "{.status.readyReplicas}"), "2")
	want(t, "the ReplicaSet", get(t, namespace, "replicaset/bare", "{.spec.replicas}"), "2")
	want(t, "specs", specs(), hadSpecs)
	want(t, "possessions", possessions(t, app), had)
	want(t, "Helm revision", helmRevision(t, app), revision)
}

func TestAChartThatPausesItselfLosesNothing(t *testing.T) {
	t.Parallel()
	// At zero this chart drops its claim, Secret, Service and one StatefulSet, and both StatefulSets would delete their claims.
	repository, def := env.ChartRepository(t, "default"), kinds.New(t, "Dozer", "")
	repository.Add(t, testenv.Chart{Name: "dozer", Version: "1.0.0", Files: map[string]string{"templates/all.yaml": `
` + strings.Replace(owner("StatefulSet", "store", forgetful), "replicas: 2", "replicas: {{ .Values.replicas }}", 1) + `
{{- if .Values.replicas }}
---
` + service + `
---
` + strings.Replace(owner("StatefulSet", "dropped", forgetful), "whenScaled", "whenDeleted", 1) + `
---
{apiVersion: v1, kind: Secret, metadata: {name: dozer-a}, data: {password: {{ lookup "v1" "Secret" .Release.Namespace "dozer-a" | dig "data" "password" (randAlphaNum 9 | b64enc) | quote }} } }
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: own}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
{{- end }}`}})
	def.Spec.Release.Chart.SourceRef.Name = repository.Name
	def.Spec.Operations.Pause = &cozyv1.PauseOperation{Values: kinds.JSON(t, "{replicas: 0}")}
	kinds.Define(t, env, def)
	app := apps.Order(t, env, "Dozer", env.Namespace(t), "a", "{replicas: 2}").WaitReady(t)
	had := possessions(t, app)

	chandler(app, "pause").OK(t)
	want(t, "pods", len(pods(t, app.Namespace)), 0)
	want(t, "the spec while paused", get(t, app.Namespace, "dozer/a", "{.spec}"), `{"replicas":2}`)
	app.Edit(t, "{note: edited}")
	testenv.Eventually(t, func() error {
		if revision := helmRevision(t, app); revision != 3 {
			return fmt.Errorf("the edit has not been applied: revision %d", revision)
		}
		return nil
	})
	awaitPaused(t, app)
	want(t, "pods after an edit", len(pods(t, app.Namespace)), 0)
	want(t, "possessions while paused", possessions(t, app), had)
	wantText(t, env.KubectlCmd("delete", "-n", app.Namespace, "dozer/a").Fails(t), "a deletion would leave", "resume it first")

	chandler(app, "resume").OK(t)
	want(t, "pods", len(pods(t, app.Namespace)), 4)
	want(t, "whenDeleted", get(t, app.Namespace, "statefulset/dropped", "{.spec.persistentVolumeClaimRetentionPolicy.whenDeleted}"), "Delete")
	want(t, "possessions", possessions(t, app), had)
	want(t, "whenScaled", get(t, app.Namespace, "statefulset/store", "{.spec.persistentVolumeClaimRetentionPolicy.whenScaled}"), "Delete")
	if annotations := get(t, app.Namespace, "pvc/own", "{.metadata.annotations}"); strings.Contains(annotations, "keep") {
		t.Errorf("the claim is still marked: %s", annotations)
	}

	// Now a deletion takes all that it would have taken before the pause. The claims of "store" never went with it.
	testenv.Eventually(t, func() error {
		return testenv.Lacking(get(t, app.Namespace, "pvc", "{.items[*].metadata.ownerReferences[*].name}"), "dropped dropped")
	})
	app.Delete(t)
	env.Kubectl(t, "wait", "-n", app.Namespace, "--for=delete", "--timeout=2m", "pvc/own", "pvc/data-dropped-0", "pvc/data-dropped-1", "secret/dozer-a", "service/door")
}

func TestAPausedChartThatStillListsEverythingCanBeDeleted(t *testing.T) {
	t.Parallel()
	kind := widget.Define(t, env, "Drowser", func(def *cozyv1.ApplicationDefinition) {
		def.Spec.Operations.Pause = &cozyv1.PauseOperation{Values: kinds.JSON(t, "{replicas: 0}")}
	})
	app := kind.Order(t, env.Namespace(t), "a", "{extra: ["+service+"]}").WaitReady(t)
	chandler(app, "pause").OK(t)
	app.Delete(t)
	want(t, "objects after the deletion", get(t, app.Namespace, "statefulsets,services,secrets", "{.items}"), "[]")
}

func TestEditsWaitForTheResume(t *testing.T) {
	t.Parallel()
	kind, namespace := widget.Define(t, env, "Napper"), env.Namespace(t)
	manifest := "{apiVersion: apps.cozystack.io/v1alpha1, kind: Napper, metadata: {name: a}, paused: %t, spec: {replicas: %d}}"
	app := apps.App{Env: env, Kind: kind.Definition.Spec.Application.Kind, Namespace: namespace, Name: "a"}
	env.Apply(t, namespace, fmt.Sprintf(manifest, true, 1))
	awaitPaused(t, app)
	want(t, "objects of one that was ordered paused", get(t, namespace, "statefulsets,pods", "{.items}"), "[]")

	env.Apply(t, namespace, fmt.Sprintf(manifest, false, 1))
	app.WaitReady(t)
	want(t, "paused, as it was applied", get(t, namespace, "napper/a", "{.paused}"), "false")

	env.Apply(t, namespace, fmt.Sprintf(manifest, true, 3))
	awaitPaused(t, app)
	want(t, "Helm revision", helmRevision(t, app), 1)
	env.Apply(t, namespace, fmt.Sprintf(manifest, false, 3))
	app.WaitReady(t)
	want(t, "pods", len(pods(t, namespace)), 3)

	// Flux would not uninstall what stayed suspended.
	mustSet(t, app, "paused: true")
	awaitPaused(t, app)
	want(t, "warnings of the deletion", env.KubectlCmd("delete", "-n", namespace, "napper/a").Run(t).Stderr, "")
	want(t, "objects after the deletion", get(t, namespace, "statefulsets", "{.items}"), "[]")
}

func TestAResumeLeavesTheProvidersSuspension(t *testing.T) {
	t.Parallel()
	app := widget.Define(t, env, "Frozen").Order(t, env.Namespace(t), "a", "{}").WaitReady(t)
	env.Kubectl(t, "patch", "-n", app.Namespace, "helmrelease", app.Release(), "--type=merge", "-p", `{"spec":{"suspend":true}}`)
	chandler(app, "pause").OK(t)
	mustSet(t, app, "paused: false")
	testenv.Eventually(t, func() error {
		if len(pods(t, app.Namespace)) != 1 || strings.Contains(kinds.Release(t, env, app.Namespace, app.Release()).Annotations["chandler.io/operations"], `"pause"`) {
			return fmt.Errorf("it has not been resumed")
		}
		return nil
	})
	want(t, "suspend", kinds.Release(t, env, app.Namespace, app.Release()).Spec.Suspend, true)
}

func TestAPodThatCannotBeStoppedIsNamed(t *testing.T) {
	t.Parallel()
	app := widget.Define(t, env, "Restless").Order(t, env.Namespace(t), "a",
		"{extra: [{apiVersion: v1, kind: Pod, metadata: {name: loner}, spec: {containers: [{name: main, image: none}]}}]}").WaitReady(t)
	mustSet(t, app, "paused: true")
	widget.Await(t, app, appsv1.PhaseUpdating, appsv1.ReasonPaused, "still has pod loner", "billed")
	// The command can name the pod only if the server has answered within its second.
	testenv.Eventually(t, func() error {
		return testenv.Lacking(chandler(app, "pause", "--timeout=1s").Fails(t), "is not Paused yet", "pod loner")
	})
}

func TestAResumeSaysWhatHoldsItUp(t *testing.T) {
	t.Parallel()
	app := widget.Define(t, env, "Marred").Order(t, env.Namespace(t), "a", "{}").WaitReady(t)
	chandler(app, "pause").OK(t)
	record := get(t, app.Namespace, "statefulset/marred-a", `{.metadata.annotations.chandler\.io/before-pause}`)
	annotate := func(text string) {
		env.Kubectl(t, "annotate", "-n", app.Namespace, "statefulset/marred-a", "--overwrite", "chandler.io/before-pause="+text)
	}
	annotate("damaged")
	mustSet(t, app, "paused: false")
	widget.Await(t, app, appsv1.PhaseUpdating, "", "held up", "StatefulSet/marred-a")
	annotate(record)
	app.WaitReady(t)
}

func TestAnUninstallThatNeedsThePodsGetsThem(t *testing.T) {
	t.Parallel()
	// The hook is a pod that ends only when the test says so.
	app := widget.Define(t, env, "Hooked").Order(t, env.Namespace(t), "a", `{extra: [{apiVersion: v1, kind: Pod,
  metadata: {name: farewell, annotations: {helm.sh/hook: pre-delete, sandbox.chandler.io/hold: "true"}}, spec: {containers: [{name: main, image: none}]}}]}`).WaitReady(t)
	chandler(app, "pause").OK(t)
	env.Kubectl(t, "delete", "-n", app.Namespace, "hooked/a", "--wait=false")
	env.Kubectl(t, "wait", "-n", app.Namespace, "statefulset/hooked-a", "--for=jsonpath={.status.readyReplicas}=1", "--timeout=2m")
	env.Kubectl(t, "wait", "-n", app.Namespace, "pod/farewell", "--for=create", "--timeout=2m")
	env.Kubectl(t, "patch", "-n", app.Namespace, "pod/farewell", "--subresource=status", "--type=merge", "-p", `{"status":{"phase":"Succeeded"}}`)
	env.Kubectl(t, "wait", "-n", app.Namespace, "hooked/a", "--for=delete", "--timeout=2m")
}

func TestWhatWasRestoredPausedIsNotDeletedBlindly(t *testing.T) {
	t.Parallel()
	app := widget.Define(t, env, "Revenant").Order(t, env.Namespace(t), "a", "{}").WaitReady(t)
	chandler(app, "pause").OK(t)
	env.Kubectl(t, "patch", "-n", app.Namespace, "helmrelease", app.Release(), "--subresource=status", "--type=merge", "-p", `{"status":null}`)
	wantText(t, env.KubectlCmd("delete", "-n", app.Namespace, "revenant/a").Fails(t), "resume it first")
	chandler(app, "resume").OK(t)
	app.Delete(t)
	want(t, "objects after the deletion", get(t, app.Namespace, "statefulsets", "{.items}"), "[]")
}

func TestAPauseFreesTheQuotaAndAResumeNeedsIt(t *testing.T) {
	t.Parallel()
	namespace := env.Namespace(t)
	env.Apply(t, namespace, "{apiVersion: v1, kind: ResourceQuota, metadata: {name: q}, spec: {hard: {requests.cpu: 600m}}}")
	first := apps.Order(t, env, "Postgres", namespace, "first", "{replicas: 1}").WaitReady(t)
	second := apps.App{Env: env, Kind: "Postgres", Namespace: namespace, Name: "second"}
	order := func() error { return env.Client.Create(t.Context(), second.Object(t, "{replicas: 1}")) }
	wantRefusal(t, order(), "exceeded quota")

	chandler(first, "pause").OK(t)
	// What is billed is the Workloads.
	testenv.Eventually(t, func() error {
		if held := get(t, namespace, "workloads", "{.items[*].status.resources}"); strings.Contains(held, "cpu") || !strings.Contains(held, "10Gi") {
			return fmt.Errorf("want the volume alone, have %s", held)
		}
		return nil
	})
	testenv.Eventually(t, order)
	wantText(t, chandler(first, "resume").Fails(t), "exceeded quota", "500m")
	second.WaitReady(t).Delete(t)
	testenv.Eventually(t, func() error { return set(t, first, "paused: false") })
	first.WaitReady(t)
}

// This one stops the controller, so it runs before the parallel ones.
func TestRequestsOutlastTheController(t *testing.T) {
	app := widget.Define(t, env, "Patient").Order(t, env.Namespace(t), "a", "{replicas: 2}").WaitReady(t)
	env.Crash(t, "controller")
	mustSet(t, app, "paused: true")
	widget.Await(t, app, appsv1.PhaseUpdating, appsv1.ReasonPaused, "being paused")
	// Protection needs no controller at all.
	mustSet(t, app, "protected: true")
	wantText(t, env.KubectlCmd("delete", "namespace", app.Namespace, "--dry-run=server").Fails(t), "Patient a", "protected")
	env.Start(t, "controller")
	awaitPaused(t, app)

	env.Crash(t, "controller")
	mustSet(t, app, "paused: false")
	widget.Await(t, app, appsv1.PhaseUpdating, appsv1.ReasonProgressing, "being resumed")
	env.Start(t, "controller")
	app.WaitReady(t)
	want(t, "pods", len(pods(t, app.Namespace)), 2)
}
