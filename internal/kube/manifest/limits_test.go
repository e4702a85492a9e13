package manifest_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chandler-io/chandler/internal/kube/manifest"
)

func TestLimits(t *testing.T) {
	aliases := func(n int) string {
		return "a: &a " + strings.Repeat("x", 100_000) + "\nb: [" + strings.Repeat("*a,", n) + "]\n"
	}
	doubling := "a0: &a0 x\n"
	for i := range 80 {
		doubling += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	nest := func(n int) string { return strings.Repeat("[", n) + strings.Repeat("]", n) }
	const tooMany = "f.yaml: aliases (*name) expand to more than the limit of 4 MiB"
	for name, c := range map[string]struct{ text, want string }{
		"a few aliases":          {text: aliases(30)},
		"many aliases":           {aliases(20_000), tooMany},
		"aliases of aliases":     {doubling, tooMany},
		"merges":                 {"a: &a {k: " + strings.Repeat("x", 100_000) + "}\nb: [" + strings.Repeat("{<<: *a},", 100) + "]", tooMany},
		"spread over documents":  {aliases(30) + "---\n" + aliases(30), "(document 2): aliases"},
		"an alias within itself": {"a: &a [*a]", "contains itself"},
		"deep":                   {text: nest(manifest.MaxNesting)},
		"too deep":               {nest(manifest.MaxNesting + 1), "f.yaml: objects and lists nest deeper than the limit of 256 levels"},
		"brackets in a string":   {text: `["\"` + nest(1000) + `"]`},
	} {
		_, err := manifest.Read("f.yaml", strings.NewReader(c.text))
		if (err == nil) != (c.want == "") || !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}
