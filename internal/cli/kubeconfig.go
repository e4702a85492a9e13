package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/chandler-io/chandler/internal/credentials/kubeconfig"
)

func newKubeconfigCommand() *cobra.Command {
	var request kubeconfig.Request
	cmd := &cobra.Command{
		Use:   "kubeconfig --tenant TENANT --role ROLE --name NAME",
		Short: "Print a kubeconfig for a tenant's CI or other program",
		Long: `Print a kubeconfig that has one role in a tenant and in all below it, until it expires or is revoked.

This is for the platform, and for the people who are admins of the tenant or of one above it.`,
		Example: `  (umask 077; chandler kubeconfig --tenant acme --role admin --name ci --ttl 90d > ci.kubeconfig)
  chandler kubeconfig list --tenant acme
  chandler kubeconfig revoke ci --tenant acme`,
		Args:    cobra.NoArgs,
		PreRunE: func(*cobra.Command, []string) error { return request.Check() },
	}
	cmd.Flags().StringVar(&request.Name, "name", "", "what it is for, such as ci")
	cmd.Flags().StringVar(&request.Role, "role", "view", "view, use or admin")
	oneOf(cmd, "role", "view", "use", "admin")
	cmd.Flags().StringVar(&request.TTL, "ttl", "30d", "how long it lasts, such as 12h or 90d")
	cmd.Flags().StringVar(&request.PublicServer, "public-server", "", "the cluster's address to put in it, if that is not the one that you use")
	cmd.AddCommand(newKubeconfigListCommand(), newKubeconfigRevokeCommand())
	return onAccounts(cmd, func(ctx context.Context, tenant *kubeconfig.Tenant, _ []string) error {
		return tenant.Issue(ctx, request, cmd.OutOrStdout(), cmd.ErrOrStderr())
	})
}

func newKubeconfigListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List a tenant's kubeconfigs", Args: cobra.NoArgs}
	return onAccounts(cmd, func(ctx context.Context, tenant *kubeconfig.Tenant, _ []string) error {
		return tenant.List(ctx, cmd.OutOrStdout())
	})
}

func newKubeconfigRevokeCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "revoke KUBECONFIG", Short: "End a kubeconfig, within about 10 seconds", Args: cobra.MaximumNArgs(1)}
	name := cmd.Flags().String("name", "", "in place of the argument")
	return onAccounts(cmd, func(ctx context.Context, tenant *kubeconfig.Tenant, args []string) error {
		if (len(args) == 1) == (*name != "") {
			return errors.New("name one kubeconfig, as the argument or in --name")
		}
		chosen := cmp.Or(append(args, *name)...)
		if err := tenant.Revoke(ctx, chosen, cmd.ErrOrStderr()); err != nil {
			return err
		}
		_, err := fmt.Fprintf(cmd.OutOrStdout(), "%s is revoked\n", chosen)
		return err
	})
}

// onAccounts completes a command that works on the accounts of one tenant.
func onAccounts(cmd *cobra.Command, run func(context.Context, *kubeconfig.Tenant, []string) error) *cobra.Command {
	flags := kubeFlags(cmd)
	name := cmd.Flags().String("tenant", "", "the tenant's name or namespace; the default is the one in --namespace")
	completeFlag(cmd, flags, "tenant", completer.tenants)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		config, err := flags.ToRESTConfig()
		if err != nil {
			return err
		}
		namespace, _, err := flags.ToRawKubeConfigLoader().Namespace()
		if err != nil {
			return err
		}
		tenant, err := kubeconfig.Open(cmd.Context(), config, cmp.Or(*name, namespace))
		if err != nil {
			return printable(err)
		}
		return printable(run(cmd.Context(), tenant, args))
	}
	return cmd
}
