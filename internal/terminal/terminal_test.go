package terminal

import "testing"

func TestLine(t *testing.T) {
	for text, want := range map[string]string{
		"größe: 2 Gi":          "größe: 2 Gi",
		" a\r\n\tb ":           "a b",
		"a\x1b[2Jb\a":          "a [2Jb",
		"a\u009bb\x9bc\x7fd":   "a b c d",
		"a\u202eb\u2028c\x00d": "a b c d",
	} {
		if got := Line(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestEscaped(t *testing.T) {
	for text, want := range map[string]string{
		"a\tb é\n": "a\tb é\n", "\x1b[2J\r": `\x1b[2J\r`, "\u202eevil": `\u202eevil`, "\x9b": "\ufffd", "it's": "it's",
	} {
		if got := Escaped(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
