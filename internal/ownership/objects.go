package ownership

import (
	"context"
	"fmt"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Objects returns the metadata of an application's own objects of some kinds, by kind and name. It leaves out those
// that a controller keeps, such as an operator, which would undo any change to them. A CronJob only starts its Jobs.
func Objects(ctx context.Context, live client.Reader, hr *helmv2.HelmRelease, kinds ...schema.GroupVersionKind) (own []metav1.PartialObjectMetadata, _ error) {
	checker := NewChecker(newListingReader(live), hr)
	checker.maxLookups = maxPodOwnerLookups
	for _, kind := range kinds {
		var list metav1.PartialObjectMetadataList
		list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
		if err := live.List(ctx, &list, client.InNamespace(hr.Namespace)); err != nil {
			return nil, fmt.Errorf("listing objects of kind %s: %w", kind.Kind, err)
		}
		for _, object := range list.Items {
			if controller := metav1.GetControllerOf(&object); controller != nil && controller.Kind != "CronJob" {
				continue
			}
			owned, err := checker.Owns(ctx, &object)
			if err != nil {
				return nil, err
			}
			if owned && object.DeletionTimestamp == nil {
				object.SetGroupVersionKind(kind)
				own = append(own, object)
			}
		}
	}
	return own, nil
}

// WholeObjects is Objects, with more than the metadata.
func WholeObjects(ctx context.Context, live client.Reader, hr *helmv2.HelmRelease, kinds ...schema.GroupVersionKind) (own []*unstructured.Unstructured, _ error) {
	found, err := Objects(ctx, live, hr, kinds...)
	for _, metadata := range found {
		object := &unstructured.Unstructured{}
		object.SetGroupVersionKind(metadata.GroupVersionKind())
		if err := live.Get(ctx, client.ObjectKeyFromObject(&metadata), object); client.IgnoreNotFound(err) != nil {
			return nil, err
		}
		if object.GetUID() == metadata.UID {
			own = append(own, object)
		}
	}
	return own, err
}
