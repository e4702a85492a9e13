package console_test

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/chandler-io/chandler/test/internal/consoletest"
	"github.com/chandler-io/chandler/test/internal/tenant"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/apps"
)

// hoard has a volume of each sort: made by a StatefulSet that keeps it or does not, and made by the chart likewise.
const hoard = `
{{- $claim := "{accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}" }}
{{- range $name, $policy := dict "retained" "Retain" "owned" "Delete" }}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: {{ $name }}}
spec:
  selector: {matchLabels: {app: {{ $name }}}}
  persistentVolumeClaimRetentionPolicy: {whenDeleted: {{ $policy }}}
  volumeClaimTemplates: [{metadata: {name: data}, spec: {{ $claim }}}]
  template:
    metadata: {labels: {app: {{ $name }}, of: hoard}}
    spec:
      containers: [{name: c, image: i}]
      volumes: [{name: extra, persistentVolumeClaim: {claimName: {{ ternary "kept" "plain" (eq $name "owned") }}}}]
{{- end }}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: plain}, spec: {{ $claim }}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: kept, annotations: {helm.sh/resource-policy: keep}}, spec: {{ $claim }}}
---
{apiVersion: v1, kind: Service, metadata: {name: door, labels: {of: hoard}, annotations: {helm.sh/resource-policy: keep}}, spec: {type: LoadBalancer, ports: [{port: 80}]}}`

func volumesIn(text string) (names []string) {
	for _, match := range regexp.MustCompile(`The volume (\S+)`).FindAllStringSubmatch(text, -1) {
		names = append(names, match[1])
	}
	slices.Sort(names)
	return names
}

func awaitClaims(t *testing.T, namespace string, want []string) {
	t.Helper()
	testenv.Eventually(t, func() error {
		var claims corev1.PersistentVolumeClaimList
		must(t, env.Client.List(t.Context(), &claims, client.InNamespace(namespace)))
		var got []string
		for _, claim := range claims.Items {
			got = append(got, claim.Name)
		}
		if !slices.Equal(got, want) {
			return fmt.Errorf("the claims are %q, want %q", got, want)
		}
		return nil
	})
}

func TestADeletionLeavesWhatItsPageSaid(t *testing.T) {
	t.Parallel()
	define(t, "Hoard", "hoard", hoard, "openAPISchema: '{}'", "workloads: [{type: main, selector: {of: hoard}}]")
	for name, c := range map[string]struct {
		kind, path, spec string
		goes, stays      int
	}{
		"anychart": {"Hoard", "hoards", "{}", 2, 2},
		"keeping":  {"Postgres", "postgreses", "{keepVolume: true}", 1, 1},
		"dropping": {"Postgres", "postgreses", "{replicas: 1}", 1, 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			apps.Order(t, env, "Tenant", "tenant-root", name, "{}").WaitReady(t)
			console, namespace := administrator(t), "tenant-"+name
			apps.Order(t, env, c.kind, namespace, "a", c.spec).WaitReady(t)
			var page *consoletest.Page
			testenv.Eventually(t, func() error {
				page = console.Get("/t/" + namespace + "/apps/" + c.path + "/a/delete")
				if len(volumesIn(page.Text("goes"))) != c.goes || len(volumesIn(page.Text("stays"))) != c.stays || page.Text("warnings") != "" ||
					strings.Contains(page.Text("stays"), "load balancer door") != (c.kind == "Hoard") {
					return fmt.Errorf("want %d volumes to go and %d to stay: %s", c.goes, c.stays, page.Text(""))
				}
				return nil
			})
			page.Submit("name", "a").Want(http.StatusOK)
			awaitClaims(t, namespace, volumesIn(page.Text("stays")))
			for _, kept := range regexp.MustCompile(`The (?:volume|load balancer) ([-\w]+)`).FindAllStringSubmatch(page.Text("stays"), -1) {
				await(t, console, "/t/"+namespace+"/tenant", "leftovers", kept[1])
			}
		})
	}
}

func TestADeletionIsAskedAgainWhenItWouldDoSomethingElse(t *testing.T) {
	t.Parallel()
	admin := tenant.New(t, env, "careful")
	plain := admin.Create(t, "Postgres", "plain", "{replicas: 1}")
	app := admin.Order(t, "Postgres", "db", "{replicas: 1, keepVolume: true}")
	address, _ := startShared(t)
	c, path := proxied(t, address, member(t, "admin", admin.Namespace)), "/t/tenant-careful/apps/postgreses/db"
	page := await(t, c, path+"/delete", "stays", "data-postgres-db-primary-0").Want(http.StatusOK, "It has no backup")
	app.Edit(t, "{keepVolume: false}").WaitReady(t)
	await(t, c, path+"/delete", "goes", "data-postgres-db-primary-0") // Kubernetes gives the claim its owner in a write of its own
	page.Submit("name", "db").Want(http.StatusConflict, "has changed since", "data-postgres-db-primary-0 (10Gi standard storage), with all its data")

	t.Log("the cluster's warning comes before the question")
	plain.WaitReady(t)
	env.Kubectl(t, "patch", "-n", admin.Namespace, "helmrelease/postgres-plain", "--type=merge", "-p", `{"spec":{"values":{"users":[{"name":"a b"}]}}}`)
	path = "/t/tenant-careful/apps/postgreses/plain"
	await(t, c, path, "verdict", "is not allowed")
	await(t, c, path+"/delete", "warnings", "has not applied the latest spec")

	t.Log("on its way out, it tells nobody that they lack a role")
	env.Kubectl(t, "patch", "-n", admin.Namespace, "helmrelease/postgres-plain", "--type=json", "-p", `[{"op":"add","path":"/metadata/finalizers/-","value":"example.com/hold"}]`)
	c.Get(path+"/delete").Submit("name", "plain").Want(http.StatusOK)
	awaitClaims(t, admin.Namespace, []string{"data-postgres-db-primary-0"})
	if text := await(t, c, path, "state", "Deleting").Text(""); strings.Contains(text, "role") || strings.Contains(text, " yet") {
		t.Errorf("its admin reads: %s", text)
	}
}
