package tenants

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/apps"
)

// issue runs "chandler kubeconfig", and returns the flag by which a command uses the result.
func issue(t *testing.T, args ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "kubeconfig")
	must(t, os.WriteFile(path, []byte(env.Chandler(t, append([]string{"kubeconfig"}, args...)...)), 0o600))
	return "--kubeconfig=" + path
}

func waitSignedOut(t *testing.T, kubeconfig string) {
	t.Helper()
	testenv.EventuallyWithin(t, time.Minute, func() error {
		return testenv.Lacking(env.KubectlCmd(kubeconfig, "get", "workloads").Run(t).Stderr, "must be logged in")
	})
}

func TestAKubeconfigWorksAtOnceAndUntilItIsRevoked(t *testing.T) {
	t.Parallel()
	r := newReseller(t, "keys", "{subTenants: {max: 2}}")
	child := newTenant(t, r.namespace, "dev", "")
	db := apps.Order(t, env, "Postgres", child, "db", "{replicas: 1}").WaitReady(t)
	waitResources(t, db, postgresResources...)
	ada := []string{"--as=ada", "--as-group=tenant-keys-admin"}
	ci := issue(t, append(ada, "--tenant=keys", "--role=Admin", "--name=ci", "--ttl=90d")...)

	// Nothing here waits.
	env.Kubectl(t, ci, "get", "secret", db.Release()+"-credentials", "-n", child)
	env.KubectlCmd(ci, "create", "-f", "-").Stdin("{apiVersion: apps.cozystack.io/v1alpha1, kind: Tenant, metadata: {name: new}}").OK(t)
	env.KubectlCmd(ci, "get", "postgres", "-n", cozyv1.RootTenant).Fails(t)
	must(t, testenv.Lacking(env.ChandlerCmd("kubeconfig", ci, "--name=spare").Fails(t), "never with a kubeconfig"))
	// It reaches a tenant that came later, too.
	testenv.Eventually(t, func() error {
		return same("exit code", 0, env.KubectlCmd(ci, "get", "postgres", "-n", "tenant-keys-new").Run(t).Code)
	})

	viewer := issue(t, "-n", child, "--name=dashboard")
	env.Kubectl(t, viewer, "get", "postgres/db")
	env.KubectlCmd(viewer, "get", "secret", db.Release()+"-credentials").Fails(t)
	env.KubectlCmd(viewer, "delete", "postgres/db").Fails(t)
	env.KubectlCmd(viewer, "get", "postgres", "-n", r.namespace).Fails(t)

	waitRow(t, env.ChandlerCmd(append(ada, "kubeconfig", "list", "--tenant=tenant-keys")...), "ci", "admin", `\S+`, `\S+`, "ada")
	var account chandlerv1.TenantAccount
	must(t, env.Client.Get(t.Context(), key(r.namespace, "ci"), &account))
	env.KubectlCmd("create", "token", account.ServiceAccountName(), "-n", chandlerv1.AccountsNamespace, "--as=bob", "--as-group=tenant-keys-admin").Fails(t)
	env.ChandlerCmd("kubeconfig", "revoke", "ci", "--tenant=keys", "--as=bob", "--as-group="+child+"-admin").Fails(t)

	env.Chandler(t, "kubeconfig", "revoke", "ci", "--tenant=keys", "--as=bob", "--as-group=tenant-keys-admin")
	// The same name does not bring the old token back.
	env.Kubectl(t, issue(t, "--tenant=keys", "--name=ci"), "get", "postgres")
	tenantIn(r.namespace, "dev").Delete(t)
	waitSignedOut(t, ci)
	waitGone(t, key(child, "dashboard"), &chandlerv1.TenantAccount{})
	waitSignedOut(t, viewer)
}

func TestAnAccountEndsAtItsExpiry(t *testing.T) {
	t.Parallel()
	namespace := newTenant(t, cozyv1.RootTenant, "brief", "")
	// This is past the 30 seconds that "chandler kubeconfig" gives the controller to set an account up.
	expiry := time.Now().Add(40 * time.Second).UTC().Format(time.RFC3339)
	env.Apply(t, namespace, fmt.Sprintf("{apiVersion: chandler.io/v1alpha1, kind: TenantAccount, metadata: {name: a}, spec: {role: use, holder: ada, expiresAt: %q}}", expiry))
	var account chandlerv1.TenantAccount
	testenv.Eventually(t, func() error {
		must(t, env.Client.Get(t.Context(), key(namespace, "a"), &account))
		return same("ready", true, account.Status.Ready)
	})
	must(t, refusedWith("cannot be changed", env.Client.Patch(t.Context(), account.DeepCopy(), mergePatch(t, "spec: {role: admin}"))))
	waitGone(t, key(chandlerv1.AccountsNamespace, account.ServiceAccountName()), &corev1.ServiceAccount{})
	waitGone(t, key(namespace, "a"), &account)
}

func TestKubeconfigNamesTheFlagThatIsWrong(t *testing.T) {
	t.Parallel()
	newTenant(t, cozyv1.RootTenant, "flags", "")
	issue(t, "--tenant=flags", "--name=taken")
	for args, want := range map[string]string{
		"":                                     "--name",
		"--name=CI_1":                          "--name",
		"--name=taken":                         "has a kubeconfig \"taken\" already",
		"--name=a --role=owner":                "--role",
		"--name=a --ttl=1m":                    "--ttl",
		"--name=a --ttl=soon":                  "--ttl",
		"--name=a --ttl=65535d":                "--ttl",
		"--name=a --public-server=example.com": "--public-server",
		"--name=a --tenant=flgas":              "--tenant: no tenant has the namespace tenant-flgas",
		"--name=a --as=x --as-group=tenant-flags-use": "group tenant-flags-admin",
		"revoke absent": "has no kubeconfig",
		"revoke":        "name one kubeconfig",
	} {
		if err := testenv.Lacking(env.ChandlerCmd(append([]string{"kubeconfig", "--tenant=flags"}, strings.Fields(args)...)...).Fails(t), want); err != nil {
			t.Errorf("%s: %v", args, err)
		}
	}
}
