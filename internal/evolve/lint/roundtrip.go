package lint

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/chandler-io/chandler/internal/conversion"
	"github.com/chandler-io/chandler/internal/evolve/bundle"
	"github.com/chandler-io/chandler/internal/evolve/sample"
)

const (
	// samples is how many objects are made up for each direction of each rule. Every second one has all fields.
	samples = 300
	// maxSampleValues ends a direction early if its objects are large. It is in the units of sample.Size.
	maxSampleValues = 150_000
)

// checkConversion tries a kind's rules on made-up objects.
func (l *linter) checkConversion(ctx context.Context, kind *bundle.Kind) {
	if kind.Converter == nil {
		return
	}
	if len(kind.Rules) == 0 {
		l.checkWithoutRules(kind)
	}
	for _, rule := range kind.Rules {
		for _, ends := range [][2]string{{rule.From, rule.To}, {rule.To, rule.From}} {
			t := &trial{kind: kind, from: ends[0], to: ends[1], findings: map[string]*finding{}}
			if err := t.run(ctx); err != nil {
				l.report(severityError, "%s: %v", kind.Source, err)
			}
			for _, key := range slices.Sorted(maps.Keys(t.findings)) {
				f := t.findings[key]
				l.report(f.level, "%s: %s, %s to %s: %s", kind.Source, kind.CRD.Spec.Names.Kind, t.from, t.to, f.text)
			}
		}
	}
}

// checkWithoutRules warns of the fields that pruning takes when only apiVersion is converted.
func (l *linter) checkWithoutRules(kind *bundle.Kind) {
	versions := conversion.VersionsOf(kind.CRD)
	for _, from := range versions {
		for _, to := range versions {
			for _, c := range compareSchemas(from.Schema, to.Schema) {
				if c.losesData {
					l.report(severityWarning, "%s: %s has no conversion, so %s is lost from %s to %s",
						kind.Source, kind.CRD.Spec.Names.Kind, c.path, from.Name, to.Name)
				}
			}
		}
	}
}

// trial sends made-up objects one way through a rule and back.
type trial struct {
	kind     *bundle.Kind
	from, to string
	// findings holds the briefest example of each sort of fault.
	findings map[string]*finding
	// Of the objects with all fields, converted went through the rule, and steady did so again with the same result.
	converted, steady int
}

type finding struct {
	level severity
	text  string
}

func (t *trial) found(key string, level severity, obj map[string]any, format string, args ...any) {
	text := fmt.Sprintf(format, args...) + "; for example " + brief(obj)
	if earlier := t.findings[key]; earlier == nil || len(text) < len(earlier.text) {
		t.findings[key] = &finding{level, text}
	}
}

func (t *trial) run(ctx context.Context) error {
	schema, err := t.kind.Schema(t.from)
	if err != nil {
		return err
	}
	versions := conversion.VersionsOf(t.kind.CRD)
	from := versions[slices.IndexFunc(versions, func(v conversion.Version) bool { return v.Name == t.from })]
	if err := sample.CheckMinimums(from.Schema); err != nil {
		return fmt.Errorf("%s, %s to %s: cannot be tried: %w", t.kind.CRD.Spec.Names.Kind, t.from, t.to, err)
	}
	generator, valid, size := sample.New(1), 0, 0
	for i := 0; i < samples && size < maxSampleValues && ctx.Err() == nil; i++ {
		obj := newSample(generator, t.kind, from, i%2 == 0)
		defaulted := schema.WithDefaults(obj)
		size += sample.Size(defaulted)
		if len(schema.Validate(ctx, obj)) == 0 {
			valid++
			t.try(ctx, defaulted, i%2 == 0)
		}
	}
	if valid == 0 {
		t.findings["none"] = &finding{severityWarning, "not tried, since no valid object could be made up; add some to the files"}
	}
	if f := t.findings["unsteady"]; f != nil && t.converted > 0 && t.steady == 0 {
		f.level = severityError
	}
	return nil
}

