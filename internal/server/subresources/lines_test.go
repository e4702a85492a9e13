package subresources

import (
	"net/http/httptest"
	"strings"
	"testing"
	"testing/iotest"
)

// Whatever a container logs, each line of the answer has its prefix, and no byte is lost.
func FuzzLines(f *testing.F) {
	for _, seed := range []string{"", "a", "a\nb\n", "\n\n", "error: forged\r\n[other/main] forged", strings.Repeat("x", 3*maxLine+1) + "\nend"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, log string) {
		const prefix = "[pod/main] "
		answer := httptest.NewRecorder()
		out := newLineWriter(t.Context(), answer)
		defer out.close()
		if err := out.copy(prefix, iotest.HalfReader(strings.NewReader(log))); err != nil {
			t.Fatal(err)
		}
		var joined strings.Builder
		for line := range strings.Lines(answer.Body.String()) {
			text, prefixed := strings.CutPrefix(line, prefix)
			if !prefixed || !strings.HasSuffix(line, "\n") || len(text) > maxLine+1 {
				t.Fatalf("a line of %d bytes: %.80q", len(line), line)
			}
			joined.WriteString(text)
		}
		want, got := log, joined.String()
		if len(log) >= maxLine {
			want, got = strings.ReplaceAll(want, "\n", ""), strings.ReplaceAll(got, "\n", "")
		} else if log != "" && !strings.HasSuffix(log, "\n") {
			want += "\n"
		}
		if got != want {
			t.Fatalf("got %.80q, want %.80q", got, want)
		}
	})
}
