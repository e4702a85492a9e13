package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/chandler-io/chandler/internal/sandbox"
	"github.com/chandler-io/chandler/internal/sandbox/flux"
	"github.com/chandler-io/chandler/internal/sandbox/layout"
	"github.com/chandler-io/chandler/internal/sandbox/node"
)

const defaultSandboxDir = ".sandbox"

func newSandboxCommand() *cobra.Command {
	var options sandbox.Options
	cmd := &cobra.Command{
		Use:   "sandbox",
		Short: "Run the whole platform on this machine",
		Long: `Run a Kubernetes control plane with simulated nodes, VictoriaMetrics, a stand-in for Flux and
Chandler, as processes on loopback. The first run builds them with Go. State in --dir survives
a restart; "chandler sandbox remove" ends it.

With --containers, one real node runs the pods: a kubelet and containerd in namespaces of their
own. That needs Linux, and no root.`,
		Example: `  chandler sandbox
  chandler sandbox --demo
  chandler sandbox --containers
  chandler sandbox --containers --offline --images bin/images
  chandler sandbox --dir /tmp/second --without console,victoria-metrics
  chandler sandbox --arg controller=--config=config.yaml`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if options.Containers && cmd.Flags().Changed("nodes") {
				return errors.New("--nodes: --containers runs one node")
			}
			options.Out, options.Progress = cmd.OutOrStdout(), cmd.ErrOrStderr()
			return sandbox.Run(cmd.Context(), options)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&options.Dir, "dir", defaultSandboxDir, "directory for state, logs and the kubeconfig")
	flags.StringSliceVar(&options.Without, "without", nil, "components to leave out, such as console,flux")
	flags.StringArrayVar(&options.Args, "arg", nil, "extra flag for a component, as COMPONENT=FLAG; repeatable")
	flags.StringVar(&options.FluxBin, "flux-bin", "", "directory with Flux's source-controller and helm-controller, to run in place of the stand-in")
	flags.StringVar(&options.KubeBin, "kube-bin", "", "directory with prebuilt Kubernetes programs; any that it lacks are built")
	flags.BoolVar(&options.Containers, "containers", false, "run pods in real containers, on one node")
	flags.StringArrayVar(&options.Images, "images", nil, "image archive, OCI layout, or directory of those, to load onto the node; repeatable")
	flags.BoolVar(&options.Offline, "offline", false, "pull no image and fetch no chart from outside the machine")
	flags.IntVar(&options.Nodes, "nodes", 3, "number of simulated nodes")
	flags.IntVar(&options.Replicas, "replicas", 1, "number of servers, and of controllers")
	flags.BoolVar(&options.Bare, "bare", false, "leave out Chandler and its chart, to try an install")
	flags.BoolVar(&options.Demo, "demo", false, "add tenants, applications and past usage")
	groupFlag(cmd, &options.AppsGroup)
	cmd.AddCommand(newSandboxRemoveCommand(), newFluxStandInCommand(), newNodeCommand())
	return cmd
}

func newSandboxRemoveCommand() *cobra.Command {
	var dir string
	cmd := &cobra.Command{
		Use:   "remove",
		Short: "Remove a stopped sandbox with all its data",
		Long: `Remove a stopped sandbox with all its data. After --containers, rm cannot do that: the
containers' files belong to your subordinate user IDs.`,
		Example: "  chandler sandbox remove --dir /tmp/second",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return sandbox.Remove(cmd.Context(), dir, cmd.OutOrStdout())
		},
	}
	cmd.Flags().StringVar(&dir, "dir", defaultSandboxDir, "the sandbox's directory")
	return cmd
}

func newNodeCommand() *cobra.Command {
	var dir, kubeconfig string
	cmd := &cobra.Command{
		Use:     "node",
		Short:   "Run the real node of a sandbox",
		Example: "  chandler sandbox node --dir .sandbox --kubeconfig config/system.kubeconfig",
		Hidden:  true,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return node.Run(cmd.Context(), layout.Dir(dir), kubeconfig)
		},
	}
	cmd.Flags().StringVar(&dir, "dir", defaultSandboxDir, "the sandbox's directory")
	cmd.Flags().StringVar(&kubeconfig, "kubeconfig", "", "the administrator's kubeconfig, relative to --dir")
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
