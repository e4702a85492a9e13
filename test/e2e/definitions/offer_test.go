package definitions

import (
	"fmt"
	"net/http"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/kinds"
)

// manifest is an application for kubectl.
func (f fixture) manifest(name, spec string) string {
	return fmt.Sprintf("{apiVersion: apps.cozystack.io/v1alpha1, kind: %s, metadata: {name: %s, namespace: %s}, spec: %s}",
		f.def.Spec.Application.Kind, name, f.namespace, spec)
}

// refusesOrder tries each way to make an application.
func (f fixture) refusesOrder(spec string, why ...string) {
	f.Helper()
	testenv.Eventually(f, func() error { // a definition's new terms reach the server a moment after its status
		if err := f.tryCreate("new", spec, metav1.DryRunAll); !apierrors.IsForbidden(err) {
			return fmt.Errorf("a dry run is not refused: %w", err)
		}
		return nil
	})
	refused(f.T, f.tryCreate("new", spec), http.StatusForbidden, why...)
	mentions(f.T, env.KubectlCmd("apply", "--server-side", "-f", "-").Stdin(f.manifest("new", spec)).Fails(f), why...)
	if _, err := f.apps.Get(f.Context(), "new", metav1.GetOptions{}); !apierrors.IsNotFound(err) {
		f.Errorf("after the refusals: %v", err)
	}
}

func TestAKindIsOrderedOnlyWhereItIsOffered(t *testing.T) {
	t.Parallel()
	f := define(t, kinds.New(t, "Premium", sized))
	f.create("old", "{size: 1}")
	f.edit(func() { f.def.Spec.OfferedTo = &metav1.LabelSelector{MatchLabels: map[string]string{"plan": "gold"}} })
	f.refusesOrder("{}", "Premium is not offered in namespace "+f.namespace)

	t.Log("what exists can be applied, edited and deleted")
	refused(t, f.tryCreate("old", "{}"), http.StatusConflict, "already exists")
	refused(t, f.tryCreate("old", "{}", metav1.DryRunAll), http.StatusConflict, "already exists")
	env.KubectlCmd("apply", "--server-side", "--force-conflicts", "-f", "-").Stdin(f.manifest("old", "{size: 2}")).OK(t)
	f.patch("old", "{spec: {size: 3}}")
	kinds.Check(t, f.apps.Delete(t.Context(), "old", metav1.DeleteOptions{}))

	t.Log("a label counts at once")
	env.Kubectl(t, "label", "namespace", f.namespace, "plan=gold")
	f.create("first", "{}")
	env.Kubectl(t, "label", "namespace", f.namespace, "plan-")
	refused(t, f.tryCreate("second", "{}"), http.StatusForbidden, "is not offered")
}

const operatorsCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[1]ss.operator.chandler.test}
spec:
  group: operator.chandler.test
  scope: Namespaced
  names: {plural: %[1]ss, kind: X%[1]s}
  versions: [{name: %[2]s, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]`

func TestAnOrderThatNeedsAMissingAPIIsRefused(t *testing.T) {
	t.Parallel()
	const clusters = "clusters.operator.chandler.test"
	def := kinds.New(t, "Needy", "{type: object, properties: {size: {type: integer}, clustered: {type: boolean, default: false}}}")
	def.Spec.Requires = []cozyv1.Requirement{
		{Resource: "statefulsets.apps"},
		{Resource: clusters, When: "self.clustered", Message: "clustered needs the operator"},
	}
	f := define(t, def)
	checkSays := func(text string) {
		t.Helper()
		mentions(t, env.ChandlerCmd("check").Run(t).Stdout, text)
	}
	f.create("plain", "{}")
	f.refusesOrder("{clustered: true}", "clustered needs the operator", clusters)
	refused(t, f.tryPatch("plain", "{spec: {clustered: true}}"), http.StatusForbidden, clusters)
	refused(t, f.tryPatch("plain", "{spec: {clustered: true}}", metav1.DryRunAll), http.StatusForbidden, clusters)
	checkSays("warning  the cluster has no " + clusters + `, so some orders of Needy are refused; tenants are told "clustered needs the operator"`)

	t.Log("another resource of the group is not enough")
	env.Apply(t, "", fmt.Sprintf(operatorsCRD, "pooler", "v2"))
	testenv.Eventually(t, func() error {
		return testenv.Lacking(env.KubectlCmd("get", "--raw", "/apis/operator.chandler.test/v2").Run(t).Stdout, "poolers")
	})
	f.refusesOrder("{clustered: true}", clusters)

	t.Log("any version will do")
	env.Apply(t, "", fmt.Sprintf(operatorsCRD, "cluster", "v1"))
	testenv.Eventually(t, func() error { return f.tryCreate("big", "{clustered: true}") })
	checkSays("ok       the cluster has " + clusters)

	t.Log("without the operator, what has needed it stays editable")
	env.Kubectl(t, "delete", "crd", clusters)
	f.refusesOrder("{clustered: true}", clusters)
	f.patch("big", "{spec: {size: 2}}")
	f.patch("big", "{spec: {clustered: false}}")

	t.Log("a new requirement holds for orders alone")
	f.edit(func() { f.def.Spec.Requires[0].Resource = "disks.absent.chandler.test" })
	f.refusesOrder("{}", "it needs disks.absent.chandler.test, which the cluster does not have")
	f.patch("plain", "{spec: {size: 2}}")
}

func TestAConditionThatFailsRefusesNothing(t *testing.T) {
	t.Parallel()
	def := kinds.New(t, "Unsure", sized)
	def.Spec.Requires = []cozyv1.Requirement{{Resource: "disks.absent.chandler.test", When: "self.size > 1"}}
	f := define(t, def)
	result := env.KubectlCmd("create", "-f", "-").Stdin(f.manifest("a", "{}")).Run(t)
	mentions(t, result.Stderr, "Warning: not checked against what the kind requires", "spec.requires[0].when")
	mentions(t, env.ChandlerCmd("check").Run(t).Stdout, "are refused; spec.requires of definition "+def.Name+" says which")
	f.get("a")
	refused(t, f.tryPatch("a", "{spec: {size: 2}}"), http.StatusForbidden, "disks.absent.chandler.test")
}

func TestAPreviewSaysSo(t *testing.T) {
	t.Parallel()
	def := kinds.New(t, "Novelty", sized)
	def.Spec.Preview = true
	f := define(t, def)
	const notice = "This kind is a preview"
	mentions(t, env.KubectlCmd("create", "-f", "-").Stdin(f.manifest("a", "{}")).Run(t).Stderr, "Warning: "+notice)
	mentions(t, env.Kubectl(t, "explain", "novelty"), notice)
	mentions(t, env.Kubectl(t, "get", "appdef", "novelty", "-o", "wide"), "PREVIEW", "true")
	if said := env.KubectlCmd("apply", "--server-side", "-f", "-").Stdin(f.manifest("a", "{size: 1}")).Run(t); said.Code != 0 || said.Stderr != "" {
		t.Errorf("an edit: %+v", said)
	}
}
