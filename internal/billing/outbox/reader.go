package outbox

import (
	"context"
	"fmt"
	"sync"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
)

// Reader is the reading side of the outbox. It always asks the API server which batches there are, and
// remembers the content of those that have not changed.
type Reader struct {
	Client    client.Reader
	Namespace string

	mu    sync.Mutex
	known map[string]*chandlerv1.UsageBatch
}

// Read returns the batches, which the caller must not change. One that is missing from them had
// reached every store by the time that Read returns.
func (r *Reader) Read(ctx context.Context) ([]*chandlerv1.UsageBatch, error) {
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(chandlerv1.GroupVersion.WithKind("UsageBatchList"))
	if err := r.Client.List(ctx, list, client.InNamespace(r.Namespace)); err != nil {
		return nil, fmt.Errorf("reading the usage outbox: %w", err)
	}
	r.mu.Lock()
	known := r.known
	r.mu.Unlock()

	batches := make([]*chandlerv1.UsageBatch, len(list.Items))
	var fetches errgroup.Group
	fetches.SetLimit(8)
	for i, item := range list.Items {
		if b := known[item.Name]; b != nil && b.ResourceVersion == item.ResourceVersion {
			batches[i] = b
			continue
		}
		batches[i] = &chandlerv1.UsageBatch{}
		fetches.Go(func() error {
			return client.IgnoreNotFound(r.Client.Get(ctx, client.ObjectKeyFromObject(&item), batches[i]))
		})
	}
	if err := fetches.Wait(); err != nil {
		return nil, fmt.Errorf("reading the usage outbox: %w", err)
	}
	known = make(map[string]*chandlerv1.UsageBatch, len(batches))
	for _, b := range batches {
		known[b.Name] = b
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.known = known
	return batches, nil
}
