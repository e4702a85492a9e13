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
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/kube/helmrecord"
	"github.com/chandler-io/chandler/internal/release"
)

const (
	// Label, when "true", keeps a namespace from being deleted, and the HelmRelease that has made it.
	Label = "chandler.io/holds-protected"
	// HolderAnnotation names one of the applications for whose sake, for the refusal to quote.
	HolderAnnotation = "chandler.io/holds-protected"
)

// Namespaces reads and writes the marks.
type Namespaces struct {
	// Live must not be a cache: a mark may go only once it is certain that nothing needs it.
	Live client.Client
	// Cached returns all namespaces, for reading only.
	Cached func() []*corev1.Namespace
}

// MadeBy returns the namespaces that a Helm release has made.
func (n *Namespaces) MadeBy(helmRelease types.NamespacedName) (names []string) {
	for _, namespace := range n.Cached() {
		if helmrecord.Maker(namespace) == helmRelease {
			names = append(names, namespace.Name)
		}
	}
	return names
}

// HolderBelow names a protected application in or below a namespace that a Helm release has made, or returns nothing.
func (n *Namespaces) HolderBelow(ctx context.Context, helmRelease types.NamespacedName) (string, error) {
	for _, name := range n.MadeBy(helmRelease) {
		if holder, err := n.findHolder(ctx, name); err != nil || holder != "" {
			return holder, err
		}
	}
	return "", nil
}

// IsTerminating reports whether a namespace is known to have been deleted.
func (n *Namespaces) IsTerminating(ctx context.Context, name string) bool {
	namespace := &corev1.Namespace{}
	return n.Live.Get(ctx, client.ObjectKey{Name: name}, namespace) == nil && namespace.DeletionTimestamp != nil
}

// findHolder names a protected application in a namespace or below it, or returns nothing.
func (n *Namespaces) findHolder(ctx context.Context, namespace string) (string, error) {
	var releases metav1.PartialObjectMetadataList
	releases.SetGroupVersionKind(helmv2.GroupVersion.WithKind(helmv2.HelmReleaseKind + "List"))
	if err := n.Live.List(ctx, &releases, client.InNamespace(namespace), client.MatchingLabels{release.ProtectedLabel: "true"}); err != nil {
		return "", err
	}
	for _, hr := range releases.Items {
		if name := describe(&hr); name != "" {
			return name, nil
		}
	}
	below, err := n.findMarked(ctx, func(other metav1.Object) bool { return slices.Contains(Parents(other), namespace) })
	if below == nil {
		return "", err
	}
	return holderOf(below), nil
}

// findMarked returns the first marked namespace that matches, or nil.
func (n *Namespaces) findMarked(ctx context.Context, matches func(metav1.Object) bool) (metav1.Object, error) {
	var marked metav1.PartialObjectMetadataList
	marked.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("NamespaceList"))
	err := n.Live.List(ctx, &marked, client.MatchingLabels{Label: "true"})
	for i := range marked.Items {
		if matches(&marked.Items[i]) {
			return &marked.Items[i], err
		}
	}
	return nil, err
}

// describe names a release's application, if it is a protected one's.
func describe(hr metav1.Object) string {
	id, isApplication := release.Identify(hr)
	if !isApplication || !release.IsProtected(hr) {
		return ""
	}
	return fmt.Sprintf("%s %s in namespace %s", id.Kind, id.Name, hr.GetNamespace())
}

// IsMarked reports whether an object has Label.
func IsMarked(object metav1.Object) bool { return object.GetLabels()[Label] == "true" }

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
	if maker := helmrecord.Maker(namespace).Namespace; maker != "" && maker != namespace.GetName() && !slices.Contains(parents, maker) {
		parents = append(parents, maker)
	}
	slices.Reverse(parents)
	return parents
}
