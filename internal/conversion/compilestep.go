package conversion

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/values"
)

// resolve returns a path and its shape in a version, or reports why it has none.
func (b *compiler) resolve(text, version string, path *field.Path) (values.Path, *shape) {
	parsed, err := parsePath(text)
	if err != nil {
		b.invalid(path, text, "%v", err)
		return nil, nil
	}
	found := b.versions[version].at(parsed)
	if found == nil {
		b.invalid(path, text, "%s has no such field", version)
	}
	b.usesMetadata = b.usesMetadata || parsed[0] == "metadata"
	return parsed, found
}

func (b *compiler) addMove(s *step, m chandlerv1.FieldMove, path *field.Path) {
	from, source := b.resolve(m.From, s.from, path.Child("from"))
	to, target := b.resolve(m.To, s.to, path.Child("to"))
	switch {
	case source == nil || target == nil:
	case !source.overlaps(target):
		b.invalid(path.Child("to"), m.To, "is %s in %s, but %s is %s in %s; convert it with set", target, s.to, m.From, source, s.from)
	case s.sources.add(from).move != nil:
		b.errs = append(b.errs, field.Duplicate(path.Child("from"), m.From))
	case s.targets.add(to).move != nil:
		b.errs = append(b.errs, field.Duplicate(path.Child("to"), m.To))
	default:
		s.addMove(from, to)
		s.reverse.addMove(to, from)
	}
}

func (s *step) addMove(from, to values.Path) {
	m := &move{from: from, to: to, inner: s.sources.add(from)}
	m.inner.move, s.targets.add(to).move = m, m
	s.sources.add(from[:1]).stays = true
	if from[0] == "metadata" {
		s.sources.add(from[:2]).stays = true
	}
	s.moves = append(s.moves, m)
	slices.SortStableFunc(s.moves, func(a, b *move) int { return len(a.to) - len(b.to) })
}

func (b *compiler) addExpressions(s *step, direction *chandlerv1.ConversionStep, path *field.Path) {
	if direction == nil || !b.fewEnough(len(direction.Check), path.Child("check")) || !b.fewEnough(len(direction.Set), path.Child("set")) {
		return
	}
	for i, c := range direction.Check {
		if e := b.expression(s, c.Rule, &shape{kind: kindBoolean}, path.Child("check").Index(i).Child("rule")); e != nil {
			if c.Message == "" {
				c.Message = "failed check: " + c.Rule
			}
			s.checks = append(s.checks, check{e, c.Message})
		}
	}
	for _, target := range slices.Sorted(maps.Keys(direction.Set)) {
		b.addAssignment(s, target, direction.Set[target], path.Child("set").Key(target))
	}
}

func (b *compiler) addAssignment(s *step, target, source string, path *field.Path) {
	to, want := b.resolve(target, s.to, path)
	if want == nil {
		return
	}
	for _, m := range s.moves {
		if m.to.Within(to) {
			b.invalid(path, target, "would overwrite %s, which a move writes", dotted(m.to))
			return
		}
	}
	for _, other := range s.sets {
		if to.Within(other.path) || other.path.Within(to) {
			b.invalid(path, target, "overlaps %s, which is set too", dotted(other.path))
			return
		}
	}
	if e := b.expression(s, source, want, path); e != nil {
		a := &assignment{e, to}
		s.sets, s.targets.add(to).set = append(s.sets, a), a
	}
}

// expression compiles source for a step, or reports why it cannot and returns nil.
func (b *compiler) expression(s *step, source string, want *shape, path *field.Path) *expression {
	if len(source) > b.limits.expressionLength {
		b.errs = append(b.errs, field.TooLong(path, "", b.limits.expressionLength))
		return nil
	}
	if b.envs[s.from] == nil {
		env, types, err := newEnv(s.from, s.source)
		if err != nil {
			b.errs = append(b.errs, field.InternalError(path, err))
			return nil
		}
		b.envs[s.from], b.types[s.from] = env, types
	}
	e, err := compileExpression(b.envs[s.from], b.types[s.from], source, want, b.limits.estimatedCost)
	if err != nil {
		b.invalid(path, source, "%v", err)
		return nil
	}
	for _, input := range e.inputs {
		b.usesMetadata = b.usesMetadata || len(input) == 0 || input[0] == "metadata"
		s.adapt = s.adapt || needsAdapting(s.source.at(input))
	}
	return e
}
