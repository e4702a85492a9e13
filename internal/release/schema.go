package release

import (
	"fmt"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/chandler-io/chandler/internal/definition"
)

// CRDName is the name of the CRD of HelmReleases.
const CRDName = "helmreleases.helm.toolkit.fluxcd.io"

// Schema is what a cluster's Flux knows of a HelmRelease. An older one knows fewer fields than Chandler
// can set, and kube-apiserver prunes the others from a write that it accepts.
type Schema struct {
	root *structuralschema.Structural
}

// NewSchema reads the CRD of HelmReleases.
func NewSchema(crd *apiextensionsv1.CustomResourceDefinition) (*Schema, error) {
	version := helmv2.GroupVersion.Version
	validation, err := apihelpers.GetSchemaForVersion(crd, version)
	if err != nil || validation == nil || validation.OpenAPIV3Schema == nil {
		return nil, fmt.Errorf("CRD %s has no schema for version %s", crd.Name, version)
	}
	props := &apiextensions.JSONSchemaProps{}
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(validation.OpenAPIV3Schema, props, nil); err != nil {
		return nil, fmt.Errorf("reading the schema of CRD %s: %w", crd.Name, err)
	}
	root, err := structuralschema.NewStructural(props)
	if err != nil {
		return nil, fmt.Errorf("reading the schema of CRD %s: %w", crd.Name, err)
	}
	return &Schema{root: root}, nil
}

// Prune removes from hr's spec the fields that the cluster would not store, and returns their sorted paths.
func (s *Schema) Prune(hr *helmv2.HelmRelease) ([]string, error) {
	// The values are opaque to Flux, and a round trip would respell them.
	options := hr.Spec
	options.Values = nil
	spec, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&options)
	if err != nil {
		return nil, err
	}
	paths := pruning.PruneWithOptions(map[string]any{"spec": spec}, s.root, true, structuralschema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})
	if len(paths) == 0 {
		return nil, nil
	}
	var kept helmv2.HelmReleaseSpec
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(spec, &kept); err != nil {
		return nil, err
	}
	kept.Values = hr.Spec.Values
	hr.Spec = kept
	return paths, nil
}

// Unsupported returns the paths of the fields that a new release of a definition would lose.
func (s *Schema) Unsupported(settings *definition.Settings) ([]string, error) {
	hr := Blank(settings, "", "")
	fresh := applied{Created: true}
	fresh.applyOptions(hr, settings)
	return s.Prune(hr)
}
