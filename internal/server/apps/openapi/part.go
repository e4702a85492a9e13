package openapi

import (
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/controller/openapi/builder"
	"k8s.io/kube-openapi/pkg/handler"
	"k8s.io/kube-openapi/pkg/spec3"
	"k8s.io/kube-openapi/pkg/validation/spec"
)

// part describes one served version of one kind. Its documents are built once, at their first use.
type part struct {
	// path names the v3 document that the part belongs to.
	path string
	v2   func() (*spec.Swagger, error)
	v3   func() (*spec3.OpenAPI, error)
}

func partsOf(crd *apiextensionsv1.CustomResourceDefinition) (parts []part) {
	for _, version := range crd.Spec.Versions {
		if version.Served {
			parts = append(parts, part{
				path: "apis/" + crd.Spec.Group + "/" + version.Name,
				v2:   sync.OnceValues(func() (*spec.Swagger, error) { return buildV2(crd, version.Name) }),
				v3:   sync.OnceValues(func() (*spec3.OpenAPI, error) { return buildV3(crd, version.Name) }),
			})
		}
	}
	return parts
}

func buildV2(crd *apiextensionsv1.CustomResourceDefinition, version string) (*spec.Swagger, error) {
	document, err := builder.BuildOpenAPIV2(crd, version, builder.Options{V2: true, IncludeSelectableFields: true})
	if err != nil {
		return nil, fmt.Errorf("%s in %s: %w", crd.Name, version, err)
	}
	document.Definitions = handler.PruneDefaults(document.Definitions)
	for _, model := range document.Definitions {
		err = errors.Join(err, compactSpec(model.Properties))
	}
	return document, err
}

func buildV3(crd *apiextensionsv1.CustomResourceDefinition, version string) (*spec3.OpenAPI, error) {
	document, err := builder.BuildOpenAPIV3(crd, version, builder.Options{IncludeSelectableFields: true})
	if err != nil {
		return nil, fmt.Errorf("%s in %s: %w", crd.Name, version, err)
	}
	for _, model := range document.Components.Schemas {
		err = errors.Join(err, compactSpec(model.Properties))
	}
	return document, err
}

// compactSpec turns the fields of a model's spec into text, which encodes as they did. Only an application's model
// spells them out. Merging documents follows references and cannot see into text, but such a spec has none.
func compactSpec(fields map[string]spec.Schema) error {
	schema := fields["spec"]
	if len(schema.Properties) == 0 {
		return nil
	}
	text, err := json.Marshal(schema.Properties)
	if err != nil {
		return err
	}
	schema.Properties, schema.ExtraProps = nil, map[string]any{"properties": json.RawMessage(text)}
	fields["spec"] = schema
	return nil
}
