package tenancy

import (
	"fmt"
	"net/netip"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

var (
	specPath  = field.NewPath("spec")
	quotaPath = specPath.Child("quota")
	maxPath   = specPath.Child("subTenants", "max")
)

// podSecurityLevels goes from weak to strict.
var podSecurityLevels = []string{"privileged", "baseline", "restricted"}

// weakerThan returns each way in which s is less secure than what is above it.
func (s *Spec) weakerThan(above *Spec) (errs field.ErrorList) {
	if slices.Index(podSecurityLevels, s.PodSecurity) < slices.Index(podSecurityLevels, above.PodSecurity) {
		errs = append(errs, field.Forbidden(specPath.Child("podSecurity"), fmt.Sprintf("%s is weaker than %s, which the tenant above has", s.PodSecurity, above.PodSecurity)))
	}
	if !above.Isolated {
		return errs
	}
	if !s.Isolated {
		return append(errs, field.Forbidden(specPath.Child("isolated"), "must be true, since the tenant above is isolated"))
	}
	for _, allowed := range s.AllowFrom {
		covers := func(wide netip.Prefix) bool { return wide.Bits() <= allowed.Bits() && wide.Contains(allowed.Addr()) }
		if !slices.ContainsFunc(above.AllowFrom, covers) {
			errs = append(errs, field.Forbidden(specPath.Child("allowFrom"), fmt.Sprintf("%s is within no range that the tenant above allows", allowed)))
		}
	}
	return errs
}

// weaknesses compares a tenant below a reseller with the nearest one above whose spec is known.
func (t *Tenant) weaknesses() field.ErrorList {
	for above := range t.Above() {
		if t.Spec != nil && above.Spec != nil && above.SharesQuota() {
			return t.Spec.weakerThan(above.Spec)
		}
	}
	return nil
}
