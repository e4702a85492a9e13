package install

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	podSecurityLabel = "pod-security.kubernetes.io/enforce"
	// privileged is the only Pod Security level that admits a pod with hostNetwork.
	privileged = "privileged"
)

func usesHostNetwork(objects []*unstructured.Unstructured) bool {
	server := find(objects, "Deployment", "chandler-server")
	if server == nil {
		return false
	}
	host, _, _ := unstructured.NestedBool(server.Object, "spec", "template", "spec", "hostNetwork")
	return host
}

// homeNamespace returns the namespace for the chart's objects. It holds usage records, so Flux and Argo CD
// are told to leave it, as they are of the chart's kept objects.
func homeNamespace(name string, objects []*unstructured.Unstructured) *unstructured.Unstructured {
	home := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "Namespace"}}
	home.SetName(name)
	home.SetAnnotations(map[string]string{
		"kustomize.toolkit.fluxcd.io/prune": "disabled",
		"argocd.argoproj.io/sync-options":   "Prune=false,Delete=false",
	})
	if usesHostNetwork(objects) {
		home.SetLabels(map[string]string{podSecurityLabel: privileged})
	}
	return home
}

// prepareHome creates Chandler's namespace. One with no Pod Security level has the cluster's default, which
// cannot be read, so it gets the level that hostNetwork needs. A level that someone chose is left alone,
// and the chart refuses it if it is too strict.
func (c *Cluster) prepareHome(ctx context.Context, objects []*unstructured.Unstructured) error {
	home := &corev1.Namespace{}
	err := c.Client.Get(ctx, client.ObjectKey{Name: c.Namespace}, home)
	if apierrors.IsNotFound(err) {
		return c.Client.Create(ctx, homeNamespace(c.Namespace, objects))
	}
	if err != nil || !usesHostNetwork(objects) || home.Labels[podSecurityLabel] != "" {
		return err
	}
	c.say("labelling namespace %s with %s=%s, which server.hostNetwork needs", c.Namespace, podSecurityLabel, privileged)
	patch := client.MergeFromWithOptions(home.DeepCopy(), client.MergeFromWithOptimisticLock{})
	metav1.SetMetaDataLabel(&home.ObjectMeta, podSecurityLabel, privileged)
	if err := c.Client.Patch(ctx, home, patch); err != nil {
		return fmt.Errorf("labelling namespace %s: %w", c.Namespace, err)
	}
	return nil
}
