// Package lint checks definitions, CRDs and conversion policies before they reach a cluster.
package lint

import (
	"context"
	"fmt"
	"io"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"k8s.io/client-go/rest"

	"github.com/chandler-io/chandler/internal/conversion"
	"github.com/chandler-io/chandler/internal/evolve/bundle"
)

// Options say what to check.
type Options struct {
	// Files hold kinds, and objects to try their rules on.
	Files []string
	// Against holds the earlier form of the kinds.
	Against []string
	// Cluster, if set, supplies its objects, and the CRDs that the files leave out.
	Cluster *rest.Config
	// Strict makes a warning fail the run.
	Strict bool
	// Group is the API group of application kinds.
	Group string
	// CheckChart, if set, is run on the one definition that the files must then hold.
	CheckChart ChartCheck
}

type severity string

const (
	severityError   severity = "error"
	severityWarning severity = "warning"
)

// linter prints findings as they come, and counts them.
type linter struct {
	out     io.Writer
	found   map[severity]int
	objects int
	// live is nil unless a cluster is to be read.
	live *cluster
}

func (l *linter) report(level severity, format string, args ...any) {
	l.found[level]++
	fmt.Fprintf(l.out, "%s: %s\n", level, fmt.Sprintf(format, args...))
}

// Run prints a line for each finding, then a summary. It returns an error if the files do not pass.
func Run(ctx context.Context, options Options, out io.Writer) error {
	l := &linter{out: out, found: map[severity]int{}}
	kinds, err := l.run(ctx, options)
	if err != nil {
		return err
	}
	summary := fmt.Sprintf("checked %s and %s: %s, %s", count(kinds, "kind"), count(l.objects, "object"),
		count(l.found[severityError], "error"), count(l.found[severityWarning], "warning"))
	if l.found[severityError] > 0 || options.Strict && l.found[severityWarning] > 0 {
		return fmt.Errorf("%s", summary)
	}
	_, err = fmt.Fprintln(out, summary)
	return err
}

func (l *linter) run(ctx context.Context, options Options) (kinds int, err error) {
	docs, err := bundle.ReadFiles(options.Files)
	if err != nil {
		return 0, err
	}
	reading := bundle.Options{Group: options.Group}
	if options.Cluster != nil {
		if l.live, err = connect(options.Cluster, options.Group); err != nil {
			return 0, err
		}
		reading.FindCRD = l.live.crdFinder(ctx)
	}
	b := bundle.Load(docs, reading)
	l.checkBundle(ctx, b)
	if err := l.checkChart(ctx, b, options.CheckChart); err != nil {
		return 0, err
	}
	if len(options.Against) > 0 {
		if err := l.compareWith(options.Against, b, options.Group); err != nil {
			return 0, err
		}
	}
	for _, kind := range b.Kinds {
		if l.live != nil {
			if err := l.checkLive(ctx, l.live, kind); err != nil {
				return 0, err
			}
		}
	}
	return len(b.Kinds), ctx.Err()
}

func (l *linter) checkBundle(ctx context.Context, b *bundle.Bundle) {
	for _, problem := range b.Problems {
		l.report(severityError, "%v", problem)
	}
	if len(b.Kinds)+len(b.Problems) == 0 && (l.live == nil || len(b.Objects) == 0) {
		l.report(severityError, "the files hold no ApplicationDefinition, CustomResourceDefinition or ConversionPolicy")
	}
	for _, kind := range b.Kinds {
		l.checkConversion(ctx, kind)
		l.checkDefaults(kind)
		l.checkConversionOwner(ctx, kind)
		l.checkDefinition(ctx, kind)
	}
	for _, obj := range b.Objects {
		if kind := b.KindOf(obj.GroupVersionKind().GroupKind()); kind != nil {
			l.checkObject(ctx, kind, obj)
		} else if len(b.Problems) == 0 && obj.GroupVersionKind().Group != sourcev1.GroupVersion.Group && !l.checkByCluster(ctx, obj) { // a definition comes with its source
			l.report(severityWarning, "%s: %s is not checked: no file defines that kind in %s",
				obj.Source, conversion.Describe(obj.Object), obj.GetAPIVersion())
		}
	}
}

// checkObject validates an object, and converts it to each version that it can be asked for in.
func (l *linter) checkObject(ctx context.Context, kind *bundle.Kind, obj bundle.Object) {
	l.objects++
	name, own := conversion.Describe(obj.Object), obj.GroupVersionKind().Version
	schema, err := kind.Schema(own)
	if err != nil {
		l.report(severityError, "%s: %s: %v", obj.Source, name, err)
		return
	}
	kind.SpellQuantities(own, obj.Object)
	if errs := schema.Validate(ctx, obj.Object); len(errs) > 0 {
		l.report(severityError, "%s: %s is invalid: %v", obj.Source, name, errs.ToAggregate())
		return
	}
	for _, version := range kind.CRD.Spec.Versions {
		if kind.Converter == nil || version.Name == own || !version.Served && !version.Storage {
			continue
		}
		out, err := kind.Converter.Convert(schema.WithDefaults(obj.Object), version.Name)
		if err != nil {
			l.report(severityError, "%s: %v", obj.Source, err)
		} else if err := validate(ctx, kind, version.Name, out); err != nil {
			level := severityWarning
			if version.Storage {
				level = severityError
			}
			l.report(level, "%s: %s would be invalid in %s: %v", obj.Source, name, version.Name, err)
		}
	}
}

func validate(ctx context.Context, kind *bundle.Kind, version string, obj map[string]any) error {
	schema, err := kind.Schema(version)
	if err != nil {
		return err
	}
	return schema.Validate(ctx, obj).ToAggregate()
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
