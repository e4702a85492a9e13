package define

import (
	"context"
	"slices"

	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"github.com/chandler-io/chandler/internal/definition"
	"github.com/chandler-io/chandler/internal/values"
)

// admission says what the API would make of a write to a kind's storage version, with the API server's own code.
type admission struct {
	kind   *definition.Kind
	schema *structuralschema.Structural
	bounds validation.SchemaValidator
	// rules is nil if the schema has none.
	rules *cel.Validator
}

func newAdmission(kind *definition.Kind) admission {
	schema := kind.Schemas[kind.StorageVersion]
	return admission{kind, schema, validation.NewSchemaValidatorFromOpenAPI(schema.ToKubeOpenAPI()), cel.NewValidator(schema, true, celconfig.PerCallLimit)}
}

func (a admission) application(name string, spec values.Tree) values.Tree {
	app := values.Tree{"metadata": values.Tree{"name": name}, "spec": asStored(spec)}
	defaulting.PruneNonNullableNullsWithoutDefaults(app, a.schema)
	defaulting.Default(app, a.schema)
	return app
}

// defaults returns the spec of an order that sets nothing.
func (a admission) defaults() values.Tree {
	return a.application("a", values.Tree{})["spec"].(values.Tree)
}

// broken returns the CEL rules that a write breaks. Old is nil for an order.
func (a admission) broken(ctx context.Context, app values.Tree, old any) field.ErrorList {
	errs, _ := a.rules.Validate(ctx, nil, a.schema, app, old, celconfig.RuntimeCELCostBudget)
	return errs
}

func (a admission) allowsOrder(ctx context.Context, spec values.Tree) bool {
	app := a.application("a", spec)
	return len(validation.ValidateCustomResource(nil, app, a.bounds)) == 0 && len(a.broken(ctx, app, nil)) == 0
}

// allowsEdit heeds only CEL rules. A made-up setting may break a pattern that real ones meet.
func (a admission) allowsEdit(ctx context.Context, from, to values.Tree) bool {
	return len(a.broken(ctx, a.application("a", to), a.application("a", from))) == 0
}

func (a admission) allowsName(ctx context.Context, name string) bool {
	return !slices.ContainsFunc(a.broken(ctx, a.application(name, values.Tree{}), nil), func(err *field.Error) bool { return err.Field == "metadata.name" })
}
