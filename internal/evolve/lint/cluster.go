package lint

import (
	"context"
	"fmt"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/definition"
	"github.com/chandler-io/chandler/internal/evolve/bundle"
	"github.com/chandler-io/chandler/internal/evolve/livekind"
)

type cluster struct {
	*livekind.Cluster
	appsGroup string
	// borrowed holds the kinds that have been looked up for objects, and nil for those that the cluster lacks.
	borrowed map[runtimeschema.GroupKind]*bundle.Kind
}

func connect(config *rest.Config, appsGroup string) (*cluster, error) {
	c, err := livekind.Connect(config)
	return &cluster{Cluster: c, appsGroup: appsGroup, borrowed: map[runtimeschema.GroupKind]*bundle.Kind{}}, err
}

// checkByCluster checks an object whose kind no file defines, and reports whether a cluster has that kind.
func (l *linter) checkByCluster(ctx context.Context, obj bundle.Object) bool {
	written := obj.GroupVersionKind().GroupKind()
	if l.live == nil || written.Group == "" {
		return false
	}
	kind, known := l.live.borrowed[written]
	if !known {
		if found, err := l.live.FindKind(ctx, written, l.live.appsGroup); err == nil && found.CRD.Spec.Group == written.Group {
			kind = bundle.Borrowed(found.CRD, found.Application)
		}
		l.live.borrowed[written] = kind
	}
	switch {
	case kind == nil:
		return false
	case kind.CRD.Spec.Names.Kind != written.Kind:
		l.report(severityError, "%s: kind: a manifest must spell %s as %s", obj.Source, written.Kind, kind.CRD.Spec.Names.Kind)
	default:
		l.checkObject(ctx, kind, obj)
	}
	return true
}

// checkConversionOwner warns of a CRD whose spec.conversion both its manifest and the controller would write.
func (l *linter) checkConversionOwner(ctx context.Context, kind *bundle.Kind) {
	if !kind.SetsConversion {
		return
	}
	hasPolicy := kind.Rules != nil || (l.live != nil && l.live.Client.Get(ctx, client.ObjectKey{Name: kind.CRD.Name}, &chandlerv1.ConversionPolicy{}) == nil)
	if hasPolicy {
		l.report(severityWarning, "%s: spec.conversion: Chandler writes this for %s, which has a ConversionPolicy, so applying the file again "+
			"would be refused or would undo that; remove it from the file", kind.Source, kind.CRD.Name)
	}
}

// checkClashes reports what the cluster's definitions would make it refuse in one from the files.
func (l *linter) checkClashes(ctx context.Context, c *cluster, kind *bundle.Kind) error {
	others, err := c.Definitions(ctx)
	for _, other := range others {
		if other.Name == kind.Definition.Name {
			l.compareIdentity(kind, other)
			continue
		}
		for _, clash := range definition.Conflicts(kind.Definition, other) {
			l.report(severityError, "%s: %v in the cluster", kind.Source, clash)
		}
	}
	return err
}

func (l *linter) compareIdentity(kind *bundle.Kind, live *cozyv1.ApplicationDefinition) {
	was, is := live.Spec, kind.Definition.Spec
	immutable := func(path, before, after string) {
		if before != after {
			l.report(severityError, "%s: %s: cannot change from %q, which it is in the cluster", kind.Source, path, before)
		}
	}
	immutable("spec.application.kind", was.Application.Kind, is.Application.Kind)
	immutable("spec.application.plural", was.Application.Plural, is.Application.Plural)
	immutable("spec.release.prefix", was.Release.Prefix, is.Release.Prefix)
}

func (c *cluster) crdFinder(ctx context.Context) func(string) (*apiextensionsv1.CustomResourceDefinition, error) {
	return func(name string) (*apiextensionsv1.CustomResourceDefinition, error) { return c.CRD(ctx, name) }
}

// checkLive checks the cluster's objects of a kind, in the form nearest to how they are stored.
func (l *linter) checkLive(ctx context.Context, c *cluster, kind *bundle.Kind) error {
	if kind.Definition != nil {
		if err := l.checkClashes(ctx, c, kind); err != nil {
			return fmt.Errorf("reading the cluster's definitions: %w", err)
		}
	}
	live, err := c.Find(ctx, kind.CRD.Name, kind.Definition != nil)
	if apierrors.IsNotFound(err) {
		return nil
	}
	if err == nil {
		removal := newRemoval(live, kind)
		l.checkRemoval(removal)
		err = c.Each(ctx, live, func(obj *unstructured.Unstructured) error {
			if kind.Definition != nil {
				delete(obj.Object, "status") // it is the server's own, and a newer server's has more fields
			}
			l.checkObject(ctx, kind, bundle.Object{Unstructured: *obj, Source: "cluster"})
			l.checkKept(removal, obj)
			return nil
		})
	}
	if err != nil {
		return fmt.Errorf("reading %s: %w", kind.CRD.Name, err)
	}
	return nil
}
