// Package release maps between applications and the HelmReleases that store them. It talks to no cluster.
//
// An application's spec is the values of its HelmRelease, and its status comes mostly from Flux's. All else is in
// annotations: its own metadata (MetadataAnnotation), what its definition has set (SettingsAnnotation), the API
// version of the values (VersionAnnotation), what has been asked of it beside its spec (OperationsAnnotation) and
// the status that comes from other objects (ObservedAnnotation, HealthAnnotation and LastBackupAnnotation).
//
// Project reads an application from a HelmRelease. Write stores an edit in a copy of one, Follow brings a changed
// definition to a copy of one, and Patch turns either copy into a request for kube-apiserver.
package release

import (
	"crypto/sha256"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/definition"
)

const (
	// GuardFinalizer is on a HelmRelease for as long as its application has finalizers of its own, so that the
	// HelmRelease is not removed before they are.
	GuardFinalizer = "chandler.io/application"
	// UninstallFinalizer is shown on an application whose chart Flux is still uninstalling. It is not
	// stored, so it cannot be removed.
	UninstallFinalizer = "chandler.io/uninstall"
	// VersionAnnotation on a HelmRelease names the API version that its values are in.
	VersionAnnotation = "chandler.io/stored-version"
)

// Identity names the application that a HelmRelease stores. Each field comes from a label.
type Identity struct {
	Group, Kind, Name string
}

// Identify reads the labels of a HelmRelease, and reports whether it has all three.
func Identify(hr metav1.Object) (Identity, bool) {
	labels := hr.GetLabels()
	id := Identity{Group: labels[appsv1.GroupLabel], Kind: labels[appsv1.KindLabel], Name: labels[appsv1.NameLabel]}
	return id, id.Group != "" && id.Kind != "" && id.Name != ""
}

// Name returns the name of an application's HelmRelease.
func Name(def *cozyv1.ApplicationDefinition, application string) string {
	return def.Spec.Release.Prefix + application
}

// Belongs reports whether a HelmRelease is an application of the definition's kind in the given group.
func Belongs(hr metav1.Object, def *cozyv1.ApplicationDefinition, group string) bool {
	id, _ := Identify(hr)
	return id.Fits(hr.GetName(), def, group)
}

// Fits is Belongs, for a release of the given name whose labels have been read.
func (id Identity) Fits(name string, def *cozyv1.ApplicationDefinition, group string) bool {
	return id.Name != "" && id.Group == group && id.Kind == def.Spec.Application.Kind && name == Name(def, id.Name)
}

// UID derives an application's UID from its HelmRelease's. The two must differ, or the garbage
// collector would take them for one object.
func UID(release types.UID) types.UID {
	sum := sha256.Sum256([]byte("chandler.io/application/" + release))
	sum[6] = sum[6]&0x0f | 0x80 // UUID version 8
	sum[8] = sum[8]&0x3f | 0x80
	return types.UID(fmt.Sprintf("%x-%x-%x-%x-%x", sum[:4], sum[4:6], sum[6:8], sum[8:10], sum[10:16]))
}

// StoredVersion returns the API version that a HelmRelease's values are in.
func StoredVersion(hr metav1.Object, settings *definition.Settings) string {
	if version := hr.GetAnnotations()[VersionAnnotation]; version != "" {
		return version
	}
	return settings.UnrecordedVersion
}
