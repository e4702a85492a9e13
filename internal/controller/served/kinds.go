package served

import (
	"context"
	"sync"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/chandler-io/chandler/internal/definition"
	"github.com/chandler-io/chandler/internal/release"
)

// Kinds compiles a definition when its kind is first needed, and again when it has changed.
type Kinds struct {
	cached   client.Reader
	platform definition.Platform

	mu       sync.Mutex
	compiled map[string]compiledKind // by the definition's name
}

type compiledKind struct {
	resourceVersion string
	kind            *definition.Kind
}

// NewKinds takes the reader of the controller's cache.
func NewKinds(cached client.Reader, platform definition.Platform) *Kinds {
	return &Kinds{cached: cached, platform: platform, compiled: map[string]compiledKind{}}
}

// Of returns the kind of a release, or nil if none is served.
func (k *Kinds) Of(ctx context.Context, hr *helmv2.HelmRelease) *definition.Kind {
	def := Definition(ctx, k.cached, hr)
	if def == nil {
		return nil
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	known := k.compiled[def.Name]
	if known.resourceVersion != def.ResourceVersion {
		known = compiledKind{resourceVersion: def.ResourceVersion}
		known.kind, _ = definition.CompileAccepted(def.DeepCopy().Served(), k.platform) // what does not compile is not served either
		k.compiled[def.Name] = known
	}
	return known.kind
}

// TenantTest returns a function that tells whether a release is a tenant's. One stays so while its kind has no definition.
func (k *Kinds) TenantTest(ctx context.Context) func(*helmv2.HelmRelease) bool {
	makesTenants := map[string]bool{}
	for _, def := range definitions(ctx, k.cached) {
		if served := def.Served(); served != nil {
			makesTenants[served.Spec.Application.Kind] = definition.MakesTenants(&def)
		}
	}
	return func(hr *helmv2.HelmRelease) bool {
		id, _ := release.Identify(hr)
		if is, defined := makesTenants[id.Kind]; defined {
			return is
		}
		return hr.Annotations[release.TenantAnnotation] != ""
	}
}
