package cli

import (
	"context"
	"fmt"
	"io"
	"math"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	"github.com/chandler-io/chandler/internal/operate"
	"github.com/chandler-io/chandler/internal/terminal"
)

func newLogsCommand() *cobra.Command {
	var options appsv1.LogOptions
	cmd := &cobra.Command{
		Use:   "logs KIND/NAME",
		Short: "Print the logs of an application's pods",
		Long: `Print the logs of an application's containers, each line after its pod and container. It takes no right on pods.

On a terminal, control characters are spelt out.`,
		Example: `  chandler logs postgres/db --type primary --since 10m

  # Go on through restarts
  chandler logs postgres/db -f`,
		Args: cobra.ExactArgs(1),
	}
	flags := cmd.Flags()
	flags.StringVar(&options.Type, "type", "", "only the workloads of this type, such as primary")
	flags.StringVarP(&options.Container, "container", "c", "", "only the containers of this name")
	flags.BoolVarP(&options.Follow, "follow", "f", false, "go on with new lines, and with containers that start later")
	flags.BoolVarP(&options.Previous, "previous", "p", false, "the containers that ran before the last crash")
	flags.BoolVar(&options.Timestamps, "timestamps", false, "put the time before each line")
	since := flags.Duration("since", 0, "only lines newer than this, such as 10m")
	tail := flags.Int64("tail", -1, "only this many last lines of each container; -1 is all")
	return onApplication(cmd, func(ctx context.Context, app *operate.Application, _ []string) error {
		if *since < 0 {
			return fmt.Errorf("--since: %s is negative", *since)
		}
		if *since > 0 {
			options.SinceSeconds = new(int64(math.Ceil(since.Seconds())))
		}
		if *tail >= 0 {
			options.TailLines = tail
		}
		onTerminal := term.IsTerminal(int(os.Stdout.Fd()))
		return app.Logs(ctx, options, func(line string) error {
			if onTerminal {
				line = terminal.Escaped(line)
			}
			_, err := io.WriteString(cmd.OutOrStdout(), line)
			return err
		}, reporter(cmd))
	})
}
