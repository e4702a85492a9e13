package console

import (
	"cmp"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	"github.com/chandler-io/chandler/internal/console/directory"
	"github.com/chandler-io/chandler/internal/console/health"
	"github.com/chandler-io/chandler/internal/console/user"
)

// listing is applications of several kinds, by name.
type listing struct {
	Rows []applicationRow
	// Failures names the kinds that could not be read, and Closed those that the user may not list.
	Failures, Closed []string
}

type applicationRow struct {
	App                 *appsv1.Application
	Kind                *directory.Kind
	Name, Path, Version string
	State               health.State
	Created             time.Time
}

func rowOf(kind *directory.Kind, app *appsv1.Application) applicationRow {
	return applicationRow{App: app, Kind: kind, Name: app.Name, Path: appPathIn(app.Namespace, kind, app.Name), Version: app.Status.Version,
		State: health.Of(app), Created: app.CreationTimestamp.Time}
}

// inParallel calls do for each item, a few at a time.
func inParallel[T any](items []T, do func(int, T)) {
	var group errgroup.Group
	group.SetLimit(user.Parallel)
	for i, item := range items {
		group.Go(func() error { do(i, item); return nil })
	}
	_ = group.Wait() // no task returns an error
}

// permitted tells for each kind whether the user may do something to it.
func (v *visit) permitted(verb string) []bool {
	allowed := make([]bool, len(v.kinds))
	inParallel(v.kinds, func(i int, kind *directory.Kind) { allowed[i] = v.scope.Can(v.ctx, verb, kind.Resource, "") })
	return allowed
}

func (v *visit) list(scope *user.Scope, kinds []*directory.Kind) (found listing) {
	lists, errs, allowed := make([][]appsv1.Application, len(kinds)), make([]error, len(kinds)), make([]bool, len(kinds))
	inParallel(kinds, func(i int, kind *directory.Kind) {
		if allowed[i] = scope.Can(v.ctx, "list", kind.Resource, ""); allowed[i] {
			lists[i], errs[i] = scope.List(v.ctx, kind)
		}
	})
	for i, kind := range kinds {
		if !allowed[i] {
			found.Closed = append(found.Closed, kind.Singular)
		}
		// A kind that was defined a moment ago is not served yet.
		if errs[i] != nil && !apierrors.IsNotFound(errs[i]) {
			found.Failures = append(found.Failures, kind.Singular)
		}
		for j := range lists[i] {
			found.Rows = append(found.Rows, rowOf(kind, &lists[i][j]))
		}
	}
	slices.SortStableFunc(found.Rows, func(a, b applicationRow) int { return cmp.Compare(a.Name, b.Name) })
	return found
}

// kindsWhere returns the kinds that pass a test.
func (v *visit) kindsWhere(test func(*directory.Kind) bool) []*directory.Kind {
	return slices.DeleteFunc(slices.Clone(v.kinds), func(k *directory.Kind) bool { return !test(k) })
}
