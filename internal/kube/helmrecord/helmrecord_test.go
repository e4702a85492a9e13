package helmrecord

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"strings"
	"testing"
)

func pack(text string) []byte {
	var packed bytes.Buffer
	writer, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	_, _ = writer.Write([]byte(text))
	_ = writer.Close()
	return base64.StdEncoding.AppendEncode(nil, packed.Bytes())
}

const sample = `{"manifest": "---\n# Source: a\n---\napiVersion: v1\nkind: Secret\nmetadata: {name: s}\n",
	"hooks": [{"kind": "Job", "name": "j", "events": ["pre-install"]}, null]}`

func TestDecode(t *testing.T) {
	record, err := decode(pack(sample))
	if err != nil || len(record.Objects) != 1 || record.Objects[0].GetName() != "s" || len(record.Hooks) != 1 || record.Hooks[0].Events[0] != "pre-install" {
		t.Errorf("got %+v, %v", record, err)
	}
	for want, text := range map[string]string{
		"more than 32 MiB":       strings.Repeat(" ", maxBytes) + "{}",
		"more than 2000 objects": `{"hooks": [` + strings.Repeat(`{"name": "j"},`, 50_000) + `{}]}`,
		"than 2000":              `{"manifest": "` + strings.Repeat(`\n---`, 2001) + `"}`,
		"its manifest":           `{"manifest": "a: ["}`,
	} {
		if _, err := decode(pack(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(sample)
	f.Add(`{"manifest": "kind: List\napiVersion: v1\nitems: [1]"}`)
	f.Fuzz(func(t *testing.T, text string) {
		record, _ := decode(pack(text))
		for _, object := range record.Objects {
			if object.GetKind() == "" {
				t.Errorf("%q has an object of no kind", text)
			}
		}
	})
}
