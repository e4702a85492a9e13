package tenants

import (
	"fmt"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/apps"
)

func TestDefinitionGivesMonitors(t *testing.T) {
	t.Parallel()
	const web = "{type: web, minReplicas: 1, selector: {instance: '{{ .release }}'}}"
	defineKind(t, "Watched", "workloads: ["+web+"]")
	namespace := env.Namespace(t)
	app := apps.Order(t, env, "Watched", namespace, "a", objects())
	app.WaitCondition(t, appsv1.ConditionWorkloadsReady, metav1.ConditionFalse, "watched-a-web")

	const webPod = "{apiVersion: v1, kind: Pod, metadata: {name: p, labels: {instance: watched-a}}, spec: {containers: [{name: c, image: i}]}}"
	env.Apply(t, namespace, webPod)
	app.WaitCondition(t, appsv1.ConditionWorkloadsReady, metav1.ConditionTrue, "")
	testenv.Eventually(t, func() error {
		var workload cozyv1.Workload
		if err := env.Client.Get(t.Context(), key(namespace, "pod-p"), &workload); err != nil {
			return err
		}
		return same("workload", "watched web watched-a", workload.Status.Kind+" "+workload.Status.Type+" "+workload.Labels[cozyv1.ReleaseLabel])
	})

	t.Log("a monitor that is edited or deleted is put back")
	monitor := &cozyv1.WorkloadMonitor{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "watched-a-web"}}
	restored := func() error {
		var got cozyv1.WorkloadMonitor
		if err := env.Client.Get(t.Context(), key(namespace, monitor.Name), &got); err != nil {
			return err
		}
		return same("selector", map[string]string{"instance": "watched-a"}, got.Spec.Selector)
	}
	must(t, env.Client.Patch(t.Context(), monitor, mergePatch(t, "spec: {selector: {matches: nothing}}")))
	testenv.Eventually(t, restored)
	must(t, env.Client.Delete(t.Context(), monitor))
	testenv.Eventually(t, restored)
	must(t, env.Client.Delete(t.Context(), object(t, namespace, webPod)))
	app.WaitCondition(t, appsv1.ConditionWorkloadsReady, metav1.ConditionFalse, "watched-a-web")

	t.Log("a repeated type, and a name that someone else has, get monitors of their own")
	env.Apply(t, namespace, "{apiVersion: cozystack.io/v1alpha1, kind: WorkloadMonitor, metadata: {name: watched-a-db}, spec: {selector: {a: b}}}")
	editDefinition(t, "Watched", "{workloads: ["+web+", "+web+", {type: db, selector: {c: d}}]}")
	app.Wait(t, func(app *appsv1.Application) error { return same("monitors", 3, len(app.Status.Resources)) })

	t.Log("they go when the definition drops them, and the other monitor stays as it was")
	editDefinition(t, "Watched", "{workloads: null}")
	waitResources(t, app)
	app.Wait(t, func(app *appsv1.Application) error {
		for _, condition := range app.Status.Conditions {
			if condition.Type == appsv1.ConditionWorkloadsReady {
				return fmt.Errorf("still reports %v", condition)
			}
		}
		return nil
	})
	var other cozyv1.WorkloadMonitor
	must(t, env.Client.Get(t.Context(), key(namespace, "watched-a-db"), &other))
	must(t, same("selector", map[string]string{"a": "b"}, other.Spec.Selector))

	t.Log("they go with their application")
	editDefinition(t, "Watched", "{workloads: ["+web+"]}")
	waitResources(t, app, "WorkloadMonitor/watched-a-web")
	app.Delete(t)
	waitGone(t, key(namespace, monitor.Name), monitor)
}
