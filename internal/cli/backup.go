package cli

import (
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/printers"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/backup/request"
	"github.com/chandler-io/chandler/internal/kube"
)

// requestFlags gives a command the flags of a request for backups, and returns the way to connect with them.
func requestFlags(cmd *cobra.Command) func() (request.User, error) {
	var user request.User
	flags := kubeFlags(cmd)
	groupFlag(cmd, &user.Group)
	return func() (request.User, error) {
		config, err := flags.ToRESTConfig()
		if err != nil {
			return user, err
		}
		if user.Namespace, _, err = flags.ToRawKubeConfigLoader().Namespace(); err != nil {
			return user, err
		}
		user.Progress = cmd.ErrOrStderr()
		user.Clients, err = kube.NewClients(config)
		return user, err
	}
}

func newBackupCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "backup KIND/NAME",
		Short: "Back up an application's data",
		Long:  "Back up an application's data, wait until the store holds all of it, and print the backup's name.",
		Example: `  chandler backup postgres/db -n tenant-acme

  # Make a copy of a database
  chandler restore "$(chandler backup postgres/db)" --to postgres/copy`,
		Args: cobra.ExactArgs(1),
	}
	connect := requestFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		user, err := connect()
		if err != nil {
			return err
		}
		name, err := user.Backup(cmd.Context(), args[0])
		if err == nil {
			fmt.Fprintln(cmd.OutOrStdout(), name)
		}
		return printable(err)
	}
	process := newBackupControllerCommand()
	process.PersistentPreRun = func(*cobra.Command, []string) {} // its namespace is Chandler's own, and no tenant's
	cmd.AddCommand(newBackupListCommand(), newBackupAttachCommand(), process)
	return cmd
}

func newBackupListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list [KIND/NAME]",
		Short:   "List backups, also those of deleted applications",
		Example: "  chandler backup list -n tenant-acme\n  chandler backup list postgres/db -o json",
		Args:    cobra.MaximumNArgs(1),
	}
	connect := requestFlags(cmd)
	all := cmd.Flags().BoolP("all-namespaces", "A", false, "list every namespace")
	format := cmd.Flags().StringP("output", "o", "table", "table or json")
	oneOf(cmd, "output", "table", "json")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		user, err := connect()
		if err != nil {
			return err
		}
		if *all {
			user.Namespace = ""
		}
		var reference string
		if len(args) > 0 {
			reference = args[0]
		}
		list, err := user.List(cmd.Context(), reference)
		switch {
		case err != nil:
			return printable(err)
		case *format == "json":
			return new(printers.JSONPrinter).PrintObj(list, cmd.OutOrStdout())
		}
		return request.PrintTable(cmd.OutOrStdout(), list.Items, *all)
	}
	return cmd
}

func newBackupAttachCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "attach NAMESPACE[/UID]",
		Short: "Give a namespace the stored backups of one that is gone",
		Long: `Give the backups of a namespace that was deleted, or was in another cluster, to the namespace in -n. Its admins can
then restore and delete them. This takes the right to edit the BackupLocation, whose status lists what there is.`,
		Example: "  chandler backup attach tenant-acme -n tenant-acme",
		Args:    cobra.ExactArgs(1),
	}
	connect := requestFlags(cmd)
	location := cmd.Flags().String("location", chandlerv1.DefaultBackupLocation, "the BackupLocation that holds them")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if !cmd.Flags().Changed("namespace") {
			return fmt.Errorf("--namespace: say which namespace gets the backups of %s", args[0])
		}
		user, err := connect()
		if err != nil {
			return err
		}
		count, err := user.Attach(cmd.Context(), *location, args[0])
		if err == nil {
			fmt.Fprintf(cmd.OutOrStdout(), "%d backup(s) attached to %s\n", count, user.Namespace)
		}
		return printable(err)
	}
	return cmd
}
