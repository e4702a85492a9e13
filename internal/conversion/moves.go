package conversion

import (
	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/values"
)

// Forward returns where a rule's moves take fields of its from version. It leaves out a field whose place
// another is moved to. It needs no schemas, and ignores a move whose path is malformed.
func Forward(rule chandlerv1.ConversionRule, paths []values.Path) []values.Path {
	return movesOf(rule).destinations(paths)
}

// Backward is Forward for fields of the rule's to version.
func Backward(rule chandlerv1.ConversionRule, paths []values.Path) []values.Path {
	return movesOf(rule).reverse.destinations(paths)
}

// movesOf returns the forward step of a rule, with nothing in it but the moves.
func movesOf(rule chandlerv1.ConversionRule) *step {
	s := &step{sources: &pathTree{}, targets: &pathTree{}}
	s.reverse = &step{sources: &pathTree{}, targets: &pathTree{}}
	for _, m := range rule.Move {
		from, fromErr := parsePath(m.From)
		to, toErr := parsePath(m.To)
		if fromErr == nil && toErr == nil {
			s.addMove(from, to)
			s.reverse.addMove(to, from)
		}
	}
	return s
}

func (s *step) destinations(paths []values.Path) (out []values.Path) {
	for _, path := range paths {
		if to, arrives := s.destination(path); arrives {
			out = append(out, to)
		}
	}
	return out
}

// destination returns where the step puts the field at path. Of nested moves the deepest one takes it.
// A field does not arrive if it stays where a move writes.
func (s *step) destination(path values.Path) (to values.Path, arrives bool) {
	if m := s.sources.deepestMove(path); m != nil {
		return m.to.Child(path[len(m.from):]...), true
	}
	return path, s.targets.deepestMove(path) == nil
}

// deepestMove returns the move that takes the field at path along, if any does.
func (t *pathTree) deepestMove(path values.Path) *move {
	var found *move
	for _, name := range path {
		if t = t.child(name); t != nil && t.move != nil {
			found = t.move
		}
	}
	return found
}
