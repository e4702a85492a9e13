package form

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Problem is one reason why a document was refused.
type Problem struct {
	// Path names the value, and FieldID its field in the form. Either may be empty.
	Path, FieldID string
	Message       string
}

var (
	// These match the parts of the API server's messages that repeat the field and its value.
	repeatedValue = regexp.MustCompile(`^(?:Invalid value|Unsupported value|Forbidden|Too long|Too many)(?:: (?:"(?:[^"\\]|\\.)*"|-?[0-9.e+]+|true|false|null))?: `)
	repeatedField = regexp.MustCompile(`^\S* ?in body `)
	wrongType     = regexp.MustCompile(`^must be of type ([a-z,]+)(?:: ".*")?$`)
	typeNames     = map[string]string{"integer": "a whole number", "number": "a number", "string": "text", "boolean": "true or false",
		"array": "a list", "object": "a mapping of keys to values", "integer,string": "a whole number or text"}
	brackets = strings.NewReplacer("[", ".", "]", "")
)

// Problems restates the causes of a refusal for people.
func Problems(causes []metav1.StatusCause) []Problem {
	var problems []Problem
	for _, cause := range causes {
		if len(causes) > 1 && strings.Contains(cause.Message, "some validation rules were not checked") {
			continue
		}
		problem := Problem{Path: strings.TrimPrefix(cause.Field, "<nil>"), Message: plain(cause.Message)}
		if !slices.Contains(problems, problem) {
			problems = append(problems, problem)
		}
	}
	return problems
}

func plain(message string) string {
	message = repeatedField.ReplaceAllString(repeatedValue.ReplaceAllString(message, ""), "")
	if match := wrongType.FindStringSubmatch(message); match != nil && typeNames[match[1]] != "" {
		message = "must be " + typeNames[match[1]]
	}
	if rest, ok := strings.CutPrefix(message, "should match "); ok {
		return "Must match the pattern " + strings.Trim(rest, "'")
	}
	switch {
	case message == "Required value" || strings.HasSuffix(message, "name or generateName is required") || message == "":
		return "A value is required."
	case strings.HasPrefix(message, "Duplicate value"):
		return "Repeats an earlier item."
	}
	first, size := utf8.DecodeRuneInString(message)
	return string(unicode.ToUpper(first)) + strings.TrimSuffix(message[size:], ".") + "."
}

// Place puts each problem beside the innermost field that holds its value. It returns all the form's
// problems, those without a field first.
func (form *Form) Place(problems []Problem) (all []Problem) {
	byPath := map[string]*Field{}
	var shown []*Field
	for _, top := range slices.Concat(form.Featured, form.Rest.Children) {
		top.walk(func(f *Field) {
			if path := brackets.Replace(f.Path); byPath[path] != f && f.Size() > 0 {
				byPath[path], shown = f, append(shown, f)
			}
		})
	}
	for _, problem := range problems {
		path := brackets.Replace(problem.Path)
		f, inner := byPath[path], ""
		for f == nil && strings.Contains(path, ".") {
			path, inner = path[:strings.LastIndex(path, ".")], problem.Path+": "
			f = byPath[path]
		}
		if f == nil {
			all = append(all, problem)
		} else {
			f.Errors = append(f.Errors, inner+problem.Message)
		}
	}
	for _, f := range shown {
		for _, message := range f.Errors {
			all = append(all, Problem{Path: f.trail(), FieldID: f.ID(), Message: message})
		}
	}
	return all
}
