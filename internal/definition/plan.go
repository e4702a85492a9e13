package definition

import (
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/chandler-io/chandler/internal/definition/plan"
)

// buildPlan sets k.Plan, also when it reports problems.
func (k *Kind) buildPlan() (errs field.ErrorList) {
	spec := k.Schemas[k.StorageVersion].Properties["spec"]
	k.Plan, errs = plan.Compile(k.Definition.Spec.Plan, &spec, field.NewPath("spec", "plan"))
	return errs
}
