package storage

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	apiextensionshelpers "k8s.io/apiextensions-apiserver/pkg/apihelpers"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apiextensions-apiserver/pkg/crdserverscheme"
	"k8s.io/apiextensions-apiserver/pkg/registry/customresource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/registry/rest"

	"github.com/chandler-io/chandler/internal/definition"
)

// versions converts and validates a kind's objects in any of its versions. The engine validates only
// the version of the request, and encodes only to the storage version.
type versions struct {
	kind      *definition.Kind
	convertor runtime.ObjectConvertor
	// strategies are made on first use, since they compile CEL.
	strategies sync.Map // version to rest.RESTCreateUpdateStrategy
}

// convert returns the object in a version. The result is the object itself if it is in that version already.
func (v *versions) convert(app *unstructured.Unstructured, version string) (*unstructured.Unstructured, error) {
	if app.GroupVersionKind().Version == version {
		return app, nil
	}
	out := &unstructured.Unstructured{}
	if rules := v.kind.Converter; rules != nil {
		converted, err := rules.Convert(app.Object, version)
		if err != nil {
			return nil, err
		}
		out.Object = runtime.DeepCopyJSON(converted)
	} else {
		converted, err := v.convertor.ConvertToVersion(app, schema.GroupVersion{Group: v.kind.CRD.Spec.Group, Version: version})
		if err != nil {
			return nil, err
		}
		out = converted.(*unstructured.Unstructured)
	}
	pruning.Prune(out.Object, v.kind.Schemas[version], true)
	defaulting.PruneNonNullableNullsWithoutDefaults(out.Object, v.kind.Schemas[version])
	return out, nil
}

// validateSpec checks an object's spec in its own version. With an old object, what has not changed
// is let pass and transition rules apply.
func (v *versions) validateSpec(ctx context.Context, app, old *unstructured.Unstructured) (field.ErrorList, error) {
	strategy, err := v.strategy(app.GroupVersionKind())
	if err != nil {
		return nil, err
	}
	var errs field.ErrorList
	if old == nil {
		errs = strategy.Validate(ctx, app)
	} else {
		errs = strategy.ValidateUpdate(ctx, app, old)
	}
	errs = slices.DeleteFunc(errs, func(e *field.Error) bool { return !strings.HasPrefix(e.Field, "spec") })
	for _, e := range errs {
		e.Detail = strings.TrimSpace(fmt.Sprintf("%s (in %s, the version that it is stored in)", e.Detail, app.GroupVersionKind().Version))
	}
	return errs, nil
}

func (v *versions) strategy(gvk schema.GroupVersionKind) (rest.RESTCreateUpdateStrategy, error) {
	if made, ok := v.strategies.Load(gvk.Version); ok {
		return made.(rest.RESTCreateUpdateStrategy), nil
	}
	published, err := apiextensionshelpers.GetSchemaForVersion(v.kind.CRD, gvk.Version)
	if err != nil {
		return nil, err
	}
	var internal apiextensions.JSONSchemaProps
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(published.OpenAPIV3Schema, &internal, nil); err != nil {
		return nil, err
	}
	validator, _, err := validation.NewSchemaValidator(&internal)
	if err != nil {
		return nil, err
	}
	strategy := customresource.NewStrategy(crdserverscheme.NewUnstructuredObjectTyper(), true, gvk, validator, nil, v.kind.Schemas[gvk.Version], nil, nil, nil)
	v.strategies.Store(gvk.Version, strategy)
	return strategy, nil
}
