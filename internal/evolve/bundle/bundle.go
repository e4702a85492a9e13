// Package bundle sorts the documents of users' files into kinds, with their conversions, and other objects.
package bundle

import (
	"cmp"
	"fmt"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/conversion"
	"github.com/chandler-io/chandler/internal/definition"
	"github.com/chandler-io/chandler/internal/kube/appkind"
	"github.com/chandler-io/chandler/internal/kube/manifest"
)

// Bundle is the content of some files.
type Bundle struct {
	// Kinds are the valid definitions and CRDs.
	Kinds []*Kind
	// Objects are the documents that define no kind.
	Objects []Object
	// Problems name each fault with its file and field.
	Problems []error

	options  Options
	policies []policy
	// refused names the CRDs that have problems of their own.
	refused []string
}

// Object is a document and where it came from.
type Object struct {
	unstructured.Unstructured
	Source string
}

// Options say how to read a bundle.
type Options struct {
	// Group is the API group of application kinds.
	Group string
	// FindCRD, if set, looks up the CRD of a policy that comes without it.
	FindCRD func(name string) (*apiextensionsv1.CustomResourceDefinition, error)
}

type policy struct {
	chandlerv1.ConversionPolicy
	source string
}

// ReadFiles returns the documents of all files and folders. A file that is named and holds none is an error.
func ReadFiles(paths []string) ([]manifest.Document, error) {
	files, err := manifest.Expand(paths)
	if err != nil {
		return nil, err
	}
	var all []manifest.Document
	for _, path := range files {
		docs, err := manifest.ReadFile(path)
		if err != nil {
			return nil, err
		}
		if len(docs) == 0 && slices.Contains(paths, path) {
			return nil, fmt.Errorf("%s: the file is empty", path)
		}
		all = append(all, docs...)
	}
	return all, nil
}

// Load validates and compiles the definitions, CRDs and policies among docs.
func Load(docs []manifest.Document, options Options) *Bundle {
	b := &Bundle{options: options}
	for _, doc := range docs {
		if err := b.add(doc); err != nil {
			b.Problems = append(b.Problems, err)
		}
	}
	for _, p := range b.policies {
		b.applyPolicy(p)
	}
	b.Objects = slices.DeleteFunc(b.Objects, b.refuseMisspelt)
	return b
}

// ownKinds are those that a bundle reads as more than objects.
var ownKinds = []schema.GroupVersionKind{
	cozyv1.GroupVersion.WithKind("ApplicationDefinition"), chandlerv1.GroupVersion.WithKind("ConversionPolicy"),
	apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition"),
}

// refuseMisspelt notes an object whose kind is a known one's other name, such as its plural. It would pass unchecked
// here, and the cluster would refuse it.
func (b *Bundle) refuseMisspelt(obj Object) bool {
	var known []appkind.Kind
	for _, own := range ownKinds {
		known = append(known, appkind.Kind{Name: own.Kind, Resource: own.GroupVersion().WithResource("")})
	}
	for _, k := range b.Kinds {
		known = append(known, appkind.FromNames(k.CRD.Spec.Names, k.CRD.Spec.Group))
	}
	written := obj.GroupVersionKind()
	for _, kind := range known {
		if b.KindOf(written.GroupKind()) == nil && kind.Name != written.Kind && kind.Resource.Group == written.Group && kind.IsCalled(written.Kind) {
			b.Problems = append(b.Problems, fmt.Errorf("%s: kind: a manifest must spell %s as %s", obj.Source, written.Kind, kind.Name))
			return true
		}
	}
	return false
}

// Borrowed returns a kind that a cluster has, to check objects with. application is nil for an ordinary CRD.
func Borrowed(crd *apiextensionsv1.CustomResourceDefinition, application *definition.Kind) *Kind {
	k := newKind("cluster", crd)
	if application != nil {
		k.Definition, k.compiled = application.Definition, application
		k.Converter = cmp.Or(application.Converter, k.Converter)
	}
	return k
}

// KindOf returns the kind of an object, or nil if the bundle does not define it.
func (b *Bundle) KindOf(kind schema.GroupKind) *Kind {
	for _, k := range b.Kinds {
		if k.CRD.Spec.Group == kind.Group && k.CRD.Spec.Names.Kind == kind.Kind {
			return k
		}
	}
	return nil
}

// Named returns the kind with the name PLURAL.GROUP, or nil.
func (b *Bundle) Named(name string) *Kind {
	for _, k := range b.Kinds {
		if k.CRD.Name == name {
			return k
		}
	}
	return nil
}

func (b *Bundle) report(source string, errs field.ErrorList) {
	for _, err := range errs {
		b.Problems = append(b.Problems, fmt.Errorf("%s: %w", source, err))
	}
}

