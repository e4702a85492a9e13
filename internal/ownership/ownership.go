// Package ownership finds what belongs to an application. Labels prove nothing, since any chart can copy them: an
// object belongs if it has the marks of the application's Helm release, or a chain of owners that leads to one that has.
package ownership

import (
	"context"
	"errors"
	"fmt"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/chandler-io/chandler/internal/kube/helmrecord"
	"github.com/chandler-io/chandler/internal/release"
)

const (
	// maxOwnerDepth is the longest chain of owners that counts.
	maxOwnerDepth = 8
	// maxOwnerLookups bounds the requests that one pass over an application makes.
	maxOwnerLookups = 1000
	// maxPodOwnerLookups is the bound for all pods of a namespace, most of whose owners come from a few lists.
	maxPodOwnerLookups = 50_000
)

// Checker decides which objects belong to one release. It serves one pass, and reads each owner once.
type Checker struct {
	// Applications, if set, is a cache of applications' releases, which saves requests.
	Applications client.Reader

	live client.Reader
	// group is the API group of applications.
	group               string
	release             *helmv2.HelmRelease
	lookups, maxLookups int
	known               map[metav1.OwnerReference]bool
}

// NewChecker returns a checker for an application's release, which reads owners through live.
func NewChecker(live client.Reader, hr *helmv2.HelmRelease) *Checker {
	id, _ := release.Identify(hr)
	return &Checker{live: live, group: id.Group, release: hr, maxLookups: maxOwnerLookups}
}

// ReadOwners reports whether any answer so far rests on an owner that had to be read.
func (o *Checker) ReadOwners() bool { return o.lookups > 0 }

// HelmRelease returns the name of the Helm release, in obj's namespace, that has marked obj as its own.
func HelmRelease(obj metav1.Object) string {
	annotations := obj.GetAnnotations()
	if obj.GetLabels()["app.kubernetes.io/managed-by"] != "Helm" || annotations[helmrecord.NamespaceAnnotation] != obj.GetNamespace() {
		return ""
	}
	return annotations[helmrecord.NameAnnotation]
}

// Owns tells whether obj carries the release's Helm marks, or has a chain of owners that leads to an
// object that does. A release that the chart installs in turn is a link in such a chain.
func (o *Checker) Owns(ctx context.Context, obj metav1.Object) (bool, error) {
	return o.owns(ctx, obj, 0)
}

func (o *Checker) owns(ctx context.Context, obj metav1.Object, depth int) (bool, error) {
	var owners []metav1.OwnerReference
	switch marked := HelmRelease(obj); marked {
	case o.release.GetReleaseName():
		return true, nil
	case "":
		owners = obj.GetOwnerReferences()
	default:
		owners = []metav1.OwnerReference{{APIVersion: helmv2.GroupVersion.String(), Kind: helmv2.HelmReleaseKind, Name: marked}}
	}
	var errs error
	for _, owner := range owners {
		if owner.UID == o.release.UID || owner.UID == release.UID(o.release.UID) {
			return true, nil
		}
		// Another application's owners and marks are whatever a tenant wrote.
		if depth == maxOwnerDepth || schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).Group == o.group {
			continue
		}
		owned, err := o.ownsOwner(ctx, owner, depth+1)
		if owned {
			return true, nil
		}
		errs = errors.Join(errs, err)
	}
	return false, errs
}

func (o *Checker) ownsOwner(ctx context.Context, ref metav1.OwnerReference, depth int) (bool, error) {
	ref.Controller, ref.BlockOwnerDeletion = nil, nil
	if owned, ok := o.known[ref]; ok {
		return owned, nil
	}
	// A broad selector matches the objects of every other application, and those cost no request.
	if ref.Kind == helmv2.HelmReleaseKind && o.Applications != nil && o.Applications.Get(ctx, o.key(ref), &helmv2.HelmRelease{}, client.UnsafeDisableDeepCopy) == nil {
		return false, nil
	}
	o.lookups++
	if o.lookups > o.maxLookups {
		return false, fmt.Errorf("the selected objects have more than %d owners; narrow the definition's selectors", o.maxLookups)
	}
	owner, err := o.read(ctx, ref)
	owned := false
	if owner != nil {
		owned, err = o.owns(ctx, owner, depth)
	}
	if err == nil {
		if o.known == nil {
			o.known = map[metav1.OwnerReference]bool{}
		}
		o.known[ref] = owned
	}
	return owned, err
}

func (o *Checker) key(ref metav1.OwnerReference) client.ObjectKey {
	return client.ObjectKey{Namespace: o.release.Namespace, Name: ref.Name}
}

// read returns an owner, or nil where the chain ends: the owner is gone, may not be read, is outside the
// namespace, or is another application's release.
func (o *Checker) read(ctx context.Context, ref metav1.OwnerReference) (metav1.Object, error) {
	owner := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: ref.APIVersion, Kind: ref.Kind}}
	err := o.live.Get(ctx, o.key(ref), owner)
	switch {
	case apierrors.IsForbidden(err):
		log.FromContext(ctx).Info("An object counts as foreign because its owner cannot be read; "+
			"grant get in a ClusterRole labelled chandler.io/aggregate-to-owners", "kind", ref.Kind, "apiVersion", ref.APIVersion)
		return nil, nil
	case apierrors.IsNotFound(err) || apimeta.IsNoMatchError(err):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("reading owner %s %s: %w", ref.Kind, ref.Name, err)
	}
	_, labelled := release.Identify(owner)
	replaced := ref.UID != "" && owner.UID != ref.UID
	anotherApplication := labelled && ref.Kind == helmv2.HelmReleaseKind
	if replaced || anotherApplication || owner.Namespace == "" {
		return nil, nil
	}
	return owner, nil
}
