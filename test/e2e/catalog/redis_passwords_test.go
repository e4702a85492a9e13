package catalog

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	"github.com/chandler-io/chandler/test/internal/metered"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/apps"
)

// redisPasswords returns those that the pods know, newest first.
func redisPasswords(t *testing.T, app apps.App) []string {
	t.Helper()
	var secret corev1.Secret
	metered.Must(t, env.Client.Get(t.Context(), client.ObjectKey{Namespace: app.Namespace, Name: app.Release() + "-passwords"}, &secret))
	return strings.Fields(string(secret.Data["passwords"]))
}

// freezeRedisSecret has updates of a Secret refused until thaw is called.
func freezeRedisSecret(t *testing.T, namespace, name string) (thaw func()) {
	t.Helper()
	env.Apply(t, "", fmt.Sprintf(`
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: %[1]s}, spec: {
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [secrets], resourceNames: [%[2]s]}]},
  validations: [{message: it is frozen, expression: "request.namespace != '%[1]s'"}]}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: %[1]s},
  spec: {policyName: %[1]s, validationActions: [Deny]}}`, namespace, name))
	update := env.KubectlCmd("label", "-n", namespace, "secret", name, "a=b", "--dry-run=server")
	testenv.Eventually(t, func() error { return testenv.Lacking(update.Run(t).Stderr, "it is frozen") })
	return func() {
		env.Kubectl(t, "delete", "validatingadmissionpolicybinding,validatingadmissionpolicy", namespace)
		testenv.Eventually(t, func() error { return testenv.Lacking(update.Run(t).Stdout, "labeled") })
	}
}

func TestRedisGetsOnePasswordForEachRotation(t *testing.T) {
	t.Parallel()
	for _, frozen := range []string{"credentials", "passwords"} {
		t.Run("when the upgrade fails at the "+frozen, func(t *testing.T) {
			t.Parallel()
			app := apps.Order(t, env, "Redis", env.Namespace(t), "r", "{replicas: 1}").WaitReady(t)
			first := credentials(t, app)["password"]

			thaw := freezeRedisSecret(t, app.Namespace, app.Release()+"-"+frozen)
			env.Chandler(t, "rotate", "redis/r", "-n", app.Namespace, "--wait=false")
			app.WaitCondition(t, appsv1.ConditionReady, metav1.ConditionFalse, "it is frozen")
			second := credentials(t, app)["password"]
			if frozen == "credentials" {
				second = redisPasswords(t, app)[0]
			}
			thaw()
			app.Edit(t, "{size: 3Gi}").WaitReady(t) // An edit has the upgrade tried again at once.
			if got, known := credentials(t, app)["password"], redisPasswords(t, app); got != second || !slices.Equal(known, []string{second, first}) {
				t.Fatalf("%q became %q, and after the retry is %q, of %q", first, second, got, known)
			}

			for _, version := range []string{`"1.1.0"`, "null"} {
				env.Kubectl(t, "patch", "-n", app.Namespace, "redis/r", "--type=merge", "-p", `{"appVersion": `+version+`}`)
				if got := credentials(t, app.WaitReady(t))["password"]; got != second {
					t.Errorf("appVersion %s changed the password", version)
				}
			}
		})
	}
}
