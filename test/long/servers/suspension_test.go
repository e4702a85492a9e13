//go:build long

package servers

import (
	"strings"
	"testing"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/test/internal/tenant"
	"github.com/chandler-io/chandler/test/internal/testenv/apps"
)

func TestASuspendedTenantComesBackWithItsData(t *testing.T) {
	t.Parallel()
	r := run(t, "Postgres", "{replicas: 2, "+small+"}", tenant.PostgresImage)
	env, namespace := r.admin.Env, r.admin.Namespace
	cache := r.admin.Order(t, "Redis", "cache", "{replicas: 2, "+small+"}")
	t.Cleanup(func() { env.KubectlCmd("delete", "-n", namespace, "--wait=false", "redis/cache", "pod/cli").Run(t) })
	login, keys := tenant.AppLogin(r.secret, "host"), r.admin.Credentials(t, cache.Release())
	cli := env.RunPod(t, namespace, "cli", tenant.RedisImage, "")
	r.eventually(tenant.SQL(t, r.client, login, "create table if not exists kept as select 'row' as what; select what from kept").Is("row"))
	r.eventually(tenant.Redis(t, cli, keys["host"], keys["port"], keys["password"], "set", "kept", "value").Is("OK"))

	own := apps.App{Env: env, Kind: "Tenant", Namespace: cozyv1.RootTenant, Name: strings.TrimPrefix(namespace, "tenant-")}
	own.Edit(t, "{suspended: true}").WaitReady(t)
	if left := env.Kubectl(t, "get", "pods", "-n", namespace, "-o", "name", "--field-selector=status.phase=Running"); left != "" {
		t.Fatalf("these still run: %s", left)
	}

	own.Edit(t, "{suspended: false}").WaitReady(t)
	r.app.WaitReady(t)
	cache.WaitReady(t)
	// The clients had no controller.
	psql, cli := env.RunPod(t, namespace, "client", tenant.PostgresImage, ""), env.RunPod(t, namespace, "cli", tenant.RedisImage, "")
	r.eventually(tenant.SQL(t, psql, login, "select what from kept").Is("row"))
	r.eventually(tenant.Redis(t, cli, keys["host"], keys["port"], keys["password"], "get", "kept").Is("value"))
}
