package tenants

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/apps"
)

// The roles in rising order, and a level that none of them reaches.
const (
	view = iota
	use
	admin
	nobody
)

var roleNames = []string{view: "view", use: "use", admin: "admin"}

// postgresResources is what a Postgres named db exposes.
var postgresResources = []string{
	"Secret/postgres-db-credentials", "Service/postgres-db-ro", "Service/postgres-db-rw",
	"WorkloadMonitor/postgres-db-primary", "WorkloadMonitor/postgres-db-replica",
}

// caller has the clients of one user.
type caller struct {
	client.Client
	rest rest.Interface
}

// action is a real request, with the lowest role that may make it. Writes are dry runs.
type action struct {
	name  string
	needs int
	do    func(caller) error
}

// actions returns the table for a namespace that holds a Postgres named db.
func actions(t *testing.T, namespace string) []action {
	ctx, in := t.Context(), client.InNamespace(namespace)
	named := func(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: namespace, Name: name} }
	app := func(kind, name string) client.Object {
		return apps.App{Kind: kind, Namespace: namespace, Name: name}.Object(t, "{}")
	}
	listOf := func(kind string) client.ObjectList {
		return &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": appsv1.DefaultGroup + "/v1alpha1", "kind": kind + "List"}}
	}
	type request = func(caller) error
	get := func(obj client.Object) request {
		return func(c caller) error {
			return c.Get(ctx, client.ObjectKeyFromObject(obj), obj.DeepCopyObject().(client.Object))
		}
	}
	list := func(list client.ObjectList, opts ...client.ListOption) request {
		return func(c caller) error { return c.List(ctx, list, opts...) }
	}
	create := func(obj client.Object) request {
		return func(c caller) error {
			return c.Create(ctx, obj.DeepCopyObject().(client.Object), client.DryRunAll)
		}
	}
	patch := func(obj client.Object) request {
		return func(c caller) error {
			return c.Patch(ctx, obj.DeepCopyObject().(client.Object), mergePatch(t, "metadata: {labels: {a: b}}"), client.DryRunAll)
		}
	}
	remove := func(obj client.Object) request {
		return func(c caller) error { return c.Delete(ctx, obj, client.DryRunAll) }
	}
	// The subresources have passed RBAC and admission once they find that the nodes are simulated.
	reached := func(err error) error {
		if apierrors.IsBadRequest(err) && strings.Contains(err.Error(), "no container runs") {
			return nil
		}
		return err
	}
	subresource := func(verb, resource, name, path string) request {
		return func(c caller) error {
			request := c.rest.Verb(verb).AbsPath("/apis", appsv1.DefaultGroup, "v1alpha1", "namespaces", namespace, resource, name, path)
			return reached(request.Param("port", "5432").Param("dryRun", "All").Do(ctx).Error())
		}
	}
	ofPod := func(path string) request {
		return func(c caller) error {
			return c.rest.Get().AbsPath("/api/v1/namespaces", namespace, "pods/postgres-db-primary-0", path).Do(ctx).Error()
		}
	}
	set := func(fields string) request {
		return func(c caller) error {
			return c.Patch(ctx, app("Postgres", "db"), mergePatch(t, fields), client.DryRunAll)
		}
	}
	ofBackups := func(kind, spec string) client.Object {
		return object(t, namespace, fmt.Sprintf(
			"{apiVersion: chandler.io/v1alpha1, kind: %s, metadata: {name: new}, spec: {applicationRef: {kind: Postgres, name: db}, %s}}", kind, spec))
	}
	now := time.Now().UTC()
	report := object(t, "", fmt.Sprintf("{apiVersion: billing.aenix.io/v1alpha1, kind: UsageReport, query: {tenant: %s, startTimestamp: %q, endTimestamp: %q}}",
		namespace, now.Add(-time.Minute).Format(time.RFC3339), now.Format(time.RFC3339)))
	credentials := &corev1.Secret{ObjectMeta: named("postgres-db-credentials")}
	release := &helmv2.HelmRelease{ObjectMeta: named("postgres-db")}
	workload := &cozyv1.Workload{ObjectMeta: named("pod-postgres-db-primary-0")}
	monitor := &cozyv1.WorkloadMonitor{ObjectMeta: named("postgres-db-primary")}
	self := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}

	return []action{
		{"get an application", view, get(app("Postgres", "db"))},
		{"list applications", view, list(listOf("Redis"), in)},
		{"list Tenants", view, list(listOf("Tenant"), in)},
		{"list Workloads", view, list(&cozyv1.WorkloadList{}, in)},
		{"list monitors", view, list(&cozyv1.WorkloadMonitorList{}, in)},
		{"get the namespace", view, get(self)},
		{"list backups", view, list(&chandlerv1.ApplicationBackupList{}, in)},
		{"list restores", view, list(&chandlerv1.ApplicationRestoreList{}, in)},
		{"list backup plans", view, list(&chandlerv1.BackupPlanList{}, in)},
		{"read usage", view, func(c caller) error { return c.Create(ctx, report.DeepCopy()) }},

		{"get an exposed Secret", use, get(credentials)},
		{"list an exposed Secret by name", use, list(&corev1.SecretList{}, in, client.MatchingFields{"metadata.name": credentials.Name})},
		{"get an exposed Service", use, get(&corev1.Service{ObjectMeta: named("postgres-db-rw")})},

		{"read an application's log", use, subresource("GET", "postgreses", "db", "log")},
		{"ask for a tunnel", use, subresource("POST", "postgreses", "db", "portforward")},
		{"ask for a tunnel by GET", use, subresource("GET", "postgreses", "db", "portforward")},
		{"restart an application", admin, subresource("POST", "postgreses", "db", "restart")},
		{"rotate its passwords", admin, subresource("POST", "postgreses", "db", "rotate")},
		{"pause it", admin, set("paused: true")},
		{"protect it", admin, set("protected: true")},
		{"back it up", admin, create(ofBackups("ApplicationBackup", ""))},
		{"plan its backups", admin, create(ofBackups("BackupPlan", `schedule: "0 0 * * *"`))},
		{"restore into it", admin, create(ofBackups("ApplicationRestore", "backupRef: {name: any}, overwrite: true"))},
		{"create an application", admin, create(app("Redis", "new"))},
		{"edit an application", admin, patch(app("Postgres", "db"))},
		{"scale an application", admin, func(c caller) error {
			return c.SubResource("scale").Patch(ctx, app("Postgres", "db"), mergePatch(t, "spec: {replicas: 2}"), client.DryRunAll)
		}},
		{"delete an application", admin, remove(app("Postgres", "db"))},

		{"get a Secret that is not exposed", nobody, get(&corev1.Secret{ObjectMeta: named("postgres-db-internal")})},
		{"get a Helm record", nobody, get(&corev1.Secret{ObjectMeta: named("sh.helm.release.v1.postgres-db.v1")})},
		{"list Secrets", nobody, list(&corev1.SecretList{}, in)},
		{"edit an exposed Secret", nobody, patch(credentials)},
		{"get a Service that is not exposed", nobody, get(&corev1.Service{ObjectMeta: named("postgres-db-pods")})},
		{"get a HelmRelease", nobody, get(release)},
		{"edit a HelmRelease", nobody, patch(release)},
		{"edit a Workload", nobody, patch(workload)},
		{"delete a Workload", nobody, remove(workload)},
		{"edit a monitor", nobody, patch(monitor)},
		{"delete a monitor", nobody, remove(monitor)},
		{"edit a pod", nobody, patch(&corev1.Pod{ObjectMeta: named("postgres-db-primary-0")})},
		{"read a pod's log", nobody, ofPod("log")},
		{"ask for a tunnel to a pod", nobody, ofPod("portforward")},
		{"run a command in a pod", nobody, ofPod("exec")},
		{"read a Tenant's log", nobody, subresource("GET", "tenants", "dev", "log")},
		{"restart a Tenant", nobody, subresource("POST", "tenants", "dev", "restart")},
		{"write a backup's status", nobody, func(c caller) error {
			return c.Status().Patch(ctx, ofBackups("ApplicationBackup", ""), mergePatch(t, "status: {phase: Completed}"), client.DryRunAll)
		}},
		{"list backup locations", nobody, list(&chandlerv1.BackupLocationList{})},
		{"create a Tenant", nobody, create(app("Tenant", "new"))},
		{"edit a Tenant", nobody, patch(app("Tenant", "dev"))},
		{"delete a Tenant", nobody, remove(app("Tenant", "dev"))},
		{"create a RoleBinding", nobody, create(&rbacv1.RoleBinding{ObjectMeta: named("new")})},
		{"label the namespace", nobody, patch(self)},
		{"list applications of all namespaces", nobody, list(listOf("Postgres"))},
	}
}

