package apps

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/endpoints/handlers/responsewriters"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/registry/generic"
	apistorage "k8s.io/apiserver/pkg/storage"
	"k8s.io/apiserver/pkg/storage/storagebackend"
	"k8s.io/apiserver/pkg/storage/storagebackend/factory"
	"k8s.io/client-go/tools/cache"

	"github.com/chandler-io/chandler/internal/server/apps/storage"
)

// storageOptions gives the engine a store for each version of each kind, in place of etcd.
type storageOptions struct {
	kinds *registry
}

func (o storageOptions) GetRESTOptions(resource schema.GroupResource, _ runtime.Object) (generic.RESTOptions, error) {
	backend := o.kinds.backend(resource.String())
	if backend == nil {
		return generic.RESTOptions{}, fmt.Errorf("%s has no definition", resource)
	}
	return generic.RESTOptions{
		ResourcePrefix:          "/" + resource.Group + "/" + resource.Resource,
		EnableGarbageCollection: true,
		DeleteCollectionWorkers: 1,
		// A new one each time, since the engine wraps the codec in place.
		StorageConfig: &storagebackend.ConfigForResource{
			GroupResource: resource, Config: storagebackend.Config{Codec: unstructured.UnstructuredJSONScheme},
		},
		Decorator: func(cfg *storagebackend.ConfigForResource, prefix string, _ func(runtime.Object) (string, error), newObject, _ func() runtime.Object,
			attrs apistorage.AttrFunc, _ apistorage.IndexerFuncs, _ *cache.Indexers) (apistorage.Interface, factory.DestroyFunc, error) {
			s, err := storage.New(backend, storage.Config{Prefix: prefix, Codec: cfg.Codec, New: newObject, Attrs: attrs})
			if err != nil {
				return nil, nil, err
			}
			return s, s.Close, nil
		},
	}, nil
}

// limitGrowth lets a kind's storage refuse a write before the engine decodes it.
func limitGrowth(kinds *registry, codecs runtime.NegotiatedSerializer, engine http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		info, ok := request.RequestInfoFrom(req.Context())
		if ok && slices.Contains([]string{"create", "update", "patch"}, info.Verb) && info.Subresource != "scale" {
			if backend := kinds.backend(info.Resource + "." + info.APIGroup); backend != nil {
				if err := backend.CheckGrowth(req, info); err != nil {
					responsewriters.ErrorNegotiated(err, codecs, schema.GroupVersion{Version: "v1"}, w, req)
					return
				}
			}
		}
		engine.ServeHTTP(w, req)
	})
}

// storageAdmission lets a kind's storage judge a write during admission.
type storageAdmission struct {
	kinds *registry
}

func (storageAdmission) Handles(operation admission.Operation) bool {
	return operation != admission.Connect
}

func (s storageAdmission) Validate(ctx context.Context, a admission.Attributes, _ admission.ObjectInterfaces) error {
	if backend := s.kinds.backend(a.GetResource().GroupResource().String()); backend != nil {
		return backend.Admit(ctx, a)
	}
	return nil
}

// ruleWaiver lets a kind's storage waive transition rules. It must be the last step of mutating admission, and
// storageAdmission the first of validating admission.
type ruleWaiver struct {
	kinds *registry
}

func (ruleWaiver) Handles(operation admission.Operation) bool { return operation == admission.Update }

func (w ruleWaiver) Admit(ctx context.Context, a admission.Attributes, _ admission.ObjectInterfaces) error {
	if backend := w.kinds.backend(a.GetResource().GroupResource().String()); backend != nil {
		return backend.WaiveRules(ctx, a)
	}
	return nil
}
