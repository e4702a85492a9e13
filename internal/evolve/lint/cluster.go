package lint

import (
	"context"
	"fmt"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"

	"github.com/chandler-io/chandler/internal/evolve/bundle"
	"github.com/chandler-io/chandler/internal/evolve/livekind"
)

type cluster struct{ *livekind.Cluster }

func connect(config *rest.Config) (*cluster, error) {
	c, err := livekind.Connect(config)
	return &cluster{c}, err
}

func (c *cluster) crdFinder(ctx context.Context) func(string) (*apiextensionsv1.CustomResourceDefinition, error) {
	return func(name string) (*apiextensionsv1.CustomResourceDefinition, error) { return c.CRD(ctx, name) }
}

// checkLive checks the cluster's objects of a kind, in the form nearest to how they are stored.
func (l *linter) checkLive(ctx context.Context, c *cluster, kind *bundle.Kind) error {
	live, err := c.Find(ctx, kind.CRD.Name, kind.Definition != nil)
	if apierrors.IsNotFound(err) {
		return nil
	}
	if err == nil {
		removal := newRemoval(live, kind)
		l.checkRemoval(removal)
		err = c.Each(ctx, live, func(obj *unstructured.Unstructured) error {
			if kind.Definition != nil {
				delete(obj.Object, "status") // it is the server's own, and a newer server's has more fields
			}
			l.checkObject(ctx, kind, bundle.Object{Unstructured: *obj, Source: "cluster"})
			l.checkKept(removal, obj)
			return nil
		})
	}
	if err != nil {
		return fmt.Errorf("reading %s: %w", kind.CRD.Name, err)
	}
	return nil
}
