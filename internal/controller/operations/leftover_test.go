package operations

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

func TestOnlyWhatThePauseKeepsIsLeftOver(t *testing.T) {
	const (
		claim     = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: a}}"
		keptClaim = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: a, annotations: {helm.sh/resource-policy: keep}}}"
		secret    = "{apiVersion: v1, kind: Secret, metadata: {name: a}}"
		service   = "{apiVersion: v1, kind: Service, metadata: {name: a}}"
		config    = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}"
		set       = "{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: a}, spec: {"
		deletes   = "persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}, "
		templates = "volumeClaimTemplates: [{metadata: {name: data}}]"
	)
	parse := func(list string) (objects []*unstructured.Unstructured) {
		if err := yaml.Unmarshal([]byte("["+list+"]"), &objects); err != nil {
			t.Fatal(err)
		}
		return objects
	}
	for name, c := range map[string]struct{ running, paused, want string }{
		"a dropped claim":                   {claim, "", "PersistentVolumeClaim/a"},
		"a dropped Secret":                  {claim + "," + secret, claim, "Secret/a"},
		"a dropped Service":                 {service, config, "Service/a"},
		"all still rendered":                {claim + "," + secret, secret + "," + claim, ""},
		"a claim that the chart keeps":      {keptClaim, "", ""},
		"a kind that Helm has deleted":      {config, "", ""},
		"claims that go with their set":     {set + deletes + templates + "}}", set + deletes + templates + "}}", "the volumes of StatefulSet/a"},
		"claims that outlive it in any way": {set + templates + "}}", "", ""},
		"a set without claims":              {set + deletes + "}}", "", ""},
	} {
		if got := findLeftover(parse(c.running), parse(c.paused)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
