package tenants

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/release"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/apps"
)

// secret returns a manifest. metadata is the inside of its metadata.
func secret(metadata string) string {
	return "{apiVersion: v1, kind: Secret, metadata: {" + metadata + "}, stringData: {password: hunter2}}"
}

// userOf binds a user to the use role in a namespace, and returns a function that gets a Secret as that user.
func userOf(t *testing.T, namespace string) func(name string) error {
	env.Apply(t, namespace, binding("RoleBinding", "users", "chandler-use", "alice"))
	c := env.ClientFor(t, env.As("alice"))
	return func(name string) error { return c.Get(t.Context(), key(namespace, name), &corev1.Secret{}) }
}

// ownedBy returns the ownerReferences of an object that the one in the manifest owns.
func ownedBy(t *testing.T, namespace, manifest string) string {
	t.Helper()
	owner := object(t, namespace, manifest)
	must(t, env.Client.Get(t.Context(), client.ObjectKeyFromObject(owner), owner))
	return fmt.Sprintf("ownerReferences: [{apiVersion: %s, kind: %s, name: %s, uid: %q}]", owner.GetAPIVersion(), owner.GetKind(), owner.GetName(), owner.GetUID())
}

func TestExposureFollowsOwnership(t *testing.T) {
	t.Parallel()
	defineKind(t, "Owner", "secrets: {include: [{matchLabels: {show: 'yes'}}], exclude: [{resourceNames: ['{{ .name }}-excluded']}]}")
	namespace := env.Namespace(t)
	const shown = "labels: {show: 'yes'}, "
	configMap := func(metadata string) string { return "{apiVersion: v1, kind: ConfigMap, metadata: {" + metadata + "}}" }
	app := apps.Order(t, env, "Owner", namespace, "a", objects(
		secret(shown+"name: rendered"), secret(shown+"name: a-excluded"), secret("name: unselected"), configMap("name: cluster"))).WaitReady(t)
	other := apps.Order(t, env, "Owner", namespace, "b", objects(secret(shown+"name: of-b"), configMap("name: cluster-b"))).WaitReady(t)
	get := userOf(t, namespace)

	marks := func(release, namespace string) string {
		return "labels: {show: 'yes', app.kubernetes.io/managed-by: Helm}, annotations: " +
			"{meta.helm.sh/release-name: " + release + ", meta.helm.sh/release-namespace: " + namespace + "}, "
	}
	env.Apply(t, namespace, configMap("name: instance, "+ownedBy(t, namespace, configMap("name: cluster"))))
	env.Apply(t, namespace, configMap("name: loop"))
	env.Apply(t, namespace, configMap("name: loop, "+ownedBy(t, namespace, configMap("name: loop"))))
	env.Apply(t, namespace, "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {"+marks("owner-a", namespace)+"name: inner}, "+
		"spec: {suspend: true, interval: 1h, chartRef: {kind: OCIRepository, name: none}}}")
	application := func(name string) string {
		return ownedBy(t, namespace, "{apiVersion: apps.cozystack.io/v1alpha1, kind: Owner, metadata: {name: "+name+"}}")
	}
	// What a tenant writes on application b must not make its Secrets a's.
	must(t, env.Client.Patch(t.Context(), other.Object(t, ""), mergePatch(t, "metadata: {"+application("a")+"}")))
	for _, metadata := range []string{
		shown + "name: via-application-b, " + application("b"),
		shown + "name: stranger",
		marks("owner-a", "elsewhere") + "name: copied-here",
		shown + "name: in-a-loop, " + ownedBy(t, namespace, configMap("name: loop")),
		shown + "name: stale-owner, ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: cluster, uid: earlier}], finalizers: [example.com/hold]",
		shown + "name: via-b, " + ownedBy(t, namespace, configMap("name: cluster-b")),
		shown + "name: via-chain, " + ownedBy(t, namespace, configMap("name: instance")),
		shown + "name: via-application, " + application("a"),
		marks("inner", namespace) + "name: via-inner-release",
	} {
		env.Apply(t, namespace, secret(metadata))
	}
	waitResources(t, app, "Secret/rendered", "Secret/via-application", "Secret/via-chain", "Secret/via-inner-release")
	waitResources(t, other, "Secret/of-b", "Secret/via-application-b", "Secret/via-b")
	testenv.Eventually(t, func() error { return get("via-chain") })
	for _, name := range []string{"stranger", "copied-here", "a-excluded", "unselected"} {
		must(t, forbidden(get(name)))
	}

	t.Log("a Secret that leaves its owner, and one that the definition drops, can no longer be read")
	env.Apply(t, namespace, secret(shown+"name: via-chain"))
	testenv.Eventually(t, func() error { return forbidden(get("via-chain")) })
	editDefinition(t, "Owner", "{secrets: {include: [{resourceNames: [rendered]}]}}")
	waitResources(t, app, "Secret/rendered")
	waitResources(t, other)
	testenv.Eventually(t, func() error { return forbidden(get("of-b")) })

	t.Log("a user who loses the role loses the credentials")
	must(t, get("rendered"))
	must(t, env.Client.Delete(t.Context(), object(t, namespace, binding("RoleBinding", "users", "chandler-use", "alice"))))
	testenv.Eventually(t, func() error { return forbidden(get("rendered")) })
}

