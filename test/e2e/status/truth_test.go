package status

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/fluxcd/cli-utils/pkg/kstatus/status"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/apps"
	"github.com/chandler-io/chandler/test/internal/testenv/kinds"
	"github.com/chandler-io/chandler/test/internal/testenv/widget"
)

// changes returns a function that gives every state that an application has had since this call.
func changes(t *testing.T, k widget.Kind, app apps.App) func() []*unstructured.Unstructured {
	t.Helper()
	resource := kinds.Resource(env, k.Definition).Namespace(app.Namespace)
	start, err := resource.Get(t.Context(), app.Name, metav1.GetOptions{})
	kinds.Check(t, err)
	w, err := resource.Watch(t.Context(), metav1.ListOptions{ResourceVersion: start.GetResourceVersion()})
	kinds.Check(t, err)
	seen := make(chan []*unstructured.Unstructured, 1)
	go func() {
		var all []*unstructured.Unstructured
		for event := range w.ResultChan() {
			if object, ok := event.Object.(*unstructured.Unstructured); ok && event.Type == watch.Modified {
				if object.GetLabels()["end"] != "" {
					break
				}
				all = append(all, object)
			}
		}
		w.Stop()
		seen <- all
	}()
	return func() []*unstructured.Unstructured {
		env.Kubectl(t, "label", "-n", app.Namespace, app.Kind+"/"+app.Name, "end=here")
		return <-seen
	}
}

// Every second edit cannot come up. Whatever state a client reads of such an edit, it must not look done.
func TestNoStateAfterAnEditIsReadyEarly(t *testing.T) {
	for _, controller := range []string{"StatefulSet", "Deployment"} {
		t.Run(controller, func(t *testing.T) {
			t.Parallel()
			k := widget.Define(t, env, "Edited"+controller)
			app := k.Order(t, env.Namespace(t), "a", "{controller: "+controller+"}").WaitReady(t)
			history := changes(t, k, app)
			for round := range 3 {
				app.Edit(t, fmt.Sprintf("{hold: true, cpu: %dm}", 11+round))
				widget.Await(t, app, appsv1.PhaseUpdating, "Progressing", "It is starting")
				env.KubectlCmd("wait", "-n", app.Namespace, app.Kind+"/a", "--for=condition=Ready", "--timeout=0").Fails(t)
				app.Edit(t, "{hold: false, cpu: 900k}")
				widget.Await(t, app, appsv1.PhaseUpdating, "Progressing", "It is starting")
				if controller == "StatefulSet" { // it would wait for the held pod, in which nothing is wrong
					env.Kubectl(t, "delete", "pods", "-n", app.Namespace, "--all", "--wait=false")
				}
				app.Edit(t, "{cpu: 10m}").WaitReady(t)
			}
			doomed := 0
			for _, state := range history() {
				if cpu, _, _ := unstructured.NestedFieldNoCopy(state.Object, "spec", "cpu"); cpu != "10m" {
					doomed++
					result, err := status.Compute(state)
					phase, _, _ := unstructured.NestedString(state.Object, "status", "phase")
					if kinds.Check(t, err); result.Status == status.CurrentStatus || phase == "Ready" {
						t.Errorf("an edit that cannot come up is %s for kstatus: %v", result.Status, state.Object["status"])
					}
				}
			}
			if doomed < 12 {
				t.Errorf("only %d states were seen", doomed)
			}
		})
	}
}

func TestAFlappingPodCostsFewWrites(t *testing.T) {
	t.Parallel()
	k := widget.Define(t, env, "Flapping", func(def *cozyv1.ApplicationDefinition) {
		def.Spec.Workloads = []cozyv1.WorkloadTemplate{{Type: "main", MinReplicas: new(int32(1)), Selector: map[string]string{"app": "{{ .release }}"}}}
	})
	app := k.Order(t, env.Namespace(t), "a", "{hold: true}")
	pod := podOf(t, app)
	reportReady(t, pod, true)
	app.WaitReady(t)

	history := changes(t, k, app)
	const flaps = 20
	for n := range 2 * flaps {
		reportReady(t, pod, n%2 == 1)
		env.Kubectl(t, "wait", "-n", app.Namespace, "workloadmonitor/flapping-a-main", "--timeout=2m", fmt.Sprintf("--for=jsonpath={.status.operational}=%t", n%2 == 1))
	}
	reportReady(t, pod, false)
	widget.Await(t, app, appsv1.PhaseDegraded, "TooFewReplicas")
	// Each of two conditions falls three times and recovers twice, and the rest is a burst of details.
	if writes := len(history()); writes > 20 {
		t.Errorf("%d flaps cost %d writes", flaps, writes)
	} else {
		t.Logf("%d flaps cost %d writes", flaps, writes)
	}
	reportReady(t, pod, true)
	app.WaitReady(t).WaitCondition(t, appsv1.ConditionWorkloadsReady, metav1.ConditionTrue, "")
}

