package render

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/chandler-io/chandler/internal/install"
)

func TestInstallerGroupsAreThoseThatTheChartGrants(t *testing.T) {
	objects, err := install.Render(install.DefaultNamespace, nil)
	if err != nil {
		t.Fatal(err)
	}
	granted := sets.New("apps.cozystack.io") // the controller writes the rules for application kinds
	for _, Object := range objects {
		if Object.GetLabels()["chandler.io/aggregate-to-installer"] != "true" {
			continue
		}
		var role rbacv1.ClusterRole
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(Object.Object, &role); err != nil {
			t.Fatal(err)
		}
		for _, rule := range role.Rules {
			if slices.Contains(rule.Verbs, "create") {
				granted.Insert(rule.APIGroups...)
			}
		}
	}
	known := sets.New(installerGroups...)
	for _, kind := range installerKinds {
		known.Insert(kind.Group)
	}
	if diff := cmp.Diff(sets.List(granted), sets.List(known)); diff != "" {
		t.Errorf("-chart +installerGroups:\n%s", diff)
	}
}
