package form

import (
	"reflect"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/chandler-io/chandler/internal/values"
)

// maxMerged is the length of the longest list that is merged.
const maxMerged = 1000

// Clash is a value that two people have changed in different ways. Before is theirs, and After mine.
type Clash struct {
	Change
	// WholeList is true for a list whose items could not be told apart.
	WholeList bool
}

// Rebase is a three-way merge: it applies the changes from original to mine on top of theirs. Where both changed a
// value, mine wins, and it is among the clashes. Lists are merged item by item if their items have keys.
func Rebase(schema *Schema, original, mine, theirs values.Tree) (values.Tree, []Clash) {
	var m merger
	merged := m.mergeTrees("", schema, original, mine, theirs)
	return merged, m.clashes
}

type merger struct{ clashes []Clash }

// versions are the three states of one value. Each may be absent.
type versions struct{ original, mine, theirs any }

// uncontested returns the merged value if at most one side has changed it, or both in the same way.
func (v versions) uncontested() (any, bool) {
	if reflect.DeepEqual(v.original, v.mine) {
		return v.theirs, true
	}
	return v.mine, reflect.DeepEqual(v.original, v.theirs) || reflect.DeepEqual(v.mine, v.theirs)
}

func (v versions) oneIsAbsent() bool { return v.mine == absent{} || v.theirs == absent{} }

func (m *merger) merge(path string, schema *Schema, v versions) any {
	if value, ok := v.uncontested(); ok {
		return value
	}
	if isOrAbsent[[]any](v.mine) && isOrAbsent[[]any](v.theirs) {
		return m.mergeLists(path, schema, v)
	}
	if !isOrAbsent[values.Tree](v.mine) || !isOrAbsent[values.Tree](v.theirs) {
		return m.clash(path, v, false)
	}
	original, _ := v.original.(values.Tree)
	mine, _ := v.mine.(values.Tree)
	theirs, _ := v.theirs.(values.Tree)
	merged := m.mergeTrees(path, schema, original, mine, theirs)
	if v.oneIsAbsent() && len(merged) == 0 {
		return absent{}
	}
	return merged
}

func isOrAbsent[T any](value any) bool {
	_, is := value.(T)
	return is || value == absent{}
}

func (m *merger) clash(path string, v versions, wholeList bool) any {
	if len(m.clashes) < maxChanges {
		m.clashes = append(m.clashes, Clash{Change{path, shown(v.theirs), shown(v.mine)}, wholeList})
	}
	return v.mine
}

func (m *merger) mergeTrees(path string, schema *Schema, original, mine, theirs values.Tree) values.Tree {
	merged := values.Tree{}
	for _, key := range keysOf(mine, theirs) {
		below, merge := entrySchema(schema), m.merge
		if property, declared := schema.Properties[key]; declared {
			below = &property
		} else if schema.Type == "object" && len(schema.Properties) == 0 {
			merge = m.mergeItem
		}
		v := versions{lookup(original, key), lookup(mine, key), lookup(theirs, key)}
		if value := merge(shortened(strings.TrimPrefix(path+"."+key, ".")), below, v); value != (absent{}) {
			merged[key] = value
		}
	}
	return merged
}

func (m *merger) mergeLists(path string, schema *Schema, v versions) any {
	original, originalOK := keyItems(schema, v.original)
	mine, mineOK := keyItems(schema, v.mine)
	theirs, theirsOK := keyItems(schema, v.theirs)
	if !originalOK || !mineOK || !theirsOK {
		return m.clash(path, v, true)
	}
	merged := []any{}
	for _, key := range mergeOrder(original.keys, mine.keys, theirs.keys) {
		item := versions{lookup(original.items, key), lookup(mine.items, key), lookup(theirs.items, key)}
		if value := m.mergeItem(shortened(path+"["+key+"]"), itemSchema(schema), item); value != (absent{}) {
			merged = append(merged, value)
		}
	}
	if v.oneIsAbsent() && len(merged) == 0 && len(defaultItems(schema)) == 0 {
		return absent{}
	}
	return merged
}

// mergeItem keeps or drops the whole of a list's item or a map's entry that one has removed and the other changed.
func (m *merger) mergeItem(path string, schema *Schema, v versions) any {
	if _, ok := v.uncontested(); !ok && v.oneIsAbsent() {
		return m.clash(path, v, false)
	}
	return m.merge(path, schema, v)
}

// keyedList is a list whose items can be told apart.
type keyedList struct {
	keys  []string
	items values.Tree
}

// keyItems reports false unless each item has a key of its own. An absent list has the items of its default.
func keyItems(schema *Schema, list any) (keyedList, bool) {
	items, _ := list.([]any)
	if list == (absent{}) {
		items = defaultItems(schema)
	}
	keyed := keyedList{items: values.Tree{}}
	for _, item := range items {
		key, ok := keyOf(schema, item)
		if _, repeated := keyed.items[key]; !ok || repeated || len(items) > maxMerged {
			return keyedList{}, false
		}
		keyed.keys, keyed.items[key] = append(keyed.keys, key), item
	}
	return keyed, true
}

// keyOf goes by the list's x-kubernetes-list-type or, if it declares none, by the item's name.
func keyOf(list *Schema, item any) (string, bool) {
	fields := []string{"name"}
	switch ptr.Deref(list.XListType, "") {
	case "atomic":
		return "", false
	case "set":
		return inline(item), true
	case "map":
		fields = list.XListMapKeys
	}
	tree, _ := item.(values.Tree)
	var parts []string
	for _, name := range fields {
		value := tree[name]
		if fallback := itemSchema(list).Properties[name].Default; value == nil && fallback != nil {
			value = decode(fallback)
		}
		if value == nil {
			return "", false
		}
		parts = append(parts, inline(value))
	}
	return strings.Join(parts, ", "), true
}

// mergeOrder returns the keys of both lists, in their order unless I have moved items. A key that only the other
// list has goes before the one that follows it there.
func mergeOrder(original, mine, theirs []string) []string {
	order, other := slices.Clone(theirs), mine
	if !slices.Equal(among(original, mine), among(mine, original)) {
		order, other = slices.Clone(mine), theirs
	}
	next := len(order)
	for _, key := range slices.Backward(other) {
		if at := slices.Index(order, key); at >= 0 {
			next = at
		} else {
			order = slices.Insert(order, next, key)
		}
	}
	return order
}

// among returns the keys that are also among others.
func among(keys, others []string) []string {
	return slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return !slices.Contains(others, key) })
}
