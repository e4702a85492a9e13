package ownership

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// listingReader reads the metadata of Kubernetes' own controllers with one list for each kind, so that finding the
// owners of all pods in a namespace takes a few requests. It serves one namespace, once.
type listingReader struct {
	client.Reader
	byKind map[schema.GroupVersionKind]map[string]*metav1.PartialObjectMetadata
}

func newListingReader(live client.Reader) *listingReader {
	return &listingReader{Reader: live, byKind: map[schema.GroupVersionKind]map[string]*metav1.PartialObjectMetadata{}}
}

func (r *listingReader) Get(ctx context.Context, key client.ObjectKey, out client.Object, opts ...client.GetOption) error {
	metadata, ok := out.(*metav1.PartialObjectMetadata)
	kind := out.GetObjectKind().GroupVersionKind()
	if !ok || (kind.Group != appsv1.GroupName && kind.Group != batchv1.GroupName) {
		return r.Reader.Get(ctx, key, out, opts...)
	}
	if r.byKind[kind] == nil {
		var list metav1.PartialObjectMetadataList
		list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
		if err := r.List(ctx, &list, client.InNamespace(key.Namespace)); err != nil {
			return err
		}
		r.byKind[kind] = map[string]*metav1.PartialObjectMetadata{}
		for i := range list.Items {
			r.byKind[kind][list.Items[i].Name] = &list.Items[i]
		}
	}
	found := r.byKind[kind][key.Name]
	if found == nil {
		return apierrors.NewNotFound(schema.GroupResource{Group: kind.Group, Resource: kind.Kind}, key.Name)
	}
	metadata.ObjectMeta = found.ObjectMeta
	return nil
}
