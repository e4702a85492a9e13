package schema

import (
	"cmp"
	"slices"
)

// maxShapes bounds the work on a chart's schemas, whose references can multiply without end.
const maxShapes = 200_000

const tooLarge = "the schema is too large once its references are followed; left open"

// copyOf clones s within the budget.
func (b *builder) copyOf(s *shape) *shape {
	if s == nil {
		return nil
	}
	if b.budget > 0 {
		b.budget -= s.size()
	}
	if b.budget <= 0 {
		return unread(tooLarge)
	}
	return s.clone()
}

// intersect returns a shape that holds at least the values in both x and y. It uses them up.
// A nil shape holds every value.
func (b *builder) intersect(x, y *shape) *shape {
	if x == nil || y == nil {
		return cmp.Or(x, y)
	}
	x.types &= y.types
	x.absorb(y)
	if x.enum == nil {
		x.enum = y.enum
	} else if y.enum != nil {
		allowed := setOf(y.enum)
		if x.enum = slices.DeleteFunc(x.enum, func(v any) bool { return !allowed[v] }); len(x.enum) == 0 {
			x.enum, x.types = nil, x.types&tNull
		}
	}
	x.number, x.length, x.count = x.number.intersect(y.number), x.length.intersect(y.length), x.count.intersect(y.count)
	if x.pattern != nil && y.pattern != nil && x.pattern.String() != y.pattern.String() {
		x.widen("only the first of several patterns is checked")
	}
	x.pattern = cmp.Or(x.pattern, y.pattern)
	x.items = b.intersect(x.items, y.items)
	b.combineFields(x, y, b.intersect)
	x.required = slices.Compact(slices.Sorted(slices.Values(append(x.required, y.required...))))
	return x
}

// unite returns a shape that holds at least the values in x or y. It uses them up.
func (b *builder) unite(x, y *shape) *shape {
	if x == nil && y == nil {
		return nil
	}
	x, y = cmp.Or(x, anything()), cmp.Or(y, anything())
	x.absorb(y)
	x.enum = uniteEnums(x, y)
	// Where only one side has a type, its constraints on that type carry over whole.
	both, onlyY := x.types&y.types, y.types&^x.types
	switch {
	case x.types.has(tNumber) && y.types.has(tNumber):
		x.number = x.number.hull(y.number)
	case onlyY.has(tNumber):
		x.number = y.number
	}
	switch {
	case both.has(tString):
		x.length = x.length.hull(y.length)
		if x.pattern != nil && (y.pattern == nil || x.pattern.String() != y.pattern.String()) {
			x.pattern = nil
		}
	case onlyY.has(tString):
		x.length, x.pattern = y.length, y.pattern
	}
	switch {
	case both.has(tArray):
		x.count, x.items = x.count.hull(y.count), b.unite(x.items, y.items)
	case onlyY.has(tArray):
		x.count, x.items = y.count, y.items
	}
	switch {
	case both.has(tObject):
		b.combineFields(x, y, b.unite)
		x.required = slices.DeleteFunc(x.required, func(key string) bool { return !slices.Contains(y.required, key) })
	case onlyY.has(tObject):
		x.fields, x.rest, x.required = y.fields, y.rest, y.required
	}
	x.types |= y.types
	return x
}

// unitesExactly reports whether the union of x and y holds no value that is in neither.
func unitesExactly(x, y *shape) bool {
	if x.types&^tNull == 0 || y.types&^tNull == 0 || x.enum != nil && y.enum != nil {
		return true
	}
	return x.enum == nil && y.enum == nil && x.types&y.types&^tNull == 0
}

func uniteEnums(x, y *shape) []any {
	switch {
	case x.types&^tNull == 0:
		return y.enum
	case y.types&^tNull == 0:
		return x.enum
	case x.enum == nil || y.enum == nil:
		return nil
	}
	listed := setOf(x.enum)
	return append(x.enum, slices.DeleteFunc(y.enum, func(v any) bool { return listed[v] })...)
}

// combineFields combines the keys of y into x. A key that one side does not name has that side's rest.
func (b *builder) combineFields(x, y *shape, combine func(x, y *shape) *shape) {
	for _, key := range sortedKeys(x.fields) {
		if y.fields[key] == nil {
			x.fields[key] = combine(x.fields[key], b.copyOf(y.rest))
		}
	}
	for _, key := range sortedKeys(y.fields) {
		own := x.fields[key]
		if own == nil {
			own = b.copyOf(x.rest)
		}
		x.setField(key, combine(own, y.fields[key]))
	}
	x.rest = combine(x.rest, y.rest)
}

// absorb takes over what another shape says about itself.
func (s *shape) absorb(other *shape) {
	s.description = cmp.Or(s.description, other.description)
	s.unread = s.unread || other.unread
	s.widen(other.widenings...)
}

func setOf(scalars []any) map[any]bool {
	set := make(map[any]bool, len(scalars))
	for _, v := range scalars {
		set[v] = true
	}
	return set
}

// bulk returns how many further shapes the texts of s count as, without those of the shapes below it.
// Each reference to a schema repeats its texts.
func (s *shape) bulk() int {
	const bytesPerShape, bytesPerEntry = 128, 32
	bytes := len(s.description)
	if s.pattern != nil {
		bytes += len(s.pattern.String())
	}
	for _, v := range s.enum {
		text, _ := v.(string)
		bytes += bytesPerEntry + len(text)
	}
	for key := range s.fields {
		bytes += len(key)
	}
	for _, key := range s.required {
		bytes += len(key)
	}
	return bytes / bytesPerShape
}
