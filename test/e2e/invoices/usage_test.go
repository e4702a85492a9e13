package invoices

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/usageclient"
	"github.com/chandler-io/chandler/test/internal/invoiced"
	"github.com/chandler-io/chandler/test/internal/metered"
	"github.com/chandler-io/chandler/test/internal/testenv"
)

func TestAMistypedNameIsNotNoUsage(t *testing.T) {
	t.Parallel()
	month := invoiced.MonthsAgo(30)
	invoiced.Backfill(t, env, invoiced.Pod("tenant-acme-dev", "shop-db-0", "cpu=1", month.Start(), hour),
		invoiced.Pod("tenant-acme-gone", "x", "cpu=1", month.Start(), hour), invoiced.Pod("tenant-left", "y", "cpu=1", month.Start(), hour))
	platform, tenant := []string{}, []string{"--as=someone", "--as-group=tenant-acme-view"}
	both := [][]string{platform, tenant}
	const below = "--tenant tenant-acme --include-sub-tenants "
	for _, c := range []struct {
		users      [][]string
		args, want string
		code       int
	}{
		{both, "--tenant acme", "add --include-sub-tenants", 0},
		{both[:1], "--tenant left", "did you mean tenant-left?", 1},
		{both, "--tenant tenant-amce", "did you mean tenant-acme?", 1},
		{both[:1], "--tenant tenant-lfet", "did you mean tenant-left?", 1},
		{both[:1], "--tenant nobody-at-all", "there is no such namespace", 1},
		{both[:1], "--tenant tenant-left", "TOTAL", 0},
		{both[:1], "--tenant tenant-globex", "No usage", 0},
		{both, "--tenant tenant-acme", "add --include-sub-tenants", 0},
		{both[:1], "-A --exclude-tenants acmee", "did you mean tenant-acme?", 1},
		{both, below + "--exclude-tenants dev", "dev is taken for tenant-acme-dev", 0},
		{both, below + "--exclude-tenants tenant-acme-gone", "shop-db-0", 0},
		{both[:1], "--tenant tenant-acme --exclude-tenants tenant-acme-dev", "nothing to leave out", 1},
		{both, "--tenant tenant-acme-dev --workload pod-shop-db-0", "did you mean shop-db-0?", 1},
		{both[:1], "--tenant tenant-acme-dev --workload shop-db", "did you mean shop-db-0?", 1},
		{both[:1], "--tenant tenant-acme --workload shop-db-0", "add --include-sub-tenants", 0},
	} {
		for _, user := range c.users {
			result := env.ChandlerCmd(slices.Concat([]string{"usage", "--month", month.String()}, strings.Fields(c.args), user)...).Run(t)
			if result.Code != c.code || !strings.Contains(result.Stdout+result.Stderr, c.want) {
				t.Errorf("%s %v: got %+v, want exit code %d and %q", c.args, user, result, c.code, c.want)
			}
		}
	}
	if message := env.ChandlerCmd(append([]string{"usage", "--tenant", "globex"}, tenant...)...).Fails(t); strings.Contains(message, "tenant-globex") {
		t.Errorf("a tenant learns another's name: %s", message)
	}
}

// This is metered for real, in a namespace that is no tenant's and so has no account.
func TestANewNamespaceDoesNotSeeTheOldOnesUsage(t *testing.T) {
	t.Parallel()
	start := time.Now()
	name := metered.Tenant(t, env)
	metered.Create(t, env, metered.Pod(name, "old", "1"))
	sees := func(user string) (bool, error) {
		answer, err := usageclient.Report(t.Context(), env.As(user), billingv1.Query{
			Tenant: name, StartTimestamp: billingv1.NewTime(start.Add(-hour)), EndTimestamp: billingv1.NewTime(start.Add(hour)),
		})
		return err == nil && len(answer.Report.Consumers) > 0, err
	}
	await := func(user string, want bool) {
		t.Helper()
		testenv.Eventually(t, func() error {
			if got, err := sees(user); got != want || err != nil {
				return fmt.Errorf("%s sees usage: %t (%w)", user, got, err)
			}
			return nil
		})
	}
	env.Kubectl(t, "create", "rolebinding", "reader", "--clusterrole=chandler-usage-reader", "--user=first", "-n", name)
	env.Kubectl(t, "create", "clusterrolebinding", name, "--clusterrole=chandler-usage-reader", "--user=platform")
	await("first", true)

	env.Kubectl(t, "delete", "pod", "old", "-n", name, "--force")
	env.Kubectl(t, "delete", "namespace", name)
	metered.Create(t, env, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})
	env.Kubectl(t, "create", "rolebinding", "reader", "--clusterrole=chandler-usage-reader", "--user=second", "-n", name)
	await("second", false)
	await("platform", true)
}
