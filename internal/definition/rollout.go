package definition

import (
	"regexp"

	metav1validation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
)

var percentage = regexp.MustCompile(`^([1-9][0-9]?|100)%$`)

func validateRollout(policy *cozyv1.RolloutPolicy) field.ErrorList {
	if policy == nil {
		return nil
	}
	path := field.NewPath("spec", "rollout")
	errs := metav1validation.ValidateLabelSelector(policy.Canary, metav1validation.LabelSelectorValidationOptions{}, path.Child("canary"))
	if limit := policy.MaxUnavailable; limit != nil {
		number := limit.Type == intstr.Int && limit.IntVal > 0
		if !number && !percentage.MatchString(limit.StrVal) {
			errs = append(errs, field.Invalid(path.Child("maxUnavailable"), limit.String(), "must be a number above 0, or a percentage from 1% to 100%"))
		}
	}
	if policy.MaxFailed != nil && *policy.MaxFailed < 1 {
		errs = append(errs, field.Invalid(path.Child("maxFailed"), *policy.MaxFailed, "must be at least 1"))
	}
	return errs
}
