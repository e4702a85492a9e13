package status

import (
	"context"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"sigs.k8s.io/controller-runtime/pkg/client"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
)

// Leftover is a claim or a load balancer that is billed, and that no application has.
type Leftover struct {
	Namespace string
	// Name is as kubectl takes it, such as pvc/data-0.
	Name string
	// Holds says what is billed, in words.
	Holds string
}

// Leftovers lists those of one namespace, or of all if it is empty.
func Leftovers(ctx context.Context, c client.Reader, namespace string) ([]Leftover, error) {
	var workloads cozyv1.WorkloadList
	if err := c.List(ctx, &workloads, client.InNamespace(namespace), client.MatchingLabels{cozyv1.LeftOverLabel: "true"}); err != nil {
		return nil, err
	}
	var leftovers []Leftover
	for _, w := range workloads.Items {
		if leftover, ok := LeftoverOf(&w); ok {
			leftovers = append(leftovers, leftover)
		}
	}
	return leftovers, nil
}

// LeftoverOf describes the source of a Workload, if that is left over.
func LeftoverOf(w *cozyv1.Workload) (Leftover, bool) {
	if w.Labels[cozyv1.LeftOverLabel] != "true" || w.DeletionTimestamp != nil || len(w.OwnerReferences) == 0 {
		return Leftover{}, false
	}
	source := w.OwnerReferences[0]
	leftover := Leftover{Namespace: w.Namespace, Name: "svc/" + source.Name, Holds: "a load balancer"}
	if source.Kind == "PersistentVolumeClaim" {
		leftover.Name, leftover.Holds = "pvc/"+source.Name, "a volume"
	}
	for key, size := range w.Status.Resources {
		if class, isVolume := strings.CutSuffix(string(key), cozyv1.StorageSuffix); isVolume {
			leftover.Holds = size.String() + " of class " + class
		}
	}
	return leftover, true
}

// PrintLeftovers writes a table to out, and what to do to notes.
func PrintLeftovers(out, notes io.Writer, leftovers []Leftover) error {
	if len(leftovers) == 0 {
		_, err := fmt.Fprintln(notes, "Nothing is left over.")
		return err
	}
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "NAMESPACE\tNAME\tHOLDS")
	for _, each := range leftovers {
		fmt.Fprintf(table, "%s\t%s\t%s\n", each.Namespace, each.Name, each.Holds)
	}
	if err := table.Flush(); err != nil {
		return err
	}
	_, err := fmt.Fprintln(notes, "These are billed. An admin ends one, and its data, with: kubectl delete -n NAMESPACE NAME")
	return err
}
