package console

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	"github.com/chandler-io/chandler/internal/console/directory"
	"github.com/chandler-io/chandler/internal/console/health"
)

// maxListed is how many applications one page shows.
const maxListed = 1000

type applicationsPage struct {
	Rows []applicationRow
	// Unlisted is the number of applications past the limit, and Failures the kinds that could not be read.
	Unlisted int
	Failures []string
	CanOrder bool
}

type applicationRow struct {
	Kind                *directory.Kind
	Name, Path, Version string
	State               health.State
	Created             time.Time
}

func (v *visit) rowOf(kind *directory.Kind, app *appsv1.Application) applicationRow {
	return applicationRow{Kind: kind, Name: app.Name, Path: v.appPath(kind, app.Name), Version: app.Status.Version,
		State: health.Of(app), Created: app.CreationTimestamp.Time}
}

func (v *visit) showApplications() error {
	lists, errs := make([][]appsv1.Application, len(v.kinds)), make([]error, len(v.kinds))
	v.eachKind(func(i int, kind *directory.Kind) {
		if v.scope.Can(v.ctx, "list", kind.Resource, "") {
			lists[i], errs[i] = v.scope.List(v.ctx, kind)
		}
	})
	data := applicationsPage{CanOrder: slices.Contains(v.permitted("create"), true)}
	for i, kind := range v.kinds {
		// A kind that was defined a moment ago is not served yet.
		if errs[i] != nil && !apierrors.IsNotFound(errs[i]) {
			data.Failures = append(data.Failures, kind.Singular+": "+errs[i].Error())
		}
		for _, app := range lists[i] {
			data.Rows = append(data.Rows, v.rowOf(kind, &app))
		}
	}
	slices.SortStableFunc(data.Rows, func(a, b applicationRow) int { return cmp.Compare(a.Name, b.Name) })
	if len(data.Rows) > maxListed {
		data.Rows, data.Unlisted = data.Rows[:maxListed], len(data.Rows)-maxListed
	}
	return v.render(http.StatusOK, "applications", "Applications", data)
}