// newSample makes up an object, with all fields or with some.
func newSample(generator *sample.Generator, kind *bundle.Kind, version conversion.Version, full bool) map[string]any {
	obj := unstructured.Unstructured{Object: generator.Object(version.Schema, full)}
	obj.SetAPIVersion(kind.CRD.Spec.Group + "/" + version.Name)
	obj.SetKind(kind.CRD.Spec.Names.Kind)
	obj.SetName("sample")
	obj.SetNamespace("default")
	if kind.Definition != nil { // these are the same in all versions
		for _, key := range []string{"status", "appVersion", "paused", "protected"} {
			delete(obj.Object, key)
		}
	}
	return obj.Object
}

func (t *trial) try(ctx context.Context, obj map[string]any, full bool) {
	out, err := t.kind.Converter.Convert(obj, t.to)
	if err != nil {
		t.refused(obj, err)
		return
	}
	if target, err := t.kind.Schema(t.to); err == nil {
		for _, problem := range target.Validate(ctx, out) {
			t.found("invalid "+withoutIndexes(problem.Field), severityWarning, obj, "the result can be invalid: %v", problem)
		}
	}
	if back, err := t.kind.Converter.Convert(out, t.from); err != nil || !reflect.DeepEqual(obj, back) {
		t.found("lost", severityError, obj, "a round trip changes the object")
	}
	err = t.repeat(out)
	if err != nil {
		t.found("unsteady", severityWarning, obj, "forward and backward do not undo each other: %v", err)
	}
	if full {
		t.converted++
		if err == nil {
			t.steady++
		}
	}
}

// refused records a valid object that cannot be converted. Admission keeps such an object out of an application
// kind, and a failed check is at least intended; but in an ordinary CRD one stored object breaks every list.
func (t *trial) refused(obj map[string]any, err error) {
	err = errors.Unwrap(err)
	if errors.As(err, new(conversion.FailedCheck)) {
		if t.kind.Definition == nil {
			t.found("check "+err.Error(), severityWarning, obj, "the schema admits objects that a check refuses: %v", err)
		}
		return
	}
	level := severityError
	if t.kind.Definition != nil {
		level = severityWarning
	}
	what, _, _ := strings.Cut(err.Error(), ": ")
	t.found("fails "+what, level, obj, "a valid object cannot be converted: %v", err)
}

// repeat sends a result of the rule back and forth with nothing kept aside, as happens after an edit. The rule
// has already dropped what it cannot express, so the result should come out the same.
func (t *trial) repeat(first map[string]any) error {
	obj := first
	for _, version := range []string{t.from, t.to} {
		unstructured.RemoveNestedField(obj, "metadata", "annotations", conversion.KeptAnnotation)
		var err error
		if obj, err = t.kind.Converter.Convert(obj, version); err != nil {
			return fmt.Errorf("going on to %s fails: %w", version, errors.Unwrap(err))
		}
	}
	return firstChange("", content(first), content(obj))
}

// firstChange describes the first field that both objects have, with different values.
func firstChange(path string, was, is map[string]any) error {
	for _, name := range slices.Sorted(maps.Keys(was)) {
		after, kept := is[name]
		wasObject, nested := was[name].(map[string]any)
		isObject, _ := after.(map[string]any)
		if nested {
			if err := firstChange(path+name+".", wasObject, isObject); err != nil {
				return err
			}
		} else if kept && !reflect.DeepEqual(was[name], after) {
			return fmt.Errorf("%s%s goes from %s to %s", path, name, compact(was[name]), compact(after))
		}
	}
	return nil
}

func content(obj map[string]any) map[string]any {
	obj = maps.Clone(obj)
	delete(obj, "apiVersion")
	delete(obj, "kind")
	delete(obj, "metadata")
	return obj
}

func brief(obj map[string]any) string { return compact(content(obj)) }

// compact returns a value as JSON, cut short if it would fill the screen.
func compact(value any) string {
	text, _ := json.Marshal(value) // it came from JSON
	if runes := []rune(string(text)); len(runes) > 300 {
		return string(runes[:300]) + "..."
	}
	return string(text)
}

func withoutIndexes(path string) string {
	return strings.Join(strings.FieldsFunc(path, func(r rune) bool { return '0' <= r && r <= '9' }), "")
}
