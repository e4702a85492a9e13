package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"
)

func newUninstallCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "uninstall",
		Short: "Remove Chandler and leave its applications running",
		Long: `Remove Chandler's processes, APIServices, finalizers and conversion webhooks. Applications keep
running as HelmReleases, and the next install shows them as they were. It refuses while a CRD
with several versions converts through Chandler.`,
		Example: "  chandler uninstall\n  chandler uninstall --context staging",
		Args:    cobra.NoArgs,
	}
	kube := installFlags(cmd)
	timeout := cmd.Flags().Duration("timeout", 10*time.Minute, "how long it may take; running it again goes on from there")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		cluster, err := findInstall(cmd, kube)
		if err != nil {
			return err
		}
		ctx, cancel := context.WithTimeout(cmd.Context(), *timeout)
		defer cancel()
		return cluster.Uninstall(ctx)
	}
	return cmd
}
