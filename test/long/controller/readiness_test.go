//go:build long

// Package controller tests what the controller says of itself when it lacks a right.
package controller

import (
	"io"
	"net/http"
	"os"
	"slices"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/kinds"
)

var env *testenv.Env

func TestMain(m *testing.M) {
	os.Exit(testenv.Main(m, &env, testenv.Options{Without: []string{"flux", "console", "kwok", "kube-scheduler", "victoria-metrics"}}))
}

// deny takes a resource out of all the controller's roles, and returns a function that puts it back.
func deny(t *testing.T, resource string) (allow func()) {
	var undo []func()
	edit := func(role client.Object, rules *[]rbacv1.PolicyRule) {
		kinds.Check(t, env.Client.Get(t.Context(), client.ObjectKeyFromObject(role), role))
		whole := slices.Clone(*rules)
		*rules = slices.DeleteFunc(*rules, func(rule rbacv1.PolicyRule) bool { return slices.Contains(rule.Resources, resource) })
		kinds.Check(t, env.Client.Update(t.Context(), role))
		undo = append(undo, func() {
			*rules = whole
			kinds.Check(t, env.Client.Update(t.Context(), role))
		})
	}
	for _, name := range []string{"chandler-controller", "chandler-controller-tenants", "chandler-controller-readiness"} {
		role := &rbacv1.ClusterRole{}
		role.Name = name
		edit(role, &role.Rules)
	}
	role := &rbacv1.Role{}
	role.Namespace, role.Name = "chandler-system", "chandler-controller"
	edit(role, &role.Rules)
	return func() {
		for _, step := range undo {
			step()
		}
	}
}

func readiness() (string, error) {
	response, err := http.Get(env.URL("controller") + "/readyz?verbose")
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return string(body), err
}

func TestEachReadinessCheckCanFail(t *testing.T) {
	for check, resource := range map[string]string{
		"releases-synced":    "helmreleases",
		"access-synced":      "rolebindings",
		"certificate-synced": "secrets",
	} {
		t.Run(check, func(t *testing.T) {
			allow := deny(t, resource)
			env.Kill(t, "controller")
			testenv.Eventually(t, func() error {
				report, err := readiness()
				if err != nil {
					return err
				}
				return testenv.Lacking(report, "[-]"+check+" failed")
			})
			allow()
			env.WaitReady(t, "controller")
		})
	}
}
