package cli

import (
	"net"

	"github.com/spf13/cobra"
	"k8s.io/apiserver/pkg/server/options"

	"github.com/chandler-io/chandler/internal/server"
)

func newServerCommand() *cobra.Command {
	opts := server.Options{Audit: options.NewAuditOptions()}
	cmd := &cobra.Command{
		Use:   "server",
		Short: "Run the API server of application kinds, usage reports and quotes",
		Example: `  # As Chandler's chart runs it, behind Service chandler-server
  chandler server --bind-address 0.0.0.0 --secure-port 8443 --shutdown-delay 5s`,
		Args: cobra.NoArgs,
	}
	shared, flags := processFlags(cmd), cmd.Flags()
	flags.IPVar(&opts.BindAddress, "bind-address", net.IPv4(127, 0, 0, 1), "address to listen on")
	flags.IntVar(&opts.Port, "secure-port", 8443, "port to listen on")
	flags.DurationVar(&opts.ShutdownDelay, "shutdown-delay", 0,
		"how long to go on serving, though not ready, once told to stop; clients then get 2s more to move to another replica")
	flags.BoolVar(&opts.Profiling, "profiling", false, "serve /debug/pprof to callers whom RBAC allows")
	flags.IntVar(&opts.MaxStreams, "max-streams-per-namespace", 64, "how many tunnelled connections and followed containers one namespace may have on this replica")
	flags.StringVar(&opts.TLS.MinVersion, "tls-min-version", "VersionTLS12", "oldest version of TLS to accept, such as VersionTLS13")
	flags.StringSliceVar(&opts.TLS.CipherSuites, "tls-cipher-suites", nil, "cipher suites to accept below TLS 1.3, by their IANA names; the default is Go's")
	opts.Audit.AddFlags(flags)
	flags.StringSliceVar((*[]string)(&opts.SkippedWebhooks), "skip-admission-webhook", nil,
		"CONFIGURATION/WEBHOOK of an admission webhook not to call, such as one that only kube-apiserver can reach; may be repeated")
	serverBillingFlags(cmd, &opts.Billing)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := opts.Validate(); err != nil {
			return err
		}
		cfg, platform, err := shared.start(cmd.Context())
		if err != nil {
			return err
		}
		opts.Kubeconfigs, opts.Namespace, opts.Platform = shared.loadingRules().GetLoadingPrecedence(), shared.namespace, platform
		return server.Run(cmd.Context(), cfg, opts)
	}
	return cmd
}
