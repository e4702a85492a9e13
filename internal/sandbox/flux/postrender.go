package flux

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"
)

// kustomized applies a release's post-renderers to what its chart has rendered.
func kustomized(rendered []byte, renderers []helmv2.PostRenderer) ([]byte, error) {
	for i, renderer := range renderers {
		if renderer.Kustomize == nil || len(bytes.TrimSpace(rendered)) == 0 {
			continue
		}
		var err error
		if rendered, err = kustomize(rendered, renderer.Kustomize); err != nil {
			return nil, fmt.Errorf("postRenderers[%d]: %w", i, err)
		}
	}
	return rendered, nil
}

// kustomize relies on Flux's fields having the names that they have in a kustomization.
func kustomize(rendered []byte, changes *helmv2.Kustomize) ([]byte, error) {
	const input = "rendered.yaml"
	kustomization, err := json.Marshal(struct {
		*helmv2.Kustomize
		Resources []string `json:"resources"`
	}{changes, []string{input}})
	files := filesys.MakeFsInMemory()
	if err := errors.Join(err, files.WriteFile(input, rendered), files.WriteFile("kustomization.yaml", kustomization)); err != nil {
		return nil, err
	}
	// Kustomize keeps its schemas in global variables.
	kustomizing.Lock()
	defer kustomizing.Unlock()
	objects, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(files, ".")
	if err != nil {
		return nil, err
	}
	return objects.AsYaml()
}

var kustomizing sync.Mutex

// postRenderersDigest is empty for a release that has none.
func postRenderersDigest(hr *helmv2.HelmRelease) string {
	if len(hr.Spec.PostRenderers) == 0 {
		return ""
	}
	content, _ := json.Marshal(hr.Spec.PostRenderers) // they have come from JSON
	return digestOf(content)
}
