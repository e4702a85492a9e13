package tenants

import (
	"fmt"
	"testing"
	"time"

	apimeta "k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/apps"
	"github.com/chandler-io/chandler/test/internal/testenv/kinds"
)

func TestATenantIsReadyOnlyOnceItsGroupsAreBound(t *testing.T) {
	t.Parallel()
	const binding = "chandler-tenant-accounts"
	probe := env.Namespace(t)
	env.Apply(t, "", fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: unbound}
spec:
  matchConstraints:
    namespaceSelector: {matchExpressions: [{key: kubernetes.io/metadata.name, operator: In, values: [tenant-unbound, %s]}]}
    resourceRules: [{apiGroups: [rbac.authorization.k8s.io], apiVersions: [v1], operations: [CREATE], resources: [rolebindings]}]
  validations: [{expression: "object.metadata.name != '%s'", message: not yet}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: unbound}
spec: {policyName: unbound, validationActions: [Deny]}`, probe, binding))
	testenv.Eventually(t, func() error {
		trial := object(t, probe, `{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: `+binding+`}, roleRef: {kind: ClusterRole, name: view}}`)
		return testenv.Lacking(fmt.Sprint(env.Client.Create(t.Context(), trial, client.DryRunAll)), "not yet")
	})

	tenant := apps.Order(t, env, "Tenant", "tenant-root", "unbound", "{}")
	testenv.Eventually(t, func() error {
		installed := kinds.Release(t, env, tenant.Namespace, tenant.Release()).Status.Conditions
		return same("its release is ready", true, apimeta.IsStatusConditionTrue(installed, "Ready"))
	})
	testenv.Consistently(t, 3*time.Second, func() error {
		got, err := tenant.Get(t)
		must(t, err)
		return same("it is ready", false, apimeta.IsStatusConditionTrue(got.Status.Conditions, "Ready"))
	})

	env.Kubectl(t, "delete", "validatingadmissionpolicybinding,validatingadmissionpolicy", "unbound")
	tenant.WaitReady(t)
	env.Kubectl(t, "get", "-n", "tenant-unbound", "rolebinding", binding)
}
