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
	b := compile(rules, versions, path)
	if len(b.errs) == 0 && len(rules) > 0 {
		b.requireJoined(versions, path)
	}
	if len(b.errs) > 0 {
		return nil, b.errs
	}
	return b.Converter, nil
}

// Salvage compiles those of the rules that still fit the versions. A CRD and its rules cannot change in one
// write, and meanwhile the versions that are still joined must keep converting. The others give an error.
func Salvage(rules []chandlerv1.ConversionRule, versions []Version) *Converter {
	path := field.NewPath("rules")
	fitting := slices.DeleteFunc(slices.Clone(rules), func(rule chandlerv1.ConversionRule) bool {
		return len(compile([]chandlerv1.ConversionRule{rule}, versions, path).errs) > 0
	})
	c := compile(fitting, versions, path).Converter
	c.renameOnly = false
	return c
}

func compile(rules []chandlerv1.ConversionRule, versions []Version, path *field.Path) *compiler {
	c := &Converter{versions: map[string]*shape{}, routes: map[string]map[string][]*step{}, renameOnly: len(rules) == 0}
	for _, version := range versions {
		c.versions[version.Name] = rootShape(version.Schema)
		c.routes[version.Name] = map[string][]*step{version.Name: nil}
	}
	b := &compiler{Converter: c, types: map[string]*typeProvider{}, envs: map[string]*cel.Env{}}
	if len(rules) > maxRules {
		b.errs = append(b.errs, field.TooMany(path, len(rules), maxRules))
		return b
	}
	for i, rule := range rules {
		b.addRule(rule, path.Index(i))
	}
	return b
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