func (b *Bundle) add(doc manifest.Document) error {
	switch doc.GroupVersionKind() {
	case cozyv1.GroupVersion.WithKind("ApplicationDefinition"):
		def := &cozyv1.ApplicationDefinition{}
		if err := doc.Decode(def); err != nil {
			return err
		}
		b.addDefinition(doc.Source, def)
	case apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition"):
		crd := &apiextensionsv1.CustomResourceDefinition{}
		if err := doc.Decode(crd); err != nil {
			return err
		}
		b.addCRD(doc.Source, crd)
	case chandlerv1.GroupVersion.WithKind("ConversionPolicy"):
		p := policy{source: doc.Source}
		if err := doc.Decode(&p.ConversionPolicy); err != nil {
			return err
		}
		b.policies = append(b.policies, p)
	default:
		return b.addOther(doc)
	}
	return nil
}

func (b *Bundle) addOther(doc manifest.Document) error {
	obj, err := Decode(doc)
	if err == nil {
		b.Objects = append(b.Objects, obj)
		return nil
	}
	if _, isConfig := obj.Object["resources"]; !isConfig || doc.Kind != "" {
		return err
	}
	defs, err := definition.FromConfig([]manifest.Document{doc})
	for _, def := range defs {
		b.addDefinition(doc.Source, def)
	}
	return err
}

// Decode reads a document as a Kubernetes object of any kind.
func Decode(doc manifest.Document) (Object, error) {
	obj := Object{Source: doc.Source}
	if doc.Decode(&obj.Object) != nil || doc.APIVersion == "" || doc.Kind == "" {
		return obj, fmt.Errorf("%s: not a Kubernetes object: it needs apiVersion and kind, and each key once", doc.Source)
	}
	return obj, nil
}

func (b *Bundle) addDefinition(source string, def *cozyv1.ApplicationDefinition) {
	compiled, errs := definition.Compile(def, definition.Platform{Group: b.options.Group})
	errs = append(errs, validateName(def.Name)...)
	for _, earlier := range b.Kinds {
		if earlier.Definition != nil {
			errs = append(errs, definition.Conflicts(def, earlier.Definition)...)
		}
	}
	if b.report(source, errs); len(errs) > 0 {
		return
	}
	k := newKind(source, compiled.CRD)
	k.Definition, k.compiled = def, compiled
	if compiled.Converter != nil {
		k.Converter, k.Rules = compiled.Converter, def.Spec.Application.Conversion.Rules
	}
	b.Kinds = append(b.Kinds, k)
}

func (b *Bundle) addCRD(source string, crd *apiextensionsv1.CustomResourceDefinition) {
	setsConversion := crd.Spec.Conversion != nil // validation gives it a default
	errs := validateCRD(crd)
	if b.Named(crd.Name) != nil {
		errs = append(errs, field.Duplicate(field.NewPath("metadata", "name"), crd.Name))
	}
	if b.report(source, errs); len(errs) > 0 {
		b.refused = append(b.refused, crd.Name)
		return
	}
	k := newKind(source, crd)
	k.SetsConversion = setsConversion
	b.Kinds = append(b.Kinds, k)
}

func (b *Bundle) applyPolicy(p policy) {
	k, errs := b.target(p)
	if k != nil {
		path := field.NewPath("spec", "rules")
		k.Rules = p.Spec.Rules
		if k.Converter, errs = conversion.Compile(k.Rules, conversion.VersionsOf(k.CRD), path); len(k.Rules) == 0 {
			errs = append(errs, field.Required(path, "a policy needs at least one rule"))
		}
	}
	b.report(p.source, errs)
}

// target returns the kind that a policy is for. It returns neither kind nor error if the CRD has been refused.
func (b *Bundle) target(p policy) (*Kind, field.ErrorList) {
	name := field.NewPath("metadata", "name")
	switch k := b.Named(p.Name); {
	case k != nil && k.Definition != nil:
		return nil, field.ErrorList{field.Invalid(name, p.Name, "is an application kind, whose rules go in its definition")}
	case k != nil && k.Rules != nil:
		return nil, field.ErrorList{field.Duplicate(name, p.Name)}
	case k != nil || slices.Contains(b.refused, p.Name):
		return k, nil
	case b.options.FindCRD == nil:
		return nil, field.ErrorList{field.Invalid(name, p.Name, "none of the files holds a CustomResourceDefinition of this name")}
	}
	crd, err := b.options.FindCRD(p.Name)
	if err != nil {
		return nil, field.ErrorList{field.Invalid(name, p.Name, err.Error())}
	}
	b.Kinds = append(b.Kinds, newKind(p.source, crd))
	return b.Named(p.Name), nil
}
