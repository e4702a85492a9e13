package form

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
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
		err = checkYAML(clean)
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

// checkYAML measures a text before it is expanded, since the decoder counts nodes but not their bytes. It also refuses
// a value that would not be read as it was written.
func checkYAML(text []byte) error {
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
		if err := checkScalars(&node); err != nil {
			return err
		}
	}
}

var (
	// numberOrSwitch matches all that Kubernetes' YAML can take for a number or a boolean, but for true and false.
	numberOrSwitch = regexp.MustCompile(`^(?i:[-+.0-9][-+._0-9a-fox]*|y|yes|n|no|on|off)$`)
	plainInteger   = regexp.MustCompile(`^(?:0|-?[1-9][0-9]{0,17})$`)
)

// checkScalars refuses the likes of 1.10, 0123 and NO, which would turn into 1.1, 83 and false.
func checkScalars(node *yamlv3.Node) error {
	for _, child := range node.Content {
		if err := checkScalars(child); err != nil {
			return err
		}
	}
	written := node.Value
	if node.Kind != yamlv3.ScalarNode || node.Style != 0 || plainInteger.MatchString(written) || !numberOrSwitch.MatchString(written) {
		return nil
	}
	var value any
	raw, err := yaml.YAMLToJSON([]byte(written))
	if err != nil || utiljson.Unmarshal(raw, &value) != nil || value == nil {
		return nil // it is no value by itself, as a lone dash is not
	}
	if read := inline(value); read != written && shown(value) != written {
		return fmt.Errorf("YAML: line %d: %s would be read as %s. Write %q to keep it as text, or else %[3]s", node.Line, written, read, written)
	}
	return nil
}
