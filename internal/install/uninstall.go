package install

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"helm.sh/helm/v4/pkg/kube"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/chandler-io/chandler/internal/billing/meter"
	"github.com/chandler-io/chandler/internal/certs"
	"github.com/chandler-io/chandler/internal/conversion/webhook"
	"github.com/chandler-io/chandler/internal/server/apps/mirror"
)

const (
	controllerName = "chandler-controller"
	backupName     = "chandler-backup"
)

// everything holds values that turn on every part of the chart, so that it renders each kind it can have.
var everything = map[string]any{
	"controller": map[string]any{"config": map[string]any{"resources": []any{}}},
	"billing":    map[string]any{"alerts": map[string]any{"enabled": true}, "dedicated": map[string]any{"enabled": true}},
	"backup":     map[string]any{"enabled": true},
}

// Uninstall removes Chandler with its APIServices and finalizers, and leaves applications running.
// It can be run again after a failure, or after "helm uninstall", and goes on from there.
func (c *Cluster) Uninstall(ctx context.Context) error {
	if c.home == "" {
		c.say("Chandler is not installed")
		return nil
	}
	steps := []func(context.Context) error{
		func(context.Context) error { return c.checkHome() },
		c.refuseDependents,
		c.refuseUnmarked,
		c.stopController,
		c.refuseDependents, // the controller may have connected another CRD meanwhile
		// Processes that run outside the cluster are stopped by losing their rights.
		c.deleteOwned(func(o *metav1.PartialObjectMetadata) bool { return strings.HasSuffix(o.Kind, "RoleBinding") }),
		c.deleteAPIServices,
		c.disconnectCRDs,
		c.deleteOwned(func(*metav1.PartialObjectMetadata) bool { return true }),
		c.awaitNoPods("server"),
		c.removeFinalizers,
		c.drain,
		c.printValues,
		c.deleteLeftovers,
	}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	c.say("Chandler is uninstalled. Applications keep running as HelmReleases.")
	c.say("Its CRDs, the tenant roles and any usage records in namespace %s are kept for the next install.", c.Namespace)
	c.say("So are any backups and their key, which is a Secret in that namespace.")
	c.say("Invoices stay too, and the prices of closed months stay locked.")
	return nil
}

func (c *Cluster) refuseDependents(ctx context.Context) error {
	names, err := webhook.Dependents(ctx, c.Client, c.Namespace)
	if err == nil && len(names) > 0 {
		err = fmt.Errorf("refusing to uninstall: these CRDs convert through Chandler and would be unreadable without it: %s\n"+
			"For each, run \"chandler migrate\" and remove all versions but one, or give it another conversion webhook", strings.Join(names, ", "))
	}
	return err
}

// refuseUnmarked fails if Chandler's objects lack Helm's labels and annotations, by which deleteOwned finds them.
func (c *Cluster) refuseUnmarked(ctx context.Context) error {
	service := &corev1.Service{}
	if err := c.Client.Get(ctx, client.ObjectKey{Namespace: c.Namespace, Name: certs.ServiceName}, service); err != nil || c.owns(service) {
		return client.IgnoreNotFound(err)
	}
	return fmt.Errorf("refusing to uninstall: Chandler in namespace %s was applied without Helm's marks, as by Argo CD or from \"helm template\"\n"+
		"Delete its Argo CD application, or run \"chandler install --take-ownership\" with the same values; then run this command again", c.Namespace)
}

func (c *Cluster) owns(object metav1.Object) bool {
	marks := object.GetAnnotations()
	return marks[releaseAnnotation] == ReleaseName && marks[namespaceAnnotation] == c.Namespace
}

func (c *Cluster) drain(ctx context.Context) error {
	err := meter.Drain(ctx, c.Config, c.Namespace)
	if errors.Is(err, meter.ErrSegmentsLost) {
		c.say("warning: %v", err)
		return nil
	}
	return err
}

