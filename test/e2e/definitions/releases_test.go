package definitions

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/kinds"
)

func TestNewReleaseIsSafe(t *testing.T) {
	t.Parallel()
	f := define(t, kinds.New(t, "Safe", ""))
	f.create("a", "{size: 1}")
	hr := f.release("a")
	same(t, "labels", hr.Labels, "{apps.cozystack.io/application.group: apps.cozystack.io, apps.cozystack.io/application.kind: Safe, apps.cozystack.io/application.name: a}")
	same(t, "account", hr.Spec.ServiceAccountName, "chandler-installer")
	for _, action := range []any{hr.Spec.Install, hr.Spec.Upgrade} {
		same(t, "action", action, "{disableTakeOwnership: true, disableWait: true, strategy: {name: RetryOnFailure, retryInterval: 30s}}")
	}
	refused(t, f.tryCreate("b", "{_cluster: {}}"), 422, "spec._cluster")
	refused(t, f.tryPatch("a", "{spec: {_cluster: {}}}", metav1.DryRunAll), 422, "spec._cluster")
	refused(t, f.tryPatch("a", "{appVersion: newest}"), 422, "appVersion")
	_, err := f.apps.Patch(t.Context(), "a", types.MergePatchType, []byte(`{"status":{"version":"9"}}`), metav1.PatchOptions{}, "status")
	refused(t, err, 405)
}

func TestEditsTouchOnlyTheirOwn(t *testing.T) {
	t.Parallel()
	f := define(t, kinds.New(t, "Shared", "{type: object, properties: {size: {type: integer}, mode: {type: string, default: fast}, tls: {type: object, properties: {port: {type: integer}}}}}"))
	f.create("a", "{}")
	env.Kubectl(t, "patch", "-n", f.namespace, "helmrelease", "shared-a", "--type=merge", "-p", `{
		"metadata": {"labels": {"shard": "one"}, "annotations": {"theirs": "x"}, "finalizers": ["example.com/theirs"]},
		"spec": {"maxHistory": 2, "values": {"mode": null, "legacy": 1, "_platform": true, "tls": {"port": 1, "cipher": "x"}}}}`)
	same(t, "spec", f.get("a").Object["spec"], "{mode: fast, tls: {port: 1}}")

	before := f.release("a")
	f.patch("a", "{metadata: {labels: {team: db}}}")
	if after := f.release("a"); after.Generation != before.Generation {
		t.Errorf("a label changed the release's spec to %s", after.Spec.Values.Raw)
	}
	f.patch("a", "{spec: {size: 2, tls: {port: 2}}}")
	hr := f.release("a")
	same(t, "values", hr.Spec.Values, "{size: 2, mode: fast, legacy: 1, _platform: true, tls: {port: 2, cipher: x}}")
	same(t, "theirs", []any{hr.Labels["shard"], hr.Annotations["theirs"], hr.Finalizers, hr.Spec.MaxHistory}, "[one, x, [example.com/theirs], 2]")
}

func TestDefaultsAreStoredByWritesOtherThanOfMetadata(t *testing.T) {
	t.Parallel()
	def := kinds.New(t, "Defaulted", sized)
	def.Annotations = map[string]string{cozyv1.RolloutAnnotation: cozyv1.RolloutPaused}
	f := define(t, def)
	f.create("a", "{}")
	defaulted := kinds.JSON(t, "{type: object, properties: {size: {type: integer, default: 3}}}")
	f.edit(func() {
		def.Spec.Application.Versions = append(def.Spec.Application.Versions, cozyv1.Version{Name: "v3", Served: true, Schema: defaulted})
	})
	env.Kubectl(t, "label", "-n", f.namespace, "defaulteds.v3.apps.cozystack.io", "a", "team=db")
	same(t, "values after a label in another version", f.release("a").Spec.Values, "{}")

	f.edit(func() { def.Spec.Application.Versions[0].Schema = defaulted })
	f.patch("a", "{spec: {size: 3}}")
	same(t, "values after a write of what was shown", f.release("a").Spec.Values, "{size: 3}")
}

func TestNoReleaseIsTakenOver(t *testing.T) {
	t.Parallel()
	short, long := kinds.New(t, "Kube", ""), kinds.New(t, "KubeNode", "")
	long.Spec.Release.Prefix = "kube-nodes-"
	f := define(t, short)
	kinds.Define(t, env, long)
	nodes := fixture{T: t, def: long, namespace: f.namespace, apps: kinds.Resource(env, long).Namespace(f.namespace)}
	f.create("nodes-a", "{}")
	env.Apply(t, f.namespace, foreignRelease("kube-nodes-b", "{}", "{}", "kubenode"))
	for name, holder := range map[string]string{"a": `Kube "nodes-a"`, "b": "not an application"} {
		before := nodes.release(name)
		refused(t, nodes.tryCreate(name, "{}"), 409, holder)
		refused(t, nodes.tryCreate(name, "{}", metav1.DryRunAll), 409, holder)
		_, err := nodes.apps.Apply(t.Context(), name, kinds.Object(t, long, name, "{}"), metav1.ApplyOptions{FieldManager: "test", Force: true})
		refused(t, err, 409, holder)
		refused(t, nodes.tryPatch(name, "{spec: {a: 1}}"), 404)
		refused(t, nodes.apps.Delete(t.Context(), name, metav1.DeleteOptions{}), 404)
		kinds.Check(t, nodes.apps.DeleteCollection(t.Context(), metav1.DeleteOptions{}, metav1.ListOptions{}))
		same(t, "resourceVersion", nodes.release(name).ResourceVersion, fmt.Sprintf("%q", before.ResourceVersion))
	}
}

