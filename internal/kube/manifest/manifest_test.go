package manifest

import (
	"bytes"
	"encoding/json"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

const clean = "kind: A\nnote: |\n  café\n  two\n---\nkind: B\n"

func contents(t *testing.T, text string) (all []string) {
	t.Helper()
	docs, err := Read("f.yaml", strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	for _, doc := range docs {
		var value any
		if err := doc.Decode(&value); err != nil {
			t.Fatal(err)
		}
		canonical, _ := json.Marshal(value)
		all = append(all, doc.Kind+string(canonical))
	}
	return all
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	utf16 := func(order unicode.Endianness) string {
		text, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, "\n", "\r\n"))
		return text
	}
	want := []string{`A{"kind":"A","note":"café\ntwo\n"}`, `B{"kind":"B"}`}
	for name, text := range map[string]string{
		"clean":           clean,
		"CRLF":            strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":              strings.ReplaceAll(clean, "\n", "\r"),
		"BOM":             "\ufeff" + clean,
		"joined with BOM": strings.Replace(clean, "---\n", "---\n\ufeff", 1),
		"UTF-16LE":        utf16(unicode.LittleEndian),
		"UTF-16BE":        utf16(unicode.BigEndian),
		"empty documents": "---\n# nothing\n---\n" + clean + "--- # end\n\n---\n",
		"no last newline": strings.TrimSpace(clean),
		"merged anchor":   strings.Replace(clean, "kind: B", "<<: &base {kind: X}\nkind: B", 1),
		"JSON list":       "{\n\t\"apiVersion\": \"v1\", \"kind\": \"List\", \"items\": [{\"kind\": \"A\", \"note\": \"caf\\u00e9\\ntwo\\n\"}, {\"kind\": \"B\"}]\n}",
	} {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(want, contents(t, text)); diff != "" {
				t.Error(diff)
			}
		})
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return copy(p, bytes.Repeat([]byte("#"), len(p))), nil }

func TestErrorsNameThePlace(t *testing.T) {
	for want, input := range map[string]io.Reader{
		"f.yaml (document 2): yaml: line 3": strings.NewReader("a: 1\n---\na: [\n"),
		`key "a" already set`:               strings.NewReader("a: 1\na: 2\n"),
		"f.yaml: not Unicode":               strings.NewReader("a: caf\xe9\n"),
		"f.yaml: larger than":               endless{},
	} {
		if _, err := Read("f.yaml", input); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	var into struct {
		Spec struct{} `json:"spec"`
	}
	err := Document{Source: "f.yaml", JSON: []byte(`{"spec":{"typo":1}}`)}.Decode(&into)
	if err == nil || err.Error() != `f.yaml: unknown field "spec.typo"` {
		t.Errorf("got %v", err)
	}
}

func FuzzRead(f *testing.F) {
	f.Add([]byte(clean))
	f.Add([]byte("\xff\xfea\x00:\x00 \x001\x00"))
	f.Add([]byte(`{"apiVersion":"v1","kind":"List","items":[null,{}]}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		docs, err := Read("f.yaml", bytes.NewReader(text))
		if err != nil && !strings.HasPrefix(err.Error(), "f.yaml") {
			t.Errorf("the error names no file: %v", err)
		}
		for _, doc := range docs {
			if !json.Valid(doc.JSON) {
				t.Errorf("not JSON: %q", doc.JSON)
			}
		}
	})
}