func TestRoleTable(t *testing.T) {
	t.Parallel()
	root := cozyv1.RootTenant
	env.Kubectl(t, "apply", "-f", "examples/tenant.yaml")
	apps.App{Env: env, Kind: "Tenant", Namespace: root, Name: "acme"}.WaitReady(t)
	acme, globex := "tenant-acme", newTenant(t, root, "globex", "")
	waitUsable(t, acme)
	dev := newTenant(t, acme, "dev", "")
	reach := map[string][]string{root: {root, acme, globex, dev}, acme: {acme, dev}, globex: {globex}, dev: {dev}, "tenant-none": nil}

	var databases []apps.App
	for _, namespace := range reach[root] {
		databases = append(databases, apps.Order(t, env, "Postgres", namespace, "db", "{replicas: 1}"))
	}
	for _, db := range databases {
		waitResources(t, db.WaitReady(t), postgresResources...)
	}

	env.Kubectl(t, "apply", "--dry-run=server", "-f", "examples/redis.yaml", "-n", acme, "--as", "someone", "--as-group", acme+"-admin")

	for tenant, reachable := range reach {
		for level, role := range roleNames {
			config := env.As("someone", tenant+"-"+role)
			c := caller{env.ClientFor(t, config), discovery.NewDiscoveryClientForConfigOrDie(config).RESTClient()}
			for _, namespace := range reach[root] {
				for _, action := range actions(t, namespace) {
					err := action.do(c)
					if level < action.needs || !slices.Contains(reachable, namespace) {
						err = forbidden(err)
					}
					if err != nil {
						t.Errorf("%s-%s in %s: %s: %v", tenant, role, namespace, action.name, err)
					}
				}
			}
		}
	}
}

