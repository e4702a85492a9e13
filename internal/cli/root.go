// Package cli is the command line: one file per command, holding its flags and one call.
package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
)

// Main runs the command line and returns the exit code.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// Once the first signal has been taken, a second one ends the process at once.
	context.AfterFunc(ctx, stop)
	if err := newRoot(os.Args[0]).ExecuteContext(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		return 1
	}
	return 0
}

func newRoot(program string) *cobra.Command {
	cobra.EnableCommandSorting = false // the help lists them in the order in which they are needed
	root := &cobra.Command{
		Use:           "chandler",
		Short:         "Turn Helm charts into managed services behind the Kubernetes API",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	if strings.HasPrefix(filepath.Base(program), "kubectl-") {
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl chandler"}
	}
	addGroup(root, "tenant", "For a tenant's applications:",
		newCatalogCommand(), newEstimateCommand(), newStatusCommand(), newCredentialsCommand(), newLogsCommand(), newPortForwardCommand(),
		newRestartCommand(), newRotateCommand(), newPauseCommand(), newResumeCommand(), newBackupCommand(), newRestoreCommand(), newLeftoversCommand())
	addGroup(root, "account", "For a tenant's access and bills:", newKubeconfigCommand(), newUsageCommand(), newInvoiceCommand())
	addGroup(root, "author", "For authors of kinds:", newDefineCommand(), newLintCommand(), newConvertCommand(), newSandboxCommand())
	addGroup(root, "provider", "For the provider:",
		newInstallCommand(), newCheckCommand(), newRolloutCommand(), newMigrateCommand(), newUninstallCommand())
	addGroup(root, "process", "The processes that the chart runs:", newServerCommand(), newControllerCommand(), newConsoleCommand())
	root.AddCommand(newVersionCommand())
	return root
}

func addGroup(root *cobra.Command, id, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: id, Title: title})
	for _, cmd := range commands {
		cmd.GroupID = id
		root.AddCommand(cmd)
	}
}
