package release

import (
	"encoding/json"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"gomodules.xyz/jsonpatch/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A backup tool re-creates objects with new UIDs, so it strips their owners and deletion times. It cannot see those
// inside MetadataAnnotation, where a stale owner would have the garbage collector delete the application. So they
// count only on the HelmRelease that they were written to, and not on a copy of it.

const (
	// UIDAnnotation on a HelmRelease is the UID of the one that its application's owners and deletion time were
	// written to. It is absent if the application has neither.
	UIDAnnotation = "chandler.io/release-uid"
	// veleroLabel is on everything that Velero restores.
	veleroLabel = "velero.io/restore-name"
	// maxCreationDelay is how long after the server's last write a HelmRelease may seem to have been created: the time
	// that the request takes, and the difference between the server's clock and kube-apiserver's.
	maxCreationDelay = 5 * time.Minute
)

// tiedToRelease reports whether the metadata has fields that a copy of its HelmRelease must not inherit.
func (m *storedMetadata) tiedToRelease() bool {
	return len(m.OwnerReferences) > 0 || m.DeletionTimestamp != nil
}

// copiedTo reports whether the metadata was written to another HelmRelease than hr.
func (m *storedMetadata) copiedTo(hr *helmv2.HelmRelease) bool {
	if uid, recorded := hr.Annotations[UIDAnnotation]; recorded {
		return uid != string(hr.UID)
	}
	// Earlier versions of Chandler record no UID. There a copy shows by being younger than the last write.
	written := m.lastWrite()
	switch {
	case written.IsZero():
		return hr.Labels[veleroLabel] != ""
	case hr.Labels[veleroLabel] != "":
		return !written.After(hr.CreationTimestamp.Time)
	}
	return hr.CreationTimestamp.Sub(written) > maxCreationDelay
}

// lastWrite returns the latest time that the metadata holds, or zero if it holds none.
func (m *storedMetadata) lastWrite() (last time.Time) {
	note := func(t *metav1.Time) {
		if t != nil && t.After(last) {
			last = t.Time
		}
	}
	note(m.DeletionTimestamp)
	for _, entry := range m.ManagedFields {
		note(entry.Time)
	}
	return last
}

// recordUID sets or removes UIDAnnotation. A HelmRelease that is yet to be created has no UID: see UIDPatch.
func recordUID(hr *helmv2.HelmRelease, m *storedMetadata) {
	if m.tiedToRelease() && hr.UID != "" {
		setAnnotation(hr, UIDAnnotation, string(hr.UID))
	} else {
		delete(hr.Annotations, UIDAnnotation)
	}
}

// UIDPatch returns the JSON patch that sets UIDAnnotation on the new HelmRelease of an application with owners.
// It names no resourceVersion, since Flux and the controller write to a new HelmRelease at once.
func UIDPatch(created *helmv2.HelmRelease) []byte {
	patch, _ := json.Marshal([]jsonpatch.Operation{ // strings always encode
		jsonpatch.NewOperation("test", "/metadata/uid", created.UID),
		jsonpatch.NewOperation("add", "/metadata/annotations/"+escapeKey.Replace(UIDAnnotation), created.UID),
	})
	return patch
}
