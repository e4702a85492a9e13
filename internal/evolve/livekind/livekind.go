// Package livekind finds a kind in a cluster by its name, whether it is an application kind or an ordinary
// CRD, and reads its objects.
package livekind

import (
	"context"
	"fmt"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/pager"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/definition"
	"github.com/chandler-io/chandler/internal/kube"
)

// Cluster holds the clients of one cluster. They have no rate limit, and print no deprecation warnings.
type Cluster struct{ *kube.Clients }

// Connect returns the clients for a cluster.
func Connect(config *rest.Config) (*Cluster, error) {
	config = rest.CopyConfig(config)
	config.WarningHandler, config.WarningHandlerWithContext = rest.NoWarnings{}, rest.NoWarnings{}
	clients, err := kube.NewClients(config)
	if err != nil {
		return nil, err
	}
	return &Cluster{clients}, nil
}

// Kind is a kind as a cluster serves it.
type Kind struct {
	// CRD is the cluster's own for an ordinary kind, and is derived from the definition for an application kind.
	CRD *apiextensionsv1.CustomResourceDefinition
	// Application is the definition in its accepted form, or nil for an ordinary kind.
	Application *definition.Kind
}

// CRD returns a CustomResourceDefinition.
func (c *Cluster) CRD(ctx context.Context, name string) (*apiextensionsv1.CustomResourceDefinition, error) {
	crd := &apiextensionsv1.CustomResourceDefinition{}
	return crd, c.Client.Get(ctx, client.ObjectKey{Name: name}, crd)
}

// Find returns the kind with the name PLURAL.GROUP, or a NotFound error.
func (c *Cluster) Find(ctx context.Context, name string, isApplication bool) (*Kind, error) {
	if !isApplication {
		crd, err := c.CRD(ctx, name)
		return &Kind{CRD: crd}, err
	}
	defs, err := c.Definitions(ctx)
	if err != nil {
		return nil, err
	}
	resource := schema.ParseGroupResource(name)
	for _, def := range defs {
		if def.Spec.Application.Plural == resource.Resource {
			kind, errs := definition.CompileAccepted(def, definition.Platform{Group: resource.Group})
			if len(errs) > 0 {
				return nil, fmt.Errorf("definition %s: %w", def.Name, errs.ToAggregate())
			}
			return &Kind{CRD: kind.CRD, Application: kind}, nil
		}
	}
	return nil, apierrors.NewNotFound(cozyv1.GroupVersion.WithResource("applicationdefinitions").GroupResource(), resource.Resource)
}

// Resource addresses the kind in its storage version if that is served, or else in the newest one that is.
func (k *Kind) Resource() (schema.GroupVersionResource, error) {
	var served []string
	for _, v := range k.CRD.Spec.Versions {
		if v.Served && v.Storage {
			served = []string{v.Name}
			break
		}
		if v.Served {
			served = append(served, v.Name)
		}
	}
	if len(served) == 0 {
		return schema.GroupVersionResource{}, fmt.Errorf("%s serves no version", k.CRD.Name)
	}
	newest := slices.MaxFunc(served, version.CompareKubeAwareVersionStrings)
	return schema.GroupVersionResource{Group: k.CRD.Spec.Group, Version: newest, Resource: k.CRD.Spec.Names.Plural}, nil
}

// Each visits the kind's objects in all namespaces, reading them a page at a time.
func (c *Cluster) Each(ctx context.Context, kind *Kind, visit func(*unstructured.Unstructured) error) error {
	resource, err := kind.Resource()
	if err != nil {
		return err
	}
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return c.Dynamic.Resource(resource).List(ctx, options)
	})
	pages.PageBufferSize = 1
	return pages.EachListItem(ctx, metav1.ListOptions{}, func(obj runtime.Object) error { return visit(obj.(*unstructured.Unstructured)) })
}
