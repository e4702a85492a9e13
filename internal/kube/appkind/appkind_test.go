package appkind

import (
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

func TestNames(t *testing.T) {
	kind := Kind{Name: "Postgres", Singular: "pgsql", ShortNames: []string{"pg"},
		Resource: schema.GroupVersionResource{Group: "apps.cozystack.io", Resource: "postgreses"}}
	for name, want := range map[string]bool{
		"Postgres": true, "pgsql": true, "POSTGRESES": true, "pg": true,
		"pg.apps": true, "postgreses.apps.cozystack.io": true, "postgreses.v1.apps.cozystack.io": true,
		"": false, "post": false, "pg.example.com": false, ".apps.cozystack.io": false,
	} {
		if got := kind.IsCalled(name); got != want {
			t.Errorf("%q: got %t", name, got)
		}
	}
}