// stopController comes first, since the controller would put back what is removed. So would the backup controller,
// which also needs its rights to clean up after the backups that it breaks off.
func (c *Cluster) stopController(ctx context.Context) error {
	c.say("stopping the controller")
	deployment := c.deleteOwned(func(o *metav1.PartialObjectMetadata) bool {
		return o.Kind == "Deployment" && (o.Name == controllerName || o.Name == backupName)
	})
	if err := deployment(ctx); err != nil {
		return err
	}
	return errors.Join(c.awaitNoPods("controller")(ctx), c.awaitNoPods("backup")(ctx))
}

func (c *Cluster) awaitNoPods(component string) func(context.Context) error {
	return func(ctx context.Context) error {
		err := wait.PollUntilContextCancel(ctx, 500*time.Millisecond, true, func(ctx context.Context) (bool, error) {
			var pods corev1.PodList
			err := c.Client.List(ctx, &pods, client.InNamespace(c.Namespace), client.MatchingLabels{nameLabel: ReleaseName, componentLabel: component})
			return len(pods.Items) == 0, err
		})
		if err != nil {
			return fmt.Errorf("waiting for the pods of the %s to go: %w", component, err)
		}
		return nil
	}
}

// deleteOwned deletes the chart's objects that match and are not marked to be kept. It finds them by
// Helm's marks, not by the release's record, which exported manifests do not have.
func (c *Cluster) deleteOwned(match func(*metav1.PartialObjectMetadata) bool) func(context.Context) error {
	return func(ctx context.Context) error {
		kinds, err := chartKinds()
		if err != nil {
			return err
		}
		for _, kind := range kinds {
			list := &metav1.PartialObjectMetadataList{}
			list.SetGroupVersionKind(kind)
			if err := c.Client.List(ctx, list, client.MatchingLabels(helmLabel)); err != nil && !meta.IsNoMatchError(err) {
				return err
			}
			for _, object := range list.Items {
				object.SetGroupVersionKind(kind)
				if !c.owns(&object) || object.Annotations[kube.ResourcePolicyAnno] == kube.KeepPolicy || !match(&object) {
					continue
				}
				if err := c.delete(ctx, &object); err != nil {
					return err
				}
			}
		}
		return nil
	}
}

// chartKinds leaves out the two kinds whose deletion destroys data, whatever their annotations say.
func chartKinds() ([]schema.GroupVersionKind, error) {
	objects, err := Render(DefaultNamespace, everything)
	var kinds []schema.GroupVersionKind
	for _, object := range objects {
		kind := object.GroupVersionKind()
		if kind.Kind != "Namespace" && kind.Kind != "CustomResourceDefinition" && !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	}
	return kinds, err
}

func (c *Cluster) delete(ctx context.Context, object client.Object) error {
	if err := c.Client.Delete(ctx, object, client.PropagationPolicy(metav1.DeletePropagationBackground)); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("deleting %s: %w", object.GetName(), err)
	}
	return nil
}

// deleteLeftovers removes the keys, the lease and the marker that Chandler's processes made, and Helm's records.
func (c *Cluster) deleteLeftovers(ctx context.Context) error {
	named := func(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: c.Namespace, Name: name} }
	for _, object := range []client.Object{
		&corev1.Secret{ObjectMeta: named(certs.ServingSecret)},
		&corev1.Secret{ObjectMeta: named(certs.AuthoritySecret)},
		&coordinationv1.Lease{ObjectMeta: named(controllerName)},
		&coordinationv1.Lease{ObjectMeta: named(backupName)},
		&helmv2.HelmRelease{ObjectMeta: named(mirror.MarkerName)},
	} {
		if err := c.delete(ctx, object); err != nil && !meta.IsNoMatchError(err) { // Flux may have gone first
			return err
		}
	}
	return c.Client.DeleteAllOf(ctx, &corev1.Secret{}, client.InNamespace(c.Namespace), client.MatchingLabels{"owner": "helm", "name": ReleaseName})
}
