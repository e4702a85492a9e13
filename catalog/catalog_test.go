package catalog

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	repo "helm.sh/helm/v4/pkg/repo/v1"
	"sigs.k8s.io/yaml"

	"github.com/chandler-io/chandler/internal/definition"
)

func TestEachDefinitionIsValidAndHasItsChart(t *testing.T) {
	defs, err := Definitions("platform")
	if err != nil || len(defs) == 0 {
		t.Fatal(defs, err)
	}
	fetch := func(path string) []byte {
		// A new repository each time stands for another replica.
		charts, err := NewRepository()
		if err != nil {
			t.Fatal(err)
		}
		response := httptest.NewRecorder()
		charts.ServeHTTP(response, httptest.NewRequest(http.MethodGet, path, nil))
		return response.Body.Bytes()
	}
	var index repo.IndexFile
	if err := yaml.Unmarshal(fetch("/index.yaml"), &index); err != nil || !bytes.Equal(fetch("/index.yaml"), fetch("/index.yaml")) {
		t.Fatalf("the index is bad, or differs between replicas: %v", err)
	}
	for _, def := range defs {
		if _, problems := definition.Compile(def, definition.Platform{}); len(problems) > 0 {
			t.Errorf("%s: %v", def.Name, problems)
		}
		wanted := def.Spec.Release.Chart
		chart, err := index.Get(wanted.Name, wanted.Version)
		if err != nil || wanted.SourceRef.Name != RepositoryName || wanted.SourceRef.Namespace != "platform" {
			t.Fatalf("%s wants %+v: %v", def.Name, wanted, err)
		}
		if digest := fmt.Sprintf("%x", sha256.Sum256(fetch("/"+chart.URLs[0]))); digest != chart.Digest {
			t.Errorf("%s: the archive's digest is not the index's", def.Name)
		}
	}
}
