package single

import (
	"context"

	"k8s.io/apimachinery/pkg/fields"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/source"
)

// Object is a cache of one object, which any number of reconcilers can share. It needs rights to that name alone.
type Object struct {
	cache cache.Cache
	kind  client.Object
	key   client.ObjectKey
}

// Watch adds the cache of one object to a manager. The watch starts when the cache is first used.
func Watch(mgr ctrl.Manager, kind client.Object, namespace, name string) (*Object, error) {
	// Unlike a bare cache, a cluster is started before any reconciler that reads from it.
	one, err := cluster.New(mgr.GetConfig(), func(o *cluster.Options) {
		o.Scheme, o.HTTPClient = mgr.GetScheme(), mgr.GetHTTPClient()
		o.Cache.Mapper = mgr.GetRESTMapper()
		o.Cache.DefaultNamespaces = map[string]cache.Config{namespace: {}}
		o.Cache.DefaultFieldSelector = fields.OneTermEqualSelector("metadata.name", name)
	})
	if err != nil {
		return nil, err
	}
	return &Object{cache: one.GetCache(), kind: kind, key: client.ObjectKey{Namespace: namespace, Name: name}}, mgr.Add(one)
}

// Changes makes a reconciler's one request whenever the object changes.
func (o *Object) Changes() source.Source {
	return source.Kind(o.cache, o.kind, Enqueue)
}

// Get reads the cached object, and waits for the cache to fill if it has not.
func (o *Object) Get(ctx context.Context, into client.Object) error {
	return o.cache.Get(ctx, o.key, into)
}
