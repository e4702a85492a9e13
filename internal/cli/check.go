package cli

import "github.com/spf13/cobra"

func newCheckCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Find what is wrong with Chandler in a cluster, and how to mend it",
		Long: `Examine Kubernetes, Flux, Chandler's pods and APIServices, admission webhooks, definitions
and usage stores. It changes nothing. The exit code is 1 if it finds a problem, and 0 if only warnings.`,
		Example: "  chandler check\n  chandler check --context staging",
		Args:    cobra.NoArgs,
	}
	kube := installFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		cluster, err := findInstall(cmd, kube)
		if err != nil {
			return err
		}
		return cluster.Check(cmd.Context())
	}
	return cmd
}
