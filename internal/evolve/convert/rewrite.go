// Package convert converts the objects in manifest files to another version, without a cluster.
package convert

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/chandler-io/chandler/internal/conversion"
	"github.com/chandler-io/chandler/internal/evolve/bundle"
	"github.com/chandler-io/chandler/internal/kube/manifest"
)

// Options say what to convert.
type Options struct {
	// Files hold the objects. Rules hold definitions, or CRDs with their policies; so may Files.
	Files, Rules []string
	// To is a version, with or without its group.
	To string
	// Group is the API group of application kinds.
	Group string
}

// Run prints the documents of the files as YAML, with the objects of known kinds converted. If any of them
// cannot be, it prints none. Remarks go to notes.
func Run(ctx context.Context, options Options, out, notes io.Writer) error {
	docs, kinds, err := load(options)
	if err != nil {
		return err
	}
	c := &converter{kinds: kinds, notes: notes, to: strings.ToLower(options.To)}
	if group, version, ok := strings.Cut(c.to, "/"); ok {
		c.group, c.to = group, version
	}
	var texts [][]byte
	var errs []error
	for _, doc := range docs {
		if text, err := c.document(ctx, doc); err != nil {
			errs = append(errs, err)
		} else {
			texts = append(texts, text)
		}
	}
	if len(errs) > 0 {
		return errors.Join(errs...)
	}
	if c.matched == 0 {
		return errors.New("no object is of a known kind: give its definition, or its CRD and ConversionPolicy, with --rules")
	}
	_, err = out.Write(bytes.Join(texts, []byte("---\n")))
	return err
}

func load(options Options) ([]manifest.Document, *bundle.Bundle, error) {
	docs, err := bundle.ReadFiles(options.Files)
	if err != nil {
		return nil, nil, err
	}
	rules, err := bundle.ReadFiles(slices.DeleteFunc(slices.Clone(options.Rules), func(path string) bool {
		return slices.Contains(options.Files, path)
	}))
	if err != nil {
		return nil, nil, err
	}
	// A file can also be in both by way of its folder.
	rules = slices.DeleteFunc(rules, func(rule manifest.Document) bool {
		return slices.ContainsFunc(docs, func(doc manifest.Document) bool { return filepath.Clean(doc.Source) == filepath.Clean(rule.Source) })
	})
	kinds := bundle.Load(slices.Concat(rules, docs), bundle.Options{Group: options.Group})
	return docs, kinds, errors.Join(kinds.Problems...)
}

type converter struct {
	kinds *bundle.Bundle
	// group, if set, limits conversion to its kinds.
	group, to string
	notes     io.Writer
	matched   int
}

func (c *converter) document(ctx context.Context, doc manifest.Document) ([]byte, error) {
	obj, err := bundle.Decode(doc)
	if err != nil {
		return nil, err
	}
	kind := c.kinds.KindOf(obj.GroupVersionKind().GroupKind())
	if kind != nil && (c.group == "" || c.group == kind.CRD.Spec.Group) {
		c.matched++
		if obj.Object, err = c.object(ctx, kind, obj); err != nil {
			return nil, fmt.Errorf("%s: %w", doc.Source, err)
		}
	} else {
		c.note(obj, "is left as it is")
	}
	return yaml.Marshal(obj.Object)
}

func (c *converter) note(obj bundle.Object, text string) {
	fmt.Fprintf(c.notes, "note: %s: %s %s\n", obj.Source, conversion.Describe(obj.Object), text)
}

func (c *converter) object(ctx context.Context, kind *bundle.Kind, obj bundle.Object) (map[string]any, error) {
	if kind.Converter == nil {
		return nil, fmt.Errorf("%s converts by a webhook, and no rules for it were given", kind.CRD.Name)
	}
	source, err := kind.Schema(obj.GroupVersionKind().Version)
	if err != nil {
		return nil, err
	}
	target, err := kind.Schema(c.to)
	if err != nil {
		return nil, err
	}
	if errs := source.Validate(ctx, obj.Object); len(errs) > 0 {
		return nil, fmt.Errorf("%s is invalid: %w", conversion.Describe(obj.Object), errs.ToAggregate())
	}
	// The cluster would apply the old version's defaults first. They are spelled out only if the new ones differ.
	out, err := kind.Converter.Convert(source.WithDefaults(obj.Object), c.to)
	if err != nil {
		return nil, err
	}
	if brief, err := kind.Converter.Convert(obj.Object, c.to); err == nil && sameContent(target.WithDefaults(brief), target.WithDefaults(out)) {
		out = brief
	} else {
		c.note(obj, "has its old defaults written out, since "+c.to+" would give it others")
	}
	if errs := target.Validate(ctx, out); len(errs) > 0 {
		return nil, fmt.Errorf("%s would be invalid in %s: %w", conversion.Describe(obj.Object), c.to, errs.ToAggregate())
	}
	if _, kept := (&unstructured.Unstructured{Object: out}).GetAnnotations()[conversion.KeptAnnotation]; kept {
		c.note(obj, "has values that "+c.to+" cannot hold; they are in the annotation "+conversion.KeptAnnotation)
	}
	return out, nil
}

// sameContent compares two objects apart from their metadata, which it removes.
func sameContent(a, b map[string]any) bool {
	delete(a, "metadata")
	delete(b, "metadata")
	return reflect.DeepEqual(a, b)
}
