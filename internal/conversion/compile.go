package conversion

import (
	"fmt"
	"maps"
	"slices"

	"github.com/google/cel-go/cel"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
)

// Limits on a set of rules.
const (
	maxRules = 32
	// maxEntries bounds each of the moves, checks and assignments of one direction.
	maxEntries = 256
)

// Version is one version of a kind.
type Version struct {
	Name string
	// Schema is the schema of the whole object. Nil admits anything.
	Schema *apiextensionsv1.JSONSchemaProps
}

// VersionsOf returns the versions of a CRD.
func VersionsOf(crd *apiextensionsv1.CustomResourceDefinition) []Version {
	versions := make([]Version, len(crd.Spec.Versions))
	for i, version := range crd.Spec.Versions {
		versions[i].Name = version.Name
		if version.Schema != nil {
			versions[i].Schema = version.Schema.OpenAPIV3Schema
		}
	}
	return versions
}

// Compile checks rules, found at path, against the schemas of the versions they join. Unless there are no
// rules, exactly one chain of them must lead from each version to each other.
func Compile(rules []chandlerv1.ConversionRule, versions []Version, path *field.Path) (*Converter, field.ErrorList) {
	c := &Converter{versions: map[string]*shape{}}
	for _, version := range versions {
		c.versions[version.Name] = rootShape(version.Schema)
	}
	if len(rules) == 0 {
		return c, nil
	}
	if len(rules) > maxRules {
		return nil, field.ErrorList{field.TooMany(path, len(rules), maxRules)}
	}
	b := &compiler{Converter: c, types: map[string]*typeProvider{}, envs: map[string]*cel.Env{}}
	c.routes = map[string]map[string][]*step{}
	for name := range c.versions {
		c.routes[name] = map[string][]*step{name: nil}
	}
	for i, rule := range rules {
		b.addRule(rule, path.Index(i))
	}
	if len(b.errs) == 0 {
		b.requireJoined(versions, path)
	}
	if len(b.errs) > 0 {
		return nil, b.errs
	}
	return c, nil
}

// compiler fills a Converter and collects the errors.
type compiler struct {
	*Converter
	types map[string]*typeProvider
	envs  map[string]*cel.Env
	errs  field.ErrorList
}

func (b *compiler) invalid(path *field.Path, value any, format string, args ...any) {
	b.errs = append(b.errs, field.Invalid(path, value, fmt.Sprintf(format, args...)))
}

func (b *compiler) known(version string, path *field.Path) bool {
	if b.versions[version] == nil {
		b.errs = append(b.errs, field.NotSupported(path, version, slices.Sorted(maps.Keys(b.versions))))
	}
	return b.versions[version] != nil
}

func (b *compiler) fewEnough(count int, path *field.Path) bool {
	if count > maxEntries {
		b.errs = append(b.errs, field.TooMany(path, count, maxEntries))
	}
	return count <= maxEntries
}

func (b *compiler) addRule(rule chandlerv1.ConversionRule, path *field.Path) {
	if from, to := b.known(rule.From, path.Child("from")), b.known(rule.To, path.Child("to")); !from || !to {
		return
	}
	if rule.From == rule.To {
		b.invalid(path.Child("to"), rule.To, "must differ from the version in from")
		return
	}
	if _, joined := b.routes[rule.From][rule.To]; joined {
		b.invalid(path.Child("to"), rule.To, "earlier rules already join it to %s, and two ways could disagree", rule.From)
		return
	}
	forward, backward := b.newStep(rule.From, rule.To), b.newStep(rule.To, rule.From)
	forward.reverse, backward.reverse = backward, forward
	if b.fewEnough(len(rule.Move), path.Child("move")) {
		for i, m := range rule.Move {
			b.addMove(forward, m, path.Child("move").Index(i))
		}
	}
	b.addExpressions(forward, rule.Forward, path.Child("forward"))
	b.addExpressions(backward, rule.Backward, path.Child("backward"))
	b.join(forward)
}

func (b *compiler) newStep(from, to string) *step {
	return &step{from: from, to: to, source: b.versions[from], target: b.versions[to], sources: &pathTree{}, targets: &pathTree{}}
}

// join adds the routes that a new step opens, in both directions.
func (b *compiler) join(s *step) {
	near, far := slices.Collect(maps.Keys(b.routes[s.from])), slices.Collect(maps.Keys(b.routes[s.to]))
	for _, x := range near {
		for _, y := range far {
			b.routes[x][y] = slices.Concat(b.routes[x][s.from], []*step{s}, b.routes[s.to][y])
			b.routes[y][x] = slices.Concat(b.routes[y][s.to], []*step{s.reverse}, b.routes[s.from][x])
		}
	}
}

func (b *compiler) requireJoined(versions []Version, path *field.Path) {
	first := versions[0].Name
	for _, version := range versions[1:] {
		if _, joined := b.routes[first][version.Name]; !joined {
			b.errs = append(b.errs, field.Required(path, fmt.Sprintf("no chain of rules joins %s and %s", first, version.Name)))
		}
	}
}

// resolve returns a path and its shape in a version, or reports why it has none.
func (b *compiler) resolve(text, version string, path *field.Path) (fieldPath, *shape) {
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

func (s *step) addMove(from, to fieldPath) {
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
		if m.to.within(to) {
			b.invalid(path, target, "would overwrite %s, which a move writes", m.to)
			return
		}
	}
	for _, other := range s.sets {
		if to.within(other.path) || other.path.within(to) {
			b.invalid(path, target, "overlaps %s, which is set too", other.path)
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
	if len(source) > maxExpressionLength {
		b.errs = append(b.errs, field.TooLong(path, "", maxExpressionLength))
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
	e, err := compileExpression(b.envs[s.from], b.types[s.from], source, want)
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
