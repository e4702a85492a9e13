package operations

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/apps"
	"github.com/chandler-io/chandler/test/internal/testenv/kinds"
	"github.com/chandler-io/chandler/test/internal/testenv/widget"
)

// database orders a Postgres, and waits until its Services are exposed.
func database(t *testing.T) apps.App {
	t.Helper()
	return apps.Order(t, env, "Postgres", env.Namespace(t), "db", "{replicas: 1}").WaitReady(t).Wait(t, func(app *appsv1.Application) error {
		return testenv.Lacking(fmt.Sprint(app.Status.Resources), "postgres-db-rw", "postgres-db-ro")
	})
}

func TestEveryKindHasThemInDiscovery(t *testing.T) {
	t.Parallel()
	widget.Define(t, env, "Listed")
	client, version := discovery.NewDiscoveryClientForConfigOrDie(env.Config), schema.GroupVersion{Group: appsv1.DefaultGroup, Version: appsv1.DefaultVersion}
	_, aggregated, _, err := client.GroupsAndMaybeResources()
	kinds.Check(t, err)
	legacy, err := client.ServerResourcesForGroupVersion(version.String())
	kinds.Check(t, err)
	for _, list := range []*metav1.APIResourceList{aggregated[version], legacy} {
		for _, plural := range []string{"listeds", "postgreses", "tenants"} {
			for name, verbs := range map[string][]string{"log": {"get"}, "portforward": {"create", "get"}, "restart": {"create"}, "rotate": {"create"}} {
				if !slices.ContainsFunc(list.APIResources, func(r metav1.APIResource) bool { return r.Name == plural+"/"+name && slices.Equal(r.Verbs, verbs) }) {
					t.Errorf("discovery lacks %s/%s with %v", plural, name, verbs)
				}
			}
		}
	}
}

func TestRefusalsSayWhy(t *testing.T) {
	t.Parallel()
	db := database(t)
	plain := widget.Define(t, env, "Plain").Order(t, db.Namespace, "a", "{}").WaitReady(t)
	missing := apps.App{Kind: "Postgres", Namespace: db.Namespace, Name: "none"}
	raw := func(verb, path string) testenv.Cmd {
		args := []string{verb, "--raw", "/apis/apps.cozystack.io/v1alpha1/namespaces/" + db.Namespace + "/postgreses/db/" + path}
		if verb == "create" {
			args = append(args, "-f", "-")
		}
		return env.KubectlCmd(args...)
	}
	for _, c := range []struct {
		command testenv.Cmd
		want    string
	}{
		{chandler(db, "logs"), "no container runs"},
		{chandler(db, "port-forward", ":5432"), "no container runs"},
		{chandler(db, "logs", "--type=arbiter"), `its types are ["primary" "replica"]`},
		{chandler(db, "logs", "-f", "-p"), "cannot be followed"},
		{chandler(db, "logs", "--since=-1m"), "--since"},
		{chandler(db, "port-forward", ":22"), "postgres-db-rw:5432, postgres-db-ro:5432"},
		{chandler(db, "port-forward", ":5432", "--service=postgres-db-pods"), `and not "postgres-db-pods"`},
		{chandler(db, "port-forward", "70000:5432"), "LOCAL is a number"},
		{chandler(plain, "rotate"), "cannot rotate"},
		{chandler(plain, "port-forward", ":80"), "exposes no Service"},
		{chandler(missing, "restart"), `"none" not found`},
		{chandler(missing, "logs"), `"none" not found`},
		{chandler(missing, "pause"), `"none" not found`},
		{env.ChandlerCmd("restart", "db"), "KIND/NAME"},
		{raw("get", "restart"), "MethodNotAllowed"},
		{raw("create", "log"), "MethodNotAllowed"},
		{raw("get", "log/more"), "NotFound"},
		{raw("get", "log?tailLines=many"), "tailLines"},
		{raw("get", "portforward?port=5432"), "WebSocket"},
		{raw("create", "restart?dryRun=maybe"), "dryRun"},
	} {
		if err := testenv.Lacking(c.command.Fails(t), c.want); err != nil {
			t.Errorf("%s: %v", c.command, err)
		}
	}
}

func TestAdmissionSeesThem(t *testing.T) {
	t.Parallel()
	db := database(t)
	env.Apply(t, "", fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: no-operations}
spec:
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %s}}
    resourceRules: [{apiGroups: [apps.cozystack.io], apiVersions: ["*"], resources: ["postgreses/*"], operations: [CONNECT]}]
  validations:
  - expression: "false"
    messageExpression: "'saw ' + request.subResource + ' of ' + request.name + ' as ' + object.kind + object.?port.orValue('') + object.?type.orValue('')"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: no-operations}
spec: {policyName: no-operations, validationActions: [Deny]}`, db.Namespace))
	testenv.Eventually(t, func() error {
		return testenv.Lacking(chandler(db, "logs", "--type=primary").Fails(t), "saw log of db as LogOptionsprimary")
	})
	wantText(t, chandler(db, "port-forward", ":5432").Fails(t), "saw portforward of db as PortForwardOptions5432")
	wantText(t, chandler(db, "restart").Fails(t), "saw restart of db as RestartOptions")
	wantText(t, chandler(db, "rotate").Fails(t), "saw rotate of db as RotateOptions")
}

// This one restarts the server, so it runs before the parallel ones.
func TestAuditRecordsThem(t *testing.T) {
	policy, log := filepath.Join(t.TempDir(), "policy.yaml"), filepath.Join(env.Dir, "audit.log")
	kinds.Check(t, os.WriteFile(policy, []byte(`
apiVersion: audit.k8s.io/v1
kind: Policy
rules: [{level: Metadata, users: [auditee], omitStages: [RequestReceived], resources: [{group: apps.cozystack.io, resources: ["postgreses/*"]}]}]`), 0o600))
	db := database(t)
	env.Restart(t, "server", "--audit-policy-file="+policy, "--audit-log-path="+log)
	env.SetArgs(t, "server")
	// The commands need discovery too, which comes back later than the API.
	testenv.Eventually(t, func() error {
		result := chandler(db, "status").Run(t)
		return testenv.Lacking(result.Stdout+result.Stderr, "NAMESPACE")
	})
	for _, command := range []string{"logs", "port-forward :5432", "rotate --wait=false", "restart --wait=false"} {
		args := strings.Fields(command + " --as=auditee --as-group=system:masters")
		chandler(db, args[0], args[1:]...).Run(t)
	}
	testenv.Eventually(t, func() error {
		events, _ := os.ReadFile(log)
		return testenv.Lacking(string(events), `"subresource":"log"`, `"subresource":"portforward"`, `"subresource":"restart"`, `"subresource":"rotate"`)
	})
}