func TestASuspensionHasItsOwnTime(t *testing.T) {
	t.Parallel()
	app := widget.Define(t, env, "Frozen").Order(t, env.Namespace(t), "a", "{}")
	installed := widget.Await(t, app, appsv1.PhaseReady, "").LastTransitionTime.Time
	testenv.Eventually(t, func() error { // times are whole seconds
		if time.Since(installed) < 2*time.Second {
			return fmt.Errorf("it is still %s", installed)
		}
		return nil
	})
	before := time.Now().Truncate(time.Second)
	env.Kubectl(t, "patch", "-n", app.Namespace, "helmrelease/frozen-a", "--type=merge", "-p", `{"spec":{"suspend":true}}`)
	app.Wait(t, func(got *appsv1.Application) error {
		if c := apimeta.FindStatusCondition(got.Status.Conditions, appsv1.ConditionSuspended); c == nil || c.LastTransitionTime.Time.Before(before) {
			return fmt.Errorf("suspended at %s, and the condition is %+v", before, c)
		}
		return nil
	})
	env.Kubectl(t, "scale", "-n", app.Namespace, "statefulset/frozen-a", "--replicas=0")
	widget.Await(t, app, appsv1.PhaseDegraded, "TooFewReplicas")
}

// An operator's object is judged by its conditions, if the controller may read it. If not, Flux has to wait for it.
func TestAnOperatorsObjectCounts(t *testing.T) {
	t.Parallel()
	for name, roles := range map[string]string{"gear": `chandler.io/aggregate-to-owners: "true"`, "cog": ""} {
		env.Apply(t, "", fmt.Sprintf(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[1]ss.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {plural: %[1]ss, kind: X%[1]s}
  versions: [{name: v1, served: true, storage: true, subresources: {status: {}}, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: %[1]ss, labels: {chandler.io/aggregate-to-installer: "true", %[2]s}}
rules: [{apiGroups: [example.com], resources: [%[1]ss], verbs: ["*"]}]`, name, roles))
	}
	testenv.Eventually(t, func() error {
		return testenv.Lacking(env.Kubectl(t, "get", "clusterroles", "chandler-installer", "chandler-controller-owners", "-o", "jsonpath={range .items[*]}{.metadata.name}{.rules[?(@.apiGroups[0]=='example.com')].resources}{end}"),
			`chandler-installer["cogs"] ["gears"]`, `owners["gears"]`)
	})
	app := widget.Define(t, env, "Geared").Order(t, env.Namespace(t), "a", "{extra: [{apiVersion: example.com/v1, kind: Xgear, metadata: {name: g}}]}").WaitReady(t)
	env.Kubectl(t, "patch", "-n", app.Namespace, "gears/g", "--subresource=status", "--type=merge", "-p",
		`{"status":{"conditions":[{"type":"Stalled","status":"True","reason":"Jammed","message":"a tooth is gone"}]}}`)
	widget.Await(t, app, appsv1.PhaseDegraded, "ObjectNotReady", "Xgear g has failed: a tooth is gone")

	cogged := widget.Define(t, env, "Cogged").Order(t, app.Namespace, "a", "{extra: [{apiVersion: example.com/v1, kind: Xcog, metadata: {name: c}}]}")
	testenv.Eventually(t, func() error {
		if kinds.Release(t, env, cogged.Namespace, cogged.Release()).Spec.Upgrade.DisableWait {
			return errors.New("Flux is not to wait for its next upgrade")
		}
		return nil
	})
	// Rendering the chart again would make a new password.
	if history := kinds.Release(t, env, cogged.Namespace, cogged.WaitReady(t).Release()).Status.History; len(history) != 1 {
		t.Errorf("it has had %d Helm revisions, and nobody asked for a second", len(history))
	}
	testenv.Eventually(t, func() error {
		return testenv.Lacking(env.Kubectl(t, "get", "appdef", "cogged", "-o", "jsonpath={.status.fluxWaits}"), "Xcog.example.com", "aggregate-to-owners")
	})
}

// The application still serves, so nothing but a search of its pods tells that it is broken.
func TestANewGenerationDoesNotClearACause(t *testing.T) {
	t.Parallel()
	app := widget.Define(t, env, "Limping").Order(t, env.Namespace(t), "a", "{replicas: 2}").WaitReady(t)
	env.Apply(t, app.Namespace, "{apiVersion: v1, kind: LimitRange, metadata: {name: l}, spec: {limits: [{type: Container, max: {cpu: 1m}}]}}")
	// Admission reads limits from a cache. Once it has this one, the maximum is a new pod's default.
	testenv.Eventually(t, func() error {
		return testenv.Lacking(env.Kubectl(t, "run", "probe", "-n", app.Namespace, "--image=none", "--dry-run=server", "-o", "jsonpath={.spec.containers[0].resources}"), `"1m"`)
	})
	env.Kubectl(t, "delete", "-n", app.Namespace, "pod/limping-a-1")
	widget.Await(t, app, appsv1.PhaseDegraded, "LimitRangeViolated")
	env.Kubectl(t, "patch", "-n", app.Namespace, "helmrelease/limping-a", "--type=merge", "-p", `{"spec":{"maxHistory":3}}`)
	testenv.Consistently(t, 3*time.Second, func() error {
		if got, err := app.Get(t); err != nil || got.Status.Phase == appsv1.PhaseReady {
			return fmt.Errorf("it is ready, or cannot be read: %w", err)
		}
		return nil
	})
	widget.Await(t, app, appsv1.PhaseDegraded, "LimitRangeViolated")
}
