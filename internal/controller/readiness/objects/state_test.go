package objects

import (
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"
)

func TestStateOf(t *testing.T) {
	gear := schema.GroupVersionKind{Group: "example.com", Version: "v1", Kind: "Gear"}
	for _, c := range []struct {
		kind   schema.GroupVersionKind
		object string
		want   Stage
	}{
		{StatefulSet, "spec: {replicas: 2}, status: {observedGeneration: 2, replicas: 2, readyReplicas: 2, currentReplicas: 2}", Current},
		{StatefulSet, "spec: {replicas: 2}, status: {observedGeneration: 1, replicas: 2, readyReplicas: 2, currentReplicas: 2}", Behind},
		{StatefulSet, "spec: {replicas: 2}, status: {observedGeneration: 2, replicas: 2, readyReplicas: 1}", Behind},
		{StatefulSet, "spec: {replicas: 2, updateStrategy: {type: OnDelete}}, status: {observedGeneration: 2, replicas: 2}", Down},
		{StatefulSet, "spec: {replicas: 0}, status: {observedGeneration: 2, replicas: 0}", ScaledToZero},
		{Job, `status: {startTime: "2030-01-01T00:00:00Z", active: 1}`, Behind},
		{Job, `status: {conditions: [{type: Failed, status: "True"}]}`, Failed},
		{Claim, "status: {phase: Pending}", Down},
		{Monitor, "status: {observedGeneration: 1, operational: true}", Down},
		{gear, `status: {conditions: [{type: Ready, status: "False"}]}`, Behind},
		{gear, "spec: {}", Current},
	} {
		object := newObject(c.kind)
		text := "{apiVersion: " + c.kind.GroupVersion().String() + ", kind: " + c.kind.Kind + ", metadata: {generation: 2}, " + c.object + "}"
		if err := yaml.Unmarshal([]byte(text), object); err != nil {
			t.Fatal(err)
		}
		if got := stateOf(c.kind, object); got.Stage != c.want {
			t.Errorf("%s: got %+v, want stage %d", text, got, c.want)
		}
	}
}
