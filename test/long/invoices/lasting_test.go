//go:build long

package invoices

import (
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/chandler-io/chandler/internal/sandbox/layout"
	"github.com/chandler-io/chandler/test/internal/invoiced"
	"github.com/chandler-io/chandler/test/internal/metered"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/sample"
)

func TestAnInvoiceLasts(t *testing.T) {
	env, month, next := start(t), invoiced.MonthsAgo(3), invoiced.MonthsAgo(2)
	stays := invoiced.Tenant(t, env, root, "t0", "{billing: {name: Stays, discountPercent: 5}}")
	leaves := invoiced.Tenant(t, env, root, "t1", "{billing: {name: Leaves, discountPercent: 20}}")
	invoiced.Backdate(t, env, "tenant-t0", month.Start())
	invoiced.Backdate(t, env, "tenant-t1", month.Start())
	invoiced.Backfill(t, env, append(anHourEach(month, 2), anHourEach(next, 2)...)...)
	invoiced.Close(env, month).OK(t)
	viewer := invoiced.As("tenant-t0", "view")
	read := func(t *testing.T, env *testenv.Env) (texts []string) {
		for _, format := range []string{"table", "json", "csv", "html"} {
			texts = append(texts, invoiced.Show(env, "tenant-t0", month, append(viewer, "-o", format)...).OK(t),
				invoiced.Show(env, "tenant-t1", month, "-o", format).OK(t))
		}
		return texts
	}
	issued := read(t, env)
	unchanged := func(t *testing.T, env *testenv.Env) {
		t.Helper()
		expectEqual(t, "the invoices", issued, read(t, env))
		invoiced.Expect(t, setCPUPrice(env, "2").Fails(t), "closed month")
		invoiced.Expect(t, env.KubectlCmd("delete", "pricelist", "default").Fails(t), "cannot be deleted")
		invoiced.Expect(t, invoiced.Close(env, month).Run(t).Stderr, "2 invoice(s), 0 of them new")
	}

	t.Run("its tenant is deleted, and the name is taken", func(t *testing.T) {
		invoiced.Delete(t, leaves)
		invoiced.Tenant(t, env, root, "t1", "{billing: {name: Newcomer}}")
		unchanged(t, env)
		newcomer := invoiced.As("tenant-t1", "admin")
		invoiced.Expect(t, invoiced.Show(env, "tenant-t1", month, newcomer...).Fails(t), "has no invoice")
		invoiced.Expect(t, env.Chandler(t, append([]string{"usage", "--month", month.String()}, newcomer...)...), "No usage")
	})
	t.Run("its tenant's namespace is lost and made again", func(t *testing.T) {
		env.Kubectl(t, "delete", "namespace", "tenant-t0")
		stays.Edit(t, "{podSecurity: restricted}")
		testenv.Eventually(t, func() error {
			return testenv.Lacking(env.KubectlCmd("get", "namespace", "tenant-t0", "-o", "yaml", "--as=someone", "--as-group=tenant-t0-view").Run(t).Stdout,
				month.Start().Format(time.RFC3339))
		})
		invoiced.Close(env, month).OK(t)
		unchanged(t, env)
	})
	t.Run("the platform is restored into a new cluster", func(t *testing.T) {
		restored := restore(t, env)
		unchanged(t, restored)
		// It has the same tenants, although each namespace is new.
		invoiced.Backfill(t, restored, anHourEach(next, 2)...)
		invoiced.Expect(t, invoiced.Close(restored, next).OK(t), "Stays", "0.95 EUR", "Leaves", "0.80 EUR")
		invoiced.Show(restored, "tenant-t0", next, viewer...).OK(t)
		invoiced.Expect(t, restored.Chandler(t, append([]string{"usage", "--month", next.String()}, viewer...)...), "TOTAL")
		invoiced.Expect(t, restored.Chandler(t, invoiced.As("tenant-t1", "view", "usage", "--month", next.String())...), "No usage")
		accounts := []string{"get", "billingaccounts", "-o", "name"}
		expectEqual(t, "the accounts", env.Kubectl(t, accounts...), restored.Kubectl(t, accounts...))
	})
	env.Stop(t, layout.Controller)
	env.Stop(t, layout.Server)
	t.Run("Chandler is uninstalled", func(t *testing.T) {
		env.Chandler(t, "uninstall")
		unchanged(t, env)
	})
	t.Run("it is installed again, and the store's retention has passed", func(t *testing.T) {
		env.Restart(t, layout.VictoriaMetrics, "-retentionPeriod=7d")
		reinstall(t, env)
		testenv.Eventually(t, func() error {
			return testenv.Lacking(env.ChandlerCmd("usage", "-A", "--month", month.String()).Run(t).Stderr, "before the retention")
		})
		unchanged(t, env)
		invoiced.Expect(t, invoiced.Close(env, next).Fails(t), "before the retention")
	})
	t.Run("until it is discarded", func(t *testing.T) {
		number := month.String() + ".tenant-t1"
		env.Kubectl(t, "annotate", "invoicerecord", number, "chandler.io/discard=true")
		env.Kubectl(t, "delete", "invoicerecord", number)
		invoiced.Expect(t, invoiced.Close(env, month).Run(t).Stderr, "1 invoice(s), 0 of them new")
	})
}

// restore copies what docs/backup.md names, as far as invoices need it, into a new sandbox.
func restore(t *testing.T, from *testenv.Env) *testenv.Env {
	env := testenv.Start(t, testenv.Options{Without: []string{layout.Console, layout.Flux}})
	for _, args := range []string{
		"pricelists,billingaccounts,closedmonths,invoicerecords", "namespaces -l tenant.cozystack.io/tenant-root,kubernetes.io/metadata.name!=tenant-root",
		"helmreleases -n tenant-root", "invoices -A",
	} {
		var list unstructured.UnstructuredList
		metered.Must(t, list.UnmarshalJSON([]byte(from.Kubectl(t, strings.Fields("get -o json "+args)...))))
		for i := range list.Items {
			metered.Create(t, env, sample.AsRestored(&list.Items[i]))
		}
	}
	testenv.Eventually(t, func() error {
		for _, tenant := range []string{"tenant-t0", "tenant-t1"} {
			if result := env.KubectlCmd(invoiced.As(tenant, "view", "get", "invoices")...).Run(t); result.Code != 0 {
				return fmt.Errorf("%+v", result)
			}
		}
		return testenv.Lacking(env.Kubectl(t, "get", "pricelist", "default", "-o", "jsonpath={.status}"), "locks")
	})
	return env
}

func reinstall(t *testing.T, env *testenv.Env) {
	server, err := url.Parse(env.URL(layout.Server))
	metered.Must(t, err)
	env.Chandler(t, "install", "--set", "external.host=localhost,external.serverPort="+server.Port())
	for _, process := range []string{layout.Controller, layout.Server} {
		// The accounts are new, and so are their tokens.
		path := filepath.Join(env.Dir, "config", process+".kubeconfig")
		config, err := clientcmd.LoadFromFile(path)
		metered.Must(t, err)
		for name := range config.AuthInfos {
			config.AuthInfos[name] = &clientcmdapi.AuthInfo{Token: env.Token(t, metered.System, "chandler-"+process)}
		}
		metered.Must(t, clientcmd.WriteToFile(*config, path))
		env.Start(t, process)
	}
}
