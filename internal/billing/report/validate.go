package report

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
)

const maxExcluded = 10_000

var (
	groupings = []billingv1.GroupBy{billingv1.ByWorkload, billingv1.ByApplication, billingv1.ByKind, billingv1.ByTenant, billingv1.ByPayer}
	steps     = []billingv1.Step{billingv1.StepHour, billingv1.StepDay}
)

// Validate returns every fault of a query.
func Validate(q billingv1.Query) field.ErrorList {
	path := field.NewPath("query")
	errs := append(validateTime(path.Child("startTimestamp"), q.StartTimestamp), validateTime(path.Child("endTimestamp"), q.EndTimestamp)...)
	if len(errs) == 0 && !q.EndTimestamp.After(q.StartTimestamp.Time) {
		errs = append(errs, field.Invalid(path.Child("endTimestamp"), q.EndTimestamp.Format(time.RFC3339),
			"must be after startTimestamp, which is "+q.StartTimestamp.Format(time.RFC3339)))
	}
	if q.Tenant != "" {
		errs = append(errs, validateTenant(path.Child("tenant"), q.Tenant)...)
	}
	if q.Workload != "" && len(validation.IsDNS1123Subdomain(q.Workload)) > 0 {
		errs = append(errs, field.Invalid(path.Child("workload"), q.Workload, "must be the name of a pod, claim or Service, or empty for all"))
	}
	if len(q.ExcludeTenants) > maxExcluded {
		errs = append(errs, field.TooMany(path.Child("excludeTenants"), len(q.ExcludeTenants), maxExcluded))
	} else {
		for i, tenant := range q.ExcludeTenants {
			if len(errs) < 20 {
				errs = append(errs, validateTenant(path.Child("excludeTenants").Index(i), tenant)...)
			}
		}
	}
	if q.GroupBy != "" && !slices.Contains(groupings, q.GroupBy) {
		errs = append(errs, field.NotSupported(path.Child("groupBy"), q.GroupBy, groupings))
	}
	if q.Step != "" && !slices.Contains(steps, q.Step) {
		errs = append(errs, field.NotSupported(path.Child("step"), q.Step, steps))
	}
	return errs
}

func validateTime(path *field.Path, t billingv1.Time) field.ErrorList {
	const form = "must be a time such as 2026-11-01T00:00:00Z"
	switch {
	case t.Malformed != "":
		return field.ErrorList{field.Invalid(path, field.OmitValueType{}, form)}
	case t.IsZero():
		return field.ErrorList{field.Required(path, form)}
	case t.Unix() < 0 || t.UTC().Year() > 9999:
		return field.ErrorList{field.Invalid(path, t.Format(time.RFC3339), "must be between the years 1970 and 9999")}
	}
	return nil
}

func validateTenant(path *field.Path, tenant string) field.ErrorList {
	if len(validation.IsDNS1123Label(tenant)) > 0 {
		return field.ErrorList{field.Invalid(path, tenant, "must be the name of a namespace, such as tenant-acme")}
	}
	return nil
}
