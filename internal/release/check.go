package release

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/chandler-io/chandler/internal/definition"
	"github.com/chandler-io/chandler/internal/values"
)

// CheckEdit refuses an invalid appVersion, top-level keys that start with _, and changes to values that the
// definition fixes. Before is the spec that the client started from, in the edit's version: a fixed value that
// comes back unchanged is allowed.
func CheckEdit(hr *helmv2.HelmRelease, settings *definition.Settings, before values.Tree, edit Edit) field.ErrorList {
	errs := checkPin(hr, settings.Definition, edit.AppVersion)
	for _, key := range slices.Sorted(maps.Keys(edit.Spec)) {
		if strings.HasPrefix(key, reservedPrefix) {
			errs = append(errs, field.Forbidden(field.NewPath("spec", key), "keys that start with _ belong to the platform"))
		}
	}
	fixed := settings.FixedPaths
	if edit.Version != settings.StorageVersion || held(hr, settings.Definition) {
		a, _ := readApplied(hr)
		fixed = a.Fixed
	}
	for _, path := range fixed {
		if err := checkFixed(path, before, edit.Spec); err != nil && !slices.ContainsFunc(errs, func(e *field.Error) bool { return e.Field == err.Field }) {
			errs = append(errs, err)
		}
	}
	return errs
}

func checkFixed(path values.Path, before, after values.Tree) *field.Error {
	for n := 1; n <= len(path); n++ {
		value, found := values.Get(after, path[:n])
		if _, isTree := value.(values.Tree); !found || (isTree && n < len(path)) {
			continue
		}
		if old, had := values.Get(before, path[:n]); had && reflect.DeepEqual(old, value) {
			return nil
		}
		if n == len(path) {
			return field.Forbidden(field.NewPath("spec", path...), "is fixed by the platform")
		}
		return field.Forbidden(field.NewPath("spec", path[:n]...), "must be an object: the platform fixes spec."+strings.Join(path, "."))
	}
	return nil
}
