// Package expr writes the CEL with which a definition reads an application's values.
package expr

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	apiservercel "k8s.io/apiserver/pkg/cel"

	"github.com/chandler-io/chandler/internal/values"
)

// CanSelect reports whether CEL has a spelling for every key of a path.
func CanSelect(path values.Path) bool {
	for _, key := range path {
		if _, ok := apiservercel.Escape(key); !ok {
			return false
		}
	}
	return true
}

// Select gives the value at a path below root as an optional, which is empty if any key is absent.
func Select(root string, path values.Path) string {
	for _, key := range path {
		escaped, _ := apiservercel.Escape(key)
		root += ".?" + escaped
	}
	return root
}

// SelectOr gives the value at a path below root, or else that of another expression.
func SelectOr(root string, path values.Path, otherwise string) string {
	return Select(root, path) + ".orValue(" + otherwise + ")"
}

// Literal spells a boolean, a number or a text. Nil is the empty text.
func Literal(v any) string {
	switch v := v.(type) {
	case nil:
		return "''"
	case string:
		if strings.Contains(v, "'") {
			return strconv.Quote(v)
		}
		quoted := strconv.Quote(v)
		return "'" + quoted[1:len(quoted)-1] + "'"
	case float64:
		if math.Abs(v) >= math.MaxInt64 {
			return strconv.FormatFloat(v, 'e', -1, 64)
		}
		return strconv.FormatFloat(v, 'f', -1, 64)
	}
	return fmt.Sprint(v)
}
