package install

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/test/internal/notebook"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/need"
)

const image = "registry.example.com/chandler:v1"

// snapshot returns the live form of each object that exists, without what differs between two creations of it.
func snapshot(t *testing.T, env *testenv.Env, objects []*unstructured.Unstructured) map[string]map[string]any {
	t.Helper()
	all := map[string]map[string]any{}
	for _, object := range objects {
		live := &unstructured.Unstructured{}
		live.SetGroupVersionKind(object.GroupVersionKind())
		err := env.Client.Get(t.Context(), client.ObjectKeyFromObject(object), live)
		if apierrors.IsNotFound(err) {
			continue
		}
		must(t, err)
		for _, path := range []string{"metadata uid", "metadata resourceVersion", "metadata creationTimestamp", "metadata managedFields",
			"metadata generation", "metadata annotations deployment.kubernetes.io/revision", "status", "spec clusterIP", "spec clusterIPs",
			"data key", "spec template metadata annotations chandler.io/session-key-digest"} {
			unstructured.RemoveNestedField(live.Object, strings.Fields(path)...)
		}
		if _, aggregated := live.Object["aggregationRule"]; aggregated {
			delete(live.Object, "rules")
		}
		all[live.GetKind()+"/"+live.GetName()] = live.Object
	}
	return all
}

