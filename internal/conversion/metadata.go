package conversion

import (
	"fmt"
	"maps"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// metadataShape is the part of metadata that rules see. They may write only labels and annotations.
func metadataShape() *shape {
	text := &shape{kind: kindString, maxSize: 253}
	texts := &shape{kind: kindObject, elem: &shape{kind: kindString}}
	return &shape{kind: kindObject, fields: map[string]*shape{
		"name": text, "namespace": text, "labels": texts, "annotations": texts,
	}}
}

// open splits an object into the document that rules work on and what was kept aside. The document shares
// memory with obj.
func open(obj map[string]any, withMetadata bool) (map[string]any, *record) {
	doc := maps.Clone(obj)
	delete(doc, "apiVersion")
	delete(doc, "kind")
	delete(doc, "metadata")
	metadata, _ := obj["metadata"].(map[string]any)
	annotations, _ := metadata["annotations"].(map[string]any)
	text, _ := annotations[KeptAnnotation].(string)
	if withMetadata {
		// Both maps are always there, so that an empty one and none are not told apart.
		labels, _ := metadata["labels"].(map[string]any)
		visible := map[string]any{"labels": with(labels, "", nil), "annotations": with(annotations, KeptAnnotation, nil)}
		for _, key := range []string{"name", "namespace"} {
			if value, ok := metadata[key]; ok {
				visible[key] = value
			}
		}
		doc["metadata"] = visible
	}
	return doc, readRecord(text)
}

// seal makes a converted document an object again, with the kind and metadata of the original.
func seal(doc, original map[string]any, kept *record, withMetadata bool) error {
	text, err := kept.text()
	if err != nil {
		return err
	}
	metadata, _ := original["metadata"].(map[string]any)
	annotations, _ := metadata["annotations"].(map[string]any)
	if withMetadata {
		visible, _ := doc["metadata"].(map[string]any)
		labels, _ := visible["labels"].(map[string]any)
		if err := validateLabels(labels); err != nil {
			return err
		}
		annotations, _ = visible["annotations"].(map[string]any)
		metadata = with(metadata, "labels", orNil(labels))
	}
	if _, had := annotations[KeptAnnotation]; had || text != "" || withMetadata {
		annotations = with(annotations, KeptAnnotation, nil)
		if text != "" {
			annotations[KeptAnnotation] = text
			if size := textSize(annotations); size > apivalidation.TotalAnnotationSizeLimitB {
				return fmt.Errorf("keeping the fields that this version lacks takes %d bytes of annotations, over the limit of %d",
					size, apivalidation.TotalAnnotationSizeLimitB)
			}
		}
		metadata = with(metadata, "annotations", orNil(annotations))
	}
	delete(doc, "metadata")
	if metadata != nil {
		doc["metadata"] = metadata
	}
	if kind, ok := original["kind"]; ok {
		doc["kind"] = kind
	}
	return nil
}

// validateLabels refuses what the API server would, which does not say which object it was.
func validateLabels(labels map[string]any) error {
	texts := make(map[string]string, len(labels))
	for key, value := range labels {
		texts[key], _ = value.(string)
	}
	return metavalidation.ValidateLabels(texts, field.NewPath("metadata", "labels")).ToAggregate()
}

// with returns a shallow copy of m in which key has value, or is absent if value is nil.
func with(m map[string]any, key string, value any) map[string]any {
	out := make(map[string]any, len(m)+1)
	maps.Copy(out, m)
	if value == nil {
		delete(out, key)
	} else {
		out[key] = value
	}
	return out
}

func orNil(m map[string]any) any {
	if len(m) == 0 {
		return nil
	}
	return m
}

func textSize(m map[string]any) int {
	size := 0
	for key, value := range m {
		text, _ := value.(string)
		size += len(key) + len(text)
	}
	return size
}
