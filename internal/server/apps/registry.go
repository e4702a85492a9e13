package apps

import (
	"context"
	"maps"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	extensionsconversion "k8s.io/apiextensions-apiserver/pkg/apiserver/conversion"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apiserver/pkg/util/webhook"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/definition"
	"github.com/chandler-io/chandler/internal/kube"
	"github.com/chandler-io/chandler/internal/kube/scheme"
	"github.com/chandler-io/chandler/internal/protection"
	"github.com/chandler-io/chandler/internal/server/apps/capacity"
	"github.com/chandler-io/chandler/internal/server/apps/mirror"
	"github.com/chandler-io/chandler/internal/server/apps/offer"
	"github.com/chandler-io/chandler/internal/server/apps/storage"
	"github.com/chandler-io/chandler/internal/server/apps/tenants"
	"github.com/chandler-io/chandler/internal/server/subresources"
)

// registry holds the kinds to serve: each definition in the form that the controller last accepted.
type registry struct {
	platform   definition.Platform
	releases   *mirror.Mirror
	gate       offer.Gate
	guard      *capacity.Guard
	tenants    *tenants.Guard
	namespaces *protection.Namespaces
	convertors *extensionsconversion.CRConverterFactory

	mu sync.RWMutex
	// backends is by CRD name. It is replaced, never changed.
	backends map[string]*storage.Backend
	// changed is closed, and replaced, when backends is.
	changed chan struct{}
}

// watchDefinitions returns a registry once it holds the definitions that exist now.
func watchDefinitions(ctx context.Context, cluster *rest.Config, factory informers.SharedInformerFactory,
	platform definition.Platform, releases *mirror.Mirror) (*registry, error) {
	r := &registry{platform: platform, releases: releases, backends: map[string]*storage.Backend{}, changed: make(chan struct{})}
	var err error
	if r.convertors, err = extensionsconversion.NewCRConverterFactory(webhook.NewDefaultServiceResolver(), markingRefusals); err != nil {
		return nil, err
	}
	if r.guard, err = capacity.New(cluster, factory, releases, r.kinds); err != nil {
		return nil, err
	}
	if r.gate.Cluster, err = kube.NewClients(cluster); err != nil {
		return nil, err
	}
	namespaces := factory.Core().V1().Namespaces().Lister()
	r.namespaces = &protection.Namespaces{Live: r.gate.Cluster.Client, Cached: func() []*corev1.Namespace {
		all, _ := namespaces.List(labels.Everything()) // a lister fails only on a bad selector
		return all
	}}
	r.tenants = &tenants.Guard{
		Live: r.gate.Cluster.Client, Quotas: factory.Core().V1().ResourceQuotas().Lister(), Releases: releases,
		Kinds: r.kinds, MadeBy: r.namespaces.MadeBy, Capacity: r.guard,
	}
	cfg := rest.CopyConfig(cluster)
	cfg.APIPath, cfg.GroupVersion, cfg.NegotiatedSerializer = "/apis", &cozyv1.GroupVersion, serializer.NewCodecFactory(scheme.New()).WithoutConversion()
	client, err := rest.RESTClientFor(cfg)
	if err != nil {
		return nil, err
	}
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(client, "applicationdefinitions", "", fields.Everything()),
		ObjectType:    &cozyv1.ApplicationDefinition{},
		Transform: func(obj any) (any, error) {
			if def, ok := obj.(*cozyv1.ApplicationDefinition); ok {
				def.ManagedFields, def.Annotations, def.Spec = nil, nil, cozyv1.ApplicationDefinitionSpec{}
			}
			return obj, nil
		},
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc:    func(obj any) { r.put(obj.(*cozyv1.ApplicationDefinition)) },
			UpdateFunc: func(_, obj any) { r.put(obj.(*cozyv1.ApplicationDefinition)) },
			DeleteFunc: func(obj any) {
				name, _ := cache.DeletionHandlingMetaNamespaceKeyFunc(obj) // definitions have metadata
				r.replace(name, nil)
			},
		},
	})
	go informer.RunWithContext(ctx)
	if !cache.WaitForCacheSync(ctx.Done(), informer.HasSynced) {
		return nil, ctx.Err()
	}
	return r, nil
}

func (r *registry) put(def *cozyv1.ApplicationDefinition) {
	served := def.Served()
	if served == nil {
		r.replace(def.Name, nil)
		return
	}
	settings, _ := definition.Resolve(served, r.platform)
	backend := r.backend(served.Spec.Application.Plural + "." + r.platform.APIGroup())
	if backend != nil && backend.Kind().FormDigest() == settings.FormDigest() {
		// Objects read as before, so the engine need not hear of it and watches go on.
		backend.SetKind(backend.Kind().WithSettings(settings))
		return
	}
	kind, problems := definition.CompileAccepted(served, r.platform)
	if len(problems) > 0 {
		klog.ErrorS(problems.ToAggregate(), "Cannot serve an accepted definition", "definition", def.Name)
		return
	}
	convertor, _, err := r.convertors.NewConverter(kind.CRD)
	if err != nil {
		klog.ErrorS(err, "Cannot serve an accepted definition", "definition", def.Name)
		return
	}
	r.replace(def.Name, storage.NewBackend(kind, r.releases, r.gate, r.guard, r.tenants, r.namespaces, convertor))
}

// replace sets, or with nil removes, the backend of a definition.
func (r *registry) replace(name string, backend *storage.Backend) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.backends = maps.Clone(r.backends)
	maps.DeleteFunc(r.backends, func(_ string, b *storage.Backend) bool { return b.Kind().Definition.Name == name })
	if backend != nil {
		r.backends[backend.Kind().CRD.Name] = backend
	}
	close(r.changed)
	r.changed = make(chan struct{})
}

func (r *registry) snapshot() (map[string]*storage.Backend, <-chan struct{}) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.backends, r.changed
}

// crds returns the CRD of each kind, and a channel that is closed when they change.
func (r *registry) crds() (crds []*apiextensionsv1.CustomResourceDefinition, changed <-chan struct{}) {
	backends, changed := r.snapshot()
	for _, backend := range backends {
		crds = append(crds, backend.Kind().CRD)
	}
	return crds, changed
}

func (r *registry) kinds() []*definition.Kind {
	backends, _ := r.snapshot()
	kinds := make([]*definition.Kind, 0, len(backends))
	for _, backend := range backends {
		kinds = append(kinds, backend.Kind())
	}
	return kinds
}

// backend returns the backend of "plural.group", or nil.
func (r *registry) backend(crdName string) *storage.Backend {
	backends, _ := r.snapshot()
	return backends[crdName]
}

// byPlural returns the backend of a kind as the subresources know it, or nil.
func (r *registry) byPlural(plural string) subresources.Backend {
	if backend := r.backend(plural + "." + r.platform.APIGroup()); backend != nil {
		return backend
	}
	return nil
}
