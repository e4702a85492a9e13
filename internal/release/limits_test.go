package release

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"strings"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func TestMeasureCountsEntries(t *testing.T) {
	for text, want := range map[string]int{
		`{}`: 0, `[[],{}]`: 2, `{"a":1,"b":{"c":[null,2]}}`: 5, `{"a,[{":"\",\\","b":0}`: 2, `{"a":[`: 1, `"\`: 0,
	} {
		if got := measure([]byte(text)).entries; got != want {
			t.Errorf("%s has %d entries, want %d", text, got, want)
		}
	}
}

func withLabels(count int) metav1.ObjectMeta {
	meta := metav1.ObjectMeta{Labels: map[string]string{}}
	for i := range count {
		meta.Labels[fmt.Sprint("l", i)] = ""
	}
	return meta
}

func withNote(length int) metav1.ObjectMeta {
	return metav1.ObjectMeta{Annotations: map[string]string{"note": strings.Repeat("a", length)}}
}

func beingDeleted(meta metav1.ObjectMeta) metav1.ObjectMeta {
	meta.DeletionTimestamp, meta.Finalizers = new(metav1.Now()), []string{metav1.FinalizerDeleteDependents}
	return meta
}

func TestMetadataDoesNotGrowPastTheLimit(t *testing.T) {
	kind, most := compile(t, nil), writeLimit.entries-2 // "format" and "labels" are entries too
	for name, c := range map[string]struct {
		stored, edited metav1.ObjectMeta
		refused        bool
	}{
		"at the limit":            {edited: withLabels(most)},
		"one label too many":      {edited: withLabels(most + 1), refused: true},
		"too many bytes":          {edited: withNote(writeLimit.bytes), refused: true},
		"deleted at the limit":    {stored: withLabels(most), edited: beingDeleted(withLabels(most))},
		"grows while deleted":     {edited: beingDeleted(withLabels(most + 1)), refused: true},
		"above it, and the same":  {stored: withLabels(30_000), edited: withLabels(30_000)},
		"above it, and shrinks":   {stored: withLabels(30_000), edited: withLabels(29_999)},
		"above it, and deleted":   {stored: withLabels(30_000), edited: beingDeleted(withLabels(30_000))},
		"above it, and grows":     {stored: withLabels(30_000), edited: withLabels(30_001), refused: true},
		"trades bytes for labels": {stored: withNote(2 << 20), edited: withLabels(30_000), refused: true},
	} {
		t.Run(name, func(t *testing.T) {
			hr := parse[helmv2.HelmRelease](t, formatOne)
			hr.Annotations[MetadataAnnotation] = encodeAnnotation(&storedMetadata{Labels: c.stored.Labels, Annotations: c.stored.Annotations})
			if got := len(readMetadata(hr).Labels); got != len(c.stored.Labels) {
				t.Fatalf("%d stored labels are read", got)
			}
			_, err := Write(hr, kind, Edit{Metadata: c.edited, KeepValues: true, NewGeneration: true})
			if !c.refused {
				if err != nil {
					t.Fatal(err)
				}
				return
			}
			if invalid, ok := errors.AsType[*field.Error](err); !ok || !strings.Contains(invalid.Detail, "the limit is 512 KiB and 10000 entries") {
				t.Errorf("got %v, want a refusal that names the limit", err)
			}
		})
	}
}

func TestAnAnnotationExpandsOnlySoFar(t *testing.T) {
	for name, text := range map[string]string{
		"bytes":   `{"generateName":"` + strings.Repeat("a", readLimit.bytes) + `"}`,
		"entries": `{"ownerReferences":[` + strings.Repeat("{},", readLimit.entries) + `{}]}`,
	} {
		var packed bytes.Buffer
		writer := gzip.NewWriter(&packed)
		_, err := writer.Write([]byte(text))
		if err := errors.Join(err, writer.Close()); err != nil {
			t.Fatal(err)
		}
		hr := parse[helmv2.HelmRelease](t, formatOne)
		hr.Annotations[MetadataAnnotation] = string(encodeJSON(&envelope{Format: format, Gzip: packed.Bytes()}))
		if meta := readMetadata(hr); meta.Name != "a" || meta.GenerateName != "" || len(meta.OwnerReferences) > 0 {
			t.Errorf("%s: the annotation was decoded", name)
		}
		if err := Writable(hr); err == nil || !strings.Contains(err.Error(), "4096 KiB and 500000 entries") {
			t.Errorf("%s: %v", name, err)
		}
	}
}
