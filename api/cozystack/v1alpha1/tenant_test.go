package v1alpha1

import (
	"slices"
	"testing"
)

func TestAncestorsComeRootFirst(t *testing.T) {
	labels := map[string]string{"kubernetes.io/metadata.name": "tenant-a-b-c"}
	for _, namespace := range []string{"tenant-a-b-c", "tenant-a-b", "tenant-a", RootTenant} {
		labels[TenantLabel(namespace)] = ""
	}
	if got, want := Ancestors("tenant-a-b-c", labels), []string{RootTenant, "tenant-a", "tenant-a-b"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if IsTenant("tenant-other", labels) || !IsTenant("tenant-a-b-c", labels) || !IsTenant(RootTenant, nil) {
		t.Error("a tenant's namespace is the root, or one that carries its own label")
	}
}
