package history

import (
	"fmt"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

func TestDecode(t *testing.T) {
	for data, want := range map[string]string{
		`{"format": 1, "generation": 3, "spec": {}}`: "<nil>",
		`{"format": 2, "spec": "of another shape"}`:  "has format 2",
		`{"format": 1, "spec": {"novel": true}}`:     `unknown field "novel"`,
		`{"spec": {}}`:                               "damaged",
		`[]`:                                         "damaged",
	} {
		_, err := Decode(&appsv1.ControllerRevision{Data: runtime.RawExtension{Raw: []byte(data)}})
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %s", data, err, want)
		}
	}
}
