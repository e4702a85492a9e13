package cli

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/render"
	"github.com/chandler-io/chandler/internal/billing/report"
	"github.com/chandler-io/chandler/internal/billing/usageclient"
)

// usageFlags names the flags in place of the fields that the server speaks of.
var usageFlags = strings.NewReplacer(
	"query.tenant", "--tenant", "query.includeSubTenants", "--include-sub-tenants", "query.excludeTenants", "--exclude-tenants",
	"query.workload", "--workload", "query.groupBy", "--group-by", "query.step", "--step",
	"query.startTimestamp", "--from or --month", "query.endTimestamp", "--to or --month",
)

func newUsageCommand() *cobra.Command {
	var (
		query  billingv1.Query
		window report.Window
		all    bool
		output string
	)
	cmd := &cobra.Command{
		Use:   "usage",
		Short: "Print what a tenant used, and what it costs",
		Example: `  # November, for each application of a tenant and its sub-tenants
  chandler usage --tenant tenant-acme --include-sub-tenants --month 2026-11 --group-by application

  # One week of all tenants, day by day, for a FinOps tool
  chandler usage --all-tenants --from 2026-11-02 --to 2026-11-09 --step day -o focus`,
		Args: cobra.NoArgs,
	}
	cluster, flags := kubeFlags(cmd), cmd.Flags()
	flags.StringVar(&query.Tenant, "tenant", "", "the tenant's name or namespace (default: the current one)")
	flags.BoolVarP(&all, "all-tenants", "A", false, "report every namespace")
	flags.BoolVar(&query.IncludeSubTenants, "include-sub-tenants", false, "add the tenants below this one")
	flags.StringSliceVar(&query.ExcludeTenants, "exclude-tenants", nil, "tenants to leave out")
	flags.StringVar(&query.Workload, "workload", "", "only the pod, claim or Service of this name")
	flags.StringVar(&window.Month, "month", "", "a month in UTC, such as 2026-11 (default: this one)")
	flags.StringVar(&window.From, "from", "", "the first day or second, such as 2026-11-01 or 2026-11-01T12:00:00Z")
	flags.StringVar(&window.To, "to", "", "the first day or second that is left out (default: now)")
	flags.StringVar((*string)(&query.GroupBy), "group-by", string(billingv1.ByWorkload), "workload, application, kind, tenant or payer")
	flags.StringVar((*string)(&query.Step), "step", "", "hour or day, to report each of them")
	flags.StringVarP(&output, "output", "o", "table", "table, json, csv or focus")
	oneOf(cmd, "output", "table", "json", "csv", "focus")
	oneOf(cmd, "group-by", "workload", "application", "kind", "tenant", "payer")
	oneOf(cmd, "step", "hour", "day")
	completeFlag(cmd, cluster, "tenant", completer.tenants)
	cmd.MarkFlagsMutuallyExclusive("tenant", "all-tenants")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if flags.Changed("tenant") && query.Tenant == "" {
			return errors.New("--tenant is empty; for every tenant, use --all-tenants")
		}
		write, err := render.Named(output)
		if err != nil {
			return err
		}
		if query.StartTimestamp, query.EndTimestamp, err = window.Resolve(time.Now()); err != nil {
			return err
		}
		config, err := cluster.ToRESTConfig()
		if err == nil && !all && !flags.Changed("tenant") {
			query.Tenant, _, err = cluster.ToRawKubeConfigLoader().Namespace()
		}
		if err != nil {
			return err
		}
		query.ItemizePrices = output == "focus"
		answer, hints, err := usageclient.CheckedReport(cmd.Context(), config, query)
		if err != nil {
			return printable(errors.New(usageFlags.Replace(err.Error())))
		}
		for _, note := range append(hints, render.Notes(answer)...) {
			fmt.Fprintln(cmd.ErrOrStderr(), "note:", note)
		}
		return write(cmd.OutOrStdout(), answer)
	}
	return cmd
}
