package cli

import (
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/klog/v2"

	"github.com/chandler-io/chandler/internal/console"
)

func newConsoleCommand() *cobra.Command {
	var opts console.Options
	cmd := &cobra.Command{
		Use:   "console",
		Short: "Serve the web console",
		Example: `  # For yourself, with your kubeconfig. It prints a link that signs you in.
  chandler console

  # For everyone, as Chandler's chart runs it. Each user brings a bearer token.
  chandler console --auth token --listen :8080`,
		Args: cobra.NoArgs,
	}
	kube, flags := kubeFlags(cmd), cmd.Flags()
	groupFlag(cmd, &opts.Group)
	flags.StringVar(&opts.Auth, "auth", console.AuthLink, "link, to act as the kubeconfig's user, or token, to act as each user's bearer token")
	oneOf(cmd, "auth", console.AuthLink, console.AuthToken)
	flags.StringVar(&opts.Listen, "listen", "127.0.0.1:0", "address to listen on; port 0 takes a free one")
	flags.StringVar(&opts.URLFile, "url-file", "", "write the sign-in link to this file instead of printing it")
	flags.StringVar(&opts.SessionKeyFile, "session-key-file", "", "file with at least 32 random bytes, so that token sessions work across replicas and restarts")
	metricsAddress := flags.String("metrics-address", noAddress, `address for /metrics; "0" is none`)
	log := loggingFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := log.setUp(); err != nil {
			return err
		}
		cfg, err := kube.ToRESTConfig()
		if err != nil {
			return err
		}
		if opts.Namespace, _, err = kube.ToRawKubeConfigLoader().Namespace(); err != nil {
			return err
		}
		stopMetrics, err := serveMetrics(*metricsAddress)
		if err != nil {
			return err
		}
		defer stopMetrics()
		return console.Run(cmd.Context(), cfg, opts, func(address string) {
			// A sign-in link is for the user, and stays out of the log.
			if log.format == "json" && opts.Auth == console.AuthToken {
				klog.InfoS("Serving the console", "address", address)
			} else {
				fmt.Fprintln(cmd.OutOrStdout(), "Console:", address)
			}
		})
	}
	return cmd
}
