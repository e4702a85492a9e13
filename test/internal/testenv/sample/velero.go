package sample

import "k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

// AsRestored returns a copy of an object as Velero creates it from a backup. It follows resetMetadataAndStatus and
// addRestoreLabels in Velero's pkg/restore/restore.go.
func AsRestored(object *unstructured.Unstructured) *unstructured.Unstructured {
	restored := object.DeepCopy()
	delete(restored.Object, "status")
	for _, field := range []string{"generateName", "selfLink", "uid", "resourceVersion", "generation", "creationTimestamp",
		"deletionTimestamp", "deletionGracePeriodSeconds", "ownerReferences"} {
		unstructured.RemoveNestedField(restored.Object, "metadata", field)
	}
	labels := restored.GetLabels()
	if labels == nil {
		labels = map[string]string{}
	}
	labels["velero.io/backup-name"], labels["velero.io/restore-name"] = "backup", "restore"
	restored.SetLabels(labels)
	return restored
}
