package sample

import (
	"regexp/syntax"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/utils/ptr"
)

const maxTextLength = 4096

// texts are the sorts of string that rules take apart.
var texts = []string{
	"", "alpha", "beta", "Gamma", "8", "5432", "10Gi", "500m", "30s", "1.2.3", "db:5432", "example.com:80", "a/b", "a,b",
}

var formats = map[string]string{
	"byte": "YWJj", "date": "2024-02-29", "date-time": "2024-02-29T12:00:00Z", "duration": "90s",
	"email": "user@example.com", "hostname": "example.com", "uri": "https://example.com/a",
	"ipv4": "192.0.2.1", "ipv6": "2001:db8::1", "cidr": "192.0.2.0/24", "mac": "00:00:5e:00:53:01",
	"uuid": "123e4567-e89b-42d3-a456-426614174000",
}

func (g *Generator) text(s *apiextensionsv1.JSONSchemaProps) string {
	if text, ok := formats[s.Format]; ok {
		return text
	}
	if pattern, err := syntax.Parse(s.Pattern, syntax.Perl); err == nil && s.Pattern != "" {
		var out matchText
		g.match(pattern, &out)
		g.budget -= out.repeats / bytesPerValue
		return out.String()
	}
	text := pick(g, texts...)
	text += strings.Repeat("x", max(0, int(min(ptr.Deref(s.MinLength, 0), maxTextLength))-len(text)))
	return text[:max(0, min(int64(len(text)), ptr.Deref(s.MaxLength, maxTextLength)))]
}

// matchText is a string that is being made to match a pattern.
type matchText struct {
	strings.Builder
	// repeats is counted because repeating a part that matches the empty string adds no length.
	repeats int
}

func (m *matchText) full() bool { return m.Len() >= maxTextLength || m.repeats >= maxTextLength }

// match writes a string that the pattern matches.
func (g *Generator) match(pattern *syntax.Regexp, out *matchText) {
	repeat := func(least, most int) {
		for n := least + g.random.IntN(most-least+1); n > 0 && !out.full(); n-- {
			out.repeats++
			g.match(pattern.Sub[0], out)
		}
	}
	switch pattern.Op {
	case syntax.OpLiteral:
		out.WriteString(string(pattern.Rune))
	case syntax.OpCharClass:
		out.WriteRune(g.oneOf(pattern.Rune))
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		out.WriteByte('x')
	case syntax.OpConcat, syntax.OpCapture:
		for _, part := range pattern.Sub {
			g.match(part, out)
		}
	case syntax.OpAlternate:
		g.match(pick(g, pattern.Sub...), out)
	case syntax.OpQuest:
		repeat(0, 1)
	case syntax.OpStar:
		repeat(0, 3)
	case syntax.OpPlus:
		repeat(1, 3)
	case syntax.OpRepeat:
		if pattern.Max < 0 || pattern.Max > pattern.Min+3 {
			repeat(pattern.Min, pattern.Min+3)
		} else {
			repeat(pattern.Min, pattern.Max)
		}
	}
}

// oneOf picks from a character class, given as pairs of bounds. It prefers letters and digits.
func (g *Generator) oneOf(ranges []rune) rune {
	var plain []rune
	for i := 0; i < len(ranges); i += 2 {
		for _, r := range "abcxyzABZ012389" {
			if ranges[i] <= r && r <= ranges[i+1] {
				plain = append(plain, r)
			}
		}
	}
	switch {
	case len(plain) > 0:
		return pick(g, plain...)
	case len(ranges) > 0:
		return pick(g, ranges...)
	}
	return 'x'
}
