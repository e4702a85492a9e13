package cli

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/estimate"
	"github.com/chandler-io/chandler/internal/billing/quoteclient"
	"github.com/chandler-io/chandler/internal/terminal"
)

func newEstimateCommand() *cobra.Command {
	var (
		files  estimate.Files
		terms  billingv1.QuoteSpec
		output = estimate.Table
	)
	cmd := &cobra.Command{
		Use:   "estimate -f FILE",
		Short: "Print what applications would cost, and whether they fit the quota",
		Long: `Print what the applications in some files would cost in 730 hours, at list prices, and whether they fit the quota together.
Nothing is ordered. For an application that exists, the estimate is that of the edit which kubectl apply would make.

An application that would be refused for anything but a quota is an error. One that does not fit does not change the exit code.`,
		Example: `  chandler estimate -f db.yaml -n tenant-acme

  # In a pipeline
  kustomize build . | chandler estimate -f - -o json | jq -e '.fits and (.incomplete | not)'`,
		Args: cobra.NoArgs,
	}
	cluster, flags := kubeFlags(cmd), cmd.Flags()
	groupFlag(cmd, &files.Group)
	flags.StringArrayVarP(&files.Paths, "filename", "f", nil, `file of applications in YAML or JSON, or "-" for standard input; may be repeated`)
	flags.BoolVar(&terms.Replace, "replace", false, "price an edit as kubectl replace would make it: what the file leaves out returns to its default")
	flags.TimeVar(&terms.StartTimestamp.Time, "from", time.Time{}, []string{time.DateOnly, time.RFC3339}, "when the 730 hours begin, such as 2027-01-01 (default: now)")
	flags.VarP(&output, "output", "o", "table or json")
	oneOf(cmd, "output", "table", "json")
	_ = cmd.MarkFlagRequired("filename") // the flag exists
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		c, err := newQuoteClient(cluster)
		if err == nil {
			files.Namespace, files.OnlyNamespace, err = cluster.ToRawKubeConfigLoader().Namespace()
		}
		if err != nil {
			return err
		}
		input, err := files.Read()
		if err != nil {
			return printable(err)
		}
		result, err := estimate.Ask(cmd.Context(), c, input, terms)
		if err != nil {
			return printable(err)
		}
		printNotes(cmd, result.Notes())
		return result.Print(cmd.OutOrStdout(), output)
	}
	return cmd
}

func newQuoteClient(cluster *genericclioptions.ConfigFlags) (*quoteclient.Client, error) {
	config, err := cluster.ToRESTConfig()
	if err != nil {
		return nil, err
	}
	return quoteclient.New(config)
}

func printNotes(cmd *cobra.Command, notes []string) {
	for _, note := range notes {
		fmt.Fprintln(cmd.ErrOrStderr(), "note:", terminal.Line(note))
	}
}
