package conversion

// patch turns what the rules give for one field into what the field was.
type patch struct {
	// Value, Null and Remove say what a field was: this value, null, or absent. Together with Fields, Remove
	// applies only to an object that is left empty.
	Value  any  `json:"value,omitempty"`
	Null   bool `json:"null,omitempty"`
	Remove bool `json:"remove,omitempty"`
	// If is the digest of what the field was computed from. A change there is an edit, and the edit wins.
	If string `json:"if,omitempty"`

	// Fields patches an object.
	Fields map[string]*patch `json:"fields,omitempty"`
	// Create makes the object if it is missing. The other version did not show it, so nobody deleted it.
	Create bool `json:"create,omitempty"`

	// List patches the items of a list.
	List *listPatch `json:"list,omitempty"`
}

// cursor is a position in the result of a step.
type cursor struct {
	// input is the whole document that the step read.
	input map[string]any
	// twin is the part of input that this position is carried or moved from.
	twin    slot
	shape   *shape
	targets *pathTree
}

func (s *step) root(input map[string]any) cursor {
	return cursor{input: input, twin: filled(input), shape: s.target, targets: s.targets}
}

func (c cursor) field(name string) cursor {
	c.twin, c.shape, c.targets = c.twin.field(name), c.shape.field(name), c.targets.child(name)
	if c.targets != nil && c.targets.move != nil {
		c.twin = filled(c.input).at(c.targets.move.from)
	}
	return c
}

func (c cursor) computed() bool { return c.targets != nil && c.targets.set != nil }

// guard returns a digest of the value at the cursor and of the fields that it was computed from. If the digest
// differs when the patch is applied, the object was edited there.
func (c cursor) guard(given slot) string {
	switch {
	case c.computed():
		return digest(append(c.targets.set.read(c.input), given)...)
	case given.full:
		return digest(given)
	}
	return ""
}

// diff returns the patch from given to original, or nil if they are the same.
func (c cursor) diff(original, given slot) *patch {
	if original.full == given.full && equal(original.value, given.value) {
		return nil
	}
	if !c.computed() {
		if p := c.diffInside(original, given); p != nil {
			return p
		}
	}
	return &patch{Value: original.value, Null: original.full && original.value == nil, Remove: !original.full, If: c.guard(given)}
}

// diffInside patches objects and lists part by part, so that an edit to one part does not cost the others.
func (c cursor) diffInside(original, given slot) *patch {
	was, wasObject := original.object()
	is, isObject := given.object()
	if (wasObject || !original.full) && (isObject || !given.full) {
		_, shown := c.twin.object()
		return &patch{Fields: c.diffFields(was, is), Create: wasObject && (!shown || !isObject), Remove: !wasObject}
	}
	wasItems, _ := original.value.([]any)
	isItems, _ := given.value.([]any)
	if len(wasItems) > 0 && len(wasItems) == len(isItems) {
		return &patch{List: c.diffItems(wasItems, isItems)}
	}
	return nil
}

func (c cursor) diffFields(original, given map[string]any) map[string]*patch {
	var patches map[string]*patch
	compare := func(name string) {
		if p := c.field(name).diff(filled(original).field(name), filled(given).field(name)); p != nil {
			if patches == nil {
				patches = map[string]*patch{}
			}
			patches[name] = p
		}
	}
	for name := range original {
		compare(name)
	}
	for name := range given {
		if _, seen := original[name]; !seen {
			compare(name)
		}
	}
	return patches
}

// restore applies a patch to what the rules gave. The patch may be forged, so nothing comes of it that the
// schema does not declare.
func (c cursor) restore(given slot, p *patch) slot {
	switch {
	case p == nil || c.shape == nil:
		return given
	case p.List != nil:
		if items, ok := given.value.([]any); ok {
			c.restoreItems(items, p.List)
		}
		return given
	case p.Fields != nil || p.Create:
		return c.restoreObject(given, p)
	case p.Remove && p.If == "":
		return c.restoreObject(given, p)
	case p.If != c.guard(given):
		return given
	case p.Remove:
		return slot{}
	}
	if value := c.shape.fit(p.Value); value.full && (p.Value != nil || p.Null) {
		return value
	}
	return given
}

func (c cursor) restoreObject(given slot, p *patch) slot {
	object, ok := given.object()
	if !ok {
		object = map[string]any{}
		if _, shown := c.twin.object(); given.full || !p.Create && !shown || !c.shape.admits(object) {
			return given
		}
	}
	c.restoreFields(object, p.Fields)
	if len(object) == 0 && (p.Remove || !ok && len(p.Fields) > 0) {
		return slot{}
	}
	return filled(object)
}

func (c cursor) restoreFields(object map[string]any, patches map[string]*patch) {
	for name, p := range patches {
		c.field(name).restore(filled(object).field(name), p).store(object, name)
	}
}
