package directory

import (
	"fmt"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/definition"
)

// Shape is what an application of a kind may hold.
type Shape struct {
	// Schema is that of the whole object.
	Schema *apiextensionsv1.JSONSchemaProps
	// Reserved holds the paths that users cannot set.
	Reserved [][]string
}

func shapeOf(def *cozyv1.ApplicationDefinition, group string, chosen cozyv1.Version) (Shape, error) {
	compiled, errs := definition.CompileAccepted(def, definition.Platform{Group: group})
	if len(errs) > 0 {
		return Shape{}, fmt.Errorf("definition %s: %w", def.Name, errs.ToAggregate())
	}
	var shape Shape
	for _, v := range compiled.CRD.Spec.Versions {
		if v.Name == chosen.Name {
			shape.Schema = v.Schema.OpenAPIV3Schema
		}
	}
	if chosen.Storage {
		for _, path := range compiled.FixedPaths {
			shape.Reserved = append(shape.Reserved, append([]string{"spec"}, path...))
		}
	}
	if def.Spec.Release.Chart == nil {
		shape.Reserved = append(shape.Reserved, []string{"appVersion"})
	}
	return shape, nil
}
