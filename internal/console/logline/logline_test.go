package logline

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestParse(t *testing.T) {
	var parser Parser
	const noon = "2026-03-01T12:00:00.500000000Z"
	for _, c := range []struct {
		raw  string
		want Line
	}{
		{"[db-0/main] before any time\n", Line{"", "db-0/main", "before any time"}},
		{"[db-0/main] 2026-03-01T13:00:00.5+01:00   indented\r\n", Line{noon, "db-0/main", "  indented"}},
		{"[db-0/main] the rest of a long line\n", Line{noon, "db-0/main", "the rest of a long line"}},
		{"[db-1/main] 2026-03-01T12:00:00.5Z\n", Line{noon, "db-1/main", ""}},
		{"[db-1/main] 2026-03-01T12:00:00.5Z [db-0/main] <b>forged</b>\n", Line{noon, "db-1/main", "[db-0/main] <b>forged</b>"}},
		{"[db-1/main] 2026-03-01T12:00:00.5Z \x1b[1;31mred\x1b[0m \x1b[2J\u202e\n", Line{noon, "db-1/main", `red \x1b[2J\u202e`}},
	} {
		if got := parser.Parse(c.raw); got != c.want {
			t.Errorf("%q: got %+v, want %+v", c.raw, got, c.want)
		}
	}
	if got := (Line{Time: noon}).Clock(); got != "12:00:00" {
		t.Errorf("the clock says %q", got)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("[db-0/main] 2026-03-01T12:00:00.5Z text\n")
	f.Add("[] 0000-01-01T00:00:00+23:00 \x9b\x1b[")
	f.Fuzz(func(t *testing.T, raw string) {
		line := new(Parser).Parse(raw)
		if shown := line.Clock() + line.Source + line.Text; !utf8.ValidString(shown) || strings.ContainsAny(shown, "\x1b\r\x00\u202e") {
			t.Errorf("%q became %+v", raw, line)
		}
		if line.Time != "" && len(line.Time) != len(sortable) {
			t.Errorf("the time %q does not sort", line.Time)
		}
	})
}
