package values

import (
	"reflect"
	"slices"
)

// KeepHidden carries what an editor could not see into the result of the edit. Of stored, the editor
// saw only shown, and made it into edited, which is changed in place.
//
// A hidden value goes when the object that holds it is removed, or that object would come back.
func KeepHidden(stored, shown, edited Tree) {
	for key, value := range stored {
		seen, wasShown := shown[key]
		next, isSet := edited[key]
		switch {
		case !wasShown && !isSet:
			edited[key] = value
		case wasShown && isSet:
			keepHiddenBelow(value, seen, next)
		}
	}
}

func keepHiddenBelow(stored, shown, edited any) {
	switch stored := stored.(type) {
	case Tree:
		seen, _ := shown.(Tree)
		if next, ok := edited.(Tree); ok {
			KeepHidden(stored, seen, next)
		}
	case []any:
		seen, _ := shown.([]any)
		next, _ := edited.([]any)
		if len(seen) != len(stored) || reflect.DeepEqual(stored, seen) {
			return
		}
		for to, from := range origins(seen, next) {
			if from >= 0 {
				keepHiddenBelow(stored[from], seen[from], next[to])
			}
		}
	}
}

// origins gives, for each item of an edited list, the index that it had before, or -1 for a new one.
// An item is known by being unchanged, else by its name, else by its place in a list of the same length.
func origins(before, after []any) []int {
	from := slices.Repeat([]int{-1}, len(after))
	used := make([]bool, len(before))
	for _, same := range []func(i, j int) bool{
		func(i, j int) bool { return reflect.DeepEqual(before[i], after[j]) },
		func(i, j int) bool { return name(before[i]) != "" && name(before[i]) == name(after[j]) },
		func(i, j int) bool { return i == j && len(before) == len(after) && name(before[i]) == name(after[j]) },
	} {
		for j := range after {
			for i := 0; i < len(before) && from[j] < 0; i++ {
				if !used[i] && same(i, j) {
					from[j], used[i] = i, true
				}
			}
		}
	}
	return from
}

func name(item any) string {
	tree, _ := item.(Tree)
	text, _ := tree["name"].(string)
	return text
}

// KeepStranded is KeepHidden for a change of version, where a missing object has moved and was not
// removed: its hidden values stay at their old paths.
func KeepStranded(stored, shown, converted Tree) {
	KeepHidden(stored, shown, converted)
	for _, path := range Leaves(stored) {
		if _, wasShown := Get(shown, path); !wasShown && isFree(converted, path) {
			value, _ := Get(stored, path)
			Set(converted, path, value)
		}
	}
}

// isFree reports whether setting path would overwrite nothing.
func isFree(tree Tree, path Path) bool {
	value, found := tree[path[0]]
	child, isTree := value.(Tree)
	return !found || isTree && len(path) > 1 && isFree(child, path[1:])
}
