package meter

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// fencedClient changes Workloads and the outbox only while this process holds the ledger.
type fencedClient struct {
	client.WithWatch
	ledger *ledger
	// doubt makes the ledger and the outbox be read again before the next write.
	doubt func()
}

// List calls doubt if kube-apiserver does not answer, since someone may be restoring etcd. That is never missed,
// because feeds list as soon as a watch breaks, and until they get an answer.
func (c fencedClient) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	err := c.WithWatch.List(ctx, list, opts...)
	if err != nil {
		c.doubt()
	}
	return err
}

func (c fencedClient) Create(ctx context.Context, object client.Object, opts ...client.CreateOption) error {
	if err := c.ledger.held(ctx); err != nil {
		return err
	}
	return c.WithWatch.Create(ctx, object, opts...)
}

func (c fencedClient) Update(ctx context.Context, object client.Object, opts ...client.UpdateOption) error {
	if err := c.ledger.held(ctx); err != nil {
		return err
	}
	return c.WithWatch.Update(ctx, object, opts...)
}

func (c fencedClient) Delete(ctx context.Context, object client.Object, opts ...client.DeleteOption) error {
	if err := c.ledger.held(ctx); err != nil {
		return err
	}
	return c.WithWatch.Delete(ctx, object, opts...)
}
