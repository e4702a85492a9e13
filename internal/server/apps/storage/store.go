// Package storage is the CRD engine's storage for one version of one application kind, over HelmReleases.
package storage

import (
	"context"
	"errors"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/storage"

	"github.com/chandler-io/chandler/internal/server/apps/mirror"
)

// Store implements storage.Interface. Its keys are prefix/namespace/name.
type Store struct {
	*Backend
	view   *view
	prefix string
	// closed ends the store's watches.
	closed chan struct{}
	close  func()
}

var _ storage.Interface = (*Store)(nil)

// Config is what the engine supplies for a store.
type Config struct {
	// Prefix starts every key.
	Prefix string
	// Codec prunes, defaults and converts what it decodes, as it would for bytes from etcd.
	Codec runtime.Codec
	// New returns an empty object of the store's version.
	New   func() runtime.Object
	Attrs storage.AttrFunc
}

// New returns a store. It holds no copy of its own, so it is ready at once.
func New(backend *Backend, cfg Config) (*Store, error) {
	view, err := newView(backend.Kind(), cfg)
	if err != nil {
		return nil, err
	}
	s := &Store{Backend: backend, view: view, prefix: cfg.Prefix, closed: make(chan struct{})}
	s.close = sync.OnceFunc(func() { close(s.closed) })
	return s, nil
}

// Close ends the store's watches. Their clients resume on its successor.
func (s *Store) Close() { s.close() }

// scope returns the releases that a key, or a prefix of keys, stands for.
func (s *Store) scope(key string) mirror.Scope {
	namespace, name, _ := strings.Cut(strings.Trim(strings.TrimPrefix(key, s.prefix), "/"), "/")
	return s.Backend.scope(namespace, name)
}

// Get reads from kube-apiserver, unless the client allows any age.
func (s *Store) Get(ctx context.Context, key string, opts storage.GetOptions, out runtime.Object) error {
	if _, err := s.Versioner().ParseResourceVersion(opts.ResourceVersion); err != nil {
		return err
	}
	scope := s.scope(key)
	record := s.cached(scope)
	if record == nil || opts.ResourceVersion != "0" {
		var err error
		if record, err = s.live(ctx, scope, opts.ResourceVersion); err != nil {
			return err
		}
	}
	switch {
	case record != nil:
		return s.view.decode(record, out)
	case opts.IgnoreNotFound:
		return runtime.SetZeroValue(out)
	}
	return storage.NewKeyNotFoundError(key, 0)
}

// Versioner implements storage.Interface. An application's resourceVersion is its release's.
func (s *Store) Versioner() storage.Versioner { return storage.APIObjectVersioner{} }

// ReadinessCheck implements storage.Interface.
func (s *Store) ReadinessCheck() error { return nil }

// GetCurrentResourceVersion implements storage.Interface.
func (s *Store) GetCurrentResourceVersion(ctx context.Context) (uint64, error) {
	snapshot, err := s.mirror.Current(ctx, s.scope(s.prefix))
	return snapshot.Revision, err
}

// Stats implements storage.Interface.
func (s *Store) Stats(ctx context.Context) (storage.Stats, error) {
	snapshot, err := s.mirror.NotOlderThan(ctx, s.scope(s.prefix), 0)
	return storage.Stats{ObjectCount: int64(len(snapshot.Records))}, err
}

// RequestWatchProgress is for a watch cache on top of etcd, and there is none.
func (s *Store) RequestWatchProgress(context.Context) error { return errors.ErrUnsupported }

// EnableResourceSizeEstimation is for a watch cache on top of etcd, and there is none.
func (s *Store) EnableResourceSizeEstimation(storage.KeysFunc) error { return nil }

// CompactRevision is for a watch cache on top of etcd, and there is none.
func (s *Store) CompactRevision() int64 { return 0 }
