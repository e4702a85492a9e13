package request

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"
	"sigs.k8s.io/controller-runtime/pkg/client"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/kube"
	"github.com/chandler-io/chandler/internal/terminal"
)

// List returns the backups of the namespace, or of all if it is empty, oldest first. KIND/NAME narrows them to those of
// one application, which need not exist.
func (u User) List(ctx context.Context, reference string) (*chandlerv1.ApplicationBackupList, error) {
	var ref chandlerv1.ApplicationReference
	if reference != "" {
		var err error
		if ref, err = u.resolve(reference); err != nil {
			return nil, err
		}
	}
	list := &chandlerv1.ApplicationBackupList{Items: []chandlerv1.ApplicationBackup{}}
	list.SetGroupVersionKind(chandlerv1.GroupVersion.WithKind("ApplicationBackupList"))
	_, err := kube.List(ctx, u.Client, &chandlerv1.ApplicationBackupList{}, func(backup *chandlerv1.ApplicationBackup) {
		if reference == "" || backup.Spec.ApplicationRef == ref {
			list.Items = append(list.Items, *backup)
		}
	}, client.InNamespace(u.Namespace))
	slices.SortStableFunc(list.Items, func(a, b chandlerv1.ApplicationBackup) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), timeOf(a).Compare(timeOf(b)))
	})
	return list, err
}

func timeOf(backup chandlerv1.ApplicationBackup) time.Time {
	return cmp.Or(backup.Status.StartedAt, &backup.CreationTimestamp).UTC()
}

// PrintTable writes a line for each backup.
func PrintTable(w io.Writer, backups []chandlerv1.ApplicationBackup, withNamespace bool) error {
	table := tabwriter.NewWriter(w, 0, 0, 3, ' ', 0)
	if withNamespace {
		fmt.Fprint(table, "NAMESPACE\t")
	}
	fmt.Fprintln(table, "NAME\tAPPLICATION\tTIME\tPHASE\tSIZE\tMESSAGE")
	for _, backup := range backups {
		if withNamespace {
			fmt.Fprint(table, backup.Namespace+"\t")
		}
		size := "-"
		if backup.Status.Phase.Taken() {
			size = humanize.Bytes(uint64(backup.Status.Size))
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n", backup.Name, backup.Spec.ApplicationRef, timeOf(backup).Format(time.RFC3339),
			cmp.Or(backup.Status.Phase, chandlerv1.BackupPending), size, terminal.Line(backup.Status.Message))
	}
	return table.Flush()
}
