package release

import (
	"fmt"
	"testing"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestACopyHasNoOwnersAndIsNotBeingDeleted(t *testing.T) {
	const (
		owned   = `"ownerReferences":[{"apiVersion":"v1","kind":"Secret","name":"s","uid":"u"}]`
		written = `,"managedFields":[{"time":"2020-01-01T00:00:00Z"},{"time":"2026-01-01T12:00:00Z"},{}]`
		deleted = `"deletionTimestamp":"2026-01-01T12:00:00Z"`
	)
	noon, kind := time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC), compile(t, nil)
	for name, c := range map[string]struct {
		fields, recordedUID string
		// created is when the release was, counted from the last write.
		created      time.Duration
		velero, kept bool
	}{
		"the same UID, whatever the clocks say": {fields: owned + written, recordedUID: "release", created: time.Hour, velero: true, kept: true},
		"another UID":                           {fields: owned + written, recordedUID: "other"},
		"another UID, being deleted":            {fields: deleted, recordedUID: "other"},
		"no UID, edited since its creation":     {fields: owned + written, created: -time.Hour, kept: true},
		"no UID, and a slow creation":           {fields: owned + written, created: time.Minute, kept: true},
		"no UID, created long after":            {fields: owned + written, created: time.Hour},
		"no UID, restored by Velero at once":    {fields: owned + written, velero: true},
		"no UID, edited since Velero's restore": {fields: owned + written, created: -time.Second, velero: true, kept: true},
		"no UID and no times":                   {fields: owned, kept: true},
		"no UID and no times, from Velero":      {fields: owned, velero: true},
		"no UID, deleted before its creation":   {fields: deleted, created: time.Hour},
		"no UID, deleted since it was restored": {fields: deleted, created: -time.Hour, velero: true, kept: true},
	} {
		t.Run(name, func(t *testing.T) {
			hr := parse[helmv2.HelmRelease](t, formatOne)
			hr.CreationTimestamp = metav1.NewTime(noon.Add(c.created))
			hr.Annotations[MetadataAnnotation] = fmt.Sprintf(`{"format":1,"finalizers":["example.com/hold"],%s}`, c.fields)
			if c.recordedUID != "" {
				hr.Annotations[UIDAnnotation] = c.recordedUID
			}
			if c.velero {
				hr.Labels[veleroLabel] = "restore"
			}
			check := func(when string) metav1.ObjectMeta {
				meta := readMetadata(hr)
				if kept := len(meta.OwnerReferences) > 0 || meta.DeletionTimestamp != nil; kept != c.kept || len(meta.Finalizers) != 1 {
					t.Errorf("%s: %+v", when, meta)
				}
				return meta
			}
			hr = write(t, hr, kind, Edit{Metadata: check("as stored"), KeepValues: true})
			meta := check("after an edit")

			meta.OwnerReferences = []metav1.OwnerReference{{Name: "new", UID: "new"}}
			hr = write(t, hr, kind, Edit{Metadata: meta, KeepValues: true})
			if len(readMetadata(hr).OwnerReferences) != 1 {
				t.Error("a new owner does not show")
			}
			hr.UID = "copy"
			if len(readMetadata(hr).OwnerReferences) != 0 {
				t.Error("a copy has the new owner")
			}
		})
	}
}
