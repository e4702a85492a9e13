package capacity

import (
	"context"

	corev1 "k8s.io/api/core/v1"

	"github.com/chandler-io/chandler/internal/server/apps/mirror"
	"github.com/chandler-io/chandler/internal/tenancy"
)

// Reserved returns what the applications of a namespace reserve, by the mirror as it is.
func (g *Guard) Reserved(ctx context.Context, namespace string) (tenancy.Quota, error) {
	sum, err := g.reservedIn(ctx, namespace, g.listCached, g.cluster.cachedClasses(), func(*mirror.Record) bool { return true })
	return tenancy.Quota{
		tenancy.CPU: sum[corev1.ResourceCPU], tenancy.Memory: sum[corev1.ResourceMemory],
		tenancy.Storage: sum[corev1.ResourceRequestsStorage], tenancy.LoadBalancers: sum[corev1.ResourceServicesLoadBalancers],
	}, err
}
