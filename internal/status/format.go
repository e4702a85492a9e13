package status

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"text/tabwriter"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"
)

// Printer writes a report in one format.
type Printer func(io.Writer, *Report) error

// NewPrinter returns the printer for table or json.
func NewPrinter(format string) (Printer, error) {
	if printer, ok := map[string]Printer{"table": printTable, "json": printJSON}[format]; ok {
		return printer, nil
	}
	return nil, fmt.Errorf("unknown output format %q; use table or json", format)
}

func printJSON(w io.Writer, r *Report) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(r)
}

func printTable(w io.Writer, r *Report) error {
	if len(r.Applications) == 0 {
		return nil
	}
	table := tabwriter.NewWriter(w, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "NAMESPACE\tKIND\tNAME\tSTATUS\tREASON\tSINCE\tMESSAGE")
	for _, s := range r.Applications {
		since := duration.HumanDuration(max(0, time.Since(s.Since))) // the cluster's clock may be ahead
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\t%s\n", s.Namespace, s.Kind, s.Name, s.Phase, cmp.Or(s.Reason, "-"), since, s.Message)
	}
	return table.Flush()
}
