package console_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/test/internal/consoletest"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/apps"
	"github.com/chandler-io/chandler/test/internal/testenv/kinds"
)

const many = 1000

// BenchmarkLongLists opens the list of one tenant's 1,000 applications. It then adds 1,000 tenants with an application
// each, and opens the provider's overview of all that. One application in ten is broken. Flux is off, so the tenants'
// namespaces and the releases' status are written here.
func BenchmarkLongLists(b *testing.B) {
	address, _ := consoletest.StartShared(b, env)
	addTenant(b, "big")
	inParallel(b, func(i int) { addApplication(b, "tenant-big", i) })
	measureList(b, "applications", address, consoletest.Member(b, env, "admin", "tenant-big"), "/t/tenant-big/apps", many)

	inParallel(b, func(i int) {
		addTenant(b, fmt.Sprint("t", i))
		addApplication(b, fmt.Sprint("tenant-t", i), i)
	})
	testenv.EventuallyWithin(b, 10*time.Minute, func() error {
		var bindings rbacv1.RoleBindingList
		kinds.Check(b, env.Client.List(b.Context(), &bindings, client.MatchingFields{"metadata.name": "chandler-tenant-view"}))
		if len(bindings.Items) < many {
			return fmt.Errorf("the controller has set up %d tenants", len(bindings.Items))
		}
		return nil
	})
	env.Kubectl(b, "create", "clusterrolebinding", "provider", "--clusterrole=cluster-admin", "--serviceaccount=default:provider")
	measureList(b, "overview", address, env.Token(b, "default", "provider"), "/platform", many+2*many/10)
	b.ReportMetric(0, "ns/op")
}

func inParallel(b *testing.B, do func(int)) {
	var group errgroup.Group
	group.SetLimit(8)
	for i := range many {
		group.Go(func() error { do(i); return nil })
	}
	kinds.Check(b, group.Wait())
	if b.Failed() {
		b.FailNow()
	}
}

func addTenant(b *testing.B, name string) {
	apps.Order(b, env, "Tenant", cozyv1.RootTenant, name, "{}")
	labels := map[string]string{cozyv1.TenantLabel(cozyv1.RootTenant): "", cozyv1.TenantLabel("tenant-" + name): ""}
	kinds.Check(b, env.Client.Create(b.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "tenant-" + name, Labels: labels}}))
}

func addApplication(b *testing.B, namespace string, i int) {
	app := apps.Order(b, env, []string{"Postgres", "Redis", "MySQL"}[i%3], namespace, fmt.Sprint("app-", i), "{}")
	if i%10 != 0 {
		return
	}
	failed := fmt.Appendf(nil, `{"status": {"observedGeneration": 1, "conditions": [{"type": "Ready", "status": "False", "reason": "InstallFailed",
		"message": %q, "observedGeneration": 1, "lastTransitionTime": %q}]}}`, strings.Repeat("Something has gone wrong. ", 8), time.Now().UTC().Format(time.RFC3339))
	hr := &helmv2.HelmRelease{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: app.Release()}}
	kinds.Check(b, env.Client.Status().Patch(b.Context(), hr, client.RawPatch(types.MergePatchType, failed)))
}

// measureList reports the time to serve a page, and until Chromium has painted it. It must have at least so many rows.
func measureList(b *testing.B, name, address, token, path string, rows int) {
	c := consoletest.NewClient(b, address)
	c.Header.Set("Authorization", "Bearer "+token)
	testenv.Eventually(b, func() error {
		if got := len(c.Get(path).All("data-words", "*")); got < rows {
			return fmt.Errorf("%s has %d rows, want %d", path, got, rows)
		}
		return nil
	})
	tab := consoletest.Chromium(b)
	tab.SignIn(address, token)
	median(b, name+"-serve", timed(func() { c.Get(path).Want(http.StatusOK) }))
	median(b, name+"-load", func() (ms float64) {
		tab.Go(path)
		tab.Eval(`new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))`, &ms)
		return ms
	})
}
