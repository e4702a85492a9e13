package feed

import (
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/chandler-io/chandler/internal/kube"
)

// apiResource is a resource of kube-apiserver.
type apiResource struct {
	client    client.WithWatch
	empty     client.ObjectList
	selection []client.ListOption
}

func (r apiResource) String() string { return fmt.Sprintf("%T", r.empty) }

func (r apiResource) newList() client.ObjectList { return r.empty.DeepCopyObject().(client.ObjectList) }

func (r apiResource) list(ctx context.Context, at string, visit func(client.Object)) (string, error) {
	if at == "" {
		return kube.List(ctx, r.client, r.empty, visit, r.selection...)
	}
	exact := &metav1.ListOptions{ResourceVersion: at, ResourceVersionMatch: metav1.ResourceVersionMatchExact}
	return kube.List(ctx, r.client, r.empty, visit, (&client.ListOptions{Raw: exact}).ApplyOptions(r.selection))
}

func (r apiResource) watch(ctx context.Context, after string, timeout time.Duration) (watch.Interface, error) {
	return r.client.Watch(ctx, r.newList(), (&client.ListOptions{Raw: &metav1.ListOptions{
		ResourceVersion: after, AllowWatchBookmarks: true, TimeoutSeconds: new(int64(timeout.Seconds())),
	}}).ApplyOptions(r.selection))
}

// latest lists a namespace that is all but empty, since even a list that finds nothing tells the version.
func (r apiResource) latest(ctx context.Context) (string, error) {
	list := r.newList()
	err := r.client.List(ctx, list, client.InNamespace(metav1.NamespacePublic), client.Limit(1))
	return list.GetResourceVersion(), err
}
