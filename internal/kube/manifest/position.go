package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	kjson "sigs.k8s.io/json"
)

// origin is the text of a document, and the number of lines before it in its file.
type origin struct {
	text        []byte
	linesBefore int
}

// next returns the origin of the document after this one, which lies in rest, and what is after that.
func (o origin) next(document, rest []byte) (origin, []byte) {
	lines := func(text []byte) int { return bytes.Count(text, []byte("\n")) }
	// The reader ends a document with a line end, where the file may have none.
	content := bytes.TrimSuffix(document, []byte("\n"))
	separators, after, _ := bytes.Cut(rest, content)
	return origin{text: content, linesBefore: o.linesBefore + lines(o.text) + lines(separators)}, after
}

// read returns the document as JSON.
func (o origin) read(aliases *Aliases) ([]byte, error) {
	content, err := toJSON(append(slices.Clip(o.text), '\n'), aliases)
	if err != nil {
		return nil, o.explainSyntax(err)
	}
	return content, o.checkSpaces()
}

// inPlace returns the text after as many empty lines as are before it, so that a parser counts as an editor does.
func (o origin) inPlace() []byte { return append(bytes.Repeat([]byte("\n"), o.linesBefore), o.text...) }

// nodes yields each key and value with its path, such as spec.ports[0].name. It yields nothing for text that is no YAML.
func (o origin) nodes() iter.Seq2[string, *yaml.Node] {
	return func(yield func(string, *yaml.Node) bool) {
		var document yaml.Node
		if yaml.Unmarshal(o.inPlace(), &document) == nil {
			walk("", &document, yield)
		}
	}
}

func walk(path string, node *yaml.Node, yield func(string, *yaml.Node) bool) bool {
	if !yield(path, node) {
		return false
	}
	for i, child := range node.Content {
		childPath := path
		switch node.Kind {
		case yaml.MappingNode:
			childPath = path + "." + node.Content[i-i%2].Value
		case yaml.SequenceNode:
			childPath = fmt.Sprintf("%s[%d]", path, i)
		}
		if !walk(childPath, child, yield) {
			return false
		}
	}
	return true
}

var (
	// noBreakSpace matches a line that has one where YAML needs a plain space. Web pages and chat programs put them there.
	noBreakSpace = regexp.MustCompile(`^[ \t]*(- +)*(-|[\w./-]+:)? *\x{a0}`)
	tabIndent    = regexp.MustCompile(`^ *\t`)
	lineInError  = regexp.MustCompile(`line (\d+)`)
	index        = regexp.MustCompile(`\[\d+\]`)
)

// linesMatching returns the numbers of some lines, as in the file.
func (o origin) linesMatching(pattern *regexp.Regexp) (numbers []int) {
	for i, line := range bytes.Split(o.text, []byte("\n")) {
		if pattern.Match(line) {
			numbers = append(numbers, o.linesBefore+i+1)
		}
	}
	return numbers
}

func errNoBreakSpace(line int) error {
	return fmt.Errorf("line %d: it has a no-break space (U+00A0) where YAML needs a plain one; type the spaces again", line)
}

// checkSpaces refuses a no-break space that has become part of a key or of an unquoted value.
func (o origin) checkSpaces() error {
	if !bytes.ContainsRune(o.text, '\u00a0') {
		return nil
	}
	suspects := o.linesMatching(noBreakSpace)
	for _, node := range o.nodes() {
		if node.Kind == yaml.ScalarNode && node.Style == 0 && strings.ContainsRune(node.Value, '\u00a0') && slices.Contains(suspects, node.Line) {
			return errNoBreakSpace(node.Line)
		}
	}
	return nil
}

