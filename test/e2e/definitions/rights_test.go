package definitions

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/sandbox/layout"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/kinds"
)

// It is not parallel, because it stops what gathers ClusterRoles.
func TestAKindIsEstablishedOnlyOnceTenantsMayUseIt(t *testing.T) {
	opened := kinds.New(t, "Opened", "")
	opened.Spec.Application.PlatformOnly = true
	namespace := define(t, opened).namespace
	env.Kubectl(t, "create", "rolebinding", "admin", "-n", namespace, "--clusterrole=chandler-admin", "--user=someone")

	env.Stop(t, layout.ControllerManager)
	kinds.Edit(t, env, opened, func() { opened.Spec.Application.PlatformOnly = false })
	kinds.Await(t, env, opened, cozyv1.ConditionAccepted, metav1.ConditionTrue)
	fresh := kinds.New(t, "Ungathered", "")
	kinds.Check(t, env.Client.Create(t.Context(), fresh))
	testenv.Eventually(t, func() error {
		waiting := kinds.Await(t, env, fresh, cozyv1.ConditionEstablished, metav1.ConditionFalse)
		return testenv.Lacking(waiting.Message, "no right to the kind yet", "chandler-admin, chandler-installer, chandler-use, chandler-view")
	})

	t.Log("an edited kind stays established as it was, and one that gives no new right does not wait")
	established := `-o=jsonpath={.status.conditions[?(@.type=="Established")]['status','observedGeneration']}`
	if got := env.Kubectl(t, "get", "applicationdefinition", opened.Name, established); got != "True 1" {
		t.Errorf("the kind that was opened to tenants has Established and its generation %q, want True 1", got)
	}
	kinds.Edit(t, env, opened, func() { opened.Spec.Application.PlatformOnly = true })
	kinds.Await(t, env, opened, cozyv1.ConditionEstablished, metav1.ConditionTrue)
	kinds.Edit(t, env, opened, func() { opened.Spec.Application.PlatformOnly = false })

	env.Start(t, layout.ControllerManager)
	for _, def := range []*cozyv1.ApplicationDefinition{fresh, opened} {
		kinds.Await(t, env, def, cozyv1.ConditionEstablished, metav1.ConditionTrue)
		order := fixture{def: def, namespace: namespace}.manifest("first", "{}")
		env.KubectlCmd("create", "--as=someone", "-f", "-").Stdin(order).OK(t)
	}
}
