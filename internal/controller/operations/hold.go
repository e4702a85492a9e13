package operations

import (
	"encoding/json"
	"fmt"
	"reflect"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/chandler-io/chandler/internal/kube/podowner"
	"github.com/chandler-io/chandler/internal/release"
	"github.com/chandler-io/chandler/internal/values"
)

const heldFormat = 1

type heldRecord struct {
	Format int `json:"format"`
	// Was is by the name of a hold. Null stands for a field that was absent.
	Was map[string]any `json:"was"`
}

// hold is a value that a field has for as long as a pause lasts.
type hold struct {
	name  string
	path  values.Path
	value any
}

var (
	noReplicas = hold{"replicas", values.Path{"spec", "replicas"}, int64(0)}
	suspended  = hold{"suspend", values.Path{"spec", "suspend"}, true}
	// claimsRetained goes in the same write as noReplicas, so that the StatefulSet never sees one without the other.
	claimsRetained  = hold{"whenScaled", values.Path{"spec", "persistentVolumeClaimRetentionPolicy", "whenScaled"}, "Retain"}
	claimsOutliveIt = hold{"whenDeleted", values.Path{"spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted"}, "Retain"}
	noNode          = hold{"nodeSelector", values.Path{"spec", "template", "spec", "nodeSelector", "chandler.io/paused"}, "true"}
	// keptByHelm counts on the live object: an upgrade does not delete it, though the chart no longer renders it.
	keptByHelm = hold{"resourcePolicy", values.Path{"metadata", "annotations", "helm.sh/resource-policy"}, "keep"}
)

// stops has the holds under which an object runs no pod.
var stops = map[schema.GroupVersionKind][]hold{
	podowner.StatefulSet: {noReplicas, claimsRetained},
	podowner.Deployment:  {noReplicas},
	podowner.ReplicaSet:  {noReplicas},
	podowner.DaemonSet:   {noNode},
	podowner.CronJob:     {suspended},
	podowner.Job:         {suspended},
}

func readHeld(object *unstructured.Unstructured) (heldRecord, error) {
	record := heldRecord{Format: heldFormat, Was: map[string]any{}}
	text, found := object.GetAnnotations()[release.BeforePauseAnnotation]
	if !found {
		return record, nil
	}
	if err := utiljson.Unmarshal([]byte(text), &record); err != nil || record.Format != heldFormat || record.Was == nil {
		return record, fmt.Errorf("annotation %s of %s is not a record of format %d; mend or remove it", release.BeforePauseAnnotation, podowner.Name(object), heldFormat)
	}
	return record, nil
}

// applyHolds changes an object. A field that somebody has changed under a hold is held again, and gets that newer
// value back in the end: an upgrade may have been under way when the pause began.
func applyHolds(object *unstructured.Unstructured, holds []hold) error {
	record, err := readHeld(object)
	if err != nil {
		return err
	}
	for _, h := range holds {
		if current, _ := values.Get(object.Object, h.path); !reflect.DeepEqual(current, h.value) {
			record.Was[h.name] = current
			values.Set(object.Object, h.path, h.value)
		}
	}
	if len(record.Was) > 0 {
		text, _ := json.Marshal(record) // its values have come from JSON
		values.Set(object.Object, values.Path{"metadata", "annotations", release.BeforePauseAnnotation}, string(text))
	}
	return nil
}

// liftHolds undoes applyHolds. A field that somebody has changed since stays as it is.
func liftHolds(object *unstructured.Unstructured, holds []hold) error {
	record, err := readHeld(object)
	if err != nil {
		return err
	}
	for _, h := range holds {
		was, held := record.Was[h.name]
		switch current, _ := values.Get(object.Object, h.path); {
		case !held || !reflect.DeepEqual(current, h.value):
		case was == nil:
			values.Remove(object.Object, h.path)
		default:
			values.Set(object.Object, h.path, was)
		}
	}
	values.Remove(object.Object, values.Path{"metadata", "annotations", release.BeforePauseAnnotation})
	return nil
}
