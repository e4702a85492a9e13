package capacity

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	corelisters "k8s.io/client-go/listers/core/v1"
	storagelisters "k8s.io/client-go/listers/storage/v1"
	"k8s.io/client-go/rest"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/kube/scheme"
)

// readTimeout bounds the requests that one verdict takes.
const readTimeout = 10 * time.Second

// cluster reads quotas and storage classes, from informers or as they are now, and Workloads.
type cluster struct {
	quotas  corelisters.ResourceQuotaLister
	classes storagelisters.StorageClassLister
	core    kubernetes.Interface
	cozy    rest.Interface
}

func newCluster(config *rest.Config, factory informers.SharedInformerFactory) (*cluster, error) {
	core, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	config = rest.CopyConfig(config)
	config.APIPath, config.GroupVersion = "/apis", &cozyv1.GroupVersion
	config.NegotiatedSerializer = serializer.NewCodecFactory(scheme.New()).WithoutConversion()
	cozy, err := rest.RESTClientFor(config)
	if err != nil {
		return nil, err
	}
	return &cluster{
		quotas: factory.Core().V1().ResourceQuotas().Lister(), classes: factory.Storage().V1().StorageClasses().Lister(),
		core: core, cozy: cozy,
	}, nil
}

func (c *cluster) cachedQuotas(namespace string) []*corev1.ResourceQuota {
	quotas, _ := c.quotas.ResourceQuotas(namespace).List(labels.Everything()) // a cache does not fail
	return quotas
}

func (c *cluster) cachedClasses() classes {
	all, _ := c.classes.List(labels.Everything()) // a cache does not fail
	return newClasses(all)
}

func (c *cluster) liveQuotas(ctx context.Context, namespace string) ([]*corev1.ResourceQuota, error) {
	list, err := c.core.CoreV1().ResourceQuotas(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("reading quotas: %w", err)
	}
	return pointers(list.Items), nil
}

func (c *cluster) liveClasses(ctx context.Context) (classes, error) {
	list, err := c.core.StorageV1().StorageClasses().List(ctx, metav1.ListOptions{})
	if err != nil {
		return classes{}, fmt.Errorf("reading storage classes: %w", err)
	}
	return newClasses(pointers(list.Items)), nil
}

// workloads returns the Workloads of a release, which include the volumes that an earlier one of its name has left.
func (c *cluster) workloads(ctx context.Context, namespace, release string) ([]cozyv1.Workload, error) {
	var list cozyv1.WorkloadList
	request := c.cozy.Get().Namespace(namespace).Resource("workloads").Param("labelSelector", cozyv1.ReleaseLabel+"="+release)
	if err := request.Do(ctx).Into(&list); err != nil {
		return nil, fmt.Errorf("reading Workloads: %w", err)
	}
	return list.Items, nil
}

func pointers[T any](items []T) []*T {
	out := make([]*T, len(items))
	for i := range items {
		out[i] = &items[i]
	}
	return out
}
