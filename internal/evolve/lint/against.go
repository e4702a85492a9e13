package lint

import (
	"errors"
	"fmt"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/chandler-io/chandler/internal/evolve/bundle"
)

// compareWith reports what would break for users of the kinds in the old files.
func (l *linter) compareWith(oldFiles []string, current *bundle.Bundle, group string) error {
	docs, err := bundle.ReadFiles(oldFiles)
	if err != nil {
		return err
	}
	old := bundle.Load(docs, bundle.Options{Group: group})
	if len(old.Kinds) == 0 {
		return errors.Join(append(old.Problems, errors.New("--against: the files hold no valid definition or CRD to compare with"))...)
	}
	for _, problem := range old.Problems {
		l.report(severityWarning, "not compared: %v", problem)
	}
	for _, was := range old.Kinds {
		if is := successor(was, current); is != nil {
			l.compareKinds(was, is)
		} else if len(current.Problems) == 0 {
			l.report(severityError, "%s: breaking: %s is no longer defined", was.Source, was.CRD.Name)
		}
	}
	return nil
}

func successor(was *bundle.Kind, current *bundle.Bundle) *bundle.Kind {
	for _, is := range current.Kinds {
		if was.Definition != nil && is.Definition != nil && was.Definition.Name == is.Definition.Name {
			return is
		}
	}
	return current.Named(was.CRD.Name)
}

func (l *linter) compareKinds(was, is *bundle.Kind) {
	breaking := func(format string, args ...any) {
		l.report(severityError, "%s: breaking: %s %s", is.Source, was.CRD.Spec.Names.Kind, fmt.Sprintf(format, args...))
	}
	immutable := func(what, before, after string) {
		if before != after {
			breaking("changes its %s from %q to %q", what, before, after)
		}
	}
	immutable("kind", was.CRD.Spec.Names.Kind, is.CRD.Spec.Names.Kind)
	immutable("plural", was.CRD.Spec.Names.Plural, is.CRD.Spec.Names.Plural)
	immutable("scope", string(was.CRD.Spec.Scope), string(is.CRD.Spec.Scope))
	if was.Definition != nil && is.Definition != nil {
		immutable("prefix", was.Definition.Spec.Release.Prefix, is.Definition.Spec.Release.Prefix)
	}
	for _, before := range was.CRD.Spec.Versions {
		i := slices.IndexFunc(is.CRD.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return v.Name == before.Name })
		switch {
		case i < 0 && before.Storage:
			breaking("%s: removed while it is the storage version", before.Name)
		case (i < 0 || !is.CRD.Spec.Versions[i].Served) && before.Served && !before.Deprecated:
			breaking("%s: no longer served, and was not deprecated first", before.Name)
		}
		if i < 0 {
			continue
		}
		for _, c := range compareSchemas(before.Schema.OpenAPIV3Schema, is.CRD.Spec.Versions[i].Schema.OpenAPIV3Schema) {
			breaking("%s: %s: %s", before.Name, c.path, c.text)
		}
	}
}
