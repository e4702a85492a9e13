package tenants

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/apps"
)

const (
	claimSpec = "{accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}"
	keepMark  = "annotations: {helm.sh/resource-policy: keep}"
)

// hoard is a chart none of whose claims has the label that its monitor selects.
var hoard = objects(
	`{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}, spec: {selector: {matchLabels: {app: db}},
	  template: {metadata: {labels: {app: db, of: hoarder-a}}, spec: {containers: [{name: c, image: i}]}},
	  volumeClaimTemplates: [{metadata: {name: data}, spec: `+claimSpec+`}]}}`,
	`{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {selector: {matchLabels: {app: web}},
	  template: {metadata: {labels: {app: web, of: hoarder-a}}, spec: {containers: [{name: c, image: i}], volumes: [
	    {name: uploads, persistentVolumeClaim: {claimName: uploads}}, {name: scratch, ephemeral: {volumeClaimTemplate: {spec: `+claimSpec+`}}}]}}}}`,
	"{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: uploads, "+keepMark+"}, spec: "+claimSpec+"}",
	"{apiVersion: v1, kind: Service, metadata: {name: door, "+keepMark+"}, spec: {type: LoadBalancer, ports: [{port: 80}]}}",
)

// waitClaims waits until a release's Workloads have so many claims.
func waitClaims(t *testing.T, app apps.App, want int) {
	t.Helper()
	testenv.Eventually(t, func() error {
		var workloads cozyv1.WorkloadList
		must(t, env.Client.List(t.Context(), &workloads, client.InNamespace(app.Namespace), client.MatchingLabels{cozyv1.ReleaseLabel: app.Release()}))
		got := 0
		for _, w := range workloads.Items {
			if strings.HasPrefix(w.Name, "pvc-") && w.Status.Kind == "hoarder" {
				got++
			}
		}
		return same("claims of the application", want, got)
	})
}

func TestVolumesAreTheApplicationsAndThenLeftOver(t *testing.T) {
	t.Parallel()
	namespace := newTenant(t, cozyv1.RootTenant, "hoard", "")
	defineKind(t, "Hoarder", `workloads: [{type: primary, selector: {of: "{{ .release }}"}}]`)
	as := func(role string, args ...string) []string {
		return append(args, "-n", namespace, "--as=someone", "--as-group="+namespace+"-"+role)
	}
	waitLeftovers := func(want ...string) {
		t.Helper()
		testenv.Eventually(t, func() error {
			var got []string
			for row := range strings.Lines(env.Chandler(t, as("view", "leftovers")...)) {
				if cells := strings.Fields(row); cells[0] == namespace {
					got = append(got, strings.Join(cells[1:], " "))
				}
			}
			return same("leftovers", want, got)
		})
	}
	env.Apply(t, namespace, `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: ours, labels: {chandler.io/guarded: "true"}}, spec: `+claimSpec+"}")
	env.Apply(t, namespace, "{apiVersion: v1, kind: Service, metadata: {name: ours}, spec: {type: LoadBalancer, ports: [{port: 80}]}}")
	app := apps.Order(t, env, "Hoarder", namespace, "a", strings.ReplaceAll(hoard, "\t", " ")).WaitReady(t)
	waitClaims(t, app, 3)

	// The ephemeral one goes with its pod. The others have no pod now, and are still not the tenant's to delete.
	must(t, adminOf(t, namespace).edit(t, app, "paused: true"))
	waitPhase(t, app, appsv1.PhasePaused)
	waitClaims(t, app, 2)
	waitLeftovers()
	env.KubectlCmd(as("admin", "delete", "pvc/data-db-0", "--dry-run=server")...).Fails(t)

	app.Delete(t)
	waitLeftovers("pvc/data-db-0 1Gi of class standard", "pvc/uploads 1Gi of class standard", "svc/door a load balancer")
	for who, object := range map[string]string{"use": "pvc/uploads", "admin": "pvc/ours"} {
		must(t, testenv.Lacking(env.KubectlCmd(as(who, "delete", object)...).Fails(t), "forbidden"))
	}
	tenant := tenantIn(cozyv1.RootTenant, "hoard").Edit(t, "{suspended: true}").WaitReady(t)
	must(t, testenv.Lacking(env.KubectlCmd(as("admin", "delete", "pvc/uploads")...).Fails(t), "is suspended"))
	tenant.Edit(t, "{suspended: false}").WaitReady(t)
	env.Kubectl(t, as("admin", "delete", "pvc/uploads", "svc/door")...)
	waitGone(t, key(namespace, "uploads"), &corev1.PersistentVolumeClaim{})

	// Ordered again, it has its volume back, and the right to delete that ends.
	apps.Order(t, env, "Hoarder", namespace, "a", strings.ReplaceAll(hoard, "\t", " ")).WaitReady(t)
	waitLeftovers()
	testenv.Eventually(t, func() error {
		if result := env.KubectlCmd(as("admin", "delete", "pvc/data-db-0", "--dry-run=server")...).Run(t); result.Code == 0 {
			return fmt.Errorf("the admin may still delete a volume in use: %s", result.Stdout)
		}
		return nil
	})
}

func TestThePausedKeepTheVolumesThatNothingShows(t *testing.T) {
	t.Parallel()
	namespace := newTenant(t, cozyv1.RootTenant, "sleeper", "")
	claim := func(metadata string) {
		env.Apply(t, namespace, "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {"+metadata+"}, spec: "+claimSpec+"}")
	}
	defineKind(t, "Sleeper", "")
	claim("name: earlier, labels: {app.kubernetes.io/instance: sleeper-a}")
	app := apps.Order(t, env, "Sleeper", namespace, "a", objects(secret("name: s"))).WaitReady(t)
	must(t, env.Client.Patch(t.Context(), app.Object(t, ""), mergePatch(t, "paused: true")))
	waitPhase(t, app, appsv1.PhasePaused)
	claim("name: by-its-operator")
	// This one shows that the controller has looked since.
	env.Apply(t, namespace, "{apiVersion: v1, kind: Service, metadata: {name: last, annotations: {meta.helm.sh/release-name: gone}}, spec: {type: LoadBalancer, ports: [{port: 80}]}}")
	leftovers := func(want string) func() error {
		return func() error {
			return same("leftovers", want, env.Kubectl(t, "get", "workloads", "-n", namespace, "-l", cozyv1.LeftOverLabel, "-o", "jsonpath={.items[*].metadata.name}"))
		}
	}
	testenv.Eventually(t, leftovers("svc-last"))
	app.Delete(t)
	testenv.Eventually(t, leftovers("pvc-by-its-operator pvc-earlier svc-last"))
}
