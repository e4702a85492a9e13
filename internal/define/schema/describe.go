package schema

import (
	"encoding/json"
	"strings"
)

// The longest description and the longest default that are shown, in characters.
const (
	maxDescription = 1000
	maxBrief       = 100
	maxDefault     = 80
)

// describe returns the description of a value. It is the only place where a default appears: as a schema
// default it would be stored in each application, and so stop following the chart.
func (e *emitter) describe(s *shape, at place) string {
	if at.depth > e.descriptionDepth {
		return ""
	}
	text := shorten(strings.TrimSpace(s.description), maxDescription)
	if e.brief {
		text, _, _ = strings.Cut(strings.Join(strings.Fields(text), " "), ". ")
		text = shorten(text, maxBrief)
	}
	if s.enum != nil && s.nullable(at) {
		text = addSentence(text, "One of: "+shorten(strings.Trim(compact(s.enum), "[]"), maxDescription))
	}
	if len(s.refused) > 0 {
		text = addSentence(text, "Not offered: "+strings.Join(s.refused, ", "))
	}
	if s.preset != nil && len(s.fields) == 0 {
		text = addSentence(text, "Chart default: "+shorten(compact(s.preset), maxDefault))
	}
	if s.remark != "" {
		text = addSentence(text, s.remark)
	}
	return text
}

func addSentence(text, sentence string) string {
	switch {
	case text == "":
		return sentence
	case strings.ContainsAny(text[len(text)-1:], ".!?:"):
		return text + " " + sentence
	case strings.Contains(text[strings.LastIndex(text, " ")+1:], "://"):
		return text + "\n" + sentence // a full stop would become part of the link
	}
	return text + ". " + sentence
}

func shorten(text string, limit int) string {
	if runes := []rune(text); len(runes) > limit {
		return string(runes[:limit-3]) + "..."
	}
	return text
}

// compact returns a value that was read from JSON or YAML as JSON text.
func compact(v any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(v) // such a value can always be written back
	return strings.TrimSuffix(text.String(), "\n")
}
