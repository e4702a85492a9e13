package lint_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chandler-io/chandler/internal/evolve/lint"
)

// lamp is a CRD of two versions with these properties in spec, and its policy.
func lamp(more, v1, v2, rule string) string {
	version := func(name string, storage bool, properties string) string {
		return fmt.Sprintf("{name: %s, served: true, storage: %t, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {%s}}}}}}", name, storage, properties)
	}
	return fmt.Sprintf(`apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: lamps.example.com}
spec: {group: example.com, scope: Namespaced, names: {kind: Lamp, plural: lamps}, versions: [%s, %s], %s}
---
apiVersion: chandler.io/v1alpha1
kind: ConversionPolicy
metadata: {name: lamps.example.com}
spec: {rules: [{from: v1, to: v2, %s}]}
`, version("v1", true, v1), version("v2", false, v2), more, rule)
}

func findings(t *testing.T, paths ...string) string {
	t.Helper()
	var out strings.Builder
	if err := lint.Run(t.Context(), lint.Options{Files: paths, Strict: true}, &out); err == nil {
		return ""
	} else if out.Len() == 0 {
		return err.Error()
	}
	return out.String()
}

func TestWhatWouldChangeByItself(t *testing.T) {
	const plain, lit = "{type: boolean}", "{type: boolean, default: true}"
	deep := func(leaf string) string {
		return "a: " + strings.Repeat("{type: object, properties: {a: ", 8) + leaf + strings.Repeat("}}", 8)
	}
	inList := func(leaf string) string {
		return "bulbs: {type: array, items: {type: object, properties: {lit: " + leaf + "}}}"
	}
	for name, c := range map[string]struct{ file, want string }{
		"a new default":     {lamp("", "lit: "+plain, "lit: "+lit, ""), "an object of v1 without spec.lit gets true"},
		"a dropped default": {lamp("", "lit: "+lit, "lit: "+plain, ""), "an object of v2 without spec.lit gets true"},
		"behind a move":     {lamp("", "lit: "+plain, "glows: "+lit, "move: [{from: spec.lit, to: spec.glows}]"), "v1 without spec.lit"},
		"deep down":         {lamp("", deep(plain), deep(lit), ""), "without spec" + strings.Repeat(".a", 9)},
		"in a list":         {lamp("", inList(plain), inList(lit), ""), "without spec.bulbs[].lit"},
		"in both":           {lamp("", "lit: "+lit, "lit: {type: boolean, default: false}", ""), ""},
		"in a new field":    {lamp("", "lit: "+plain, "lit: "+plain+", warm: "+lit, ""), ""},
		"two writers":       {lamp("conversion: {strategy: None}", "lit: "+plain, "lit: "+plain, ""), "spec.conversion: Chandler writes this"},
		"a misspelt kind":   {lamp("", "lit: "+plain, "lit: "+plain, "") + "---\n{apiVersion: example.com/v1, kind: LAMPS, metadata: {name: a}}", "must spell LAMPS as Lamp"},
		"a misspelt policy": {strings.Replace(lamp("", "lit: "+plain, "lit: "+plain, ""), "ConversionPolicy", "conversionpolicy", 1), "as ConversionPolicy"},
	} {
		if got := findings(t, write(t, c.file)); (got == "") != (c.want == "") || !strings.Contains(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAFolderStandsForItsManifests(t *testing.T) {
	dir := t.TempDir()
	if got := findings(t, dir); !strings.Contains(got, "the folder has no") {
		t.Errorf("an empty folder: got %q", got)
	}
	for name, text := range map[string]string{
		"crd.YML": lamp("", "lit: {type: boolean}", "lit: {type: boolean}", ""), "empty.yaml": "", "README.md": "# not: [yaml",
		"lamp.json": `{"apiVersion": "example.com/v1", "kind": "Lamp", "metadata": {"name": "a"}, "spec": {"lit": 1}}`,
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if got := findings(t, dir); strings.Count(got, "\n") != 1 || !strings.Contains(got, "lamp.json") {
		t.Errorf("got %q, want one finding in lamp.json", got)
	}
}
