package tenants

import (
	"fmt"
	"testing"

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

const controllerAccount = "system:serviceaccount:chandler-system:chandler-controller"

func asInstaller(t *testing.T, namespace string) client.Client {
	return env.ClientFor(t, env.As("system:serviceaccount:"+namespace+":"+cozyv1.InstallerServiceAccount))
}

func binding(kind, name, role, user string) string {
	return fmt.Sprintf("{apiVersion: rbac.authorization.k8s.io/v1, kind: %s, metadata: {name: %s}, "+
		"roleRef: {kind: ClusterRole, name: %s}, subjects: [{kind: User, name: %s}]}", kind, name, role, user)
}

func TestChartsStayInTheirNamespace(t *testing.T) {
	t.Parallel()
	defineKind(t, "Wanderer", "")
	namespace, other := env.Namespace(t), env.Namespace(t)
	clusterWide := apps.Order(t, env, "Wanderer", namespace, "a", objects(binding("ClusterRoleBinding", "wanderer", "view", "someone")))
	elsewhere := apps.Order(t, env, "Wanderer", namespace, "b", objects("{apiVersion: v1, kind: ConfigMap, metadata: {name: wanderer, namespace: "+other+"}}"))
	apps.Order(t, env, "Wanderer", namespace, "c", objects("{apiVersion: v1, kind: ConfigMap, metadata: {name: wanderer}}")).WaitReady(t)

	clusterWide.WaitCondition(t, appsv1.ConditionReady, metav1.ConditionFalse, `resource "clusterrolebindings" in API group "rbac.authorization.k8s.io" at the cluster scope`)
	elsewhere.WaitCondition(t, appsv1.ConditionReady, metav1.ConditionFalse, `resource "configmaps" in API group "" in the namespace "`+other)
	waitGone(t, key("", "wanderer"), &rbacv1.ClusterRoleBinding{})
	waitGone(t, key(other, "wanderer"), &corev1.ConfigMap{})
	waitGone(t, key(other, cozyv1.InstallerServiceAccount), &corev1.ServiceAccount{})
	clusterWide.Delete(t)
	elsewhere.Delete(t)
}

func TestInstallerGainsNothing(t *testing.T) {
	t.Parallel()
	namespace := newTenant(t, cozyv1.RootTenant, "confined", "{quota: {cpu: 1}}")
	newTenant(t, namespace, "child", "")
	installer := asInstaller(t, namespace)
	// A chart can pass its rights on, so the limits must hold for whoever receives them too.
	testenv.Eventually(t, func() error {
		return installer.Create(t.Context(), object(t, namespace, binding("RoleBinding", "passed-on", "chandler-installer", "deputy")))
	})
	deputy := env.ClientFor(t, env.As("deputy"))
	testenv.Eventually(t, func() error {
		return deputy.Create(t.Context(), object(t, namespace, "{apiVersion: v1, kind: Secret, metadata: {name: ordinary}}"))
	})

	const rbac, guarded, record = "cannot", "belongs to the platform", "Helm record of a platform release"
	named := func(apiVersion, kind, name string) string {
		return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: %s}}", apiVersion, kind, name)
	}
	for _, c := range []struct{ verb, manifest, want string }{
		{"create", named("helm.toolkit.fluxcd.io/v2", "HelmRelease", "x"), rbac},
		{"create", named("source.toolkit.fluxcd.io/v1", "HelmRepository", "x"), rbac},
		{"create", named("apps.cozystack.io/v1alpha1", "Tenant", "x"), rbac},
		{"create", named("cozystack.io/v1alpha1", "Workload", "x"), rbac},
		{"create", named("discovery.k8s.io/v1", "EndpointSlice", "x"), rbac},
		{"patch", named("v1", "Namespace", namespace), rbac},
		{"delete", named("v1", "ResourceQuota", "tenant"), rbac},
		{"delete", named("v1", "LimitRange", "tenant"), rbac},
		{"create", binding("RoleBinding", "x", "cluster-admin", "deputy"), "not currently held"},
		{"create", "{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: x}, " +
			"rules: [{apiGroups: [helm.toolkit.fluxcd.io], resources: [helmreleases], verbs: [create]}]}", "not currently held"},
		{"delete", named("networking.k8s.io/v1", "NetworkPolicy", "tenant"), guarded},
		{"patch", named("networking.k8s.io/v1", "NetworkPolicy", "tenant"), guarded},
		{"delete", named("rbac.authorization.k8s.io/v1", "RoleBinding", "chandler-tenant-admin"), guarded},
		{"patch", named("v1", "Secret", "sh.helm.release.v1.tenant-child.v1"), record},
		{"delete", named("v1", "Secret", "sh.helm.release.v1.tenant-child.v1"), record},
		{"create", named("v1", "Secret", "sh.helm.release.v1.tenant-child.v9"), record},
		{"create", "{apiVersion: v1, kind: Secret, metadata: {name: x, labels: {owner: helm, name: tenant-child}}}", record},
		{"create", "{apiVersion: v1, kind: Service, metadata: {name: x}, spec: {externalIPs: [192.0.2.1], ports: [{port: 80}]}}", "externalIPs is not allowed"},
		{"create", pod("containers: [{name: c, image: i}], hostNetwork: true"), "violates PodSecurity"},
	} {
		for _, writer := range []client.Client{installer, deputy} {
			writer, obj := client.NewDryRunClient(writer), object(t, namespace, c.manifest)
			var err error
			switch c.verb {
			case "create":
				err = writer.Create(t.Context(), obj)
			case "patch":
				err = writer.Patch(t.Context(), obj, mergePatch(t, "metadata: {labels: null}"))
			case "delete":
				err = writer.Delete(t.Context(), obj)
			}
			if forbidden(err) != nil || refusedWith(c.want, err) != nil {
				t.Errorf("%s %s: got %v, want Forbidden with %q", c.verb, c.manifest, err, c.want)
			}
		}
	}
}

