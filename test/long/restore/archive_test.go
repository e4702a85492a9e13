//go:build long

package restore

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/chandler-io/chandler/test/internal/metered"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/sample"
)

// archive is a backup of objects.
type archive struct {
	platform, tenants objects
	// applications are what docs/backup.md says to leave out, and Velero saves by default.
	applications objects
}

// objects are in the order of their restore.
type objects []*unstructured.Unstructured

var (
	platformResources = []string{"customresourcedefinitions", "applicationdefinitions", "conversionpolicies", "pricelists", "usagebatches",
		"billingaccounts", "closedmonths", "invoicerecords"}
	// veleroFirst are the resources in use here that Velero restores first. The others follow by name.
	veleroFirst = []string{"namespaces", "persistentvolumes", "persistentvolumeclaims", "roles.rbac.authorization.k8s.io",
		"serviceaccounts", "rolebindings.rbac.authorization.k8s.io", "secrets", "configmaps", "limitranges", "pods", "services"}
	// Velero never restores events. The rest is what docs/backup.md says to leave out, besides applications.
	excluded = []string{"events", "events.events.k8s.io", "workloads.cozystack.io", "usageledgers.chandler.io",
		"applicationbackups.chandler.io", "applicationrestores.chandler.io", "tenantaccounts.chandler.io"}
)

func saveObjects(t *testing.T, env *testenv.Env) (a archive) {
	for _, resource := range platformResources {
		a.platform = append(a.platform, list(t, env, resource)...)
	}
	namespaced := strings.Fields(sample.Output(t, env.KubectlCmd("api-resources", "--namespaced", "--verbs=list,create,get,delete", "-o", "name")))
	slices.Sort(namespaced)
	rest := slices.DeleteFunc(namespaced, func(name string) bool { return slices.Contains(veleroFirst, name) || slices.Contains(excluded, name) })
	for _, resource := range slices.Concat(veleroFirst, rest) {
		found := slices.DeleteFunc(list(t, env, resource), func(object *unstructured.Unstructured) bool {
			return resource != "persistentvolumes" && !strings.HasPrefix(cmp.Or(object.GetNamespace(), object.GetName()), "tenant-")
		})
		if strings.HasSuffix(resource, ".apps.cozystack.io") {
			a.applications = append(a.applications, found...)
		} else {
			a.tenants = append(a.tenants, found...)
		}
	}
	return a
}

// list leaves out what is being deleted, as Velero does.
func list(t *testing.T, env *testenv.Env, resource string) (found objects) {
	var all unstructured.UnstructuredList
	metered.Must(t, all.UnmarshalJSON([]byte(sample.Output(t, env.KubectlCmd("get", resource, "--all-namespaces", "-o", "json")))))
	for i := range all.Items {
		if all.Items[i].GetDeletionTimestamp() == nil {
			found = append(found, &all.Items[i])
		}
	}
	return found
}

func (o objects) find(t *testing.T, kind, name string) *unstructured.Unstructured {
	i := slices.IndexFunc(o, func(object *unstructured.Unstructured) bool {
		return object.GetKind() == kind && object.GetName() == name
	})
	if i < 0 {
		t.Fatalf("the backup has no %s %s", kind, name)
	}
	return o[i]
}

// restore creates the objects that do not exist.
func (o objects) restore(t *testing.T, env *testenv.Env) {
	for _, object := range o {
		testenv.Eventually(t, func() error {
			restored := sample.AsRestored(object)
			unbind(restored)
			if err := client.IgnoreAlreadyExists(env.Client.Create(t.Context(), restored)); err != nil {
				return fmt.Errorf("restoring %s %s: %w", object.GetKind(), object.GetName(), err)
			}
			return nil
		})
	}
}

// unbind removes what ties an object to the old cluster, as Velero does for these kinds.
func unbind(object *unstructured.Unstructured) {
	remove := func(path ...string) { unstructured.RemoveNestedField(object.Object, path...) }
	switch object.GetKind() {
	case "PersistentVolume", "PersistentVolumeClaim":
		remove("spec", "claimRef", "uid")
		remove("spec", "claimRef", "resourceVersion")
		remove("metadata", "annotations", "pv.kubernetes.io/bind-completed")
		remove("metadata", "annotations", "pv.kubernetes.io/bound-by-controller")
	case "Service":
		if ip, _, _ := unstructured.NestedString(object.Object, "spec", "clusterIP"); ip != "None" {
			remove("spec", "clusterIP")
			remove("spec", "clusterIPs")
		}
	case "Pod":
		remove("spec", "nodeName")
	}
}
