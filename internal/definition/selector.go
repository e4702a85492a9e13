package definition

import (
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
)

var trialSubject = Subject{Name: "example", Namespace: "tenant-example", Kind: "Example", Release: "example"}

func validateSelectors(spec cozyv1.ApplicationDefinitionSpec) (errs field.ErrorList) {
	root := field.NewPath("spec")
	errs = append(errs, validateExposure(spec.Secrets, root.Child("secrets"))...)
	errs = append(errs, validateExposure(spec.Services, root.Child("services"))...)
	errs = append(errs, validateExposure(spec.Ingresses, root.Child("ingresses"))...)
	for i, workload := range spec.Workloads {
		path := root.Child("workloads").Index(i)
		if problems := validation.IsDNS1123Label(workload.Type); len(problems) > 0 {
			errs = append(errs, field.Invalid(path.Child("type"), workload.Type, strings.Join(problems, "; ")))
		}
		if len(workload.Selector) == 0 {
			errs = append(errs, field.Required(path.Child("selector"), "an empty selector would claim the whole namespace"))
		}
		errs = append(errs, validateLabelTemplates(workload.Selector, path.Child("selector"))...)
	}
	return errs
}

func validateExposure(exposure cozyv1.Exposure, path *field.Path) (errs field.ErrorList) {
	for i, selector := range exposure.Include {
		errs = append(errs, validateSelector(selector, path.Child("include").Index(i))...)
	}
	for i, selector := range exposure.Exclude {
		errs = append(errs, validateSelector(selector, path.Child("exclude").Index(i))...)
	}
	return errs
}

func validateSelector(selector cozyv1.ResourceSelector, path *field.Path) field.ErrorList {
	errs := validateLabelTemplates(selector.MatchLabels, path.Child("matchLabels"))
	for i, name := range selector.ResourceNames {
		if _, err := trialSubject.Expand(name); err != nil {
			errs = append(errs, field.Invalid(path.Child("resourceNames").Index(i), name, err.Error()))
		}
	}
	for i, requirement := range selector.MatchExpressions {
		if err := tryRequirement(requirement); err != nil {
			errs = append(errs, field.Invalid(path.Child("matchExpressions").Index(i), requirement.Key, err.Error()))
		}
	}
	return errs
}

func validateLabelTemplates(labels map[string]string, path *field.Path) (errs field.ErrorList) {
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		requirement := metav1.LabelSelectorRequirement{Key: key, Operator: metav1.LabelSelectorOpIn, Values: []string{labels[key]}}
		if err := tryRequirement(requirement); err != nil {
			errs = append(errs, field.Invalid(path.Key(key), labels[key], err.Error()))
		}
	}
	return errs
}

func tryRequirement(requirement metav1.LabelSelectorRequirement) (err error) {
	requirement.Values = slices.Clone(requirement.Values)
	for i, value := range requirement.Values {
		if requirement.Values[i], err = trialSubject.Expand(value); err != nil {
			return err
		}
	}
	_, err = metav1.LabelSelectorAsSelector(&metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{requirement}})
	return err
}
