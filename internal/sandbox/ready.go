package sandbox

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fluxcd/cli-utils/pkg/kstatus/status"

	"github.com/chandler-io/chandler/internal/sandbox/layout"
)

// crdAnswers returns nil once a CRD is established.
func (c *cluster) crdAnswers(ctx context.Context, crd *unstructured.Unstructured) error {
	if err := c.client.Get(ctx, client.ObjectKeyFromObject(crd), crd); err != nil {
		return err
	}
	result, err := status.Compute(crd)
	if err == nil && result.Status != status.CurrentStatus {
		return fmt.Errorf("CRD %s: %s", crd.GetName(), result.Message)
	}
	return err
}

// awaitPlatform waits until what the user is told to type will work.
func (c *cluster) awaitPlatform(ctx context.Context) error {
	if c.runs(layout.ControllerManager) {
		// No pod is admitted to a namespace before its default account exists.
		err := c.await(ctx, layout.ControllerManager, func() error {
			return c.client.Get(ctx, client.ObjectKey{Namespace: rootNamespace, Name: "default"}, &corev1.ServiceAccount{})
		})
		if err != nil {
			return err
		}
	}
	return nil
}
