// Package terminal makes text from a cluster safe to print. Messages can quote what tenants wrote.
package terminal

import (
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
