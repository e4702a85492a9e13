package schema

import (
	"bytes"
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/chandler-io/chandler/internal/values"
)

var (
	// paramLine is "@param a.b [modifiers] text", or "@param {type} a.b - text".
	paramLine = regexp.MustCompile(`^\s*#+\s*@param\s+(?:\{[^}]*\}\s+)?(\S+)\s+(?:\[[^\]]*\]\s*)?(?:-\s+)?(.*)$`)
	// docStart opens a helm-docs comment: "-- text", "-- (type) text" or "a.b -- text".
	docStart = regexp.MustCompile(`^(?:[\w.]+\s+)?--(?:\s+|$)(?:\([\w/]+\)\s*)?`)
	// notProse matches tool directives, rules drawn with punctuation, and YAML that is commented out.
	notProse = regexp.MustCompile(`^(@\w|\+\w+:|[-=#*~_ ]*$|yaml-language-server:|renovate:|- |[a-z"][\w./"-]*:(\s+\S+)?$)`)
)

// collectComments adds the descriptions in the values.yaml of a chart and of its subcharts, by path.
func collectComments(chart Chart, at values.Path, into map[string]string) {
	for _, sub := range chart.Subcharts {
		collectComments(sub, at.Child(sub.Name), into)
	}
	maps.Copy(into, readComments(chart.ValuesText, at))
}

// readComments finds each key with the YAML parser, but its comment in the text: the parser also hands a
// key the commented-out example of the key before it.
func readComments(text []byte, at values.Path) map[string]string {
	r := commentReader{lines: strings.Split(string(text), "\n"), found: map[string]string{}}
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var doc yaml.Node
		if decoder.Decode(&doc) != nil || len(doc.Content) == 0 {
			break
		}
		r.walk(doc.Content[0], at)
	}
	for _, line := range r.lines {
		if match := paramLine.FindStringSubmatch(line); match != nil {
			r.found[at.Child(strings.Split(match[1], ".")...).String()] = strings.TrimSpace(match[2])
		}
	}
	return r.found
}

type commentReader struct {
	lines []string
	found map[string]string
}

func (r commentReader) walk(node *yaml.Node, at values.Path) {
	if node.Kind != yaml.MappingNode || node.Style == yaml.FlowStyle || len(at) >= maxValuesDepth {
		return
	}
	for pair := range slices.Chunk(node.Content, 2) {
		key, value := pair[0], pair[1]
		beside, _, _ := strings.Cut(cmp.Or(key.LineComment, value.LineComment), "@schema")
		if text := cmp.Or(prose(r.above(key)), prose([]string{strings.TrimRight(beside, " #")})); text != "" {
			r.found[at.Child(key.Value).String()] = text
		}
		r.walk(value, at.Child(key.Value))
	}
}

// above returns the comment lines that stand directly over a key, at its indentation.
func (r commentReader) above(key *yaml.Node) []string {
	end := min(max(key.Line-1, 0), len(r.lines))
	start := end
	for start > 0 && strings.HasPrefix(r.lines[start-1], strings.Repeat(" ", key.Column-1)+"#") {
		start--
	}
	return r.lines[start:end]
}

// prose joins the lines of a comment that are meant for people.
func prose(comment []string) string {
	var kept []string
	inSchema := false
	for _, line := range comment {
		line = strings.TrimLeft(strings.TrimSpace(line), "#")
		indented := strings.HasPrefix(line, "   ")
		line = strings.TrimSpace(line)
		switch {
		case line == "@schema":
			inSchema = !inSchema
		case inSchema:
		case docStart.MatchString(line):
			kept = []string{docStart.ReplaceAllString(line, "")}
		case !indented && !notProse.MatchString(line):
			kept = append(kept, line)
		}
	}
	return strings.TrimSpace(strings.Join(kept, " "))
}