func TestControllerGrantsOnlyWhatItHolds(t *testing.T) {
	t.Parallel()
	namespace := env.Namespace(t)
	controller := client.NewDryRunClient(env.ClientFor(t, env.As(controllerAccount)))
	must(t, controller.Create(t.Context(), object(t, namespace, binding("RoleBinding", "x", "chandler-admin", "someone"))))
	must(t, forbidden(controller.Create(t.Context(), object(t, namespace, binding("RoleBinding", "x", "cluster-admin", "someone")))))
	must(t, forbidden(controller.Create(t.Context(), object(t, "", binding("ClusterRoleBinding", "x", "chandler-admin", "someone")))))
	for _, name := range []string{"chandler-kinds-write", "chandler-installer-base"} {
		role := &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: name}}
		must(t, forbidden(controller.Patch(t.Context(), role, mergePatch(t, "rules: [{apiGroups: [''], resources: [pods/exec], verbs: [create]}]"))))
	}
}

func TestTenantAdminCannotSteerTheRelease(t *testing.T) {
	t.Parallel()
	namespace := newTenant(t, cozyv1.RootTenant, "steering", "")
	app := apps.App{Env: env, Kind: "Postgres", Namespace: namespace, Name: "db"}
	obj := app.Object(t, "{replicas: 1, image: example.invalid/other}")
	forged := release.Observed{Resources: []appsv1.ExposedResource{{Kind: "Secret", Name: "postgres-db-internal"}}}
	obj.SetAnnotations(map[string]string{release.ObservedAnnotation: forged.Encode()})
	obj.SetLabels(map[string]string{appsv1.KindLabel: "Tenant"})
	tenant := env.ClientFor(t, env.As("someone", namespace+"-admin"))
	testenv.Eventually(t, func() error { return tenant.Create(t.Context(), obj) })

	waitResources(t, app.WaitReady(t), postgresResources...)
	var hr helmv2.HelmRelease
	must(t, env.Client.Get(t.Context(), key(namespace, app.Release()), &hr))
	must(t, same("release", []any{"Postgres", cozyv1.InstallerServiceAccount, nil},
		[]any{hr.Labels[appsv1.KindLabel], hr.Spec.ServiceAccountName, hr.GetValues()["image"]}))
}
