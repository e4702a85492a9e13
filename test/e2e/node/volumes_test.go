package node

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/chandler-io/chandler/test/internal/testenv"
)

func claim(name, more string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: %s},
  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, %s}}`, name, more)
}

// writeTo writes a file to a claim from a pod, which it then deletes. It returns the volume's name and the file's path on the machine.
func writeTo(t *testing.T, env *testenv.Env, ns, claim string) (volume, path string) {
	t.Helper()
	shell(t, env.RunPod(t, ns, "writer", debian, claim), "echo kept >/data/file")
	env.Kubectl(t, "delete", "-n", ns, "pod/writer")
	volume = env.Kubectl(t, "get", "-n", ns, "pvc", claim, "-o", "jsonpath={.spec.volumeName}")
	path = filepath.Join(env.Dir, "data", "node", "lib", "volumes", volume, "file")
	_, err := os.Stat(path)
	must(t, err)
	return volume, path
}

func TestAVolumeOutlivesPodsGrowsAndGoesWithItsClaim(t *testing.T) {
	t.Parallel()
	env, ns := namespace(t)
	env.Apply(t, ns, claim("data", ""))
	volume, path := writeTo(t, env, ns, "data")
	reader := env.RunPod(t, ns, "reader", debian, "data")

	env.Kubectl(t, "patch", "-n", ns, "pvc/data", "-p", `{"spec": {"resources": {"requests": {"storage": "3Gi"}}}}`)
	waitSays(t, env.KubectlCmd("get", "-n", ns, "pvc/data", "pv/"+volume, "-o", "jsonpath={..capacity.storage}"), "3Gi 3Gi")
	if got := shell(t, reader, "cat /data/file"); got != "kept" {
		t.Errorf("the next pod read %q", got)
	}

	env.Kubectl(t, "delete", "-n", ns, "pod/reader", "pvc/data")
	waitSays(t, env.KubectlCmd("get", "pv", volume), "NotFound")
	if _, err := os.Stat(filepath.Dir(path)); !os.IsNotExist(err) {
		t.Errorf("the volume's directory is left: %v", err)
	}
}

func TestARetainedVolumeKeepsItsFiles(t *testing.T) {
	t.Parallel()
	env, ns := namespace(t)
	env.Apply(t, ns, `{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: `+ns+`},
  provisioner: sandbox.chandler.io, reclaimPolicy: Retain, volumeBindingMode: WaitForFirstConsumer}`)
	env.Apply(t, ns, claim("data", "storageClassName: "+ns))
	volume, path := writeTo(t, env, ns, "data")
	env.Kubectl(t, "delete", "-n", ns, "pvc/data")
	waitSays(t, env.KubectlCmd("get", "pv", volume), "Released")
	env.Kubectl(t, "delete", "pv", volume)
	_, err := os.Stat(path)
	must(t, err)
}

func TestAClaimThatCannotBeServedIsToldWhy(t *testing.T) {
	t.Parallel()
	env, ns := namespace(t)
	for name, more := range map[string]string{"block": "volumeMode: Block", "clone": "dataSource: {kind: PersistentVolumeClaim, name: block}"} {
		env.Apply(t, ns, claim(name, more))
		waitSays(t, env.KubectlCmd("events", "-n", ns, "--for", "pvc/"+name), "volumes are empty directories")
		waitSays(t, env.KubectlCmd("get", "-n", ns, "pvc", name), "Pending")
	}
}
