package console

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/chandler-io/chandler/internal/console/directory"
	"github.com/chandler-io/chandler/internal/console/health"
	"github.com/chandler-io/chandler/internal/console/user"
)

// maxTenantsListed is how many tenants the overview shows. Those with something broken come first.
const maxTenantsListed = 2000

// platformPage is the provider's view of all tenants.
type platformPage struct {
	// Broken has the oldest trouble first.
	Broken []applicationRow
	// Failures names the kinds that could not be read, and Closed those that the user may not list everywhere.
	Failures, Closed []string
	Tenants          []tenantSummary
	// The counts include what is past the limits of the lists.
	BrokenCount, TenantCount, ApplicationCount int

	// Rollouts are those that are under way or stuck, and Settled the others.
	Rollouts, Settled []rolloutRow
	SeesRollouts      bool
}

type tenantSummary struct {
	directory.Namespace
	Applications, Broken int
}

type rolloutRow struct {
	directory.Rollout
	State health.State
	// Links lead to the applications that it has broken.
	Links []link
}

func (v *visit) showPlatform() error {
	if !v.client.IsProvider(v.ctx) {
		return &refusal{http.StatusForbidden, "This page is for the provider", "It takes a role that holds in every namespace."}
	}
	everywhere := v.client.Everywhere()
	all := v.list(everywhere, v.kinds)
	data := platformPage{Failures: all.Failures, Closed: all.Closed, SeesRollouts: everywhere.Can(v.ctx, "list", user.Definitions, "")}
	namespaces, known := v.directory.Namespaces()
	if !known {
		data.Closed = append(data.Closed, "the list of tenants")
	}
	data.addApplications(all.Rows, namespaces)
	if data.SeesRollouts {
		data.addRollouts(v.directory.Rollouts())
	}
	return v.render(http.StatusOK, "platform", "Platform", data)
}

func (p *platformPage) addApplications(rows []applicationRow, namespaces []directory.Namespace) {
	held, broken := map[string]int{}, map[string]int{}
	for _, row := range rows {
		if !row.Kind.MakesTenants {
			held[row.App.Namespace]++
			p.ApplicationCount++
		}
		if row.State.Reason != "" {
			broken[row.App.Namespace]++
			p.Broken = append(p.Broken, row)
		}
	}
	for _, namespace := range namespaces {
		if namespace.Tenant {
			p.Tenants = append(p.Tenants, tenantSummary{namespace, held[namespace.Name], broken[namespace.Name]})
		}
	}
	slices.SortStableFunc(p.Broken, func(a, b applicationRow) int { return a.State.Since.Compare(b.State.Since) })
	slices.SortStableFunc(p.Tenants, func(a, b tenantSummary) int { return cmp.Compare(b.Broken, a.Broken) })
	p.BrokenCount, p.TenantCount = len(p.Broken), len(p.Tenants)
	p.Broken, p.Tenants = p.Broken[:min(p.BrokenCount, maxListed)], p.Tenants[:min(p.TenantCount, maxTenantsListed)]
}

func (p *platformPage) addRollouts(rollouts []directory.Rollout) {
	for _, r := range rollouts {
		row := rolloutRow{Rollout: r, State: health.OfRollout(r.Progress)}
		for _, key := range r.Broken {
			if namespace, name, _ := strings.Cut(key, "/"); r.Kind != nil {
				row.Links = append(row.Links, link{Name: key, Path: appPathIn(namespace, r.Kind, name)})
			}
		}
		if r.Done {
			p.Settled = append(p.Settled, row)
		} else {
			p.Rollouts = append(p.Rollouts, row)
		}
	}
}
