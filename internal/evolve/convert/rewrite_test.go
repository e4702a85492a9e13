package convert_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/chandler-io/chandler/internal/evolve/convert"
)

func queue(version, spec string) string {
	return fmt.Sprintf("apiVersion: apps.cozystack.io/%s\nkind: Queue\nmetadata:\n  name: a\nspec:\n  %s\n", version, spec)
}

func TestRun(t *testing.T) {
	raw, err := os.ReadFile("../../../examples/upgrade/3-store-v1.yaml")
	if err != nil {
		t.Fatal(err)
	}
	rules := string(raw)
	withDefault := func(replicas string) string {
		return strings.NewReplacer("ha: {type: boolean}", "ha: {type: boolean, default: true}", "minimum: 1", "default: "+replicas).Replace(rules)
	}
	const other = "apiVersion: v1\ndata:\n  a: \"yes\"\nkind: ConfigMap\nlarge: 9007199254740993\n"
	for _, tc := range []struct{ name, rules, input, to, want, remark string }{
		{"among other kinds", rules, queue("v1beta1", "ha: true") + "---\n" + other, "v1", queue("v1", "replicas: 3") + "---\n" + other, "ConfigMap is left as it is"},
		{"with the group", rules, queue("v1", "replicas: 1"), "apps.cozystack.io/v1beta1", queue("v1beta1", "ha: false"), ""},
		{"already there", rules, queue("v1", "replicas: 9007199254740993"), "v1", queue("v1", "replicas: 9007199254740993"), ""},
		{"same default", withDefault("3"), queue("v1beta1", "size: 1Gi"), "v1", queue("v1", "storage:\n    size: 1Gi"), ""},
		{"another default", withDefault("1"), queue("v1beta1", "{}"), "v1", queue("v1", "replicas: 3"), "old defaults written out"},
		{"kept aside", rules, queue("v1", "storage: {class: ssd}"), "v1beta1", `apiVersion: apps.cozystack.io/v1beta1
kind: Queue
metadata:
  annotations:
    chandler.io/kept-fields: '{"format":1,"versions":{"v1":{"fields":{"spec":{"fields":{"storage":{"fields":{"class":{"value":"ssd"}},"create":true}}}}}}}'
  name: a
spec: {}
`, "v1beta1 cannot hold"},
		{"one bad object", rules, queue("v1beta1", "ha: true") + "---\n" + queue("v1beta1", "hb: true"), "v1", "", "(document 2): Queue a is invalid: spec.hb"},
		{"invalid result", strings.Replace(rules, "? 3", "? 0", 1), queue("v1beta1", "ha: true"), "v1", "", "would be invalid in v1"},
		{"unknown version", rules, queue("v1beta1", "{}"), "v2", "", `has no version "v2"`},
		{"unknown kind", other, queue("v1beta1", "{}"), "v1", "", "with --rules"},
		{"bad rules", strings.Replace(rules, "self.spec.ha", "self.ha", 1), queue("v1beta1", "{}"), "v1", "", "undefined field 'ha'"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			write := func(text string) []string {
				path := filepath.Join(t.TempDir(), "file.yaml")
				if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
					t.Fatal(err)
				}
				return []string{path}
			}
			var out, notes strings.Builder
			err := convert.Run(t.Context(), convert.Options{Files: write(tc.input), Rules: write(tc.rules), To: tc.to}, &out, &notes)
			if diff := cmp.Diff(tc.want, out.String()); diff != "" {
				t.Error(diff)
			}
			if remarks := fmt.Sprint(notes.String(), err); (err == nil) != (tc.want != "") || !strings.Contains(remarks, tc.remark) {
				t.Errorf("want %q, got %s", tc.remark, remarks)
			}
		})
	}
}