func TestNewKindsJoinTheRoles(t *testing.T) {
	t.Parallel()
	namespace := newTenant(t, cozyv1.RootTenant, "joiners", "")
	defineKind(t, "Joiner", "")
	app := apps.Order(t, env, "Joiner", namespace, "a", "{}")
	reader := env.ClientFor(t, env.As("someone", namespace+"-view"))
	writers := []client.Client{env.ClientFor(t, env.As("someone", namespace+"-admin")), asInstaller(t, namespace)}
	read := func() error { return reader.Get(t.Context(), key(namespace, "a"), app.Object(t, "")) }
	write := func(c client.Client) error { return c.Delete(t.Context(), app.Object(t, ""), client.DryRunAll) }

	testenv.Eventually(t, func() error {
		return errors.Join(read(), forbidden(write(reader)), write(writers[0]), write(writers[1]))
	})
	editDefinition(t, "Joiner", "{application: {platformOnly: true}}")
	testenv.Eventually(t, func() error { return errors.Join(read(), forbidden(write(writers[0])), forbidden(write(writers[1]))) })
	must(t, env.Client.Delete(t.Context(), &cozyv1.ApplicationDefinition{ObjectMeta: metav1.ObjectMeta{Name: "joiner"}}))
	testenv.Eventually(t, func() error { return forbidden(read()) })
}

func TestBindingsHeal(t *testing.T) {
	t.Parallel()
	namespace := newTenant(t, cozyv1.RootTenant, "healing", "")
	for _, obj := range []client.Object{
		&rbacv1.RoleBinding{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "chandler-tenant-view"}},
		&rbacv1.RoleBinding{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: cozyv1.InstallerServiceAccount}},
		&corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: cozyv1.InstallerServiceAccount}},
	} {
		testenv.Eventually(t, func() error { return env.Client.Delete(t.Context(), obj) })
		testenv.Eventually(t, func() error { return env.Client.Get(t.Context(), client.ObjectKeyFromObject(obj), obj) })
	}

	// A namespace that stops being a tenant's stops admitting the tenant's groups.
	self := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}
	must(t, env.Client.Patch(t.Context(), self, mergePatch(t, fmt.Sprintf("metadata: {labels: {%s: null}}", cozyv1.TenantLabel(namespace)))))
	waitGone(t, key(namespace, "chandler-tenant-admin"), &rbacv1.RoleBinding{})
}
