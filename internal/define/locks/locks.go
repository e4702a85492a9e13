package locks

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/chandler-io/chandler/internal/define/render"
	"github.com/chandler-io/chandler/internal/define/vary"
	"github.com/chandler-io/chandler/internal/values"
)

// Freedom is what may still be done to a locked value.
type Freedom int

// The freedoms.
const (
	// Frozen values cannot change.
	Frozen Freedom = iota
	// GrowsAsQuantity and GrowsAsNumber are the size of a claim, such as 10Gi or 10.
	GrowsAsQuantity
	GrowsAsNumber
	// Unordered values decide the size of a claim in some other way, so no rule can tell growing from shrinking.
	Unordered
)

// Lock is a value that cannot change freely after the order.
type Lock struct {
	*vary.Value
	Freedom Freedom
	// Why completes "..., because".
	Why string
	// While are the conditions under which the objects concerned exist. An edit is free unless they hold before and after it.
	While []vary.Gate
	// From and To are the specs of an edit that must be refused.
	From, To values.Tree
	// size is that of the claim when the value is absent.
	size string
}

// Find returns the locks that a study shows, in order of path.
func Find(study *vary.Study) []Lock {
	var locks []Lock
	for _, scene := range study.Scenes {
		for _, trial := range scene.Trials {
			for _, lock := range locksOf(study, scene, trial) {
				if i := slices.IndexFunc(locks, func(l Lock) bool { return l.Value == lock.Value && l.Freedom == lock.Freedom }); i >= 0 {
					locks[i] = locks[i].and(lock)
				} else {
					locks = append(locks, lock)
				}
			}
		}
	}
	slices.SortStableFunc(locks, func(a, b Lock) int { return cmp.Or(slices.Compare(a.Path, b.Path), cmp.Compare(a.Freedom, b.Freedom)) })
	all := slices.Clone(locks)
	locks = slices.DeleteFunc(locks, func(l Lock) bool {
		return slices.ContainsFunc(all, func(strict Lock) bool {
			return strict.Value == l.Value && strict.Freedom < l.Freedom && len(strict.While) == 0
		})
	})
	return locks
}

// and returns a lock that refuses all that two of the same value and freedom do.
func (l Lock) and(other Lock) Lock {
	l.While = slices.DeleteFunc(slices.Clone(l.While), func(g vary.Gate) bool {
		return !slices.ContainsFunc(other.While, func(o vary.Gate) bool { return o.Value == g.Value && o.CEL("") == g.CEL("") })
	})
	return l
}

func locksOf(study *vary.Study, scene *vary.Scene, trial vary.Trial) (locks []Lock) {
	frozen := Lock{Value: trial.Value, From: scene.Spec, To: trial.Over(scene.Spec), While: scene.Gates()}
	if lost, gained := volumeChanges(scene.Steady, trial.Objects); len(lost) > 0 && len(gained) > 0 {
		lock := frozen
		lock.Why = "the application would leave its volume, and start on an empty one"
		locks = append(locks, lock)
	}
	for _, c := range caused(scene, trial.Objects) {
		lock := frozen
		lock.While = append(gatesOf(study, scene, c.Before, trial.Value), lock.While...)
		lock.Why = fmt.Sprintf("Kubernetes does not let %s of a %s change", c.Field, c.Before.GetKind())
		if c.Field == sizeField {
			lock.Why, lock.Freedom = "Kubernetes does not let a volume shrink", growth(c, trial.To)
			lock.From, lock.To, lock.size = lock.To, lock.From, fmt.Sprint(read(c.Before, sizeField))
		}
		locks = append(locks, lock)
	}
	return locks
}

func growth(c Conflict, to any) Freedom {
	if _, isNumber := to.(int64); isNumber {
		return GrowsAsNumber
	}
	if text, isText := to.(string); isText && read(c.After, sizeField) == text {
		return GrowsAsQuantity
	}
	return Unordered
}

// caused returns the conflicts of an edit, less those that any upgrade has.
func caused(scene *vary.Scene, upgraded []render.Object) []Conflict {
	always := Conflicts(scene.Release.Objects, scene.Steady)
	return slices.DeleteFunc(Conflicts(scene.Release.Objects, upgraded), func(c Conflict) bool {
		return slices.ContainsFunc(always, func(a Conflict) bool { return a.Before.ID() == c.Before.ID() && a.Field == c.Field })
	})
}

// gatesOf returns the conditions on switches that take an object away. If a switch puts others in its place, the
// locked value must have been tried with those.
func gatesOf(study *vary.Study, scene *vary.Scene, o render.Object, locked *vary.Value) (gates []vary.Gate) {
	for _, trial := range scene.Trials {
		if _, stays := render.Find(trial.Objects, o); !trial.IsChoice || trial.Value == locked || stays || o.IsKept() {
			continue
		}
		triedThere := func(next *vary.Scene) bool {
			return next.Parent == scene && slices.Equal(next.Cause(), trial.Path) && vary.Same(next.Switches[len(next.Switches)-1].To, trial.To) &&
				slices.ContainsFunc(next.Trials, func(t vary.Trial) bool { return t.Value == locked })
		}
		if len(missing(trial.Objects, scene.Steady, isGuarded)) == 0 || slices.ContainsFunc(study.Scenes, triedThere) {
			gates = append(gates, trial.Avoiding())
		}
	}
	return gates
}

func isGuarded(o render.Object) bool { return len(fieldsOf(o)) > 0 }

func holdsVolumes(o render.Object) bool {
	return !o.IsHook() && (o.GetKind() == claimKind || len(o.List("spec", "volumeClaimTemplates")) > 0)
}

// missing returns the objects of some sort that others have none of the same kind and name for.
func missing(objects, others []render.Object, ofSort func(render.Object) bool) []render.Object {
	return slices.DeleteFunc(slices.Clone(objects), func(o render.Object) bool {
		if !ofSort(o) {
			return true
		}
		_, found := render.Find(others, o)
		return found
	})
}

func volumeChanges(before, after []render.Object) (lost, gained []render.Object) {
	return missing(before, after, holdsVolumes), missing(after, before, holdsVolumes)
}

// DeletedClaims names the claims that Helm deletes in an upgrade that has no others in their place.
func DeletedClaims(before, after []render.Object) (names []string) {
	lost, gained := volumeChanges(before, after)
	for _, o := range lost {
		goesWithSet := o.Text("spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted") == "Delete"
		if len(gained) == 0 && !o.IsKept() && (o.GetKind() == claimKind || goesWithSet) {
			names = append(names, o.ID())
		}
	}
	return names
}

// Matters reports whether an upgrade has conflicts, or could hide some by lacking an object, or brings one that
// could have some.
func Matters(scene *vary.Scene, upgraded []render.Object) bool {
	return len(caused(scene, upgraded)) > 0 || len(missing(scene.Steady, upgraded, isGuarded)) > 0 || len(missing(upgraded, scene.Steady, isGuarded)) > 0
}

// Parts names the objects that could have conflicts. Those with volumes map to true. A Secret that is not immutable
// has only its type, which is seldom a value, and charts have many such.
func Parts(objects []render.Object) map[string]bool {
	parts := map[string]bool{}
	for _, o := range objects {
		if isGuarded(o) && (o.GetKind() != "Secret" || o.Value("immutable") == true) {
			parts[o.ID()] = holdsVolumes(o)
		}
		// Charts pass an address on only for this type.
		if o.GetKind() == "Service" && cmp.Or(o.Text("spec", "type"), "ClusterIP") == "ClusterIP" {
			parts["address of "+o.ID()] = false
		}
	}
	return parts
}
