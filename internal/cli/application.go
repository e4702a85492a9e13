package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	"github.com/chandler-io/chandler/internal/operate"
	"github.com/chandler-io/chandler/internal/terminal"
)

// onApplication completes a command whose first argument is KIND/NAME.
func onApplication(cmd *cobra.Command, run func(ctx context.Context, app *operate.Application, args []string) error) *cobra.Command {
	var group string
	flags := kubeFlags(cmd)
	groupFlag(cmd, &group)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		config, err := flags.ToRESTConfig()
		if err != nil {
			return err
		}
		namespace, _, err := flags.ToRawKubeConfigLoader().Namespace()
		if err != nil {
			return err
		}
		config.WarningHandler = rest.NewWarningWriter(cmd.ErrOrStderr(), rest.WarningWriterOptions{Deduplicate: true})
		app, err := operate.Find(config, group, namespace, args[0])
		if err != nil {
			return printable(err)
		}
		return printable(run(cmd.Context(), app, args[1:]))
	}
	return cmd
}

// reporter prints, beside a command's output, what the cluster has said.
func reporter(cmd *cobra.Command) func(string) {
	return func(text string) { fmt.Fprintln(cmd.ErrOrStderr(), terminal.Line(text)) }
}

// awaiting completes a command that asks something of an application, and waits for the phase in which that is done.
func awaiting(cmd *cobra.Command, phase appsv1.Phase, done string, ask func(context.Context, *operate.Application) error) *cobra.Command {
	cmd.Args = cobra.ExactArgs(1)
	wait := cmd.Flags().Bool("wait", true, "wait until it is "+string(phase))
	timeout := cmd.Flags().Duration("timeout", 10*time.Minute, "how long to wait; 0 is for ever")
	return onApplication(cmd, func(ctx context.Context, app *operate.Application, _ []string) error {
		if *timeout < 0 {
			return fmt.Errorf("--timeout: %s is negative", *timeout)
		}
		if err := ask(ctx, app); err != nil {
			return err
		}
		if !*wait {
			fmt.Fprintf(cmd.OutOrStdout(), "%s: %s requested\n", app, cmd.Name())
			return nil
		}
		if err := app.Await(ctx, phase, *timeout, reporter(cmd)); err != nil {
			return err
		}
		fmt.Fprintln(cmd.OutOrStdout(), app, done)
		return nil
	})
}
