package install

import (
	"context"
	"fmt"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/conversion/webhook"
	"github.com/chandler-io/chandler/internal/release"
)

// deleteAPIServices does at once what the garbage collector would do later. An unavailable APIService keeps
// every namespace from being deleted.
func (c *Cluster) deleteAPIServices(ctx context.Context) error {
	services, err := c.APIServices(ctx)
	if err != nil {
		return err
	}
	for _, service := range services {
		c.say("removing APIService %s", service.Name)
		if err := c.delete(ctx, &service); err != nil {
			return err
		}
	}
	return nil
}

// disconnectCRDs takes the webhook off CRDs that are down to one version, and so have no use for it.
func (c *Cluster) disconnectCRDs(ctx context.Context) error {
	var crds apiextensionsv1.CustomResourceDefinitionList
	if err := c.Client.List(ctx, &crds); err != nil {
		return err
	}
	for _, crd := range crds.Items {
		if !webhook.Serves(c.Namespace, &crd) || webhook.Needed(c.Namespace, &crd) {
			continue
		}
		c.say("removing the conversion webhook of %s", crd.Name)
		patch := client.MergeFromWithOptions(crd.DeepCopy(), client.MergeFromWithOptimisticLock{})
		crd.Spec.Conversion = &apiextensionsv1.CustomResourceConversion{Strategy: apiextensionsv1.NoneConverter}
		if err := c.Client.Patch(ctx, &crd, patch); err != nil {
			return err
		}
	}
	return nil
}

// removeFinalizers removes those that only Chandler would remove. An application's own finalizers are kept in
// an annotation, so the next install shows them again.
func (c *Cluster) removeFinalizers(ctx context.Context) error {
	c.say("removing finalizers")
	for finalizer, kind := range map[string]schema.GroupVersionKind{
		release.GuardFinalizer:               helmv2.GroupVersion.WithKind(helmv2.HelmReleaseKind),
		chandlerv1.ConversionPolicyFinalizer: chandlerv1.GroupVersion.WithKind("ConversionPolicy"),
		chandlerv1.BackupFinalizer:           chandlerv1.GroupVersion.WithKind("ApplicationBackup"),
	} {
		list := &metav1.PartialObjectMetadataList{}
		list.SetGroupVersionKind(kind)
		if err := c.Client.List(ctx, list); err != nil && !meta.IsNoMatchError(err) {
			return err
		}
		for _, object := range list.Items {
			if !controllerutil.ContainsFinalizer(&object, finalizer) {
				continue
			}
			object.SetGroupVersionKind(kind)
			if err := c.removeFinalizer(ctx, &object, finalizer); err != nil {
				return fmt.Errorf("releasing %s %s: %w", kind.Kind, client.ObjectKeyFromObject(&object), err)
			}
		}
	}
	return nil
}

func (c *Cluster) removeFinalizer(ctx context.Context, object *metav1.PartialObjectMetadata, finalizer string) error {
	return client.IgnoreNotFound(retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		if err := c.Client.Get(ctx, client.ObjectKeyFromObject(object), object); err != nil {
			return err
		}
		patch := client.MergeFromWithOptions(object.DeepCopy(), client.MergeFromWithOptimisticLock{})
		controllerutil.RemoveFinalizer(object, finalizer)
		return c.Client.Patch(ctx, object, patch)
	}))
}
