package lint_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chandler-io/chandler/internal/evolve/lint"
	"github.com/chandler-io/chandler/test/need"
)

const (
	cronTab = "crontab/crd.yaml"
	foo     = "foo/crd.yaml"
	queue1  = "upgrade/1-v1beta1.yaml"
	queue2  = "upgrade/2-add-v1.yaml"
	queue3  = "upgrade/3-store-v1.yaml"
	queue4  = "upgrade/4-retire-v1beta1.yaml"
)

func write(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "file.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// example returns a copy of an example, with pairs of old and new text replaced.
func example(t *testing.T, name string, edits ...string) string {
	raw, err := os.ReadFile("../../../examples/" + name)
	if err != nil {
		t.Fatal(err)
	}
	text := string(raw)
	for i := 0; i < len(edits); i += 2 {
		if !strings.Contains(text, edits[i]) {
			t.Fatalf("%s has no %q", name, edits[i])
		}
		text = strings.Replace(text, edits[i], edits[i+1], 1)
	}
	return write(t, text)
}

func check(t *testing.T, options lint.Options, passes bool, want ...string) {
	t.Helper()
	var out strings.Builder
	err := lint.Run(t.Context(), options, &out)
	got := fmt.Sprint(out.String(), err)
	if (err == nil) != passes {
		t.Errorf("passes should be %v:\n%s", passes, got)
	}
	for _, part := range want {
		if !strings.Contains(got, part) {
			t.Errorf("want %q in:\n%s", part, got)
		}
	}
}

func files(paths ...string) lint.Options { return lint.Options{Files: paths} }

func glob(t *testing.T, pattern string) []string {
	paths, err := filepath.Glob(pattern)
	if err != nil || len(paths) == 0 {
		t.Fatalf("nothing matches %s: %v", pattern, err)
	}
	return paths
}

func TestShippedFilesAreClean(t *testing.T) {
	for _, paths := range [][]string{
		glob(t, "../../../examples/crontab/*.yaml"), glob(t, "../../../examples/foo/*.yaml"),
		{example(t, queue2), example(t, "upgrade/queues.yaml")}, {example(t, queue3)},
		append(glob(t, "../../../catalog/*/definition.yaml"), "../../../examples/postgres.yaml", "../../../examples/redis.yaml"),
	} {
		check(t, lint.Options{Files: paths, Strict: true}, true, "0 errors, 0 warnings")
	}
}

func TestPublishedDefinitionsPass(t *testing.T) {
	check(t, files(glob(t, need.Corpus(t, "cozystack-definitions")+"/*.yaml")...), true, "31 kinds")
	check(t, files(need.Corpus(t, "examples")+"/config.yaml"), true, "0 errors")
}

func TestFaultsInFiles(t *testing.T) {
	check(t, files(example(t, queue2, "self.spec.ha", "self.spec.hb")), false, "file.yaml: spec.application.conversion.rules[0].forward.set[spec.replicas]")
	check(t, files(example(t, queue2, "forward:", "forwards:")), false, "forwards")
	check(t, files(example(t, queue1, "type: boolean", "type: bool")), false, "properties[ha].type")
	check(t, files(example(t, queue1), example(t, queue2)), false, "is taken by definition")
	check(t, files(example(t, cronTab, "self.host +", "self.hots +")), false, "(document 2): spec.rules[0].backward.set[hostPort]")
	check(t, files(example(t, cronTab, "storage: false", "storage: true")), false, "exactly one version", "1 error")
	check(t, files(example(t, foo, "rules:\n  - {from: v1, to: v2}", "rules: []")), false, "at least one rule")
	check(t, files(write(t, "{apiVersion: chandler.io/v1alpha1, kind: ConversionPolicy, metadata: {name: a.b.c}, spec: {}}")), false, "none of the files holds")
	check(t, files(example(t, "foo/objects.yaml")), false, "the files hold no", "Foo sample is not checked")
	check(t, files(write(t, "# nothing\n")), false, "the file is empty")
	check(t, files(write(t, "[1, 2]")), false, "not a Kubernetes object")
}

func TestFaultsInRules(t *testing.T) {
	const pattern = ", pattern: '^[^:]+:[0-9]+$'"
	loose := example(t, cronTab, pattern, "")
	check(t, files(loose), true, "warning: ", "the schema admits objects that a check refuses")
	check(t, lint.Options{Files: []string{loose}, Strict: true}, false)
	check(t, files(example(t, cronTab, pattern, "", "self.hostPort.contains(':')", `"true"`)), false, "a valid object cannot be converted: setting port")
	check(t, files(example(t, cronTab, "+ ':' +", "+ '-' +")), false, "do not undo each other")
	check(t, files(example(t, queue2, "replicas > 1", "replicas == 1")), false, "do not undo each other")
	check(t, files(example(t, queue2, "? 3 : 1", "? 3 : 0")), true, "the result can be invalid: spec.replicas")
	check(t, files(example(t, foo, "kind: ConversionPolicy", "kind: Other")), true, "spec.anotherValue is lost from v2 to v1")
}

func TestFaultsInObjects(t *testing.T) {
	loose := example(t, cronTab, ", pattern: '^[^:]+:[0-9]+$'", "")
	check(t, files(loose, example(t, "crontab/objects.yaml", "localhost:1234", "localhost")), false, "cannot convert CronTab local-crontab", "2 objects: 1 error")
	check(t, files(example(t, queue3, "? 3 : 1", "? 0 : 1"), example(t, "upgrade/queues.yaml")), false, "Queue tenant-root/orders would be invalid in v1")
	check(t, files(example(t, queue3), example(t, "upgrade/queues.yaml", "ha:", "hb:")), false, "spec.hb: Forbidden: unknown field")
	check(t, files(example(t, foo), example(t, "foo/objects.yaml", "name: sample", "name:")), false, "metadata.name: Required")
	check(t, files(example(t, queue4), example(t, "upgrade/queues.yaml")), false, `has no version "v1beta1"`)
}

func TestAgainst(t *testing.T) {
	against := func(is, was string) lint.Options { return lint.Options{Files: []string{is}, Against: []string{was}} }
	steps := []string{queue1, queue2, queue3, queue4}
	for i := range 3 {
		check(t, against(example(t, steps[i+1]), example(t, steps[i])), true, "0 errors")
	}
	check(t, against(example(t, queue4), example(t, queue2)), false, "v1beta1: removed while it is the storage version")
	check(t, against(example(t, queue1), example(t, queue2)), false, "v1: no longer served, and was not deprecated")
	check(t, against(example(t, queue1, "size:", "disk:"), example(t, queue1)), false, "breaking: Queue v1beta1: spec.size: removed")
	check(t, against(example(t, queue1, "prefix: queue-", "prefix: q-"), example(t, queue1)), false, "changes its prefix")
	check(t, against(example(t, foo, "anotherValue: {type: string}", "anotherValue: {type: integer}"), example(t, foo)), false, "Foo v2: spec.anotherValue: type changed")
	check(t, against(example(t, foo), example(t, cronTab)), false, "crontabs.example.com is no longer defined")
	check(t, against(example(t, foo), example(t, "foo/objects.yaml")), false, "no valid definition or CRD to compare with")
}
