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

	kind problemKind
}

// problemKind ranks the problems of one value. Only those of the highest rank are shown.
type problemKind int

const (
	// internal is a Go error, which comes with a better message about the same value.
	internal problemKind = iota
	// mismatch is a failure to match a regular expression.
	mismatch
	broken
	// unusable is a value that is missing or of the wrong type, of which nothing else can be said.
	unusable
)

// namePath is where every application has its name.
const namePath = "metadata.name"

var (
	// These match the parts of the API server's messages that repeat the field and its value.
	repeatedValue = regexp.MustCompile(`^(?:Invalid value|Unsupported value|Forbidden|Too long|Too many)(?:: (?:"(?:[^"\\]|\\.)*"|-?[0-9.e+]+|true|false|null))?: `)
	repeatedField = regexp.MustCompile(`^\S* ?in body `)
	wrongType     = regexp.MustCompile(`^must be of type ([a-z,]+)(?:: ".*")?$`)
	typeNames     = map[string]string{"integer": "a whole number", "number": "a number", "string": "text", "boolean": "true or false",
		"array": "a list", "object": "a mapping of keys to values", "integer,string": "a whole number or text"}
	// anyObjectsName matches Kubernetes' own checks of a name, which are laxer than those of an application's.
	anyObjectsName = regexp.MustCompile(`regex used for validation|^may not (contain|be) '|^must be no more than 253`)
	// rewordings replace the whole of a message.
	rewordings = []struct {
		said *regexp.Regexp
		say  string
	}{
		{regexp.MustCompile(`^should be greater than or equal to (\S+)$`), "must be $1 or more"},
		{regexp.MustCompile(`^should be less than or equal to (\S+)$`), "must be $1 or less"},
		{regexp.MustCompile(`^should (.*)$`), "must $1"},
		{regexp.MustCompile(`^may not be (?:more|longer) than (\d+)(?: bytes?| characters?)?$`), "may have at most $1 characters"},
		{regexp.MustCompile(`^supported values: (.*)$`), "must be one of $1"},
		{regexp.MustCompile(`^Duplicate value.*$`), "repeats an earlier item"},
		{regexp.MustCompile(`^Required value: (.*)$`), "$1"},
		{regexp.MustCompile(`^.* evaluating rule: (.*)$`), "$1"},
	}
	brackets = strings.NewReplacer("[", ".", "]", "")
)

// Problems restates the causes of a refusal for people. One mistake gets one message, though several checks find it.
func Problems(causes []metav1.StatusCause) []Problem {
	var problems []Problem
	highest := map[string]problemKind{}
	for _, cause := range causes {
		if len(causes) > 1 && strings.Contains(cause.Message, "some validation rules were not checked") {
			continue
		}
		problem := Problem{Path: strings.TrimPrefix(strings.TrimPrefix(cause.Field, "<nil>"), ".")}
		problem.Message, problem.kind = plain(problem.Path, cause.Message)
		highest[problem.Path] = max(highest[problem.Path], problem.kind)
		repeats := func(p Problem) bool {
			return p == problem || (p.Path == namePath && problem.Path == namePath && p.kind == problem.kind)
		}
		if !slices.ContainsFunc(problems, repeats) {
			problems = append(problems, problem)
		}
	}
	return slices.DeleteFunc(problems, func(p Problem) bool { return p.kind < highest[p.Path] })
}

func plain(path, message string) (string, problemKind) {
	message = repeatedField.ReplaceAllString(repeatedValue.ReplaceAllString(message, ""), "")
	pattern, isPattern := strings.CutPrefix(message, "should match ")
	wanted := wrongType.FindStringSubmatch(message)
	switch {
	case wanted != nil && typeNames[wanted[1]] != "":
		return "Must be " + typeNames[wanted[1]] + ".", unusable
	case message == "Required value" || strings.HasSuffix(message, "name or generateName is required") || message == "":
		return "A value is required.", unusable
	case strings.Contains(message, " accessor error: "):
		return "Has the wrong type.", internal
	case path == namePath && (isPattern || anyObjectsName.MatchString(message)):
		return "Must be lower-case letters, digits and dashes, start with a letter, and not end in a dash.", mismatch
	case isPattern:
		return "Must match the pattern " + strings.Trim(pattern, "'"), mismatch
	}
	for _, r := range rewordings {
		message = r.said.ReplaceAllString(message, r.say)
	}
	return Sentence(message), broken
}

// Sentence gives a message a capital and a full stop. It leaves a first word as it is if that looks like a name.
func Sentence(text string) string {
	text = strings.TrimSpace(text)
	if text == "" {
		return ""
	}
	if word, _, _ := strings.Cut(text, " "); !strings.ContainsAny(word, "-./") {
		first, size := utf8.DecodeRuneInString(text)
		text = string(unicode.ToUpper(first)) + text[size:]
	}
	return strings.TrimSuffix(text, ".") + "."
}

// about returns the message for the problem's own field. A pattern is shown only if nothing else says what the field takes.
func (p Problem) about(f *Field) string {
	example, _ := f.preset.value.(string)
	switch {
	case p.kind != mismatch || p.Path == namePath:
		return p.Message
	case example != "":
		return "Must have the same form as " + example + "."
	case f.Description != "":
		return "Does not have the form that the description asks for."
	}
	return p.Message
}

// Place puts each problem beside the innermost field that holds its value. It returns all the form's
// problems, those without a field first.
func (form *Form) Place(problems []Problem) (all []Problem) {
	byPath := map[string]*Field{}
	var shown []*Field
	for _, top := range slices.Concat(form.Featured, form.Rest.Children) {
		top.walk(func(f *Field) {
			if path := brackets.Replace(f.Path); byPath[path] != f && f.Size() > 0 && !f.others {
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
		switch {
		case f == nil:
			all = append(all, problem)
		case f.faulty: // the problem is not with what its control holds
		case inner != "":
			f.Errors = append(f.Errors, inner+problem.Message)
		default:
			f.Errors = append(f.Errors, problem.about(f))
		}
	}
	for _, f := range shown {
		for _, message := range f.Errors {
			all = append(all, Problem{Path: f.trail(), FieldID: f.ID(), Message: message})
		}
	}
	return all
}
