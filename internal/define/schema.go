package define

import (
	"encoding/json"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"

	"k8s.io/apimachinery/pkg/api/validation"

	"github.com/chandler-io/chandler/internal/define/schema"
)

// maxApplied is how large a definition may be as JSON. Client-side kubectl apply keeps a copy in an
// annotation; the rest of that limit is left for edits and other annotations.
const maxApplied = validation.TotalAnnotationSizeLimitB - 16<<10

// maxIndented is the largest schema that is printed indented, for reading and editing.
const maxIndented = maxApplied / 2

func (d *draft) setSchema(parts schema.Chart, offer schema.Options) error {
	rest, err := json.Marshal(d.def)
	if err != nil {
		return err
	}
	if offer.MaxSize = maxApplied - len(rest); offer.MaxSize <= 0 {
		return fmt.Errorf("the fixed values and the chart's description pass the limit of %d KiB; release.valuesFrom takes larger values", maxApplied>>10)
	}
	result, err := schema.Build(parts, offer)
	if err != nil {
		return err
	}
	d.notes = append(d.notes, result.Notes...)
	document, err := result.Document()
	if err != nil {
		return err
	}
	d.def.Spec.Application.OpenAPISchema, err = schemaText(document, offer.MaxSize)
	return err
}

// schemaText returns a schema as JSON, indented if there is room.
func schemaText(props any, room int) (string, error) {
	indented, err := json.MarshalIndent(props, "", "  ")
	if err != nil {
		return "", err
	}
	if text := escapeUnusual(unescapeHTML.Replace(string(indented))) + "\n"; schema.QuotedSize([]byte(text)) <= min(maxIndented, room) {
		return text, nil
	}
	compact, err := json.Marshal(props)
	return string(compact), err
}

// unescapeHTML undoes the escapes that the schema's own JSON encoding insists on. An escaped backslash is
// listed so that it is passed over whole.
var unescapeHTML = strings.NewReplacer(`\\`, `\\`, `\u003c`, "<", `\u003e`, ">", `\u0026`, "&")

// escapeUnusual gives JSON escapes to the characters, such as emoji, for which YAML would put a whole text in quotes.
func escapeUnusual(text string) string {
	var escaped strings.Builder
	for _, r := range text {
		if r == '\n' || r <= 0xFFFF && unicode.IsPrint(r) {
			escaped.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&escaped, `\u%04x`, unit)
		}
	}
	return escaped.String()
}
