// Package directory knows which kinds and namespaces exist. It is the only part of the console that
// reads with the console's own account, and it reads nothing else.
package directory

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/kube"
	"github.com/chandler-io/chandler/internal/rollout"
)

// Namespace is a place where applications may be.
type Namespace struct {
	Name   string
	Tenant bool
	// Ancestors are the tenants above it, the root first.
	Ancestors []string
	// SuspendedFrom is set while it is suspended. Only those with rights in that namespace may write in this one.
	SuspendedFrom string

	labels labels.Set
}

// NamespaceOf reads a namespace's labels.
func NamespaceOf(name string, set labels.Set) Namespace {
	return Namespace{
		Name: name, Tenant: cozyv1.IsTenant(name, set), Ancestors: cozyv1.Ancestors(name, set),
		SuspendedFrom: set[cozyv1.SuspendedFromLabel], labels: set,
	}
}

// Rollout is that of one definition.
type Rollout struct {
	rollout.Progress
	Definition string
	// Kind is nil if the definition has never been served.
	Kind *Kind
}

// Directory follows the cluster's definitions and namespaces.
type Directory struct {
	// A cache is nil if the account may not list its resource.
	definitions, namespaces cache.Store
	published               *published
}

// entry is all that is kept of an object.
type entry struct {
	metav1.ObjectMeta
	kind      *Kind
	progress  rollout.Progress
	namespace Namespace
}

// Start returns once the directory is filled, and keeps it current until ctx ends. If lenient, it makes
// do with an account that may not list definitions or namespaces, such as a tenant's own.
func Start(ctx context.Context, config *rest.Config, group string, lenient bool) (*Directory, error) {
	clients, err := kube.NewClients(config)
	if err != nil {
		return nil, err
	}
	d := &Directory{}
	d.definitions, err = follow(ctx, clients.Dynamic, cozyv1.GroupVersion.WithResource("applicationdefinitions"), func(u *unstructured.Unstructured, e *entry) {
		var def cozyv1.ApplicationDefinition
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, &def); err != nil {
			klog.ErrorS(err, "Leaving out a definition that cannot be read", "name", u.GetName())
			return
		}
		e.kind, e.progress = fromDefinition(&def, group), rollout.ProgressOf(&def)
	})
	if lenient && apierrors.IsForbidden(err) {
		d.published, err = &published{group: group, client: clients.Discovery}, nil
	}
	if apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("is Chandler installed in this cluster? %w", err)
	} else if err != nil {
		return nil, err
	}
	d.namespaces, err = follow(ctx, clients.Dynamic, schema.GroupVersionResource{Version: "v1", Resource: "namespaces"}, func(u *unstructured.Unstructured, e *entry) {
		e.namespace = NamespaceOf(e.Name, u.GetLabels())
	})
	if err != nil && (!lenient || !apierrors.IsForbidden(err)) {
		return nil, err
	}
	return d, nil
}

func follow(ctx context.Context, client dynamic.Interface, resource schema.GroupVersionResource, keep func(*unstructured.Unstructured, *entry)) (cache.Store, error) {
	objects := client.Resource(resource)
	// List once first: an informer would retry a Forbidden error for ever.
	if _, err := objects.List(ctx, metav1.ListOptions{Limit: 1}); err != nil {
		return nil, fmt.Errorf("listing %s: %w", resource.Resource, err)
	}
	store, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: &cache.ListWatch{
			ListWithContextFunc:  func(ctx context.Context, o metav1.ListOptions) (runtime.Object, error) { return objects.List(ctx, o) },
			WatchFuncWithContext: func(ctx context.Context, o metav1.ListOptions) (watch.Interface, error) { return objects.Watch(ctx, o) },
		},
		ObjectType: &unstructured.Unstructured{},
		Handler:    cache.ResourceEventHandlerFuncs{},
		Transform: func(object any) (any, error) {
			u, ok := object.(*unstructured.Unstructured)
			if !ok {
				return object, nil
			}
			e := &entry{ObjectMeta: metav1.ObjectMeta{Name: u.GetName(), ResourceVersion: u.GetResourceVersion()}}
			keep(u, e)
			return e, nil
		},
	})
	go informer.RunWithContext(ctx)
	if !cache.WaitForCacheSync(ctx.Done(), informer.HasSynced) {
		return nil, ctx.Err()
	}
	return store, nil
}

// Kinds returns the application kinds in the catalog's order. The caller may change the slice.
func (d *Directory) Kinds(ctx context.Context) ([]*Kind, error) {
	if d.definitions == nil {
		return d.published.get(ctx)
	}
	var kinds []*Kind
	for _, object := range d.definitions.List() {
		if kind := object.(*entry).kind; kind != nil {
			kinds = append(kinds, kind)
		}
	}
	sortKinds(kinds)
	return kinds, nil
}

// Rollouts returns those of all definitions, by name. They are for users who may list definitions.
func (d *Directory) Rollouts() (all []Rollout) {
	if d.definitions == nil {
		return nil
	}
	for _, object := range d.definitions.List() {
		e := object.(*entry)
		all = append(all, Rollout{Progress: e.progress, Definition: e.Name, Kind: e.kind})
	}
	slices.SortFunc(all, func(a, b Rollout) int { return cmp.Compare(a.Definition, b.Definition) })
	return all
}

// Namespace returns one namespace, if it is known to exist.
func (d *Directory) Namespace(name string) (Namespace, bool) {
	if d.namespaces == nil {
		return Namespace{}, false
	}
	object, exists, _ := d.namespaces.GetByKey(name) // an informer's cache returns no errors
	if !exists {
		return Namespace{}, false
	}
	return object.(*entry).namespace, true
}

// Namespaces returns every namespace: tenants first, each followed by those below it. Known is false
// if the account may not list them.
func (d *Directory) Namespaces() (all []Namespace, known bool) {
	if d.namespaces == nil {
		return nil, false
	}
	for _, object := range d.namespaces.List() {
		all = append(all, object.(*entry).namespace)
	}
	place := func(n Namespace) []string {
		if n.Tenant {
			return slices.Concat([]string{""}, n.Ancestors, []string{n.Name})
		}
		return []string{n.Name}
	}
	slices.SortFunc(all, func(a, b Namespace) int { return slices.CompareFunc(place(a), place(b), cmp.Compare) })
	return all, true
}

// Lacks tells whether a namespace is known not to exist.
func (d *Directory) Lacks(namespace string) bool {
	_, exists := d.Namespace(namespace)
	return d.namespaces != nil && !exists
}

// Withholds tells whether a kind is known not to be offered in a namespace.
func (d *Directory) Withholds(kind *Kind, namespace string) bool {
	found, known := d.Namespace(namespace)
	switch {
	case !known:
		return false
	case kind.MakesTenants && !found.Tenant:
		return true
	}
	return kind.offeredTo != nil && !kind.offeredTo.Matches(found.labels)
}
