package conversion

import (
	"fmt"
	"slices"

	"github.com/chandler-io/chandler/internal/values"
)

// step is one direction of a rule.
type step struct {
	from, to       string
	source, target *shape
	reverse        *step

	checks []check
	moves  []*move // shallowest target first
	sets   []*assignment
	// sources holds the moves by where they read; targets holds moves and assignments by where they write.
	sources, targets *pathTree
	// adapt is whether expressions read a field whose JSON form is not its CEL form.
	adapt bool
}

type check struct {
	*expression
	message string
}

type move struct {
	from, to values.Path
	// inner holds the moves of fields below from.
	inner *pathTree
}

type assignment struct {
	*expression
	path values.Path
}

// failure is a check that is false, or an expression that gave no usable value.
type failure struct {
	*expression
	err error
}

// take converts doc, which it leaves unchanged. It consumes what kept holds for the target version, and
// records there the way back to the source version.
func (s *step) take(doc map[string]any, kept *record) (map[string]any, error) {
	earlier := kept.take(s.to)
	out, failures := s.run(doc)
	for _, f := range failures {
		if !slices.Contains(earlier.Waived, f.fingerprint(doc)) {
			return nil, f.err
		}
	}
	s.root(doc).restoreFields(out, earlier.Fields)

	returned, failures := s.reverse.run(out)
	back := wayBack{Fields: s.reverse.root(out).diffFields(doc, returned)}
	for _, f := range failures {
		back.Waived = append(back.Waived, f.fingerprint(out))
	}
	kept.put(s.from, back)
	return out, nil
}

// run applies the rule alone. The result shares no memory with doc, and lacks the fields whose expressions failed.
func (s *step) run(doc map[string]any) (map[string]any, []failure) {
	out, ok := carry(doc, s.source, s.target, s.sources).object()
	if !ok {
		out = map[string]any{}
	}
	for _, m := range s.moves {
		value := filled(doc).at(m.from)
		if value.full {
			value = carry(value.value, s.source.at(m.from), s.target.at(m.to), m.inner)
		}
		value.storeAt(out, m.to)
	}
	if len(s.checks)+len(s.sets) == 0 {
		return out, nil
	}
	self := &activation{self: doc}
	if s.adapt {
		self.self = adapt(doc, s.source)
	}
	var failures []failure
	for _, c := range s.checks {
		if err := c.verify(self); err != nil {
			failures = append(failures, failure{c.expression, err})
		}
	}
	for _, a := range s.sets {
		if err := a.assign(self, out, s.target.at(a.path)); err != nil {
			failures = append(failures, failure{a.expression, fmt.Errorf("setting %s: %w", dotted(a.path), err)})
		}
	}
	return out, failures
}

func (c check) verify(self *activation) error {
	result, err := c.eval(self)
	switch {
	case err != nil:
		return fmt.Errorf("%s: %w", c.message, err)
	case result.full && result.value != true:
		return FailedCheck(c.message)
	}
	return nil
}

func (a *assignment) assign(self *activation, out map[string]any, target *shape) error {
	result, err := a.eval(self)
	if err != nil || !result.full || result.value == nil && !target.nullable {
		return err
	}
	if fitted := target.fit(result.value); !fitted.full || !equal(fitted.value, result.value) {
		return fmt.Errorf("the result does not fit the field's schema (%s)", target)
	}
	result.storeAt(out, a.path)
	return nil
}
