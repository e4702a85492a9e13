package cli

import (
	"time"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	"github.com/chandler-io/chandler/internal/install"
)

// installFlags is kubeFlags for the commands whose namespace is Chandler's own, not the kubeconfig's.
func installFlags(cmd *cobra.Command) *genericclioptions.ConfigFlags {
	flags := kubeFlags(cmd)
	cmd.PersistentPreRunE = nil
	cmd.Flag("namespace").Usage = "Chandler's own namespace; the default is where it is installed, or else " + install.DefaultNamespace
	return flags
}

func findInstall(cmd *cobra.Command, flags *genericclioptions.ConfigFlags) (*install.Cluster, error) {
	config, err := flags.ToRESTConfig()
	if err != nil {
		return nil, err
	}
	return install.Connect(cmd.Context(), config, *flags.Namespace, cmd.OutOrStdout())
}

func newInstallCommand() *cobra.Command {
	var (
		values  install.ValueFlags
		options install.Options
		export  bool
	)
	cmd := &cobra.Command{
		Use:   "install",
		Short: "Install or upgrade Chandler in a cluster that has Flux",
		Long: `Install Chandler's chart as the Helm release "chandler", or upgrade it. An upgrade keeps the
values given earlier. The chart and its values are those in deploy/ of the repository.`,
		Example: `  chandler install --image registry.example.com/chandler:v0.1.0
  chandler install --set billing.dedicated.enabled=true
  chandler install --export -f values.yaml > chandler.yaml`,
		Args: cobra.NoArgs,
	}
	kube, flags := installFlags(cmd), cmd.Flags()
	flags.StringVar(&values.Image, "image", "", "image of Chandler to run")
	flags.StringArrayVarP(&values.Files, "values", "f", nil, `file of chart values, or "-"; repeatable`)
	flags.StringArrayVar(&values.Set, "set", nil, "chart value, as PATH=VALUE; repeatable")
	flags.BoolVar(&export, "export", false, "print the manifests, and contact no cluster")
	flags.BoolVar(&options.ResetValues, "reset-values", false, "forget the values of earlier installs")
	flags.BoolVar(&options.TakeOwnership, "take-ownership", false, "take over objects of the same name that are not Chandler's")
	flags.BoolVar(&options.Wait, "wait", true, "wait until the pods are ready and the APIServices answer")
	flags.DurationVar(&options.Timeout, "timeout", 5*time.Minute, "how long to wait for the pods, and again for the APIServices")
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if options.Values, err = values.Merge(); err != nil {
			return err
		}
		if export {
			return install.Export(cmd.OutOrStdout(), *kube.Namespace, options.Values)
		}
		cluster, err := findInstall(cmd, kube)
		if err != nil {
			return err
		}
		return cluster.Install(cmd.Context(), options)
	}
	return cmd
}
