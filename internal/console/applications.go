package console

import (
	"net/http"
	"slices"
)

// maxListed is how many applications one page shows.
const maxListed = 1000

type applicationsPage struct {
	listing
	// Unlisted is the number of applications past the limit.
	Unlisted int
	CanOrder bool
}

func (v *visit) showApplications() error {
	if !v.pages.Applications {
		return v.cannot("see applications")
	}
	data := applicationsPage{listing: v.list(v.scope, v.kinds), CanOrder: slices.Contains(v.permitted("create"), true)}
	if len(data.Rows) > maxListed {
		data.Rows, data.Unlisted = data.Rows[:maxListed], len(data.Rows)-maxListed
	}
	return v.render(http.StatusOK, "applications", "Applications", data)
}
