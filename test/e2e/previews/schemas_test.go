package previews

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/chandler-io/chandler/test/internal/metered"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/apps"
	"github.com/chandler-io/chandler/test/need"
)

const openSchema = "{type: object, x-kubernetes-preserve-unknown-fields: true}"

var operators struct {
	sync.Mutex
	installed bool
}

// installOperators gives the sandbox the operators' APIs. Those that no chart writes take any object.
func installOperators(t *testing.T) {
	t.Helper()
	dir := need.Corpus(t, "operators")
	operators.Lock()
	defer operators.Unlock()
	if operators.installed {
		return
	}
	for _, name := range []string{"strimzi-kafka", "strimzi-kafkanodepool", "strimzi-kafkatopic", "strimzi-kafkauser", "tinkerbell-hardware"} {
		env.Kubectl(t, "apply", "--server-side", "-f", filepath.Join(dir, name+".crd.yaml"))
	}
	defineResource(t, "kubevirt.io", "v1", "VirtualMachine", readSchema(t, filepath.Join(dir, "kubevirt-virtualmachine-v1.schema.json")))
	defineResource(t, "cdi.kubevirt.io", "v1beta1", "DataVolume", readSchema(t, filepath.Join(dir, "cdi-datavolume-v1beta1.schema.json")))
	defineResource(t, "kubevirt.io", "v1", "VirtualMachineInstance", openSchema)
	defineResource(t, "core.strimzi.io", "v1", "StrimziPodSet", openSchema)
	// kubectl does not wait for a CRD whose conditions are still null, and fails.
	testenv.Eventually(t, func() error {
		if result := env.KubectlCmd("wait", "--for=condition=Established", "crd", "--all").Run(t); result.Code != 0 {
			return fmt.Errorf("the CRDs are not established: %s", result.Stderr)
		}
		return nil
	})
	env.Apply(t, "", "{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: other}, provisioner: sandbox.chandler.io}")
	testenv.Eventually(t, func() error {
		return testenv.Lacking(env.KubectlCmd("api-resources", "-o", "name").Run(t).Stdout, "strimzipodsets.core.strimzi.io")
	})
	operators.installed = true
}

func defineResource(t *testing.T, group, version, kind, schema string) {
	t.Helper()
	env.Apply(t, "", fmt.Sprintf(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[1]s.%[2]s}
spec:
  group: %[2]s
  scope: Namespaced
  names: {kind: %[3]s, plural: %[1]s}
  versions:
  - {name: %[4]s, served: true, storage: true, subresources: {status: {}}, schema: {openAPIV3Schema: %[5]s}}
`, strings.ToLower(kind)+"s", group, kind, version, schema))
}

// readSchema turns a JSON Schema that was made from a CRD back into the CRD's.
func readSchema(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	metered.Must(t, err)
	var schema any
	metered.Must(t, json.Unmarshal(text, &schema))
	dropClosedMarks(schema)
	text, err = json.Marshal(schema)
	metered.Must(t, err)
	return string(text)
}

// dropClosedMarks removes "additionalProperties: false", which a CRD implies and may not say.
func dropClosedMarks(schema any) {
	node, _ := schema.(map[string]any)
	if node["additionalProperties"] == false {
		delete(node, "additionalProperties")
	}
	for _, child := range node {
		dropClosedMarks(child)
	}
}

// conforms has kube-apiserver check each of an application's objects, with unknown fields refused. To prove that it would
// notice, each spec is also sent with one.
func conforms(t *testing.T, app apps.App) {
	t.Helper()
	strict := []client.CreateOption{client.DryRunAll, client.FieldValidation("Strict")}
	for _, object := range rendered(t, app) {
		object.SetNamespace("default")
		if err := env.Client.Create(t.Context(), object.DeepCopy(), strict...); err != nil {
			t.Errorf("%s %s: %v", object.GetKind(), object.GetName(), err)
		}
		if spec, ok := object.Object["spec"].(map[string]any); ok {
			spec["uninvited"] = true
			mentions(t, fmt.Sprint(env.Client.Create(t.Context(), object, strict...)), `unknown field "spec.uninvited"`)
		}
	}
}
