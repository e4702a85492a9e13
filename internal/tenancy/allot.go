package tenancy

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	"github.com/chandler-io/chandler/internal/release/cause"
)

// Allot works out the share of each tenant at and below the resellers of a tree.
//
// A tenant keeps what it has been given, until it asks for less. It gets more only from what its parent neither uses
// nor has given to others, the oldest child first, and only if all that it asks for is there. What a tenant uses
// counts against its parent whether it was given or not, since no quota stops what runs already.
//
// A tenant that is leaving, or has no namespace yet, gets no share. The former goes on holding what it last held.
func Allot(root *Tenant) map[*Tenant]Share {
	a := allotment{shares: map[*Tenant]Share{}, newcomers: map[*Tenant]int{}}
	for t := range root.All() {
		if t.IsReseller() && !t.Parent.SharesQuota() && t.canTakeShare() {
			a.divide(t, Share{Held: t.wants()}, t.wants())
		}
	}
	return a.shares
}

type allotment struct {
	shares map[*Tenant]Share
	// newcomers counts, for each reseller, the tenants that this allotment has let in below it.
	newcomers map[*Tenant]int
}

// claim is a child's part while its parent's limit is being divided.
type claim struct {
	*Tenant
	// limit is for it and all below it, and needs is what they hold whatever the limit.
	limit, needs Quota
	share        Share
}

func (c *claim) charge(r Resource) resource.Quantity { return larger(c.limit[r], c.needs[r]) }

// divide completes a tenant's share, given the limit for it and all below it, and goes on to its children.
func (a *allotment) divide(t *Tenant, share Share, limit Quota) {
	var claims []*claim
	for _, child := range t.Children {
		if child.Namespace != nil {
			claims = append(claims, &claim{Tenant: child, limit: child.keeps(limit), needs: child.needs()})
		}
	}
	free, over := Quota{}, []string(nil)
	for _, r := range Resources {
		if most, limited := limit[r]; limited {
			free[r] = minus(most, plus(larger(t.Used[r], t.Reserved[r]), charges(claims, r)))
			takeBack(claims, r, minus(plus(t.Used[r], charges(claims, r)), most))
			if used := t.UsedInAll()[r]; exceeds(used, most) && t.IsReseller() {
				over = append(over, fmt.Sprintf("%s: %s of %s", r, text(used), text(most)))
			}
		}
	}
	for _, c := range claims {
		if c.canTakeShare() {
			a.grant(c, free, share.Barred)
		}
	}

	share.Own = Quota{}
	for r, most := range limit {
		share.Own[r] = minus(most, charges(claims, r))
	}
	if len(over) > 0 && !share.Problem.Found() {
		share.Problem = cause.New(appsv1.ReasonQuotaExceeded, "It and its sub-tenants hold more than its quota (%s), and get no more of that. "+
			"Shrink or delete applications, or raise the quota.", strings.Join(over, "; "))
	}
	a.shares[t] = share
	for _, c := range claims {
		switch {
		case !c.canTakeShare():
		case c.share.Barred:
			a.divide(c.Tenant, c.share, Nothing())
		default:
			a.divide(c.Tenant, c.share, c.limit)
		}
	}
}

func charges(claims []*claim, r Resource) (sum resource.Quantity) {
	for _, c := range claims {
		sum = plus(sum, c.charge(r))
	}
	return sum
}

// takeBack lowers claims by what their parent has too little, where that is not in use, the youngest first.
func takeBack(claims []*claim, r Resource, lacking resource.Quantity) {
	for _, c := range slices.Backward(claims) {
		if lacking.IsZero() {
			return
		}
		cut := smaller(lacking, minus(c.charge(r), c.irreducible()[r]))
		rest := minus(c.charge(r), cut)
		c.limit[r], c.needs[r], lacking = smaller(c.limit[r], rest), smaller(c.needs[r], rest), minus(lacking, cut)
	}
}

