package cli

import (
	"errors"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	"github.com/chandler-io/chandler/internal/terminal"
)

// kubeFlags gives a command kubectl's flags for choosing a cluster, a user and a namespace. A tenant's name stands for its namespace.
func kubeFlags(cmd *cobra.Command) *genericclioptions.ConfigFlags {
	flags := genericclioptions.NewConfigFlags(false) // a kept configuration would have the namespace as it was typed
	flags.AddFlags(cmd.Flags())
	cmd.Flag("namespace").Usage = "a namespace, or the name of a tenant"
	cmd.PersistentPreRunE = func(running *cobra.Command, _ []string) error { return resolveTenantFlags(running, flags) }
	completeFromCluster(cmd, flags)
	return flags
}

// groupFlag gives a command the flag that renames the group of application kinds.
func groupFlag(cmd *cobra.Command, group *string) {
	cmd.Flags().StringVar(group, "apps-group", appsv1.DefaultGroup, "API group of application kinds")
}

// printable makes an error safe for the terminal. One from the cluster can quote what a tenant wrote.
func printable(err error) error {
	if err == nil {
		return nil
	}
	return errors.New(terminal.Line(err.Error()))
}
