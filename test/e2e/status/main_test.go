// Package status tests that an application's status tells the truth, with the cause, and that what can be mended is.
package status

import (
	"fmt"
	"os"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/apps"
	"github.com/chandler-io/chandler/test/internal/testenv/kinds"
)

var env *testenv.Env

func TestMain(m *testing.M) {
	os.Exit(testenv.Main(m, &env, testenv.Options{Without: []string{"console", "victoria-metrics"}}))
}

// podOf waits for the first pod of an application of the widget chart to have a node.
func podOf(t *testing.T, app apps.App) (pod *corev1.Pod) {
	t.Helper()
	testenv.Eventually(t, func() error {
		var pods corev1.PodList
		kinds.Check(t, env.Client.List(t.Context(), &pods, client.InNamespace(app.Namespace), client.MatchingLabels{"app": app.Release()}))
		if len(pods.Items) == 0 || pods.Items[0].Spec.NodeName == "" {
			return fmt.Errorf("%s has no pod on a node", app.Name)
		}
		pod = &pods.Items[0]
		return nil
	})
	return pod
}

// report plays the kubelet of a pod that is held.
func report(t *testing.T, pod *corev1.Pod, status string) {
	t.Helper()
	kinds.Check(t, env.Client.Status().Patch(t.Context(), pod, client.RawPatch(types.MergePatchType, kinds.JSON(t, "status: "+status).Raw)))
}

func reportReady(t *testing.T, pod *corev1.Pod, ready bool) {
	t.Helper()
	report(t, pod, fmt.Sprintf(`{phase: Running, conditions: [{type: Ready, status: %q}]}`, map[bool]string{true: "True", false: "False"}[ready]))
}
