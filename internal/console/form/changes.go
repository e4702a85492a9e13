package form

import (
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/chandler-io/chandler/internal/values"
)

// Limits on a list of changes. Each path repeats the keys above it, so one long key could otherwise fill the memory.
const maxChanges, maxPath = 1000, 300

// Change is one difference between two documents. An absent value is the empty text.
type Change struct{ Path, Before, After string }

// absent stands for a key that a tree does not have, which differs from null.
type absent struct{}

func lookup(tree values.Tree, key string) any {
	if value, ok := tree[key]; ok {
		return value
	}
	return absent{}
}

func keysOf(trees ...values.Tree) []string {
	var keys []string
	for _, tree := range trees {
		keys = slices.AppendSeq(keys, maps.Keys(tree))
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// Changes lists what differs between two documents, by path. If it is cut short, its last entry says so.
func Changes(before, after values.Tree) []Change {
	changes := compare(nil, "", before, after)
	if len(changes) > maxChanges {
		changes[maxChanges] = Change{Path: "More changes are not listed"}
	}
	return changes
}

func compare(changes []Change, path string, before, after any) []Change {
	if len(changes) > maxChanges || reflect.DeepEqual(before, after) {
		return changes
	}
	path = shortened(path)
	oldTree, wasTree := before.(values.Tree)
	newTree, isTree := after.(values.Tree)
	oldList, _ := before.([]any)
	newList, _ := after.([]any)
	switch {
	case (wasTree || before == absent{}) && (isTree || after == absent{}) && len(oldTree)+len(newTree) > 0:
		for _, key := range keysOf(oldTree, newTree) {
			changes = compare(changes, strings.TrimPrefix(path+"."+key, "."), lookup(oldTree, key), lookup(newTree, key))
		}
	case len(newList) > 0 && (len(oldList) > 0 || before == absent{}), len(oldList) > 0 && after == absent{}:
		changes = compareLists(changes, path, oldList, newList)
	default:
		if change := (Change{path, shown(before), shown(after)}); change.Before != change.After {
			changes = append(changes, change)
		}
	}
	return changes
}

func shortened(path string) string {
	if len(path) > maxPath {
		return "…" + strings.ToValidUTF8(path[len(path)-maxPath:], "")
	}
	return path
}

// compareLists pairs items from the start, once it has set aside the end that both lists share.
func compareLists(changes []Change, path string, before, after []any) []Change {
	for len(before) > 0 && len(after) > 0 && reflect.DeepEqual(before[len(before)-1], after[len(after)-1]) {
		before, after = before[:len(before)-1], after[:len(after)-1]
	}
	item := func(list []any, i int) any {
		if i < len(list) {
			return list[i]
		}
		return absent{}
	}
	for i := range max(len(before), len(after)) {
		changes = compare(changes, path+"["+strconv.Itoa(i)+"]", item(before, i), item(after, i))
	}
	return changes
}

func shown(value any) string {
	if value == (absent{}) {
		return ""
	}
	return strings.TrimSuffix(ToYAML(value), "\n")
}
