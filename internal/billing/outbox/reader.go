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

// batchReader is what a Reader needs of kube-apiserver.
type batchReader interface {
	listMetadata(context.Context) ([]metav1.PartialObjectMetadata, error)
	// get returns an empty batch for one that is gone.
	get(ctx context.Context, name string) (*chandlerv1.UsageBatch, error)
}

// Reader is the reading side of the outbox. It always asks kube-apiserver which batches there are, and
// remembers the content of those that have not changed.
type Reader struct {
	api batchReader

	mu    sync.Mutex
	known map[batchVersion]*chandlerv1.UsageBatch
}

// batchVersion identifies a batch's content. A resourceVersion alone does not, since a restored etcd gives
// it out again. But a restore also ends the controller, so later writes come from a new holder of the ledger.
type batchVersion struct{ name, resourceVersion, holder string }

// NewReader returns a reader of the outbox in a namespace.
func NewReader(c client.Client, namespace string) *Reader {
	return &Reader{api: apiBatches{c, namespace}}
}

// Read returns the batches, which the caller must not change. One that is missing from them had
// reached every store by the time that Read returns. holder is from the ledger, read just before.
func (r *Reader) Read(ctx context.Context, holder string) ([]*chandlerv1.UsageBatch, error) {
	items, err := r.api.listMetadata(ctx)
	if err != nil {
		return nil, fmt.Errorf("reading the usage outbox: %w", err)
	}
	r.mu.Lock()
	known := r.known
	r.mu.Unlock()

	batches := make([]*chandlerv1.UsageBatch, len(items))
	var fetches errgroup.Group
	fetches.SetLimit(8)
	for i, item := range items {
		batches[i] = known[batchVersion{item.Name, item.ResourceVersion, holder}]
		if batches[i] == nil {
			fetches.Go(func() (err error) {
				batches[i], err = r.api.get(ctx, item.Name)
				return err
			})
		}
	}
	if err := fetches.Wait(); err != nil {
		return nil, fmt.Errorf("reading the usage outbox: %w", err)
	}
	known = make(map[batchVersion]*chandlerv1.UsageBatch, len(batches))
	for _, b := range batches {
		known[batchVersion{b.Name, b.ResourceVersion, holder}] = b
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.known = known
	return batches, nil
}
