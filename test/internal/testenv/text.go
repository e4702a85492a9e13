package testenv

import (
	"fmt"
	"strings"
)

// Lacking returns an error that names the first of wants that is not in text, or nil.
func Lacking(text string, wants ...string) error {
	for _, want := range wants {
		if !strings.Contains(text, want) {
			return fmt.Errorf("want %q in:\n%s", want, text)
		}
	}
	return nil
}
