package conversion

import "slices"

// listPatch holds patches for the items of a list, and enough about every item to find it again after the
// list has been edited in another version.
type listPatch struct {
	// Keys are the fields that identify an item. Without them, its whole content does.
	Keys  []string    `json:"keys,omitempty"`
	Items []itemPatch `json:"items"`
}

type itemPatch struct {
	ID    string `json:"id"`
	Patch *patch `json:"patch,omitempty"`
}

func (c cursor) item() cursor { return cursor{input: c.input, shape: c.shape.item()} }

func (c cursor) diffItems(original, given []any) *listPatch {
	p := &listPatch{Keys: c.keys(given), Items: make([]itemPatch, len(given))}
	for i := range given {
		p.Items[i] = itemPatch{ID: p.identify(given[i]), Patch: c.item().diff(filled(original[i]), filled(given[i]))}
	}
	return p
}

// keys chooses the list's declared keys, or else the conventional one, if every item has them.
func (c cursor) keys(items []any) []string {
	keys := []string{"name"}
	if c.shape != nil && len(c.shape.keys) > 0 {
		keys = c.shape.keys
	}
	for _, item := range items {
		if slices.ContainsFunc(keys, func(key string) bool { return !filled(item).field(key).full }) {
			return nil
		}
	}
	return keys
}

func (p *listPatch) identify(item any) string {
	if len(p.Keys) == 0 {
		return digest(filled(item))
	}
	values := make([]slot, len(p.Keys))
	for i, key := range p.Keys {
		values[i] = filled(item).field(key)
	}
	return digest(values...)
}

// maxKeys bounds the work that a forged patch can ask for each item.
const maxKeys = 16

func (c cursor) restoreItems(items []any, p *listPatch) {
	if len(p.Keys) > maxKeys {
		return
	}
	for i, was := range p.match(items) {
		if restored := c.item().restore(filled(items[i]), p.Items[was].Patch); restored.full {
			items[i] = restored.value
		}
	}
}

// match maps the index of each item to the index it had. Where there are no keys, and as many items are new
// as are gone, the new ones are taken for edits of those.
func (p *listPatch) match(items []any) map[int]int {
	waiting := map[string][]int{}
	for was, item := range p.Items {
		waiting[item.ID] = append(waiting[item.ID], was)
	}
	matches := map[int]int{}
	var added, gone []int
	for i, item := range items {
		if id := p.identify(item); len(waiting[id]) > 0 {
			matches[i], waiting[id] = waiting[id][0], waiting[id][1:]
		} else {
			added = append(added, i)
		}
	}
	for _, rest := range waiting {
		gone = append(gone, rest...)
	}
	if len(p.Keys) == 0 && len(added) == len(gone) {
		slices.Sort(gone)
		for n, i := range added {
			matches[i] = gone[n]
		}
	}
	return matches
}
