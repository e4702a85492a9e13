package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	"github.com/chandler-io/chandler/internal/billing/closing"
	"github.com/chandler-io/chandler/internal/billing/invoice"
	"github.com/chandler-io/chandler/internal/billing/invoiceclient"
	"github.com/chandler-io/chandler/internal/billing/render"
	"github.com/chandler-io/chandler/internal/kube"
)

func newInvoiceCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "invoice",
		Short:   "Close a month, and read its invoices",
		Example: "  chandler invoice close --month 2026-11\n  chandler invoice show tenant-acme --month 2026-11",
		// A misspelt subcommand must fail, and not print the help.
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(newInvoiceCloseCommand(), newInvoiceListCommand(), newInvoiceShowCommand())
	return cmd
}

func newInvoiceCloseCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "close --month MONTH",
		Short: "Issue a month's invoices, and lock its prices",
		Long: `Issue an invoice for each tenant directly below the root, and lock the month's prices. This cannot be undone, so look
at --dry-run first. Running it again, also after a failure, issues only what is missing.`,
		Example: "  chandler invoice close --month 2026-11 --dry-run\n  chandler invoice close --month 2026-11",
		Args:    cobra.NoArgs,
	}
	cluster := kubeFlags(cmd)
	text := cmd.Flags().String("month", "", "a month in UTC, such as 2026-11")
	dryRun := cmd.Flags().Bool("dry-run", false, "print the totals, and write nothing")
	output := cmd.Flags().StringP("output", "o", "table", "table, json or csv")
	oneOf(cmd, "output", "table", "json", "csv")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		month, err := parseMonthFlag(*text)
		if err != nil {
			return err
		}
		write, err := render.NamedForInvoices(*output)
		if err != nil {
			return err
		}
		clients, err := invoiceClients(cluster)
		if err != nil {
			return err
		}
		closer := &closing.Closer{Clients: clients}
		run := closer.Close
		if *dryRun {
			run = closer.Preview
		}
		outcome, err := run(cmd.Context(), month)
		if err != nil {
			return printable(err)
		}
		printNotes(cmd, outcome.Notes)
		if *dryRun {
			fmt.Fprintln(cmd.ErrOrStderr(), "This was a dry run: nothing has been written.")
		} else {
			fmt.Fprintf(cmd.ErrOrStderr(), "%s is closed: %d invoice(s), %d of them new.\n", month, len(outcome.Invoices), outcome.Issued)
		}
		return write(cmd.OutOrStdout(), outcome.Summaries())
	}
	return cmd
}

func newInvoiceListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List invoices with their totals",
		Long:    "List the invoices of the tenant in -n. Without that flag, list those of all tenants if you may, and else the current namespace's.",
		Example: "  chandler invoice list -n tenant-acme\n  chandler invoice list --month 2026-11 -o csv",
		Args:    cobra.NoArgs,
	}
	cluster := kubeFlags(cmd)
	var choice invoiceclient.Choice
	cmd.Flags().StringVar(&choice.Month, "month", "", "only this month, such as 2026-11")
	all := cmd.Flags().BoolP("all-tenants", "A", false, "list every tenant's, or fail")
	output := cmd.Flags().StringP("output", "o", "table", "table, json or csv")
	oneOf(cmd, "output", "table", "json", "csv")
	cmd.MarkFlagsMutuallyExclusive("namespace", "all-tenants")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if _, err := parseMonthFlag(choice.Month); err != nil && cmd.Flags().Changed("month") {
			return err
		}
		write, err := render.NamedForInvoices(*output)
		if err != nil {
			return err
		}
		clients, err := invoiceClients(cluster)
		if err != nil {
			return err
		}
		choice.Tenant = *cluster.Namespace
		invoices, err := invoiceclient.List(cmd.Context(), clients.Client, choice)
		if apierrors.IsForbidden(err) && choice.Tenant == "" && !*all {
			if choice.Tenant, _, err = cluster.ToRawKubeConfigLoader().Namespace(); err == nil {
				invoices, err = invoiceclient.List(cmd.Context(), clients.Client, choice)
			}
		}
		if err != nil {
			return printable(err)
		}
		return write(cmd.OutOrStdout(), invoices)
	}
	return cmd
}

func newInvoiceShowCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "show NAMESPACE --month MONTH",
		Short:   "Print a tenant's invoice",
		Example: "  chandler invoice show tenant-acme --month 2026-11\n  chandler invoice show tenant-acme --month 2026-11 -o html > invoice.html",
		Args:    cobra.ExactArgs(1),
	}
	cluster := kubeFlags(cmd)
	month := cmd.Flags().String("month", "", "a month in UTC, such as 2026-11")
	number := cmd.Flags().String("number", "", "which invoice, if several tenants had the name in that month")
	output := cmd.Flags().StringP("output", "o", "table", "table, json, csv or html")
	oneOf(cmd, "output", "table", "json", "csv", "html")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		namespace, err := resolveTenant(cmd, cluster, args[0])
		if err != nil {
			return err
		}
		if len(validation.IsDNS1123Label(namespace)) > 0 {
			return fmt.Errorf("%q: give a tenant's name or namespace, such as acme", args[0])
		}
		if _, err := parseMonthFlag(*month); err != nil {
			return err
		}
		write, err := render.NamedForInvoice(*output)
		if err != nil {
			return err
		}
		clients, err := invoiceClients(cluster)
		if err != nil {
			return err
		}
		found, err := invoiceclient.Get(cmd.Context(), clients.Client, invoiceclient.Choice{Tenant: namespace, Month: *month}, *number)
		if _, ok := errors.AsType[*invoiceclient.AmbiguousError](err); ok {
			return fmt.Errorf("%w; choose one with --number", err)
		}
		if err != nil && !strings.HasPrefix(namespace, "tenant-") {
			err = fmt.Errorf("%w; did you mean tenant-%s?", err, namespace)
		}
		if err != nil {
			return printable(err)
		}
		return write(cmd.OutOrStdout(), found)
	}
	return cmd
}

func parseMonthFlag(text string) (invoice.Month, error) {
	month, err := invoice.ParseMonth(text)
	if err != nil {
		return month, fmt.Errorf("--month %w", err)
	}
	return month, nil
}

func invoiceClients(cluster *genericclioptions.ConfigFlags) (*kube.Clients, error) {
	config, err := cluster.ToRESTConfig()
	if err != nil {
		return nil, err
	}
	return kube.NewClients(config)
}
