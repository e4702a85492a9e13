package schema

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/chandler-io/chandler/internal/values"
)

// maxValuesDepth is how far down values.yaml is described. Deeper values are open.
const maxValuesDepth = 32

const breaksOwnSchema = "values.yaml does not satisfy the chart's own schema here, so the check is left to Helm"

// overlay lays a chart's defaults over the shape that its schema declares. Afterwards the shape has
// every key of the defaults, accepts them, and requires nothing that they supply.
type overlay struct {
	// comments are those of values.yaml, by path.
	comments map[string]string
}

func (o overlay) apply(s *shape, at values.Path, v any) {
	s.description = cmp.Or(s.description, o.comments[at.String()])
	s.preset, s.hasPreset = v, true
	object, isObject := v.(map[string]any)
	switch {
	case v == nil:
	case len(at) >= maxValuesDepth:
		*s = *unread("nested too deeply; left open")
	case isObject:
		if !s.types.has(tObject) {
			s.loosen(v)
		}
		o.applyObject(s, at, object)
	case !s.admits(v):
		s.loosen(v)
	}
}

func (o overlay) applyObject(s *shape, at values.Path, object map[string]any) {
	// A map of scalars stays a map: naming its default keys would cost the check on all others.
	isMap := len(at) > 0 && len(s.fields) == 0 && s.rest != nil && !s.rest.types.has(tObject)
	for _, v := range object {
		isMap = isMap && !s.closed() && (v == nil || s.rest.admits(v))
	}
	for _, key := range sortedKeys(object) {
		s.unrequire(key)
		if isMap {
			s.rest.hasPreset = true // so that null can delete the entry
			continue
		}
		field := s.field(key)
		if field.guessed && !s.unread {
			field.types = guess(key, object[key])
		}
		field.unread = field.unread || field.guessed && s.unread
		o.apply(field, at.Child(key), object[key])
	}
}

// loosen makes s admit a default that the chart's schema refuses.
func (s *shape) loosen(v any) {
	s.types |= typeOf(v)
	if s.types.has(tFraction) {
		s.types |= tInteger
	}
	s.enum, s.pattern, s.items = nil, nil, nil
	s.number, s.length, s.count = interval{}, interval{}, interval{}
	s.widen(breaksOwnSchema)
}

var (
	countKey = regexp.MustCompile(`(?i)replica(s|count)$`)
	portKey  = regexp.MustCompile(`^port$|[a-z0-9]Port$`)
	textKey  = regexp.MustCompile(`(?i)(name|nameoverride|namespace|class|password|username|existingsecret|existingclaim|host|domain|url|path|repository|registry|tag|digest|message)$`)
	// wholeAmount matches a size or a share, which a whole number can stand for, but no fraction.
	wholeAmount = regexp.MustCompile(`^[0-9.]+([KMGTP]i?|%)$`)
	// otherType matches text that stands for a number, a quantity or a boolean.
	otherType = regexp.MustCompile(`^(?i:-?[0-9.]+([a-z]{0,2}|%)|true|false)$`)
)

// guess returns the types of a value that only values.yaml describes. A default is a single example:
// 1 may stand where "500m" or 0.5 is right too, and null, "", {} and [] are mere placeholders.
func guess(key string, v any) types {
	t := typeOf(v)
	switch {
	case t.has(tInteger|tString) && portKey.MatchString(key):
		return tInteger | tString
	case t == tInteger && countKey.MatchString(key), t == tBoolean:
		return t
	}
	switch v := v.(type) {
	case string:
		if wholeAmount.MatchString(v) {
			return tInteger | tString
		}
		// Charts that pass text through tpl mostly take YAML in its place as well.
		isTemplate := strings.Contains(v, "{{") || strings.Contains(v, "\n")
		if !isTemplate && (textKey.MatchString(key) || v != "" && !otherType.MatchString(v)) {
			return tString
		}
	case []any:
		if len(v) > 0 {
			return tArray
		}
	case map[string]any:
		if len(v) > 0 {
			return tObject
		}
	}
	return tAny
}