func TestChainThroughAnOperatorsKind(t *testing.T) {
	t.Parallel()
	env.Apply(t, "", `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: engines.operator.example.com}
spec:
  group: operator.example.com
  scope: Namespaced
  names: {kind: Engine, plural: engines}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]`)
	allow := func(role string) {
		env.Apply(t, "", fmt.Sprintf("{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: engines-%[1]s, "+
			"labels: {chandler.io/aggregate-to-%[1]s: 'true'}}, rules: [{apiGroups: [operator.example.com], resources: [engines], verbs: ['*']}]}", role))
	}
	allow("installer")
	defineKind(t, "Operated", "secrets: {include: [{}]}")
	namespace := env.Namespace(t)
	const engine = "{apiVersion: operator.example.com/v1, kind: Engine, metadata: {name: e}}"
	app := apps.Order(t, env, "Operated", namespace, "a", objects(engine)).WaitReady(t)
	env.Apply(t, namespace, secret("name: generated, "+ownedBy(t, namespace, engine)))

	// An owner that cannot be read hides its own dependents and nothing else.
	app.Edit(t, objects(engine, secret("name: rendered")))
	waitResources(t, app, "Secret/rendered")
	allow("owners")
	controller := env.ClientFor(t, env.As(controllerAccount))
	testenv.Eventually(t, func() error { return controller.Get(t.Context(), key(namespace, "e"), object(t, namespace, engine)) })
	app.Edit(t, objects(engine))
	waitResources(t, app, "Secret/generated")
}

func TestSomeoneElsesSecretIsNeitherTakenNorExposed(t *testing.T) {
	t.Parallel()
	defineKind(t, "Taker", "secrets: {include: [{resourceNames: [theirs, own]}]}")
	namespace := env.Namespace(t)
	env.Apply(t, namespace, "{apiVersion: v1, kind: Secret, metadata: {name: theirs}, stringData: {password: original}}")
	get := userOf(t, namespace)
	onInstall := apps.Order(t, env, "Taker", namespace, "a", objects(secret("name: theirs")))
	onUpgrade := apps.Order(t, env, "Taker", namespace, "b", objects(secret("name: own"))).WaitReady(t)
	onUpgrade.Edit(t, objects(secret("name: own"), secret("name: theirs")))
	for _, app := range []apps.App{onInstall, onUpgrade} {
		app.WaitCondition(t, appsv1.ConditionReady, metav1.ConditionFalse, `"theirs"`)
	}
	waitResources(t, onUpgrade, "Secret/own")
	waitResources(t, onInstall)
	must(t, forbidden(get("theirs")))

	onInstall.Delete(t)
	onUpgrade.Delete(t)
	var theirs corev1.Secret
	must(t, env.Client.Get(t.Context(), key(namespace, "theirs"), &theirs))
	must(t, same("password", "original", string(theirs.Data["password"])))
}

