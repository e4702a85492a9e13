package definition

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"text/template"
)

// maxTemplateBytes bounds a selector's template, and each text that it builds. A name has at most 253 bytes.
const maxTemplateBytes = 1024

var (
	errLongTemplate = fmt.Errorf("a template, and each text that it builds, is limited to %d bytes", maxTemplateBytes)
	// repeats matches the actions that can run a part of a template many times.
	repeats = regexp.MustCompile(`\{\{-?\s*(range|template|block)\b`)
	// boundedFuncs replace the built-in functions whose result can be longer than their arguments.
	boundedFuncs = template.FuncMap{
		"print": bounded(fmt.Sprint), "println": bounded(fmt.Sprintln),
		"html": bounded(template.HTMLEscaper), "js": bounded(template.JSEscaper), "urlquery": bounded(template.URLQueryEscaper),
		"printf": func(format string, args ...any) (string, error) { return short(fmt.Sprintf(format, args...)) },
	}
)

func bounded(build func(...any) string) func(...any) (string, error) {
	return func(args ...any) (string, error) { return short(build(args...)) }
}

func short(text string) (string, error) {
	if len(text) > maxTemplateBytes {
		return "", errLongTemplate
	}
	return text, nil
}

// Subject is the application for which a selector's templates are expanded.
type Subject struct {
	Name, Namespace, Kind, Release string
}

// Expand fills in a name or label value of a selector. The controller runs these templates and cannot stop
// one, so they may neither loop nor build long texts.
func (s Subject) Expand(text string) (string, error) {
	switch {
	case !strings.Contains(text, "{{"):
		return text, nil
	case len(text) > maxTemplateBytes:
		return "", errLongTemplate
	case repeats.MatchString(text):
		return "", errors.New("a template may not use range, template or block")
	}
	parsed, err := template.New("selector").Option("missingkey=error").Funcs(boundedFuncs).Parse(text)
	if err != nil {
		return "", err
	}
	var out strings.Builder
	err = parsed.Execute(&out, map[string]string{
		"name": s.Name, "namespace": s.Namespace, "kind": strings.ToLower(s.Kind), "release": s.Release,
	})
	return out.String(), err
}
