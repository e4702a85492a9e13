package cli

import (
	"fmt"
	"log/slog"
	"os"

	"github.com/spf13/cobra"
	"k8s.io/klog/v2"
)

// logging is how a long-running process logs.
type logging struct {
	format    string
	verbosity int
}

func loggingFlags(cmd *cobra.Command) *logging {
	l := &logging{}
	cmd.Flags().StringVar(&l.format, "log-format", "text", "text or json")
	oneOf(cmd, "log-format", "text", "json")
	return l
}

func (l *logging) setUp() error {
	var level klog.Level
	if err := level.Set(fmt.Sprint(l.verbosity)); err != nil {
		return fmt.Errorf("-v: %w", err)
	}
	switch l.format {
	case "json":
		klog.SetSlogLogger(slog.New(slog.NewJSONHandler(os.Stderr, &slog.HandlerOptions{Level: slog.Level(-l.verbosity)})))
	case "text":
	default:
		return fmt.Errorf("--log-format %q: must be text or json", l.format)
	}
	return nil
}
