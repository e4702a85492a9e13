package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// choice is a flag that takes one of some words, in any case.
type choice struct {
	pflag.Value
	words []string
}

// oneOf limits a flag that the command has to some words, and completes them in the shell.
func oneOf(cmd *cobra.Command, name string, words ...string) {
	flag := cmd.Flags().Lookup(name)
	flag.Value = choice{Value: flag.Value, words: words}
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)))
}

// Set implements pflag.Value. pflag puts the flag's name before an error.
func (c choice) Set(text string) error {
	if i := slices.IndexFunc(c.words, func(word string) bool { return strings.EqualFold(word, text) }); i >= 0 {
		return c.Value.Set(c.words[i])
	}
	if text == "" {
		return c.Value.Set(text) // as from an unset variable; the command knows whether it can do without
	}
	last := len(c.words) - 1
	return fmt.Errorf("must be %s or %s", strings.Join(c.words[:last], ", "), c.words[last])
}
