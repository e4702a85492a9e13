package livekind

import (
	"context"
	"fmt"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/definition"
	"github.com/chandler-io/chandler/internal/kube"
	"github.com/chandler-io/chandler/internal/kube/appkind"
)

// Definitions returns the accepted form of each of the cluster's definitions.
func (c *Cluster) Definitions(ctx context.Context) (served []*cozyv1.ApplicationDefinition, _ error) {
	var defs cozyv1.ApplicationDefinitionList
	if err := c.Client.List(ctx, &defs); err != nil && !meta.IsNoMatchError(err) {
		return nil, err
	}
	for i := range defs.Items {
		if def := defs.Items[i].Served(); def != nil {
			served = append(served, def)
		}
	}
	return served, nil
}

// Resolve returns PLURAL.GROUP for any name that kubectl takes. An application kind goes before a CRD.
func (c *Cluster) Resolve(ctx context.Context, name, appsGroup string) (string, error) {
	// Someone who gives a CRD's own name needs no right to list anything.
	if _, err := c.CRD(ctx, name); err == nil {
		return name, nil
	}
	defs, err := c.Definitions(ctx)
	if err != nil {
		return "", err
	}
	for _, def := range defs {
		if kind := appkind.FromNames(definition.Names(def), appsGroup); kind.IsCalled(name) {
			return kind.Resource.GroupResource().String(), nil
		}
	}
	var matches []string
	_, err = kube.List(ctx, c.Client, &apiextensionsv1.CustomResourceDefinitionList{}, func(crd *apiextensionsv1.CustomResourceDefinition) {
		if appkind.FromNames(crd.Spec.Names, crd.Spec.Group).IsCalled(name) {
			matches = append(matches, crd.Name)
		}
	})
	switch {
	case err != nil:
		return "", err
	case len(matches) == 0:
		return "", fmt.Errorf("the cluster has no application kind or CRD named %s", name)
	case len(matches) > 1:
		return "", fmt.Errorf("%s can mean %s; give one of those", name, strings.Join(matches, " or "))
	}
	return matches[0], nil
}

// FindKind is Find for the kind of an object.
func (c *Cluster) FindKind(ctx context.Context, kind schema.GroupKind, appsGroup string) (*Kind, error) {
	name, err := c.Resolve(ctx, kind.String(), appsGroup)
	if err != nil {
		return nil, err
	}
	return c.Find(ctx, name, schema.ParseGroupResource(name).Group == appsGroup)
}
