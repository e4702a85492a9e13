package catalog

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	"github.com/chandler-io/chandler/test/internal/metered"
	"github.com/chandler-io/chandler/test/internal/pgtest"
	"github.com/chandler-io/chandler/test/internal/tenant"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/apps"
)

// postgresTenant makes a tenant on the real node, with a pod that has psql.
func postgresTenant(t *testing.T) (tenant.Admin, testenv.Pod) {
	node := realNode.Get(t)
	admin := tenant.New(t, node, fmt.Sprint("t", tenants.Add(1)))
	node.DescribeOnFailure(t, admin.Namespace)
	return admin, node.RunPod(t, admin.Namespace, "client", tenant.PostgresImage, "")
}

// postgresPasswords returns the passwords in one of a Postgres's Secrets, by key.
func postgresPasswords(t *testing.T, app apps.App, suffix string) map[string]string {
	t.Helper()
	var secret corev1.Secret
	metered.Must(t, app.Env.Client.Get(t.Context(), client.ObjectKey{Namespace: app.Namespace, Name: app.Release() + "-" + suffix}, &secret))
	passwords := map[string]string{}
	for key, value := range secret.Data {
		if strings.HasSuffix(key, "password") {
			passwords[key] = string(value)
		}
	}
	return passwords
}

func TestPostgresRotates(t *testing.T) {
	t.Parallel()
	admin, psql := postgresTenant(t)
	pgtest.Order(t, admin, "db", "", "users: [{name: alice}]")
	old := pgtest.Open(t, admin, "db")
	pgtest.Check(t, old.As("app", "app", "CREATE TABLE words AS SELECT 'a' AS word; GRANT CONNECT ON DATABASE app TO PUBLIC").Is(""))
	oldReplicator := postgresPasswords(t, old.App, "internal")["replication-password"]
	sessions := []func() error{old.Session(psql, "primary-0", "alice", "app"), old.Session(psql, "replica-0", "app", "app")}

	db := old.Do("rotate")
	old.Secret["replicator.password"] = oldReplicator
	db.Secret["replicator.password"] = postgresPasswords(t, db.App, "internal")["replication-password"]
	for _, server := range []string{"replica-0", "primary-0"} {
		for user, database := range map[string]string{"app": "app", "alice": "app", "replicator": "postgres"} {
			pgtest.Check(t,
				old.On(server, user, database, "SELECT").Refused("authentication failed"),
				db.On(server, user, database, "SELECT current_user").Is(user))
		}
	}
	pgtest.Check(t, sessions...)
	pgtest.Check(t, db.As("app", "app", "INSERT INTO words VALUES ('b')").Is(""))
	testenv.Eventually(t, tenant.SQL(t, psql, tenant.AppLogin(db.Secret, "read-host"), "SELECT count(*) FROM words").Is("2"))

	t.Log("a server does not count as started before it has the passwords, and then ends the sessions from before")
	replica := db.Pod("replica-0")
	probe := replica.Get(t).Spec.Containers[0].StartupProbe.Exec.Command
	if _, err := replica.Exec(t, probe[0], probe[1], "2"); err == nil || !strings.Contains(err.Error(), "waiting for the new passwords") {
		t.Errorf("the probe for a rotation that is yet to come: %v", err)
	}
	ended := db.Session(psql, "replica-0", "app", "app")
	_, err := replica.Exec(t, probe...)
	metered.Must(t, err)
	testenv.Eventually(t, ended)
}

