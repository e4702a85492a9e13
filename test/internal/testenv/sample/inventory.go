package sample

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/chandler-io/chandler/test/internal/testenv"
)

// Inventory holds the values, as JSON, of the fields that must not change.
type Inventory map[Field]string

// Field names a field of one object.
type Field struct{ Object, Path string }

// subject says which fields of which objects are in an inventory, besides their UIDs and deletion times.
type subject struct {
	apiVersion, kind, namespace string
	paths                       []string
}

var (
	// Status and generation are left out, since they move with each new version of a chart.
	userFields = []string{"spec", "appVersion", "metadata.labels", "metadata.annotations", "metadata.finalizers",
		"metadata.ownerReferences", "metadata.managedFields", "metadata.creationTimestamp"}

	subjects = []subject{
		{"apps.cozystack.io/v1alpha1", "Tenant", "", userFields},
		{"apps.cozystack.io/v1alpha1", "Postgres", Tenant, userFields},
		{"apps.cozystack.io/v1alpha1", "Redis", Tenant, userFields},
		{"apps.cozystack.io/v1alpha1", "Queue", Tenant, userFields},
		{"apps.cozystack.io/v1", "Queue", Tenant, userFields},
		{"example.com/v1beta1", "CronTab", Tenant, []string{"spec"}},
		{"example.com/v1", "CronTab", Tenant, []string{"spec"}},
		{"cozystack.io/v1alpha1", "ApplicationDefinition", "", []string{"spec.application.kind", "spec.release.prefix"}},
		{"cozystack.io/v1alpha1", "WorkloadMonitor", Tenant, []string{"spec.kind", "spec.type", "spec.selector"}},
		{"chandler.io/v1alpha1", "ConversionPolicy", "", []string{"spec"}},
		{"chandler.io/v1alpha1", "PriceList", "", []string{"spec"}},
		{"v1", "Namespace", "", []string{"metadata.name"}},
		{"v1", "ResourceQuota", Tenant, []string{"spec"}},
		{"v1", "Secret", Tenant, []string{"data"}},
		{"v1", "Service", Tenant, []string{"spec.ports"}},
		{"v1", "PersistentVolumeClaim", Tenant, []string{"spec"}},
		{"v1", "PersistentVolume", "", []string{"spec.capacity", "spec.claimRef.name", "status.phase"}},
		{"apps/v1", "StatefulSet", Tenant, []string{"spec.replicas"}},
	}
)

// Take returns the inventory of a sandbox that has been filled.
func Take(t testing.TB, env *testenv.Env) (inventory Inventory) {
	t.Helper()
	testenv.Eventually(t, func() (err error) {
		inventory, err = take(t, env)
		return err
	})
	return inventory
}

func take(t testing.TB, env *testenv.Env) (Inventory, error) {
	inventory := Inventory{}
	for _, s := range subjects {
		list := &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": s.apiVersion, "kind": s.kind + "List"}}
		if err := env.Client.List(t.Context(), list, client.InNamespace(s.namespace)); err != nil {
			return nil, err
		}
		if len(list.Items) == 0 {
			return nil, fmt.Errorf("there is no %s", s.kind)
		}
		for _, item := range list.Items {
			if item.Object["type"] == "helm.sh/release.v1" {
				continue // Helm's history changes with each upgrade of a chart
			}
			object := fmt.Sprintf("%s %s %s/%s", s.apiVersion, s.kind, item.GetNamespace(), item.GetName())
			for _, path := range slices.Concat(s.paths, []string{"metadata.uid", "metadata.deletionTimestamp"}) {
				value, _, _ := unstructured.NestedFieldNoCopy(item.Object, strings.Split(path, ".")...)
				inventory.add(Field{object, path}, value)
			}
		}
	}
	return inventory, nil
}

// add lists the fields of a spec or of data one by one, since a later schema or chart may add to them.
func (inv Inventory) add(field Field, value any) {
	if members, ok := value.(map[string]any); ok && len(members) > 0 && !strings.HasPrefix(field.Path, "metadata.") {
		for key, member := range members {
			inv.add(Field{field.Object, field.Path + "." + key}, member)
		}
		return
	}
	if _, empty := value.(map[string]any); empty && field.Path == "spec" {
		return
	}
	text, _ := json.Marshal(value) // it was decoded from JSON
	inv[field] = string(text)
}

// Without returns the inventory less the fields at these paths.
func (inv Inventory) Without(paths ...string) Inventory {
	rest := maps.Clone(inv)
	maps.DeleteFunc(rest, func(field Field, _ string) bool { return slices.Contains(paths, field.Path) })
	return rest
}

// Check fails the test unless every field has its value in the sandbox. Further objects and fields do not matter.
func (inv Inventory) Check(t testing.TB, env *testenv.Env) {
	t.Helper()
	now := Take(t, env)
	var changes []error
	for field, want := range inv {
		if got := now[field]; got != want {
			changes = append(changes, fmt.Errorf("%s: %s was %.300s, and is %.300s", field.Object, field.Path, want, got))
		}
	}
	slices.SortFunc(changes, func(a, b error) int { return strings.Compare(a.Error(), b.Error()) })
	if err := errors.Join(changes...); err != nil {
		t.Error(err)
	}
}
