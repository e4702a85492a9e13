package form

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	yamlv3 "go.yaml.in/yaml/v3"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/chandler-io/chandler/internal/kube/manifest"
	"github.com/chandler-io/chandler/internal/values"
)

// Limits on what users type.
const (
	MaxBytes = 1 << 20
	MaxDepth = 100
	// maxGrowth is how many times larger its aliases may make a YAML text.
	maxGrowth = 32
)

// inline spells a value on one line, a string without quotes.
func inline(value any) string {
	if text, ok := value.(string); ok {
		return text
	}
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it came from JSON
	return strings.TrimSpace(out.String())
}

// ToYAML spells a value that came from JSON.
func ToYAML(value any) string {
	text, err := yaml.Marshal(value)
	if err != nil { // YAML refuses some control characters that JSON can escape
		text, _ = json.MarshalIndent(value, "", "  ")
	}
	return string(text)
}

func content(f *Field) string {
	switch {
	case f.value == nil:
		return ""
	case f.Widget != YAML:
		return inline(f.value)
	}
	text := ToYAML(f.value)
	if strings.Count(text, "\n") == 1 {
		return strings.TrimSuffix(text, "\n")
	}
	return text // the last line end of a block scalar is part of its value
}

func placeholder(f *Field, fallback any) string {
	const longest = 200
	if f.set && f.value == nil {
		return "null"
	}
	if fallback == nil {
		return ""
	}
	if f.value == "" && f.Widget != Choice {
		return `""`
	}
	text := []rune(inline(fallback))
	if len(text) > longest {
		return string(text[:longest]) + "…"
	}
	if f.Nested() && len(text) == len("[]") {
		return ""
	}
	return string(text)
}

func allowed(s *Schema) []any {
	if len(enum(s)) == 0 {
		return []any{true, false}
	}
	var all []any
	for _, raw := range enum(s) {
		all = append(all, decode(&raw))
	}
	return all
}

// option spells a choice. The empty text stands for no choice, so the empty string gets quotes.
func option(value any) string {
	if value == "" {
		return `""`
	}
	return inline(value)
}

// choices returns the options of a field, and the selected one. A stored value is always among them.
func choices(f *Field) (options []string, selected string) {
	for _, value := range allowed(f.schema) {
		options = append(options, option(value))
	}
	if f.value == nil || (f.value == "" && !slices.Contains(options, option(""))) {
		return options, ""
	}
	selected = option(f.value)
	if !slices.Contains(options, selected) {
		options = append(options, selected)
	}
	return options, selected
}

// parse reads what was typed into a field. Text of the wrong type stays text, for the API server to refuse.
func parse(f *Field, text string) (any, error) {
	switch {
	case f.Widget == YAML:
		return ParseYAML(text)
	case f.Widget == Choice:
		for _, value := range allowed(f.schema) {
			if option(value) == text {
				return value, nil
			}
		}
	case f.schema.Type == "integer" || f.schema.Type == "number" || f.schema.XIntOrString:
		text = strings.TrimSpace(text)
		var value any
		if utiljson.Unmarshal([]byte(text), &value) == nil {
			_, whole := value.(int64)
			_, fraction := value.(float64)
			if whole || (fraction && f.schema.Type == "number") {
				return value, nil
			}
		}
	}
	return text, nil
}

var browserText = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\x00", "\uFFFD")

// normal removes the differences that a trip through a browser makes.
func normal(text string) string { return strings.ToValidUTF8(browserText.Replace(text), "\uFFFD") }

// ParseYAML reads one YAML or JSON value.
func ParseYAML(text string) (any, error) {
	if len(text) > MaxBytes {
		return nil, fmt.Errorf("YAML: larger than the limit of %d MiB", MaxBytes>>20)
	}
	clean, err := manifest.Text("YAML", strings.NewReader(text))
	if err == nil && !json.Valid(clean) {
		err = checkAliases(clean)
	}
	if err != nil {
		return nil, err
	}
	docs, err := manifest.Split("YAML", bytes.NewReader(clean))
	switch {
	case err != nil || len(docs) == 0:
		return nil, err
	case len(docs) > 1:
		return nil, fmt.Errorf("YAML: holds %d documents, and only one fits here", len(docs))
	}
	return ParseJSON(docs[0].JSON)
}

// ParseJSON reads a value within the limits of size and nesting. Whole numbers stay exact.
func ParseJSON(raw []byte) (value any, err error) {
	if len(raw) > MaxBytes {
		return nil, fmt.Errorf("larger than the limit of %d MiB", MaxBytes>>20)
	}
	if err := utiljson.Unmarshal(raw, &value); err != nil {
		return nil, err
	}
	if deeperThan(value, MaxDepth) {
		return nil, fmt.Errorf("nested deeper than the limit of %d levels", MaxDepth)
	}
	return value, nil
}

func deeperThan(value any, depth int) bool {
	switch value := value.(type) {
	case values.Tree:
		for _, child := range value {
			if deeperThan(child, depth-1) {
				return true
			}
		}
	case []any:
		return depth < 0 || slices.ContainsFunc(value, func(item any) bool { return deeperThan(item, depth-1) })
	}
	return depth < 0
}

// checkAliases measures a text before it is expanded. The decoder counts nodes, but not their bytes.
func checkAliases(text []byte) error {
	budget := maxGrowth*len(text) + 1024
	var spend func(node *yamlv3.Node, depth int) bool
	spend = func(node *yamlv3.Node, depth int) bool {
		budget -= 1 + len(node.Value)
		if budget < 0 || depth > 3*MaxDepth {
			return false
		}
		if node.Alias != nil {
			return spend(node.Alias, depth+1)
		}
		return !slices.ContainsFunc(node.Content, func(child *yamlv3.Node) bool { return !spend(child, depth+1) })
	}
	for decoder := yamlv3.NewDecoder(bytes.NewReader(text)); ; {
		var node yamlv3.Node
		if err := decoder.Decode(&node); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("YAML: %s", strings.TrimPrefix(err.Error(), "yaml: "))
		}
		if !spend(&node, 0) {
			return fmt.Errorf("YAML: nests deeper than %d levels, or its aliases make it over %d times larger", MaxDepth, maxGrowth)
		}
	}
}
