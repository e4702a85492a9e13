package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"

	"github.com/chandler-io/chandler/internal/install"
	"github.com/chandler-io/chandler/internal/kube"
	"github.com/chandler-io/chandler/internal/rollout"
)

func newRolloutCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rollout",
		Short: "Follow, pause, resume or undo a change of a definition",
		Long: `Follow or steer how a change of a definition reaches existing applications.

KIND is any name that kubectl takes for the kind, or the name of its definition.`,
		Example: `  chandler rollout status postgres

  # If it halts, see why, and go back
  chandler status postgres -A --broken
  chandler rollout undo postgres`,
		// Without these two, a misspelt subcommand would print the help and succeed.
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(newRolloutStatusCommand(), newRolloutPauseCommand(), newRolloutResumeCommand(), newRolloutUndoCommand())
	return cmd
}

// onRollout completes a command whose one argument is a kind.
func onRollout(cmd *cobra.Command, run func(context.Context, *rest.Config, *rollout.Rollout) error) *cobra.Command {
	var group string
	flags := kubeFlags(cmd)
	cmd.Flag("namespace").Usage = "has no effect: a rollout spans all namespaces"
	groupFlag(cmd, &group)
	cmd.Args = cobra.ExactArgs(1)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		config, err := flags.ToRESTConfig()
		if err != nil {
			return err
		}
		client, err := kube.NewClient(config)
		if err != nil {
			return err
		}
		found, err := rollout.Find(cmd.Context(), client, group, args[0], cmd.OutOrStdout())
		if err != nil {
			return printable(err)
		}
		return printable(run(cmd.Context(), config, found))
	}
	return cmd
}

func newRolloutStatusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status KIND",
		Short: "Follow a rollout until its end",
		Long: `Follow the rollout of a definition's latest generation until its end. A paused one is waited for.

The exit code is 1 if it is halted, has failures or is held on another chart, if the definition is refused, or on a timeout.`,
		Example: "  chandler rollout status postgres --timeout 1h",
	}
	watch := cmd.Flags().BoolP("watch", "w", true, "wait for the end; if false, print where it stands")
	timeout := cmd.Flags().Duration("timeout", 0, "how long to wait; 0 is for ever")
	return onRollout(cmd, func(ctx context.Context, _ *rest.Config, r *rollout.Rollout) error {
		return r.Status(ctx, *watch, *timeout)
	})
}

func newRolloutPauseCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "pause KIND", Short: "Start no further upgrades"}
	return onRollout(cmd, func(ctx context.Context, _ *rest.Config, r *rollout.Rollout) error { return r.Pause(ctx) })
}

func newRolloutResumeCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "resume KIND", Short: "Lift a pause, and let a halted rollout go on despite its failures so far"}
	return onRollout(cmd, func(ctx context.Context, _ *rest.Config, r *rollout.Rollout) error { return r.Resume(ctx) })
}

func newRolloutUndoCommand() *cobra.Command {
	var options rollout.UndoOptions
	cmd := &cobra.Command{
		Use:   "undo KIND",
		Short: "Return a definition to its last good form",
		Long: `Return a definition to the last form that was rolled out in full, lift a pause, and exclude the chart
version that it leaves from allowedVersions. Applications follow in a rollout. Their data is not restored.

It changes nothing if stored values have moved to an API version that the old form lacks.`,
		Example: "  chandler rollout undo postgres --dry-run",
	}
	cmd.Flags().BoolVar(&options.DryRun, "dry-run", false, "say what would be restored, and change nothing")
	cmd.Flags().DurationVar(&options.Timeout, "timeout", time.Minute, "how long to wait for the controller to accept it; 0 is for ever")
	return onRollout(cmd, func(ctx context.Context, config *rest.Config, r *rollout.Rollout) error {
		cluster, err := install.Connect(ctx, config, "", cmd.OutOrStdout())
		if err != nil {
			return err
		}
		options.Namespace = cluster.Namespace
		return r.Undo(ctx, options)
	})
}
