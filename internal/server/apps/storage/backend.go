package storage

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/chandler-io/chandler/internal/definition"
	"github.com/chandler-io/chandler/internal/protection"
	"github.com/chandler-io/chandler/internal/release"
	"github.com/chandler-io/chandler/internal/server/apps/capacity"
	"github.com/chandler-io/chandler/internal/server/apps/mirror"
	"github.com/chandler-io/chandler/internal/server/apps/offer"
	"github.com/chandler-io/chandler/internal/server/apps/tenants"
)

// Backend is what all versions of a kind share, in one form of its definition.
type Backend struct {
	kind       atomic.Pointer[definition.Kind]
	mirror     *mirror.Mirror
	gate       offer.Gate
	guard      *capacity.Guard
	tenants    *tenants.Guard
	namespaces *protection.Namespaces
	versions   *versions
	// defaults is worked out at the first write.
	defaults func() map[string]*definition.Defaults
	// writers makes those who have lost a race for one release go one at a time.
	writers mirror.Turns[mirror.Scope]
}

// NewBackend returns the backend of a kind. The convertor calls the kind's webhook, if it has one.
func NewBackend(kind *definition.Kind, m *mirror.Mirror, gate offer.Gate, guard *capacity.Guard, tenants *tenants.Guard,
	namespaces *protection.Namespaces, convertor runtime.ObjectConvertor) *Backend {
	b := &Backend{mirror: m, gate: gate, guard: guard, tenants: tenants, namespaces: namespaces, versions: &versions{kind: kind, convertor: convertor}}
	b.defaults = sync.OnceValue(func() map[string]*definition.Defaults { return repeatingDefaults(kind) })
	b.kind.Store(kind)
	return b
}

// Kind returns the kind with its latest release settings.
func (b *Backend) Kind() *definition.Kind { return b.kind.Load() }

// SetKind takes new release settings, reserves and terms of offer. The kind's form digest must be the same.
func (b *Backend) SetKind(kind *definition.Kind) { b.kind.Store(kind) }

func (b *Backend) groupKind() schema.GroupKind {
	crd := b.Kind().CRD.Spec
	return schema.GroupKind{Group: crd.Group, Kind: crd.Names.Kind}
}

func (b *Backend) groupResource() schema.GroupResource {
	crd := b.Kind().CRD.Spec
	return schema.GroupResource{Group: crd.Group, Resource: crd.Names.Plural}
}

// scope returns the releases behind an application, or behind all of them if name is empty.
func (b *Backend) scope(namespace, name string) mirror.Scope {
	def := b.Kind().Definition
	scope := mirror.Scope{Kind: def.Spec.Application.Kind, Namespace: namespace}
	if name != "" {
		scope.Name = release.Name(def, name)
	}
	return scope
}

func (b *Backend) owns(record *mirror.Record) bool {
	kind := b.Kind()
	return record != nil && record.ID.Fits(record.Release.Name, kind.Definition, kind.CRD.Spec.Group)
}

// cached returns the mirror's record of an application, or nil.
func (b *Backend) cached(scope mirror.Scope) *mirror.Record {
	if record := b.mirror.Cached(scope); b.owns(record) {
		return record
	}
	return nil
}

// live returns kube-apiserver's record of an application, or nil if it has none.
func (b *Backend) live(ctx context.Context, scope mirror.Scope, resourceVersion string) (*mirror.Record, error) {
	record, err := b.mirror.Live(ctx, scope, resourceVersion)
	switch {
	case isAbsent(err, scope.Name):
		return nil, nil
	case err != nil:
		return nil, readError(err)
	case !b.owns(record):
		return nil, nil
	}
	return record, nil
}

// isAbsent tells a missing release from a missing route to releases. To call the latter "not found"
// would tell the garbage collector that an owner is gone.
func isAbsent(err error, name string) bool {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	return ok && apierrors.IsNotFound(err) && !apierrors.IsUnexpectedServerError(err) &&
		status.ErrStatus.Details != nil && status.ErrStatus.Details.Name == name && status.ErrStatus.Details.Kind == "helmreleases"
}