// TestInstall takes a cluster that has only Flux through each way to install. Its pods are simulated.
func TestInstall(t *testing.T) {
	t.Parallel()
	env := bare(t)
	exported := env.Chandler(t, "install", "--export", "--image", image)
	objects := objectsIn(t, exported)
	var installed map[string]map[string]any
	wantInstalled := func(t *testing.T) {
		t.Helper()
		if diff := cmp.Diff(installed, snapshot(t, env, objects)); diff != "" {
			t.Errorf("the cluster differs from the first install (-first +now):\n%s", diff)
		}
	}
	step := func(name string, f func(*testing.T)) { step(t, name, f) }

	step("there is nothing at first", func(t *testing.T) {
		awaitCheck(t, env, 1, "Chandler is not installed", "fix: run chandler install")
		wantText(t, env.Chandler(t, "uninstall"), "not installed")
	})
	step("it works as a kubectl plugin", func(t *testing.T) {
		wantText(t, env.Kubectl(t, "chandler", "version"), "chandler v")
		wantText(t, env.Kubectl(t, "chandler", "check", "--help"), "kubectl chandler check [flags]")
		wantText(t, env.KubectlCmd("chandler", "check").Run(t).Stdout, "Kubernetes v1.")
	})
	step("someone else's object is not taken over", func(t *testing.T) {
		env.Apply(t, "", `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: chandler-server}}`)
		wantText(t, env.ChandlerCmd("install", "--image", image).Fails(t), "chandler-server", "--take-ownership")
		env.Kubectl(t, "delete", "clusterrole", "chandler-server")
	})
	step("two restricted pods of each process", func(t *testing.T) {
		env.Kubectl(t, "label", "namespace", home, "pod-security.kubernetes.io/enforce=restricted")
		env.Chandler(t, "install", "--image", image, "--timeout=2m")
		for _, process := range []string{"server", "controller", "console"} {
			wantHighlyAvailable(t, env, "chandler-"+process)
		}
		if installed = snapshot(t, env, objects); len(installed) != len(objects) {
			t.Fatalf("%d of the %d exported objects are installed", len(installed), len(objects))
		}
	})
	step("again changes nothing, and mends what is missing", func(t *testing.T) {
		pods := env.Kubectl(t, "get", "pods", "-n", home, "-o", "name")
		env.Kubectl(t, "delete", "-n", home, "service", "chandler-catalog")
		env.Chandler(t, "install")
		wantInstalled(t)
		if now := env.Kubectl(t, "get", "pods", "-n", home, "-o", "name"); now != pods {
			t.Errorf("the pods were\n%sand are\n%s", pods, now)
		}
	})
	step("an upgrade keeps earlier values and removes what is no longer wanted", func(t *testing.T) {
		awaitCheck(t, env, 1, "no usage store is set") // the code is 1 because simulated pods run no controller
		env.Chandler(t, "install", "--set", "console.replicas=0,billing.dedicated.enabled=true")
		awaitCheck(t, env, 1, "the controller has not looked at the usage stores yet")
		images := env.Kubectl(t, "get", "deployments,statefulsets", "-n", home, "-o", "jsonpath={..containers[*].image}")
		if !strings.HasPrefix(images, image+" "+image+" victoriametrics/") {
			t.Errorf("images: %s", images)
		}
		wantText(t, env.ChandlerCmd("install", "-n", "elsewhere").Fails(t), "belongs to namespace "+home)
		wantText(t, env.ChandlerCmd("uninstall", "-n", "elsewhere").Fails(t), "belongs to namespace "+home)
	})
	step("backups are refused until they are set up", func(t *testing.T) {
		plan := env.KubectlCmd("create", "--dry-run=server", "-f", "-").
			Stdin(notebook.Manifest("BackupPlan", "p", "{applicationRef: {kind: Postgres, name: db}, schedule: '@daily'}"))
		testenv.Eventually(t, func() error { return testenv.Lacking(plan.Run(t).Stderr, "has not set up backups") })
		wantText(t, env.ChandlerCmd("install", "--set", "backup.s3.bucket=backups").Fails(t), "endpoint")
		wantText(t, env.Chandler(t, "install", "--set", "backup.s3.endpoint=https://s3.invalid,backup.s3.bucket=backups,backup.s3.credentialsSecret=s3"), "Keep a copy")
		wantText(t, env.Kubectl(t, "get", "deployment/chandler-backup", "-n", home, "-o", "jsonpath={..args}"), "--location=", "https://s3.invalid")
		testenv.Eventually(t, func() error { return testenv.Lacking(plan.Run(t).Stdout, "created") })
	})
	step("uninstall leaves only what is marked to stay", func(t *testing.T) {
		env.Chandler(t, "install", "--wait=false", "--set", "billing.stores[0].url=https://me:hunter2@store.invalid",
			"--set", "server.extraArgs={--usage-store=https://me:hunter2@other.invalid}")
		out := env.Chandler(t, "uninstall")
		wantText(t, out, "# billing.stores was also set", "# server.extraArgs was also set")
		if strings.Contains(out, "hunter2") {
			t.Errorf("a password is shown:\n%s", out)
		}
		wantText(t, chandler(t, "install", "--export", "-f", "-").Stdin(strings.Split(out, "---")[1]).OK(t), image, "kind: StatefulSet")
		left := snapshot(t, env, objects)
		for name, object := range installed {
			policy, _, _ := unstructured.NestedString(object, "metadata", "annotations", "helm.sh/resource-policy")
			if _, stays := left[name]; stays != (policy == "keep" || name == "Namespace/"+home) {
				t.Errorf("%s has policy %q, and stays: %t", name, policy, stays)
			}
		}
		if got := env.Kubectl(t, "get", "statefulsets,secrets", "-n", home, "-o", "name"); got != "secret/chandler-usage-password\n" {
			t.Errorf("left behind:\n%s", got)
		}
		wantText(t, env.Kubectl(t, "get", "pvc", "-n", home), "data-chandler-usage-0")
		env.Kubectl(t, "delete", "-n", home, "secret/chandler-usage-password")
	})
	step("exported manifests give the same", func(t *testing.T) {
		env.KubectlCmd("apply", "--server-side", "--force-conflicts", "-f", "-").Stdin(exported).OK(t)
		wantInstalled(t)
		env.Chandler(t, "uninstall")
	})
	step("helm gives the same, and the two can take turns", func(t *testing.T) {
		helm := need.Program(t, "helm")
		env.Command(helm, "install", "chandler", "./deploy", "-n", home, "--force-conflicts", "--set", "image="+image).OK(t)
		wantInstalled(t)
		env.Chandler(t, "install", "--set", "server.replicas=3", "--wait=false")
		env.Command(helm, "upgrade", "chandler", "./deploy", "-n", home, "--set", "image="+image).OK(t)
		wantInstalled(t)
	})
	// Only Chandler's controller or its uninstall would let this go.
	uninstallFrees := func(t *testing.T) {
		t.Helper()
		env.Apply(t, "", `{apiVersion: chandler.io/v1alpha1, kind: ConversionPolicy,
  metadata: {name: widgets.example.com, finalizers: [`+chandlerv1.ConversionPolicyFinalizer+`]}, spec: {rules: [{from: v1, to: v2}]}}`)
		wantText(t, env.Chandler(t, "uninstall"), "Chandler is uninstalled")
		env.Kubectl(t, "delete", "conversionpolicy/widgets.example.com", "--timeout=30s")
		if got := env.Kubectl(t, "get", "deployments,services,secrets", "-n", home, "-o", "name"); got != "" {
			t.Errorf("left behind:\n%s", got)
		}
	}
	step("uninstall finishes what helm uninstall began", func(t *testing.T) {
		env.Command(need.Program(t, "helm"), "uninstall", "chandler", "-n", home).OK(t)
		uninstallFrees(t)
	})
	step("an install without Helm's marks has two ways out", func(t *testing.T) {
		env.Kubectl(t, "delete", "crd", "-l", "app.kubernetes.io/name=chandler") // with the marks of the earlier installs
		rendered := env.Command(need.Program(t, "helm"), "template", "platform", "./deploy", "-n", home, "--set", "image="+image).OK(t)
		applyAndBeRefused := func() {
			env.KubectlCmd("apply", "--server-side", "--force-conflicts", "-f", "-").Stdin(rendered).OK(t)
			wantText(t, env.ChandlerCmd("uninstall").Fails(t), "without Helm's marks", "Argo CD", "--take-ownership")
		}
		applyAndBeRefused()
		for _, object := range objectsIn(t, rendered) { // as when Argo CD deletes an application
			if !strings.Contains(object.GetAnnotations()["argocd.argoproj.io/sync-options"], "Delete=false") {
				must(t, env.Client.Delete(t.Context(), object))
			}
		}
		uninstallFrees(t)

		applyAndBeRefused()
		env.Chandler(t, "install", "--take-ownership", "--image", image, "--wait=false")
		uninstallFrees(t)
	})
	step("Flux too old or missing", func(t *testing.T) {
		const crd = "crd/helmreleases.helm.toolkit.fluxcd.io"
		env.Kubectl(t, "patch", crd, "--type=json", "-p",
			`[{"op": "remove", "path": "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/install/properties/strategy"}]`)
		awaitCheck(t, env, 1, "Flux is too old", "fix: upgrade Flux")
		env.Kubectl(t, "delete", crd)
		awaitCheck(t, env, 1, "Flux is missing", "fix: install Flux")
		wantText(t, env.ChandlerCmd("install").Fails(t), "nothing was installed")
		env.Chandler(t, "uninstall")
	})
}

func wantHighlyAvailable(t *testing.T, env *testenv.Env, name string) {
	t.Helper()
	key, deployment := client.ObjectKey{Namespace: home, Name: name}, &appsv1.Deployment{}
	must(t, env.Client.Get(t.Context(), key, deployment))
	pod := deployment.Spec.Template.Spec
	c := pod.Containers[0]
	if deployment.Status.AvailableReplicas != 2 || pod.ServiceAccountName != name || c.Image != image ||
		c.ReadinessProbe == nil || c.LivenessProbe == nil || c.Resources.Requests.Memory().IsZero() || !*c.SecurityContext.ReadOnlyRootFilesystem {
		t.Errorf("%s: %+v", name, deployment)
	}
	testenv.Eventually(t, func() error {
		budget := &policyv1.PodDisruptionBudget{}
		must(t, env.Client.Get(t.Context(), key, budget))
		return testenv.Lacking(budget.Status.String(), "DisruptionsAllowed:1,", "ExpectedPods:2,")
	})
}
