package outbox

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/kube"
)

// apiBatches are the UsageBatches of one namespace in kube-apiserver.
type apiBatches struct {
	client    client.Client
	namespace string
}

func (a apiBatches) list(ctx context.Context) (all []*chandlerv1.UsageBatch, err error) {
	_, err = kube.List(ctx, a.client, &chandlerv1.UsageBatchList{}, func(item client.Object) {
		all = append(all, item.(*chandlerv1.UsageBatch))
	}, client.InNamespace(a.namespace), client.Limit(50))
	return all, err
}

func (a apiBatches) create(ctx context.Context, b *chandlerv1.UsageBatch) error {
	b.Namespace = a.namespace
	return a.client.Create(ctx, b)
}

func (a apiBatches) update(ctx context.Context, b *chandlerv1.UsageBatch) error {
	return a.client.Update(ctx, b)
}

func (a apiBatches) remove(ctx context.Context, b *chandlerv1.UsageBatch) error {
	return client.IgnoreNotFound(a.client.Delete(ctx, b, client.Preconditions{ResourceVersion: &b.ResourceVersion}))
}

func (a apiBatches) listMetadata(ctx context.Context) ([]metav1.PartialObjectMetadata, error) {
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(chandlerv1.GroupVersion.WithKind("UsageBatchList"))
	err := a.client.List(ctx, list, client.InNamespace(a.namespace))
	return list.Items, err
}

func (a apiBatches) get(ctx context.Context, name string) (*chandlerv1.UsageBatch, error) {
	b := &chandlerv1.UsageBatch{}
	return b, client.IgnoreNotFound(a.client.Get(ctx, client.ObjectKey{Namespace: a.namespace, Name: name}, b))
}
