package define

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// worker is the test binary, as TestMain runs it.
var worker = []string{os.Args[0], "work"}

func TestMain(m *testing.M) {
	if len(os.Args) != 2 || os.Args[1] != worker[1] {
		os.Exit(m.Run())
	}
	if err := Work(context.Background(), os.Stdin, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func TestWorkerChangesNoResult(t *testing.T) {
	opts := folder(t, files{
		"templates/service.yaml": "{apiVersion: v1, kind: Service, metadata: {name: '{{ .Release.Name }}-{{ .Values.replicas }}'}}",
		"charts/db/Chart.yaml":   "apiVersion: v2\nname: db\nversion: 1.0.0\n",
		"charts/db/values.yaml":  "# How large\nsize: 1Gi\n",
	})
	opts.Set, opts.Expose = []string{"replicas=9007199254740993"}, []string{"db.size", "image"}
	want := run(t, opts)
	opts.Worker = worker
	got := run(t, opts)
	if diff := cmp.Diff(want.text+want.report, got.text+got.report); diff != "" || !strings.Contains(got.text, "-9007199254740993") {
		t.Errorf("%s\n%s", diff, got.text)
	}
}

func TestWorkerReportsFailures(t *testing.T) {
	for want, content := range map[string]files{
		// One large allocation, which the worker has no time to fill.
		"chart web: its templates or its schema need more than the limit of 1 GiB": {"templates/a.yaml": `{{ range until 40 }}{{ $_ := repeat 1500000000 "x" }}{{ end }}`},
		"values.schema.json of chart web: not JSON":                                {"values.schema.json": "{"},
	} {
		opts := folder(t, content)
		opts.Worker = worker
		if err := Chart(t.Context(), opts, io.Discard, io.Discard); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
