package manifest

import (
	"strings"
	"testing"
)

func TestErrorsNameTheLineAndTheCause(t *testing.T) {
	type target struct {
		Version string            `json:"version"`
		Count   int               `json:"count"`
		Labels  map[string]string `json:"labels"`
		Ports   []struct {
			Name string `json:"name"`
		} `json:"ports"`
	}
	// Each case is on line 6 or later, whatever the documents before it and the line ends.
	const before = "# a comment\ncount: 1\n---\n---\ncount: 2\n"
	for text, want := range map[string]string{
		"labels:\n\ta: b\n":                        "line 7: it is indented with a tab",
		"labels:\n  a: b\n\tc: d\n":                "line 8: it is indented with a tab",
		"version: |\n  a\n  \tb\n":                 "",
		"labels:\n\u00a0\u00a0a: b\n":              "line 7: it has a no-break space",
		"labels:\n  a: b\n\u00a0 c: d\n":           "line 8: it has a no-break space",
		"version:\u00a0a\n":                        "line 6: it has a no-break space",
		"version: \u00a0a\n":                       "line 6: it has a no-break space",
		"ports:\n-\u00a0name: a\n":                 "line 7: it has a no-break space",
		"version: 10\u00a0km\n":                    "",
		"version: |\n  \u00a0a\n  b:\u00a0c\n":     "",
		"version: 1.10":                            `version: YAML reads 1.10 as a number; write "1.10" in quotes (line 6)`,
		"labels: {a: b, c: no}\n":                  `labels.c: YAML reads no as true or false; write "no" in quotes (line 6)`,
		"ports:\n- name: a\n- name: 80\n":          `ports[1].name: YAML reads 80 as a number; write "80" in quotes (line 8)`,
		"ports: {name: a}\n":                       "ports: must be a list, and is a mapping (line 6)",
		"ports:\n- name: a\n- title: b\n":          `unknown field "ports[1].title" (line 8)`,
		"version: a\nlabels: {a: b}\nversion: b\n": "line 8",
	} {
		for _, lineEnd := range []string{"\n", "\r\n"} {
			docs, err := Read("f.yaml", strings.NewReader(strings.ReplaceAll(before+text, "\n", lineEnd)))
			if err == nil {
				err = docs[len(docs)-1].Decode(&target{})
			}
			if (err == nil) != (want == "") || (err != nil && !strings.Contains(err.Error(), want)) {
				t.Errorf("%q: got %v, want %q", text, err, want)
			}
		}
	}
}
