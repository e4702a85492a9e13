package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/chandler-io/chandler/internal/backup/request"
)

func newRestoreCommand() *cobra.Command {
	var options request.RestoreOptions
	cmd := &cobra.Command{
		Use:   "restore BACKUP --to KIND/NAME",
		Short: "Restore a backup into a new application, or over one",
		Long: `Check a backup, make an application with the spec that the backup has kept, put the data in, and wait until the
application is ready. It has passwords of its own.

Stop its clients first: what they write during the restore is replaced too, and is in no backup.`,
		Example: `  chandler restore db-20261103-0230-x7k2p --to postgres/db

  # Move to a new major version
  chandler restore "$(chandler backup postgres/db)" --to postgres/db17 --set version=17

  # Take an application back; what it holds now is backed up first
  chandler restore db-20261103-0230-x7k2p --to postgres/db --overwrite`,
		Args: cobra.ExactArgs(1),
	}
	connect, flags := requestFlags(cmd), cmd.Flags()
	flags.StringVar(&options.To, "to", "", "the application to restore into, as KIND/NAME")
	flags.StringArrayVar(&options.Set, "set", nil, "a change to the new application's spec, as PATH=VALUE; repeatable")
	flags.BoolVar(&options.Overwrite, "overwrite", false, "if the application exists, back it up and replace its data")
	cobra.CheckErr(cmd.MarkFlagRequired("to"))
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		user, err := connect()
		if err != nil {
			return err
		}
		options.Backup = args[0]
		restore, err := user.Restore(cmd.Context(), options)
		if err != nil {
			return printable(err)
		}
		fmt.Fprintf(cmd.OutOrStdout(), "%s has the data of backup %s\n", restore.Spec.ApplicationRef, options.Backup)
		if restore.Status.SafetyBackup != "" {
			fmt.Fprintf(cmd.OutOrStdout(), "backup %s has what it held when the restore began\n", restore.Status.SafetyBackup)
		}
		return nil
	}
	return cmd
}
