package capacity

import (
	"context"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/chandler-io/chandler/internal/tenancy"
)

// Reserved returns what the applications of a namespace reserve, by the mirror as it is.
func (g *Guard) Reserved(ctx context.Context, namespace string) (tenancy.Quota, error) {
	nobody := &helmv2.HelmRelease{ObjectMeta: metav1.ObjectMeta{Namespace: namespace}}
	sum, err := g.reservedByOthers(ctx, nobody, g.listCached, g.cluster.cachedClasses())
	return tenancy.Quota{
		tenancy.CPU: sum[corev1.ResourceCPU], tenancy.Memory: sum[corev1.ResourceMemory],
		tenancy.Storage: sum[corev1.ResourceRequestsStorage], tenancy.LoadBalancers: sum[corev1.ResourceServicesLoadBalancers],
	}, err
}
