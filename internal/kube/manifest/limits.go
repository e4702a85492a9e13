package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"go.yaml.in/yaml/v3"
)

// MaxAliasGrowth is how many bytes YAML aliases may stand for, in all that one Aliases checks.
const MaxAliasGrowth = 4 << 20

// ErrAliases is the error for YAML that is past MaxAliasGrowth.
var ErrAliases = fmt.Errorf("aliases (*name) expand to more than the limit of %d MiB", MaxAliasGrowth>>20)

// Aliases measures YAML before it is decoded. The YAML library limits how many values aliases may repeat, but
// not how long they are. The zero value is ready to use.
type Aliases struct {
	growth int
	// sizes holds the expanded size of each node that has an anchor.
	sizes map[*yaml.Node]int
}

// Check counts the aliases in all documents of a text. It returns ErrAliases once they and those of earlier
// texts pass the limit, or a syntax error if they cannot be counted.
func (a *Aliases) Check(text []byte) error {
	if !bytes.ContainsRune(text, '&') || !bytes.ContainsRune(text, '*') {
		return nil
	}
	a.sizes = map[*yaml.Node]int{}
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); a.growth <= MaxAliasGrowth; {
		var doc yaml.Node
		if err := decoder.Decode(&doc); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		a.measure(&doc)
	}
	return ErrAliases
}

// measure returns about how large a node is as JSON. It stops at the limit, so no sum overflows.
func (a *Aliases) measure(node *yaml.Node) int {
	if a.growth > MaxAliasGrowth {
		return 0
	}
	if node.Kind == yaml.AliasNode {
		// An alias within its own anchor has no size yet. The decoder refuses it.
		a.growth += a.sizes[node.Alias]
		return a.sizes[node.Alias]
	}
	size := len(node.Value) + len(`"",`)
	for _, child := range node.Content {
		size += a.measure(child)
	}
	if node.Anchor != "" {
		a.sizes[node] = size
	}
	return size
}

// MaxNesting is how deep the objects and lists of a document may nest. Decoding a CRD's schema takes time in
// proportion to its size times its depth.
const MaxNesting = 256

// CheckNesting refuses JSON that nests deeper than MaxNesting. It checks no other syntax.
func CheckNesting(text []byte) error {
	depth, inString := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			inString = !inString
		case inString && c == '\\':
			i++
		case inString:
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			depth--
		}
		if depth > MaxNesting {
			return fmt.Errorf("objects and lists nest deeper than the limit of %d levels", MaxNesting)
		}
	}
	return nil
}
