package rollout

import (
	"context"
	"fmt"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/release"
)

// fluxSchema follows the CRD of HelmReleases. Only the metadata of CRDs is cached, so the CRD itself is
// read again when its generation moves. It is for one goroutine.
type fluxSchema struct {
	*release.Schema
	// source is the UID and generation of the CRD that Schema came from.
	source       string
	cached, live client.Reader
}

func (f *fluxSchema) refresh(ctx context.Context) error {
	key, metadata := client.ObjectKey{Name: release.CRDName}, &metav1.PartialObjectMetadata{}
	metadata.SetGroupVersionKind(apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition"))
	if err := f.cached.Get(ctx, key, metadata); err != nil {
		return err
	}
	if uidAndGeneration(metadata) == f.source {
		return nil
	}
	crd := &apiextensionsv1.CustomResourceDefinition{}
	if err := f.live.Get(ctx, key, crd); err != nil {
		return err
	}
	schema, err := release.NewSchema(crd)
	if err != nil {
		return err
	}
	f.Schema, f.source = schema, uidAndGeneration(crd)
	return nil
}

func uidAndGeneration(object client.Object) string {
	return fmt.Sprintf("%s/%d", object.GetUID(), object.GetGeneration())
}

// definitionsFor asks for a pass over every kind when the CRD of HelmReleases changes.
func (r *reconciler) definitionsFor(ctx context.Context, crd client.Object) (requests []ctrl.Request) {
	if crd.GetName() != release.CRDName {
		return nil
	}
	var defs cozyv1.ApplicationDefinitionList
	// The cache fails only when the process is stopping.
	_ = r.client.List(ctx, &defs, client.UnsafeDisableDeepCopy)
	for i := range defs.Items {
		requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(&defs.Items[i])})
	}
	return requests
}
