package values

import "testing"

func TestPathsRoundTrip(t *testing.T) {
	for _, text := range []string{"a", "a.b", `a\.b.c`, `a\\.b`} {
		if got, err := ParsePath(text); err != nil || got.String() != text {
			t.Errorf("%s comes back as %s, %v", text, got, err)
		}
	}
	for _, text := range []string{"", ".", "a.", ".a", "a..b"} {
		if path, err := ParsePath(text); err == nil {
			t.Errorf("%q is read as %q", text, path)
		}
	}
}
