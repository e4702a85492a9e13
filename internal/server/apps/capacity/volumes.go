package capacity

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/definition"
	"github.com/chandler-io/chandler/internal/definition/reserves"
	"github.com/chandler-io/chandler/internal/server/apps/warn"
	"github.com/chandler-io/chandler/internal/values"
)

// unnamedClass is what a Workload shows for a claim that has no class.
const unnamedClass = "default"

// SpecEdit is an edit of an application's spec, in the storage version.
type SpecEdit struct {
	Kind               *definition.Kind
	Namespace, Release string
	Before, After      values.Tree
}

// VolumeFields returns the fields for the size or the class of volumes that the edit changes.
func (e SpecEdit) VolumeFields() []reserves.VolumeField {
	return slices.DeleteFunc(e.Kind.Reserves.VolumeFields(), func(f reserves.VolumeField) bool {
		before, _ := values.Get(e.Before, f.Path)
		after, _ := values.Get(e.After, f.Path)
		return reflect.DeepEqual(before, after)
	})
}

// Retractable returns the paths of those of an edit's volume fields whose new values suit every bound claim,
// so that the old ones never took effect. For each of the others, it warns of the claim that is in the way.
func (g *Guard) Retractable(ctx context.Context, e SpecEdit) []values.Path {
	reading, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	workloads, err := g.cluster.workloads(reading, e.Namespace, e.Release)
	if err != nil {
		warn.Client(ctx, fmt.Sprintf("cannot tell whether the volumes allow this edit, so try it again: %v", err))
		return nil
	}
	paths, obstacles := retractable(e, workloads, g.cluster.cachedClasses())
	for _, text := range obstacles {
		warn.Client(ctx, text)
	}
	return paths
}

func retractable(e SpecEdit, workloads []cozyv1.Workload, known classes) (paths []values.Path, obstacles []string) {
	var fixed []values.Path
	for _, f := range e.VolumeFields() {
		if cause := e.obstacle(f, workloads, known); cause != "" {
			fixed = append(fixed, f.Path)
			obstacles = append(obstacles, fmt.Sprintf("spec.%s cannot be taken back: %s", f.Path, cause))
		} else if !hasPath(paths, f.Path) {
			paths = append(paths, f.Path)
		}
	}
	// Several types may share a field, and the volumes of each must allow it.
	return slices.DeleteFunc(paths, func(path values.Path) bool { return hasPath(fixed, path) }), obstacles
}

func hasPath(paths []values.Path, path values.Path) bool {
	return slices.ContainsFunc(paths, func(p values.Path) bool { return slices.Equal(p, path) })
}

// obstacle says which bound claim does not suit a field's new value, or returns nothing.
func (e SpecEdit) obstacle(f reserves.VolumeField, workloads []cozyv1.Workload, known classes) string {
	before, _ := values.Get(e.Before, f.Path)
	after, _ := values.Get(e.After, f.Path)
	classOf := func(value any) string {
		name, _ := value.(string)
		return cmp.Or(known.resolve(name), unnamedClass)
	}
	for _, w := range workloads {
		class, size, isClaim := volumeOf(w)
		// A claim that has lost its monitor could be of any type.
		if !isClaim || !w.Status.Operational || (w.Status.Type != f.Type && w.Status.Kind != cozyv1.KindUnmonitored) {
			continue
		}
		claim := strings.TrimPrefix(w.Name, "pvc-")
		if f.IsClass {
			// Naming the default class in place of leaving it out, or the reverse, takes nothing back.
			if class != classOf(after) || class == classOf(before) {
				return fmt.Sprintf("volume %s is of class %s", claim, class)
			}
		} else if wanted, err := reserves.Bytes(after); err != nil || size.Cmp(wanted) > 0 {
			return fmt.Sprintf("volume %s has %s", claim, &size)
		}
	}
	return ""
}
