package conversion

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"maps"
	"math"
	"reflect"
	"slices"

	"github.com/chandler-io/chandler/internal/values"
)

// slot is a place in a document, which may be empty. Null is a value.
type slot struct {
	value any
	full  bool
}

func filled(value any) slot { return slot{value, true} }

func (s slot) object() (map[string]any, bool) {
	m, ok := s.value.(map[string]any)
	return m, ok
}

func (s slot) field(name string) slot {
	m, _ := s.object()
	value, ok := m[name]
	return slot{value, ok}
}

func (s slot) at(path values.Path) slot {
	for _, name := range path {
		s = s.field(name)
	}
	return s
}

// store writes the slot to a field of m.
func (s slot) store(m map[string]any, name string) {
	if s.full {
		m[name] = s.value
	} else {
		delete(m, name)
	}
}

// storeAt writes the slot to a path in doc, making the objects above a value.
func (s slot) storeAt(doc map[string]any, path values.Path) {
	for _, name := range path[:len(path)-1] {
		child, ok := doc[name].(map[string]any)
		if !ok {
			if !s.full {
				return
			}
			child = map[string]any{}
			doc[name] = child
		}
		doc = child
	}
	s.store(doc, path[len(path)-1])
}

// digest is a short fingerprint of the slots' content.
func digest(slots ...slot) string {
	hash := sha256.New()
	for _, s := range slots {
		if s.full {
			// Documents come from JSON, so they can be encoded.
			text, _ := json.Marshal(s.value)
			hash.Write(text)
		}
		hash.Write([]byte{0})
	}
	return base64.RawURLEncoding.EncodeToString(hash.Sum(nil)[:9])
}

func clone(value any) any {
	switch value := value.(type) {
	case map[string]any:
		out := make(map[string]any, len(value))
		for key, child := range value {
			out[key] = clone(child)
		}
		return out
	case []any:
		out := make([]any, len(value))
		for i, child := range value {
			out[i] = clone(child)
		}
		return out
	}
	return value
}

// equal reports whether two values are the same JSON.
func equal(a, b any) bool {
	switch a := a.(type) {
	case map[string]any:
		b, ok := b.(map[string]any)
		return ok && maps.EqualFunc(a, b, equal)
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, equal)
	case string, bool, nil:
		return a == b
	}
	if x, ok := integer(a); ok {
		y, ok := integer(b)
		return ok && x == y
	}
	return reflect.DeepEqual(a, b)
}

// integer returns a value that is exactly an int64.
func integer(value any) (int64, bool) {
	switch value := value.(type) {
	case int64:
		return value, true
	case int:
		return int64(value), true
	case float64:
		if value == math.Trunc(value) && math.Abs(value) < 1<<63 {
			return int64(value), true
		}
	}
	return 0, false
}
