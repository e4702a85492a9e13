// Package terminal makes text from a cluster safe to print. Messages can quote what tenants wrote.
package terminal

import (
	"strconv"
	"strings"
	"unicode"
)

// Line returns text as one line. Each run of spaces and of characters that do not print, such as escapes, line
// breaks and changes of writing direction, becomes one space.
func Line(text string) string {
	// A lone byte such as 0x9b is no character, and some terminals take it for an escape.
	text = strings.ToValidUTF8(text, " ")
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }), " ")
}

// Escaped returns text with each character that does not print, but for tabs and line feeds, spelt as Go would.
func Escaped(text string) string {
	var out strings.Builder
	for _, r := range strings.ToValidUTF8(text, string(unicode.ReplacementChar)) {
		if r == '\t' || r == '\n' || unicode.IsGraphic(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return out.String()
}
