package operations

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/chandler-io/chandler/internal/kube/podowner"
	"github.com/chandler-io/chandler/internal/release"
	"github.com/chandler-io/chandler/internal/values"
)

func statefulSet(t *testing.T, spec string) *unstructured.Unstructured {
	t.Helper()
	object := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte("{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: a}, spec: {"+spec+"}}"), object); err != nil {
		t.Fatal(err)
	}
	return object
}

func TestHoldsGiveBackTheNewestValue(t *testing.T) {
	const deletes, retains = "persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}", "persistentVolumeClaimRetentionPolicy: {whenScaled: Retain}"
	for name, c := range map[string]struct {
		before string
		// scaledTo, if not 0, is someone's change during the pause, after which the holds may be applied again.
		scaledTo  int64
		heldAgain bool
		after     string
	}{
		"both fields":           {before: "replicas: 3, " + deletes, after: "replicas: 3, " + deletes},
		"twice":                 {before: "replicas: 3, " + deletes, heldAgain: true, after: "replicas: 3, " + deletes},
		"an absent field":       {before: "replicas: 3", after: "replicas: 3"},
		"already at rest":       {before: "replicas: 0, " + retains, after: "replicas: 0, " + retains},
		"a late upgrade":        {before: "replicas: 3", scaledTo: 5, heldAgain: true, after: "replicas: 5"},
		"a change not yet seen": {before: "replicas: 3", scaledTo: 5, after: "replicas: 5"},
	} {
		t.Run(name, func(t *testing.T) {
			object, holds := statefulSet(t, c.before), stops[podowner.StatefulSet]
			must := func(change holdChange) {
				if err := change(object, holds); err != nil {
					t.Fatal(err)
				}
			}
			must(applyHolds)
			if diff := cmp.Diff(statefulSet(t, "replicas: 0, "+retains).Object["spec"], object.Object["spec"]); diff != "" {
				t.Errorf("while held:\n%s", diff)
			}
			if c.scaledTo != 0 {
				values.Set(object.Object, noReplicas.path, c.scaledTo)
			}
			if c.heldAgain {
				must(applyHolds)
			}
			must(liftHolds)
			if diff := cmp.Diff(statefulSet(t, c.after), object); diff != "" {
				t.Errorf("afterwards:\n%s", diff)
			}
		})
	}
}

func TestADamagedRecordIsNeitherUsedNorLost(t *testing.T) {
	for _, text := range []string{"", "3", `{"format":2,"was":{}}`, `{"format":1,"was":null}`} {
		for _, change := range []holdChange{applyHolds, liftHolds} {
			object := statefulSet(t, "replicas: 0")
			object.SetAnnotations(map[string]string{release.BeforePauseAnnotation: text})
			before := object.DeepCopy()
			if err := change(object, stops[podowner.StatefulSet]); err == nil || !strings.Contains(err.Error(), "StatefulSet/a") || !cmp.Equal(before, object) {
				t.Errorf("%q: got %v and %v", text, err, object)
			}
		}
	}
}