func TestRoleNamesExactlyWhatIsExposed(t *testing.T) {
	t.Parallel()
	defineKind(t, "Exact", "secrets: {include: [{}]}\n  services: {include: [{}]}")
	namespace := env.Namespace(t)
	app := apps.Order(t, env, "Exact", namespace, "a", objects("{apiVersion: v1, kind: ConfigMap, metadata: {name: c}}")).WaitReady(t)
	name := key(namespace, "exact-a-chandler-access")
	untouched := func() {
		t.Helper()
		waitResources(t, app)
		waitGone(t, name, &rbacv1.Role{})
		waitGone(t, name, &rbacv1.RoleBinding{})
		var hr helmv2.HelmRelease
		must(t, env.Client.Get(t.Context(), key(namespace, app.Release()), &hr))
		if report, ok := hr.Annotations[release.ObservedAnnotation]; ok {
			t.Errorf("an application with nothing to report has the report %q", report)
		}
	}
	untouched()

	// With no Secret to name, a rule for Secrets would cover them all.
	app.Edit(t, objects("{apiVersion: v1, kind: Service, metadata: {name: s}, spec: {ports: [{port: 80}]}}")).WaitReady(t)
	role := &rbacv1.Role{}
	exact := func() error {
		if err := env.Client.Get(t.Context(), name, role); err != nil {
			return err
		}
		return same("rules", []rbacv1.PolicyRule{{
			APIGroups: []string{""}, Resources: []string{"services"}, ResourceNames: []string{"s"}, Verbs: []string{"get", "list", "watch"},
		}}, role.Rules)
	}
	testenv.Eventually(t, exact)
	must(t, env.Client.Patch(t.Context(), role, mergePatch(t, "rules: [{apiGroups: [''], resources: [secrets], verbs: [get]}]")))
	testenv.Eventually(t, exact)
	must(t, env.Client.Delete(t.Context(), role))
	testenv.Eventually(t, exact)

	app.Edit(t, objects())
	untouched()
}

// This test is not parallel, because it restarts the controller.
func TestRestartWritesOnlyWhatChanged(t *testing.T) {
	defineKind(t, "Steady", "secrets: {include: [{}]}\n  workloads: [{type: main, selector: {app: none}}]")
	namespace := env.Namespace(t)
	get := userOf(t, namespace)
	steady := apps.Order(t, env, "Steady", namespace, "a", objects(secret("name: a")))
	changed := apps.Order(t, env, "Steady", namespace, "b", objects(secret("name: b"))).WaitReady(t)
	waitResources(t, steady.WaitReady(t).WaitCondition(t, appsv1.ConditionWorkloadsReady, metav1.ConditionTrue, ""), "Secret/a", "WorkloadMonitor/steady-a-main")
	testenv.Eventually(t, func() error { return errors.Join(get("a"), get("b")) })
	versions := func() (versions []string) {
		for obj, name := range map[client.Object]string{
			&rbacv1.Role{}: "steady-a-chandler-access", &rbacv1.RoleBinding{}: "steady-a-chandler-access", &cozyv1.WorkloadMonitor{}: "steady-a-main",
		} {
			must(t, env.Client.Get(t.Context(), key(namespace, name), obj))
			versions = append(versions, obj.GetResourceVersion())
		}
		var hr helmv2.HelmRelease
		must(t, env.Client.Get(t.Context(), key(namespace, steady.Release()), &hr))
		slices.Sort(versions)
		return append(versions, hr.Annotations[release.ObservedAnnotation])
	}

	env.Stop(t, "controller")
	before := versions()
	must(t, env.Client.Delete(t.Context(), object(t, namespace, secret("name: b"))))
	env.Apply(t, namespace, secret("name: b"))
	env.Start(t, "controller")
	waitResources(t, changed, "WorkloadMonitor/steady-b-main")
	testenv.Eventually(t, func() error { return forbidden(get("b")) })
	testenv.Consistently(t, time.Second, func() error { return same("versions", before, versions()) })
}
