package cli

import (
	"github.com/spf13/cobra"

	"github.com/chandler-io/chandler/internal/sandbox"
	"github.com/chandler-io/chandler/internal/sandbox/flux"
)

func init() { commands = append(commands, newSandboxCommand) }

func newSandboxCommand() *cobra.Command {
	var options sandbox.Options
	cmd := &cobra.Command{
		Use:   "sandbox",
		Short: "Run the whole platform on this machine",
		Long: `Run a Kubernetes control plane with simulated nodes, VictoriaMetrics, a stand-in for Flux and
Chandler, as processes on loopback. The first run builds them with Go. State in --dir survives
a restart; remove the directory to start afresh.`,
		Example: `  chandler sandbox
  chandler sandbox --demo
  chandler sandbox --dir /tmp/second --without console,victoria-metrics
  chandler sandbox --arg controller=--config=config.yaml`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			options.Out, options.Progress = cmd.OutOrStdout(), cmd.ErrOrStderr()
			return sandbox.Run(cmd.Context(), options)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&options.Dir, "dir", ".sandbox", "directory for state, logs and the kubeconfig")
	flags.StringSliceVar(&options.Without, "without", nil, "components to leave out, such as console,flux")
	flags.StringArrayVar(&options.Args, "arg", nil, "extra flag for a component, as COMPONENT=FLAG; repeatable")
	flags.StringVar(&options.FluxBin, "flux-bin", "", "directory with Flux's source-controller and helm-controller, to run in place of the stand-in")
	flags.StringVar(&options.KubeBin, "kube-bin", "", "directory with prebuilt Kubernetes programs; any that it lacks are built")
	flags.IntVar(&options.Nodes, "nodes", 3, "number of simulated nodes")
	flags.IntVar(&options.Replicas, "replicas", 1, "number of servers, and of controllers")
	flags.BoolVar(&options.Bare, "bare", false, "leave out Chandler and its chart, to try an install")
	flags.BoolVar(&options.Demo, "demo", false, "add tenants, applications and past usage")
	groupFlag(cmd, &options.AppsGroup)
	cmd.AddCommand(newFluxStandInCommand())
	return cmd
}

func newFluxStandInCommand() *cobra.Command {
	var healthAddress string
	cmd := &cobra.Command{
		Use:     "flux",
		Short:   "Run the sandbox's stand-in for Flux against $KUBECONFIG",
		Example: "  chandler sandbox flux --health-addr 127.0.0.1:9440",
		Hidden:  true,
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return flux.Run(cmd.Context(), healthAddress) },
	}
	cmd.Flags().StringVar(&healthAddress, "health-addr", "0", "address of /readyz")
	return cmd
}
