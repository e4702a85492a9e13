package lint

import (
	"context"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/definition"
	"github.com/chandler-io/chandler/internal/evolve/bundle"
	"github.com/chandler-io/chandler/internal/values"
)

// ChartCheck compares a definition with its chart, and returns a line for each finding.
type ChartCheck func(context.Context, *cozyv1.ApplicationDefinition) (errs, warnings []string, err error)

func (l *linter) checkChart(ctx context.Context, b *bundle.Bundle, check ChartCheck) error {
	kinds := slices.DeleteFunc(slices.Clone(b.Kinds), func(k *bundle.Kind) bool { return k.Definition == nil })
	switch {
	case check == nil || len(b.Problems) > 0:
		return nil
	case len(kinds) != 1:
		return errors.New("--chart is the chart of one definition, and the files hold " + count(len(kinds), "definition"))
	}
	errs, warnings, err := check(ctx, kinds[0].Definition)
	for _, finding := range errs {
		l.report(severityError, "%s: %s", kinds[0].Source, finding)
	}
	for _, finding := range warnings {
		l.report(severityWarning, "%s: %s", kinds[0].Source, finding)
	}
	return err
}

// checkDefinition finds what a cluster accepts in a definition, and what then does not work as it reads.
func (l *linter) checkDefinition(ctx context.Context, kind *bundle.Kind) {
	compiled := kind.Compiled()
	if compiled == nil {
		return
	}
	def := kind.Definition
	l.checkNameRule(ctx, kind, compiled)
	l.checkReserves(ctx, kind, compiled)
	if def.Annotations[cozyv1.DisableWaitAnnotation] == "true" && (def.Spec.Release.WaitStrategy != "" || len(def.Spec.Release.HealthCheckExprs) > 0) {
		l.report(severityWarning, `%s: spec.release says how Flux waits, and %s: "true" says that it does not`, kind.Source, cozyv1.DisableWaitAnnotation)
	}
	for _, version := range kind.CRD.Spec.Versions {
		spec := version.Schema.OpenAPIV3Schema.Properties["spec"]
		for _, path := range skippableRules(values.Path{"spec"}, spec, false) {
			if slices.ContainsFunc(compiled.FixedPaths, path[1:].Within) {
				continue
			}
			l.report(severityWarning, "%s: %s in %s has a rule on oldSelf, which does not run when the value is set or removed; "+
				"require the value, give it a default, or move the rule up to spec", kind.Source, path, version.Name)
		}
	}
}

// skippableRules returns the fields that have transition rules although they may be absent.
func skippableRules(at values.Path, s apiextensionsv1.JSONSchemaProps, mayBeAbsent bool) (paths []values.Path) {
	skipped := func(rule apiextensionsv1.ValidationRule) bool {
		return strings.Contains(rule.Rule, "oldSelf") && (rule.OptionalOldSelf == nil || !*rule.OptionalOldSelf)
	}
	if mayBeAbsent && slices.ContainsFunc(s.XValidations, skipped) {
		paths = append(paths, at)
	}
	for _, key := range slices.Sorted(maps.Keys(s.Properties)) {
		field := s.Properties[key]
		// A rule above that names the field is taken to see to this.
		if slices.ContainsFunc(s.XValidations, func(rule apiextensionsv1.ValidationRule) bool { return strings.Contains(rule.Rule, "oldSelf."+key) }) {
			continue
		}
		optional := field.Nullable || (field.Default == nil && !slices.Contains(s.Required, key))
		paths = append(paths, skippableRules(at.Child(key), field, mayBeAbsent || optional)...)
	}
	return paths
}

// emptyOrder returns the fields at which an order with a name and an empty spec is refused.
func emptyOrder(ctx context.Context, kind *bundle.Kind, compiled *definition.Kind, name string) (fields []string) {
	schema, err := kind.Schema(compiled.StorageVersion)
	if err != nil {
		return []string{"spec"}
	}
	for _, err := range schema.Validate(ctx, values.Tree{"metadata": values.Tree{"name": name}, "spec": values.Tree{}}) {
		fields = append(fields, err.Field)
	}
	return fields
}

func (l *linter) checkNameRule(ctx context.Context, kind *bundle.Kind, compiled *definition.Kind) {
	// Only a rule on the length alone can be judged by a made-up name.
	if check := kind.Definition.Spec.Application.NameRule; check == nil || !lengthRule.MatchString(check.Rule) {
		return
	}
	if slices.Contains(emptyOrder(ctx, kind, compiled, "a"), "metadata.name") {
		l.report(severityWarning, "%s: spec.application.nameRule allows no name at all", kind.Source)
	}
}

var lengthRule = regexp.MustCompile(`^(size\(self\)|self\.size\(\)) *<=? *-?[0-9]+$`)

func (l *linter) checkReserves(ctx context.Context, kind *bundle.Kind, compiled *definition.Kind) {
	if compiled.Reserves == nil {
		return
	}
	spec := kind.Definition.Spec
	for i, item := range spec.Reserves {
		// With no monitors here, the chart has its own.
		if len(spec.Workloads) > 0 && !slices.ContainsFunc(spec.Workloads, func(w cozyv1.WorkloadTemplate) bool { return w.Type == item.Type }) {
			l.report(severityWarning, "%s: spec.reserves[%d].type: spec.workloads has no monitor of type %q", kind.Source, i, item.Type)
		}
	}
	if slices.ContainsFunc(emptyOrder(ctx, kind, compiled, "a"), func(field string) bool { return strings.HasPrefix(field, "spec") }) {
		return
	}
	if _, err := compiled.Reserves.Evaluate(values.Tree{}); err != nil {
		l.report(severityWarning, "%s: an order with an empty spec gets no price and no check of its quota: %v; "+
			"the chart's defaults are not in the spec, so write self.?size.orValue('1Gi')", kind.Source, err)
	}
}
