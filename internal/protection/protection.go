// Package protection keeps namespaces from being deleted while a protected application is in or below them.
//
// Deleting a namespace deletes its claims whatever refuses the deletion of an application, so the namespace itself
// must be refused. An admission policy does that by a label, and so holds while Chandler is down. This package keeps
// the label true: the server before it answers a write of "protected", and the controller whatever else has happened.
package protection

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	listers "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/kube/helmrecord"
	"github.com/chandler-io/chandler/internal/release"
)

const (
	// Label, when "true", keeps a namespace from being deleted.
	Label = "chandler.io/holds-protected"
	// HolderAnnotation names one of the applications for whose sake, for the refusal to quote.
	HolderAnnotation = "chandler.io/holds-protected"
)

// Namespaces reads and writes the marks of namespaces.
type Namespaces struct {
	// Live must not be a cache: a mark may go only once it is certain that nothing needs it.
	Live client.Client
	// Cached is needed only by HolderBelow.
	Cached listers.NamespaceLister
}

// Sync brings the marks of a namespace, and of all above it, in line with the applications.
func (n *Namespaces) Sync(ctx context.Context, namespace string) error {
	for queue, done := []string{namespace}, []string(nil); len(queue) > 0; queue = queue[1:] {
		if slices.Contains(done, queue[0]) {
			continue
		}
		var parents []string
		err := retry.RetryOnConflict(retry.DefaultBackoff, func() (err error) {
			parents, err = n.syncOne(ctx, queue[0])
			return err
		})
		if client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("marking namespace %s: %w", queue[0], err)
		}
		queue, done = append(queue, parents...), append(done, queue[0])
	}
	return nil
}

// syncOne reads the namespace before the applications, and writes only if it is unchanged. So a mark is never
// removed on the word of a list from before another writer found it needed.
func (n *Namespaces) syncOne(ctx context.Context, name string) (parents []string, _ error) {
	namespace := &corev1.Namespace{}
	if err := n.Live.Get(ctx, client.ObjectKey{Name: name}, namespace); err != nil {
		return nil, err
	}
	holder, err := n.findHolder(ctx, name)
	if err != nil || (holder == holderOf(namespace) && IsMarked(namespace) == (holder != "")) {
		return Parents(namespace), err
	}
	patch := client.MergeFromWithOptions(namespace.DeepCopy(), client.MergeFromWithOptimisticLock{})
	if holder == "" {
		delete(namespace.Labels, Label)
		delete(namespace.Annotations, HolderAnnotation)
	} else {
		metav1.SetMetaDataLabel(&namespace.ObjectMeta, Label, "true")
		metav1.SetMetaDataAnnotation(&namespace.ObjectMeta, HolderAnnotation, holder)
	}
	return Parents(namespace), n.Live.Patch(ctx, namespace, patch)
}

// findHolder names a protected application in a namespace or below it, or returns nothing.
func (n *Namespaces) findHolder(ctx context.Context, namespace string) (string, error) {
	var releases, marked metav1.PartialObjectMetadataList
	releases.SetGroupVersionKind(helmv2.GroupVersion.WithKind(helmv2.HelmReleaseKind + "List"))
	if err := n.Live.List(ctx, &releases, client.InNamespace(namespace), client.MatchingLabels{release.ProtectedLabel: "true"}); err != nil {
		return "", err
	}
	for _, hr := range releases.Items {
		if id, isApplication := release.Identify(&hr); isApplication {
			return fmt.Sprintf("%s %s in namespace %s", id.Kind, id.Name, namespace), nil
		}
	}
	marked.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("NamespaceList"))
	if err := n.Live.List(ctx, &marked, client.MatchingLabels{Label: "true"}); err != nil {
		return "", err
	}
	for _, below := range marked.Items {
		if slices.Contains(Parents(&below), namespace) {
			return holderOf(&below), nil
		}
	}
	return "", nil
}

// HolderBelow names a protected application in or below a namespace that a Helm release has made, or returns nothing.
func (n *Namespaces) HolderBelow(ctx context.Context, helmRelease types.NamespacedName) (string, error) {
	namespaces, _ := n.Cached.List(labels.Everything()) // a lister fails only on a bad selector
	for _, cached := range namespaces {
		if cached.Annotations[helmrecord.NameAnnotation] != helmRelease.Name || cached.Annotations[helmrecord.NamespaceAnnotation] != helmRelease.Namespace {
			continue
		}
		if holder, err := n.findHolder(ctx, cached.Name); err != nil || holder != "" {
			return holder, err
		}
	}
	return "", nil
}

// IsMarked reports whether a namespace has Label.
func IsMarked(namespace metav1.Object) bool { return namespace.GetLabels()[Label] == "true" }

func holderOf(namespace metav1.Object) string {
	if !IsMarked(namespace) {
		return ""
	}
	return cmp.Or(namespace.GetAnnotations()[HolderAnnotation], "an application in or below namespace "+namespace.GetName())
}

// Parents returns the namespaces whose deletion would take one along, the nearest first: that of the Helm release
// which made it, and those of the tenants above it.
func Parents(namespace metav1.Object) []string {
	parents := cozyv1.Ancestors(namespace.GetName(), namespace.GetLabels())
	if maker := namespace.GetAnnotations()[helmrecord.NamespaceAnnotation]; maker != "" && maker != namespace.GetName() && !slices.Contains(parents, maker) {
		parents = append(parents, maker)
	}
	slices.Reverse(parents)
	return parents
}
