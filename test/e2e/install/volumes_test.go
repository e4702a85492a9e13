package install

import (
	"strings"
	"testing"

	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/need"
)

// TestTheStoresVolumes takes the dedicated stores from a cluster with no default class to volumes that hold data.
func TestTheStoresVolumes(t *testing.T) {
	t.Parallel()
	env := bare(t)
	env.Kubectl(t, "annotate", "storageclass", "standard", "storageclass.kubernetes.io/is-default-class-")
	env.Apply(t, "", `
{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: dead}, provisioner: example.com/none}
---
{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: rigid}, provisioner: sandbox.chandler.io}`)
	install := func(settings ...string) testenv.Cmd {
		args := []string{"install", "--timeout=2m", "--set=billing.dedicated.enabled=true"}
		for _, setting := range settings {
			args = append(args, "--set=billing.dedicated."+setting)
		}
		return env.ChandlerCmd(args...)
	}
	awaitClaims := func(t *testing.T, want string) {
		t.Helper()
		testenv.Eventually(t, func() error {
			return testenv.Lacking("["+field(t, env, "{range .items[*]}{.spec.storageClassName}:{.status.capacity.storage} {end}", "pvc")+"]", "["+want+" ]")
		})
	}
	// kept is what must come through a change: the first two stores, with their claims and volumes.
	kept := func(t *testing.T) string {
		return field(t, env, "{.items[*].metadata.uid} {.items[*].spec.volumeName}",
			"pod/chandler-usage-0", "pod/chandler-usage-1", "pvc/data-chandler-usage-0", "pvc/data-chandler-usage-1")
	}

	step(t, "a class that is missing is refused before anything is installed", func(t *testing.T) {
		wantText(t, install().Fails(t), "billing.dedicated.storageClassName", "no default StorageClass", "one of: dead, rigid, standard")
		wantText(t, install("storageClassName=fast").Fails(t), `there is no StorageClass "fast"`)
		wantEqual(t, "installed", env.Kubectl(t, "get", "-n", home, "deployments,secrets", "-o", "name"), "")
	})
	step(t, "by Helm too, unless volumes were made by hand", func(t *testing.T) {
		helm := env.Command(need.Program(t, "helm"), "install", "chandler", "./deploy", "-n", home, "--dry-run=server", "--set=billing.dedicated.enabled=true")
		for _, name := range []string{"a", "b"} {
			wantText(t, helm.Fails(t), "no default StorageClass")
			env.Apply(t, "", `{apiVersion: v1, kind: PersistentVolume, metadata: {name: `+name+`},
  spec: {capacity: {storage: 10Gi}, accessModes: [ReadWriteOnce], csi: {driver: example.com, volumeHandle: `+name+`}}}`)
			env.Kubectl(t, "wait", "--for=jsonpath={.status.phase}=Available", "pv/"+name)
		}
		helm.OK(t)
		env.Kubectl(t, "delete", "pv", "a", "b")
	})
	step(t, "claims that never got a volume are replaced", func(t *testing.T) {
		env.KubectlCmd("apply", "--server-side", "-f", "-").Stdin(env.Chandler(t, "install", "--export", "--set=billing.dedicated.enabled=true")).OK(t)
		awaitClaims(t, ": :")
		env.ChandlerCmd("install", "--timeout=3s", "--set=billing.dedicated.enabled=true,billing.dedicated.storageClassName=dead").Fails(t)
		awaitClaims(t, "dead: dead:")
		install("storageClassName=standard", "size=5Gi").OK(t)
		awaitClaims(t, "standard:5Gi standard:5Gi")
	})
	before := kept(t)
	step(t, "bound claims grow under running stores", func(t *testing.T) {
		install("size=8192Mi").OK(t)
		awaitClaims(t, "standard:8Gi standard:8Gi")
		wantEqual(t, "the stores", kept(t), before)
		if out := install().OK(t); strings.Contains(out, "replacing") || strings.Contains(out, "resizing") {
			t.Errorf("the same values again:\n%s", out)
		}
	})
	step(t, "another class and a smaller size are for new claims", func(t *testing.T) {
		wantText(t, install("storageClassName=rigid", "size=2Gi", "replicas=3").OK(t),
			"claim data-chandler-usage-0 keeps its data and its class, standard", "claim data-chandler-usage-1 keeps its size of 8Gi")
		awaitClaims(t, "standard:8Gi standard:8Gi rigid:2Gi")
		wantEqual(t, "the stores", kept(t), before)
	})
	step(t, "what is refused changes nothing", func(t *testing.T) {
		set := field(t, env, "{.metadata.uid}", "statefulset/chandler-usage")
		wantText(t, install("size=20Gi").Fails(t), "billing.dedicated.size", "data-chandler-usage-2 cannot be resized to 20Gi")
		wantText(t, install("storageClassName=fast", "size=20Gi", "replicas=4").Fails(t), `there is no StorageClass "fast"`)
		wantEqual(t, "the StatefulSet", field(t, env, "{.metadata.uid}", "statefulset/chandler-usage"), set)
		wantEqual(t, "the requests", field(t, env, "{..requests.storage}", "pvc"), "8Gi 8Gi 2Gi")
	})
	step(t, "the documented steps let Helm do it", func(t *testing.T) {
		helm := need.Program(t, "helm")
		env.Kubectl(t, "delete", "-n", home, "statefulset/chandler-usage", "--cascade=orphan")
		env.Kubectl(t, "patch", "-n", home, "pvc/data-chandler-usage-0", "-p", `{"spec":{"resources":{"requests":{"storage":"9Gi"}}}}`)
		env.Command(helm, "upgrade", "chandler", "./deploy", "-n", home, "--reuse-values", "--set=billing.dedicated.size=9Gi", "--wait").OK(t)
		awaitClaims(t, "standard:9Gi standard:8Gi rigid:2Gi")
		wantEqual(t, "the stores", kept(t), before)
	})
	step(t, "a reinstall takes the volumes up as they are, and one that cannot grow does not stop the others", func(t *testing.T) {
		volumes := field(t, env, "{..volumeName}", "pvc")
		env.Chandler(t, "uninstall")
		wantText(t, install("replicas=3").OK(t), "claim data-chandler-usage-1 keeps its size of 8Gi, since billing.dedicated.size is not set")
		wantEqual(t, "the requests", field(t, env, "{..requests.storage}", "pvc"), "9Gi 8Gi 2Gi")
		wantText(t, install("size=10Gi").OK(t), "claim data-chandler-usage-2 keeps its size of 2Gi")
		awaitClaims(t, "standard:10Gi standard:10Gi rigid:2Gi")
		wantEqual(t, "the volumes", field(t, env, "{..volumeName}", "pvc"), volumes)
	})
}