func foreignRelease(name, labels, annotations, chart string) string {
	return fmt.Sprintf(`
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: %s, labels: %s, annotations: %s}
spec:
  interval: 1m
  chart: {spec: {chart: %s, version: 1.0.0, sourceRef: {kind: HelmRepository, name: charts, namespace: default}}}
  valuesFrom: [{kind: Secret, name: cozystack-values}]
  values: {size: 1, _cluster: {domain: example.com}}
`, name, labels, annotations, chart)
}

func TestLabelsMakeAnApplication(t *testing.T) {
	t.Parallel()
	f := define(t, kinds.New(t, "Adopted", ""))
	events := f.watch()
	expect := func(want watch.EventType) {
		t.Helper()
		if event := <-events.ResultChan(); event.Type != want {
			t.Fatalf("got %+v, want %s", event, want)
		}
	}
	label := func(name string, labels ...string) {
		env.Kubectl(t, append([]string{"label", "--overwrite", "-n", f.namespace, "helmrelease", name}, labels...)...)
	}
	const key = "apps.cozystack.io/application."
	for _, name := range []string{"adopted-a", "misnamed"} {
		env.Apply(t, f.namespace, foreignRelease(name, "{apps.cozystack.io-team: db, apps.cozystack.io-example.com/env: prod}", "{apps.cozystack.io-note: kept}", "adopted"))
		label(name, key+"group=apps.cozystack.io", key+"kind=Adopted")
		refused(t, f.tryPatch("a", "{}"), 404)
	}
	label("misnamed", key+"name=a")
	label("adopted-a", key+"name=a")
	expect(watch.Added)
	app := f.get("a")
	same(t, "application", []any{app.Object["spec"], app.GetLabels(), app.GetAnnotations()}, "[{size: 1}, {team: db, example.com/env: prod}, {note: kept}]")

	f.patch("a", "{metadata: {labels: {team: web, example.com/env: null, fresh: x}}, spec: {size: 2}}")
	expect(watch.Modified)
	same(t, "labels", f.get("a").GetLabels(), "{team: web, fresh: x}")
	hr := f.release("a")
	same(t, "release", []any{hr.Spec.Values, hr.Spec.ValuesFrom, hr.Spec.ServiceAccountName, hr.Labels["apps.cozystack.io-team"]},
		`[{size: 2, _cluster: {domain: example.com}}, [{kind: Secret, name: cozystack-values}], "", web]`)

	label("adopted-a", key+"kind=Other")
	expect(watch.Deleted)
}

// Each size passes another of the limits between kube-apiserver and etcd.
func TestAnApplicationTooLargeForEtcd(t *testing.T) {
	t.Parallel()
	f := define(t, kinds.New(t, "Bulky", ""))
	f.create("small", "{}")
	for _, size := range []int{1_700_000, 2_200_000, 3_145_400} {
		spec := "{text: " + strings.Repeat("x", size) + "}"
		refused(t, f.tryCreate("large", spec), 413)
		refused(t, f.tryPatch("small", "{spec: "+spec+"}"), 413)
	}
}

func TestClusterRefusalsNameTheApplication(t *testing.T) {
	t.Parallel()
	def := kinds.New(t, "Policed", "")
	def.Spec.Application.Versions[0].Scale = &cozyv1.Scale{SpecReplicasPath: ".spec.invalid"}
	f := define(t, def)
	f.create("old", "{}")
	env.Kubectl(t, "patch", "-n", f.namespace, "helmrelease", "policed-old", "--type=merge", "-p", `{"spec":{"suspend":true}}`)
	env.Apply(t, "", strings.ReplaceAll(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: NS}
spec:
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: NS}}
    resourceRules: [{apiGroups: [helm.toolkit.fluxcd.io], apiVersions: ["*"], resources: [helmreleases], operations: [CREATE, UPDATE, DELETE]}]
  validations:
  - {expression: "object != null", message: against the rules}
  - {expression: "object == null || !has(object.spec.values.invalid)", message: against the rules}
  - {expression: "object == null || !has(object.spec.values.forbidden)", message: against the rules, reason: Forbidden}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: NS}
spec: {policyName: NS, validationActions: [Deny]}
`, "NS", f.namespace))
	testenv.Eventually(t, func() error {
		if f.tryCreate("new", "{invalid: 1}", metav1.DryRunAll) == nil {
			return fmt.Errorf("the policy is not in force")
		}
		return nil
	})
	for spec, code := range map[string]int32{"{invalid: 1}": 422, "{forbidden: 1}": 403} {
		for _, dryRun := range [][]string{nil, {metav1.DryRunAll}} {
			refused(t, f.tryCreate("new", spec, dryRun...), code, `apps.cozystack.io "new"`, "against the rules")
			refused(t, f.tryPatch("old", "{spec: "+spec+"}", dryRun...), code, `apps.cozystack.io "old"`, "against the rules")
		}
	}
	for _, dryRun := range [][]string{nil, {metav1.DryRunAll}} {
		_, err := f.apps.Patch(t.Context(), "old", types.MergePatchType, []byte(`{"spec":{"replicas":2}}`), metav1.PatchOptions{DryRun: dryRun}, "scale")
		refused(t, err, 422, "against the rules")
		refused(t, f.apps.Delete(t.Context(), "old", metav1.DeleteOptions{DryRun: dryRun}), 422, "against the rules")
	}
	if !f.release("old").Spec.Suspend {
		t.Error("a refused deletion resumed the release")
	}

	noise := make([]byte, 196_500) // fits a CRD's annotations, and does not compress
	_, _ = rand.Read(noise)
	refused(t, f.tryPatch("old", fmt.Sprintf("{metadata: {annotations: {noise: %s}}}", base64.StdEncoding.EncodeToString(noise))), 422, `"old"`, "256 KiB")
}