func TestPostgresRotatesOncePerRequest(t *testing.T) {
	t.Parallel()
	// The stamps here are set by hand, so that they can also be taken away, and a rollout would remove them.
	env.Chandler(t, "rollout", "pause", "postgres")
	t.Cleanup(func() { env.Chandler(t, "rollout", "resume", "postgres") })
	for _, refused := range []string{"credentials", "internal"} {
		t.Run(refused, func(t *testing.T) {
			t.Parallel()
			app := apps.Order(t, env, "Postgres", env.Namespace(t), "db", "{replicas: 1, users: [{name: alice}]}").WaitReady(t)
			rotated := postgresPasswords(t, app, "internal")
			generation := func() string {
				return env.Kubectl(t, "get", "-n", app.Namespace, "statefulset/postgres-db-primary", "-o", "jsonpath={.metadata.generation}")
			}
			const request = `{"rotatedAt": "2030-01-01T00:00:00.500000001Z"}`

			t.Log("the upgrade fails with one Secret written, and is tried again with the stamp, or without")
			for _, c := range []struct{ request, retry string }{
				{`{"rotatedAt": "2030-01-01T00:00:00.5Z"}`, `{"size": "11Gi"}`},
				{request, `{"rotatedAt": null}`},
			} {
				old, before := rotated, generation()
				allow := refusePostgresSecret(t, app, refused)
				setValues(t, app, c.request)
				app.WaitCondition(t, appsv1.ConditionReady, metav1.ConditionFalse, "this Secret is frozen")
				written := postgresPasswords(t, app, map[string]string{"credentials": "internal", "internal": "credentials"}[refused])
				allow()
				setValues(t, app, c.retry)
				app.WaitReady(t)
				rotated = postgresPasswords(t, app, "internal")
				for key, password := range rotated {
					if password == old[key] || (written[key] != "" && password != written[key]) {
						t.Errorf("%s: %s was %s, then %s, and is %s", c.retry, key, old[key], written[key], password)
					}
				}
				if generation() == before {
					t.Errorf("%s: the servers were not restarted", c.retry)
				}
			}

			t.Log("the stamp's return changes no password and restarts no server")
			before := generation()
			setValues(t, app, request)
			got := postgresPasswords(t, app.WaitReady(t), "internal")
			maps.Copy(got, postgresPasswords(t, app, "credentials"))
			if diff := cmp.Diff(rotated, got); diff != "" || generation() != before {
				t.Errorf("generation %s became %s, and the passwords:\n%s", before, generation(), diff)
			}
		})
	}
}

func TestPostgresRemembersARotationOnAnOlderChart(t *testing.T) {
	t.Parallel()
	app := apps.Order(t, env, "Postgres", env.Namespace(t), "db", "{replicas: 1}").WaitReady(t)
	env.Chandler(t, "rotate", "-n", app.Namespace, "postgres/db")
	rotated := postgresPasswords(t, app, "internal")
	app.Edit(t, "{size: 11Gi}").WaitReady(t)
	for _, version := range []string{"1.1.0", "1.2.0"} {
		env.Kubectl(t, "patch", "-n", app.Namespace, "postgres/db", "--type=merge", "-p", `{"appVersion": "`+version+`"}`)
		env.Kubectl(t, "wait", "-n", app.Namespace, "postgres/db", "--for=jsonpath={.status.version}="+version, "--timeout=2m")
	}
	if diff := cmp.Diff(rotated, postgresPasswords(t, app.WaitReady(t), "internal")); diff != "" {
		t.Errorf("the passwords have changed:\n%s", diff)
	}
	app.Delete(t)
	env.Kubectl(t, "wait", "-n", app.Namespace, "secret/postgres-db-rotation", "--for=delete", "--timeout=2m")
}

// refusePostgresSecret has the cluster refuse changes to one of a Postgres's Secrets until allow is called.
func refusePostgresSecret(t *testing.T, app apps.App, suffix string) (allow func()) {
	name := app.Release() + "-" + suffix
	env.Apply(t, "", fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: %[1]s}
spec:
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [secrets], resourceNames: [%[2]s]}]
  validations: [{expression: "false", message: this Secret is frozen}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: %[1]s}
spec: {policyName: %[1]s, validationActions: [Deny]}`, app.Namespace, name))
	waitFrozen := func(want bool) {
		testenv.Eventually(t, func() error {
			result := env.KubectlCmd("annotate", "--dry-run=server", "-n", app.Namespace, "secret", name, "a=b").Run(t)
			if strings.Contains(result.Stderr, "frozen") != want {
				return fmt.Errorf("want frozen: %t, got %+v", want, result)
			}
			return nil
		})
	}
	waitFrozen(true)
	return func() {
		env.Kubectl(t, "delete", "validatingadmissionpolicy,validatingadmissionpolicybinding", app.Namespace)
		waitFrozen(false)
	}
}
