package definition

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metav1validation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/definition/requires"
)

// PreviewNotice is said wherever a kind that is a preview is offered.
const PreviewNotice = "This kind is a preview: it has never been run on its real program."

// OfferedTo selects the namespaces that may order a kind. A malformed selector, which is never accepted, selects none.
func OfferedTo(def *cozyv1.ApplicationDefinition) labels.Selector {
	if def.Spec.OfferedTo == nil {
		return labels.Everything()
	}
	selector, err := metav1.LabelSelectorAsSelector(def.Spec.OfferedTo)
	if err != nil {
		return labels.Nothing()
	}
	return selector
}

func validateOfferedTo(selector *metav1.LabelSelector) field.ErrorList {
	return metav1validation.ValidateLabelSelector(selector, metav1validation.LabelSelectorValidationOptions{}, field.NewPath("spec", "offeredTo"))
}

// buildRequires sets k.Requires, also when it reports problems.
func (k *Kind) buildRequires() (errs field.ErrorList) {
	spec := k.Schemas[k.StorageVersion].Properties["spec"]
	k.Requires, errs = requires.Compile(k.Definition.Spec.Requires, &spec, field.NewPath("spec", "requires"))
	return errs
}
