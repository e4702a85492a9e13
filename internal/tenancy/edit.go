package tenancy

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// CheckEdit returns why a tenant may not have a spec, by the rules of resellers. It leaves that spec in the tree.
// A new tenant is in the tree with no Spec. What was wrong before the edit, and is no worse, is not held against it.
func CheckEdit(t *Tenant, spec Spec) field.ErrorList {
	before, sharedBefore, knownWeak := t.Spec, t.SharesQuota(), weaknessesAround(t)
	t.Spec = &spec
	if !t.SharesQuota() {
		return nil
	}
	e := edit{Tenant: t, before: before, startsSharing: !sharedBefore}
	weak := slices.DeleteFunc(weaknessesAround(t), func(found *field.Error) bool {
		return slices.ContainsFunc(knownWeak, func(known *field.Error) bool { return known.Error() == found.Error() })
	})
	return slices.Concat(weak, e.checkCounts(), e.checkRoomAbove(), e.checkRoomWithin())
}

type edit struct {
	*Tenant
	// before is nil for a new tenant.
	before *Spec
	// startsSharing is set if the edit makes a reseller of a tenant that is below none.
	startsSharing bool
}

// weaknessesAround returns those of a tenant and of all below it.
func weaknessesAround(t *Tenant) field.ErrorList {
	errs := t.weaknesses()
	for below := range t.All() {
		if below == t || !below.Exists() {
			continue
		}
		for _, weak := range below.weaknesses() {
			weak.Detail = fmt.Sprintf("sub-tenant %s would be less secure (%s); change it first", below.Name(), weak.Detail)
			errs = append(errs, weak)
		}
	}
	return errs
}

func (e edit) checkCounts() (errs field.ErrorList) {
	for above := range e.Above() {
		if e.before != nil || above.Spec == nil || above.Spec.SubTenants == nil {
			continue
		}
		if most := above.Spec.SubTenants.Max; above.CountBelow((*Tenant).Exists) > most {
			errs = append(errs, field.Forbidden(field.NewPath("metadata", "namespace"), fmt.Sprintf("%s may have %d sub-tenants, and has them already", above.Name(), most)))
		}
	}
	own := e.Spec.SubTenants
	if own == nil || (e.before != nil && e.before.SubTenants != nil && e.before.SubTenants.Max <= own.Max) {
		return errs
	}
	if below := e.CountBelow((*Tenant).Exists); below > own.Max {
		errs = append(errs, field.Forbidden(maxPath, fmt.Sprintf("it has %d sub-tenants already", below)))
	}
	return errs
}

// checkRoomAbove refuses a quota that grows past what the parent has left.
func (e edit) checkRoomAbove() (errs field.ErrorList) {
	parent := e.Parent
	if !parent.SharesQuota() {
		return nil
	}
	taken := parent.ownNeeds()
	for _, sibling := range parent.Children {
		if sibling != e.Tenant {
			taken.AddAll(sibling.demand())
		}
	}
	limit := parent.wants()
	for _, r := range Resources {
		most, limited := limit[r]
		wanted, named := e.Spec.Quota[r]
		switch left := minus(most, taken[r]); {
		case !limited || !e.loosens(r):
		case !named:
			errs = append(errs, field.Required(quotaPath.Child(string(r)), fmt.Sprintf("it comes out of the quota of %s, which has %s left", parent.Name(), text(left))))
		case exceeds(wanted, left):
			errs = append(errs, field.Forbidden(quotaPath.Child(string(r)), fmt.Sprintf("exceeded quota of %s: needs %s, %s left of %s%s",
				parent.Name(), text(wanted), text(left), text(most), parent.leavingNote())))
		}
	}
	return errs
}

// checkRoomWithin refuses a quota that shrinks below what a reseller, or a tenant with children, has promised or uses.
func (e edit) checkRoomWithin() (errs field.ErrorList) {
	if !e.IsReseller() && len(e.Children) == 0 {
		return nil
	}
	own, given := e.ownNeeds(), Quota{}
	for _, child := range e.Children {
		given.AddAll(child.demand())
	}
	for _, r := range Resources {
		wanted, named := e.Spec.Quota[r]
		if !named || (!e.startsSharing && !e.tightens(r)) {
			continue
		}
		path := quotaPath.Child(string(r))
		if unlimited := e.Find(func(below *Tenant) bool { return below.isUnlimited(r) }); unlimited != nil {
			errs = append(errs, field.Forbidden(path, fmt.Sprintf("sub-tenant %s has no limit on it; give it one first", unlimited.Name())))
		} else if exceeds(plus(own[r], given[r]), wanted) {
			errs = append(errs, field.Forbidden(path, fmt.Sprintf("%s is less than it holds: it uses %s itself, and its sub-tenants have %s; lower those first%s",
				text(wanted), text(own[r]), text(given[r]), e.leavingNote())))
		}
	}
	if e.startsSharing {
		errs = append(errs, e.checkChildrenFit()...)
	}
	return errs
}

// checkChildrenFit covers the tenants further down, whose quotas have not come out of their parents' so far.
func (e edit) checkChildrenFit() (errs field.ErrorList) {
	for _, child := range e.Children {
		if !child.Exists() || child.Spec == nil {
			errs = append(errs, field.Forbidden(specPath.Child("subTenants"), fmt.Sprintf("namespace %s is below it and has no Tenant to give it a quota", child.Name())))
			continue
		}
		for _, problem := range (edit{Tenant: child, startsSharing: true}).checkRoomWithin() {
			problem.Detail = fmt.Sprintf("in %s: %s", child.Name(), problem.Detail)
			errs = append(errs, problem)
		}
	}
	return errs
}

// loosens reports whether the edit allows more of a resource. A new tenant had none of any.
func (e edit) loosens(r Resource) bool {
	return e.before == nil || allowsMore(e.Spec.Quota, e.before.Quota, r)
}

func (e edit) tightens(r Resource) bool {
	return e.before != nil && allowsMore(e.before.Quota, e.Spec.Quota, r)
}

func allowsMore(a, b Quota, r Resource) bool {
	_, aLimits := a[r]
	_, bLimits := b[r]
	return bLimits && (!aLimits || exceeds(a[r], b[r]))
}

func (t *Tenant) isUnlimited(r Resource) bool {
	_, limited := t.wants()[r]
	return !limited
}

func (t *Tenant) ownNeeds() Quota {
	needs := Quota{}
	needs.AddAll(t.Used)
	needs.AtLeast(t.Reserved)
	return needs
}

// demand returns what a tenant will take from its parent once it has all that it asks for.
func (t *Tenant) demand() Quota {
	demand := t.ownNeeds()
	for _, child := range t.Children {
		demand.AddAll(child.demand())
	}
	demand.AtLeast(t.wants())
	return demand
}

func (t *Tenant) leavingNote() string {
	if slices.ContainsFunc(t.Children, func(child *Tenant) bool { return !child.Exists() }) {
		return " (a deleted sub-tenant's is free once its namespace is gone)"
	}
	return ""
}