// grant raises a claim to what its tenant wants, out of what is free, or says why not.
func (a *allotment) grant(c *claim, free Quota, parentBarred bool) {
	broken := a.brokenRule(c.Tenant, parentBarred)
	short := c.shortages(free)
	switch {
	case broken != "":
		c.share.Problem = cause.New(appsv1.ReasonBeyondReseller, "It may start nothing: %s.", broken)
	case len(short) > 0 && c.Held == nil:
		c.share.Problem = cause.New(appsv1.ReasonQuotaExceeded, "It has no quota yet, since %s has too little left (%s). %s", c.Parent.Name(), strings.Join(short, "; "), howToFit)
	case len(short) > 0:
		c.share.Problem = cause.New(appsv1.ReasonQuotaExceeded, "It has less than its quota, since %s has too little left (%s). %s", c.Parent.Name(), strings.Join(short, "; "), howToFit)
	default:
		wants := c.wants()
		for r := range free {
			free[r] = minus(free[r], minus(wants[r], c.charge(r)))
		}
		c.limit = wants
		a.countIn(c.Tenant)
	}
	if c.share.Problem.Found() && c.Held == nil {
		c.share.Barred = true
		return
	}
	c.share.Barred, c.share.Held = broken != "", Quota{}
	for r := range c.limit {
		c.share.Held[r] = c.charge(r)
	}
}

const howToFit = "Ask for less, lower or delete another sub-tenant, or have the quota above raised."

func (c *claim) shortages(free Quota) (short []string) {
	wants := c.wants()
	for _, r := range Resources {
		if _, limited := free[r]; !limited {
			continue
		}
		wanted, named := wants[r]
		if most := plus(c.charge(r), free[r]); !named {
			short = append(short, fmt.Sprintf("%s: needs a limit in spec.quota", r))
		} else if exceeds(wanted, most) {
			short = append(short, fmt.Sprintf("%s: needs %s, %s left", r, text(wanted), text(most)))
		}
	}
	return short
}

// brokenRule says why a tenant may not be below its reseller, whatever its quota.
func (a *allotment) brokenRule(t *Tenant, parentBarred bool) string {
	if parentBarred {
		return "neither may " + t.Parent.Name() + ", which is above it"
	}
	if weak := t.weaknesses(); len(weak) > 0 {
		return weak[0].Field + ": " + weak[0].Detail
	}
	if t.Held != nil {
		return ""
	}
	if t.Spec == nil {
		return "no Tenant says what its quota is"
	}
	for above := range t.Above() {
		if above.Spec == nil || above.Spec.SubTenants == nil {
			continue
		}
		letIn := above.CountBelow(func(other *Tenant) bool { return other.Held != nil && other.Exists() })
		if most := above.Spec.SubTenants.Max; letIn+a.newcomers[above] >= most {
			return fmt.Sprintf("%s may have %d sub-tenants, and has them already", above.Name(), most)
		}
	}
	return ""
}

func (a *allotment) countIn(t *Tenant) {
	if t.Held == nil {
		for above := range t.Above() {
			a.newcomers[above]++
		}
	}
}

func (t *Tenant) canTakeShare() bool { return t.Namespace != nil && !t.Leaving }

// wants returns the limit that a tenant asks for. One that cannot ask stays with what it has.
func (t *Tenant) wants() Quota {
	wants := Quota{}
	switch {
	case t.Spec != nil && !t.Leaving:
		maps.Copy(wants, t.Spec.Quota)
	case t.Held != nil:
		maps.Copy(wants, t.Held)
	default:
		return Nothing()
	}
	return wants
}

// keeps returns a tenant's limit before it is given anything new. It has every resource that its parent's limit has.
func (t *Tenant) keeps(parent Quota) Quota {
	limit := t.wants()
	for r := range parent {
		if wanted, named := limit[r]; named {
			limit[r] = smaller(wanted, t.Held[r])
		} else {
			limit[r] = t.Held[r]
		}
	}
	return limit
}

// needs returns what a tenant's own namespace uses and its children hold.
func (t *Tenant) needs() Quota {
	needs := Quota{}
	needs.AddAll(t.Used)
	for _, child := range t.Children {
		held := child.needs()
		held.AtLeast(child.keeps(Nothing()))
		needs.AddAll(held)
	}
	return needs
}

// irreducible returns what a tenant and all below it hold that no change of a share can take from them.
func (t *Tenant) irreducible() Quota {
	held := Quota{}
	held.AddAll(t.Used)
	for _, child := range t.Children {
		held.AddAll(child.irreducible())
	}
	if t.Leaving {
		held.AtLeast(t.Held)
	}
	return held
}

// WantsMore reports whether a tenant asks for something that it has not been given.
func (t *Tenant) WantsMore() bool {
	return t.Held == nil || slices.ContainsFunc(Resources, func(r Resource) bool { return allowsMore(t.wants(), t.Held, r) })
}

// UsedInAll returns what a tenant and all below it use.
func (t *Tenant) UsedInAll() Quota {
	used := Quota{}
	for each := range t.All() {
		used.AddAll(each.Used)
	}
	return used
}
