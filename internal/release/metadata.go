package release

import (
	"maps"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

const (
	// MetadataAnnotation on a HelmRelease holds its application's own metadata. Were that put on the
	// HelmRelease itself, a tenant could steer Flux through labels, finalizers and owners.
	MetadataAnnotation = "chandler.io/metadata"
	// cozystackPrefix goes before the keys of the labels and annotations that Cozystack stores.
	cozystackPrefix = "apps.cozystack.io-"
)

type storedMetadata struct {
	envelope
	GenerateName      string                      `json:"generateName,omitempty"`
	Labels            map[string]string           `json:"labels,omitempty"`
	Annotations       map[string]string           `json:"annotations,omitempty"`
	OwnerReferences   []metav1.OwnerReference     `json:"ownerReferences,omitempty"`
	Finalizers        []string                    `json:"finalizers,omitempty"`
	DeletionTimestamp *metav1.Time                `json:"deletionTimestamp,omitempty"`
	ManagedFields     []metav1.ManagedFieldsEntry `json:"managedFields,omitempty"`
	// ExtraGenerations counts the changes of spec that left the HelmRelease's spec as it was.
	ExtraGenerations int64 `json:"extraGenerations,omitempty"`
}

// readMetadata returns an application's metadata. If the annotation is damaged the application still
// shows, without what was in it; writes are refused, so that nothing more is lost.
func readMetadata(hr *helmv2.HelmRelease) metav1.ObjectMeta {
	var stored storedMetadata
	if readAnnotation(hr, MetadataAnnotation, &stored) != nil {
		stored = storedMetadata{}
	}
	if stored.tiedToRelease() && stored.copiedTo(hr) {
		stored.OwnerReferences, stored.DeletionTimestamp = nil, nil
	}
	id, _ := Identify(hr)
	meta := metav1.ObjectMeta{
		Name: id.Name, Namespace: hr.Namespace, GenerateName: stored.GenerateName,
		UID: UID(hr.UID), ResourceVersion: hr.ResourceVersion, Generation: hr.Generation + stored.ExtraGenerations,
		CreationTimestamp: hr.CreationTimestamp, DeletionTimestamp: stored.DeletionTimestamp,
		Labels:          withPrefixed(stored.Labels, hr.Labels),
		Annotations:     withPrefixed(stored.Annotations, hr.Annotations),
		OwnerReferences: stored.OwnerReferences, Finalizers: stored.Finalizers, ManagedFields: stored.ManagedFields,
	}
	switch {
	case hr.DeletionTimestamp != nil:
		if meta.DeletionTimestamp == nil {
			meta.DeletionTimestamp = hr.DeletionTimestamp
		}
		if slices.ContainsFunc(hr.Finalizers, func(name string) bool { return name != GuardFinalizer }) {
			meta.Finalizers = append(meta.Finalizers, UninstallFinalizer)
		}
	case meta.DeletionTimestamp != nil:
		meta.Generation++ // as the HelmRelease's will, once it is deleted in turn
	}
	if meta.DeletionTimestamp != nil {
		meta.DeletionGracePeriodSeconds = ptr.To[int64](0)
	}
	return meta
}

// writeMetadata stores an application's metadata on hr, adding to its count of extra generations.
// It returns a *field.Error if the metadata is too large.
func writeMetadata(hr *helmv2.HelmRelease, meta *metav1.ObjectMeta, extraGenerations int64) error {
	var before storedMetadata
	if err := readAnnotation(hr, MetadataAnnotation, &before); err != nil {
		return err
	}
	stored := storedMetadata{
		GenerateName:      meta.GenerateName,
		Labels:            storePrefixed(meta.Labels, hr.Labels),
		Annotations:       storePrefixed(meta.Annotations, hr.Annotations),
		OwnerReferences:   meta.OwnerReferences,
		Finalizers:        without(meta.Finalizers, UninstallFinalizer),
		DeletionTimestamp: meta.DeletionTimestamp,
		ManagedFields:     meta.ManagedFields,
		ExtraGenerations:  before.ExtraGenerations + extraGenerations,
	}
	if err := checkSize(before, stored); err != nil {
		return err
	}
	recordUID(hr, &stored)
	setAnnotation(hr, MetadataAnnotation, encodeAnnotation(&stored))
	switch {
	case len(stored.Finalizers) == 0:
		hr.Finalizers = without(hr.Finalizers, GuardFinalizer)
	case hr.DeletionTimestamp == nil && !slices.Contains(hr.Finalizers, GuardFinalizer):
		hr.Finalizers = append(hr.Finalizers, GuardFinalizer)
	}
	return nil
}

// Unguard returns a copy of hr without GuardFinalizer and without its application's own finalizers.
func Unguard(hr *helmv2.HelmRelease) (*helmv2.HelmRelease, error) {
	meta := readMetadata(hr)
	meta.Finalizers = nil
	hr = hr.DeepCopy()
	return hr, writeMetadata(hr, &meta, 0)
}

// HasFinalizers reports whether a release's application has finalizers of its own.
func HasFinalizers(hr metav1.Object) bool {
	var stored struct {
		envelope
		Finalizers []string `json:"finalizers"`
	}
	return readAnnotation(hr, MetadataAnnotation, &stored) == nil && len(stored.Finalizers) > 0
}

// TrimMetadata saves memory in a cache: it replaces MetadataAnnotation by a stub for which HasFinalizers gives the
// same answer. The result must never be written back.
func TrimMetadata(hr *helmv2.HelmRelease) {
	if HasFinalizers(hr) {
		hr.Annotations[MetadataAnnotation] = `{"finalizers":["trimmed"]}`
	} else if _, has := hr.Annotations[MetadataAnnotation]; has {
		hr.Annotations[MetadataAnnotation] = ""
	}
}

// AboutToVanish reports whether a change is the first of the two writes that remove an application's last
// finalizer: the HelmRelease is deleted, and then GuardFinalizer is removed. The application reads the same before
// and after the first.
func AboutToVanish(before, after *helmv2.HelmRelease) bool {
	return before.DeletionTimestamp == nil && after.DeletionTimestamp != nil &&
		slices.Equal(after.Finalizers, []string{GuardFinalizer}) && readMetadata(before).DeletionTimestamp != nil
}

func without(names []string, name string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(n string) bool { return n == name })
}

// withPrefixed adds to own the entries that Cozystack keeps on the HelmRelease.
func withPrefixed(own, onRelease map[string]string) map[string]string {
	for key, value := range onRelease {
		if bare, ok := strings.CutPrefix(key, cozystackPrefix); ok {
			if own == nil {
				own = map[string]string{}
			}
			own[bare] = value
		}
	}
	return own
}

// storePrefixed updates the entries that Cozystack keeps on the HelmRelease, and returns the rest of own.
func storePrefixed(own, onRelease map[string]string) map[string]string {
	rest := maps.Clone(own)
	for key := range onRelease {
		bare, ok := strings.CutPrefix(key, cozystackPrefix)
		if !ok {
			continue
		}
		if value, kept := own[bare]; kept {
			onRelease[key] = value
		} else {
			delete(onRelease, key)
		}
		delete(rest, bare)
	}
	return rest
}
