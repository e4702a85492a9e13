package cli

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/define"
	"github.com/chandler-io/chandler/internal/define/render"
	"github.com/chandler-io/chandler/internal/evolve/lint"
)

// renderWorker returns the command line of the process in which a chart is rendered.
func renderWorker() ([]string, error) {
	self, err := os.Executable()
	return []string{self, "define", "--worker"}, err
}

func clusterFlags(flags *pflag.FlagSet, cluster *render.Cluster) {
	flags.StringVar(&cluster.KubeVersion, "kube-version", render.DefaultKubeVersion, "version of Kubernetes that the chart is rendered for")
	flags.StringSliceVar(&cluster.APIVersions, "api-versions", nil, "APIs that the cluster has besides those of Kubernetes, Flux and Chandler, as GROUP/VERSION/KIND")
}

// chartFlags gives lint the flags that name a chart. The result returns the check that they ask for, or nil.
func chartFlags(cmd *cobra.Command) func() (lint.ChartCheck, error) {
	var opts define.CheckOptions
	flags := cmd.Flags()
	flags.StringVar(&opts.Chart, "chart", "", "also render the definition's chart, named as for define, and check the two against each other")
	flags.StringVar(&opts.Repository, "repo", "", "URL of the Helm repository that holds --chart")
	flags.BoolVar(&opts.PlainHTTP, "plain-http", false, "reach the OCI registry of --chart without TLS")
	clusterFlags(flags, &opts.Cluster)
	return func() (_ lint.ChartCheck, err error) {
		if opts.Chart == "" {
			for _, name := range []string{"chart", "repo", "plain-http", "kube-version", "api-versions"} {
				if flags.Changed(name) {
					return nil, fmt.Errorf("--%s needs a chart: give --chart CHART", name)
				}
			}
			return nil, nil
		}
		opts.Worker, err = renderWorker()
		return func(ctx context.Context, def *cozyv1.ApplicationDefinition) (errs, warnings []string, err error) {
			return define.Check(ctx, def, opts)
		}, err
	}
}
