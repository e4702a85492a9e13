// Package warn sends warnings to the client of a request.
package warn

import (
	"context"
	"strings"
	"unicode"

	"k8s.io/apiserver/pkg/warning"
)

// Client sends any text. The library would drop a warning that holds a control character, as an error may.
func Client(ctx context.Context, text string) {
	warning.AddWarning(ctx, "", strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text))
}