// explainSyntax gives a parser's error the line in the file, and the cause where that cannot be seen.
func (o origin) explainSyntax(err error) error {
	if errors.Is(err, ErrAliases) {
		return err
	}
	if suspects := o.linesMatching(noBreakSpace); len(suspects) > 0 {
		return errNoBreakSpace(suspects[0])
	}
	if _, inPlace := toJSON(o.inPlace(), &Aliases{}); inPlace != nil {
		err = inPlace
	}
	if text := err.Error(); strings.Contains(text, "tab character") || strings.Contains(text, "cannot start any token") {
		from := 0
		if match := lineInError.FindStringSubmatch(text); match != nil {
			from, _ = strconv.Atoi(match[1]) // these are digits
		}
		tabs := o.linesMatching(tabIndent)
		if i := slices.IndexFunc(tabs, func(line int) bool { return line >= from }); i >= 0 && (tabs[i] <= from+1 || strings.Contains(text, "tab character")) {
			return fmt.Errorf("line %d: it is indented with a tab, and YAML takes only spaces", tabs[i])
		}
	}
	return err
}

// explainField adds the line to an error about one field, and words one about its type for someone who writes YAML.
func (o origin) explainField(err error) error {
	if unknown, ok := err.(kjson.FieldError); ok { //nolint:errorlint // the decoder does not wrap these
		for path, node := range o.nodes() {
			if strings.HasSuffix(path, "."+unknown.FieldPath()) {
				return fmt.Errorf("%w (line %d)", err, node.Line)
			}
		}
	}
	wrong, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if !ok || wrong.Field == "" {
		return err
	}
	found, _, _ := strings.Cut(wrong.Value, " ")
	path, node := o.findValue(wrong.Field, found)
	switch wanted := describeType(wrong.Type); {
	case node == nil:
		return fmt.Errorf("%s: must be %s, and is %s", wrong.Field, wanted, jsonWords[found])
	case wrong.Type.Kind() == reflect.String && node.Kind == yaml.ScalarNode:
		return fmt.Errorf("%s: YAML reads %s as %s; write %q in quotes (line %d)", path, node.Value, jsonWords[found], node.Value, node.Line)
	default:
		return fmt.Errorf("%s: must be %s, and is %s (line %d)", path, wanted, jsonWords[found], node.Line)
	}
}

// findValue returns the first value of a JSON type in a field. The decoder names that without indexes and without the keys of maps.
func (o origin) findValue(field, jsonType string) (string, *yaml.Node) {
	for path, node := range o.nodes() {
		plain := index.ReplaceAllString(path, "")
		isKey := node.Kind == yaml.ScalarNode && strings.HasSuffix(path, "."+node.Value)
		inField := strings.HasSuffix(plain, "."+field) || strings.HasSuffix(plain[:max(0, strings.LastIndexByte(plain, '.'))], "."+field)
		if inField && !isKey && jsonTypeOf(node) == jsonType {
			return strings.TrimPrefix(path, "."), node
		}
	}
	return "", nil
}

var (
	jsonTypes = map[string]string{"!!int": "number", "!!float": "number", "!!bool": "bool", "!!str": "string", "!!timestamp": "string", "!!seq": "array", "!!map": "object"}
	jsonWords = map[string]string{"number": "a number", "bool": "true or false", "string": "text", "array": "a list", "object": "a mapping"}
	// oldBooleans are those of YAML 1.1, which Kubernetes reads.
	oldBooleans = []string{"y", "yes", "n", "no", "on", "off"}
)

func jsonTypeOf(node *yaml.Node) string {
	if node.Style == 0 && slices.Contains(oldBooleans, strings.ToLower(node.Value)) {
		return "bool"
	}
	return jsonTypes[node.ShortTag()]
}

func describeType(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return jsonWords["string"]
	case reflect.Bool:
		return jsonWords["bool"]
	case reflect.Slice, reflect.Array:
		return jsonWords["array"]
	case reflect.Map, reflect.Struct:
		return jsonWords["object"]
	case reflect.Float32, reflect.Float64:
		return jsonWords["number"]
	}
	return "a whole number"
}
