// Package manifest reads YAML and JSON files as people save them: with a byte-order mark, in UTF-16,
// with CRLF line ends, comments, anchors, and several or empty documents.
package manifest

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	kjson "sigs.k8s.io/json"
	"sigs.k8s.io/yaml"
)

// MaxSize is the largest input that is read, in bytes.
const MaxSize = 32 << 20

// maxExplained is how many unknown fields of a document an error names.
const maxExplained = 10

// Document is one document of a file that holds something.
type Document struct {
	metav1.TypeMeta
	// Source says where the document is, for messages.
	Source string
	// JSON is the document's content.
	JSON []byte

	origin origin
}

// Decode fills v. A field that v does not have is an error that names it.
func (d Document) Decode(v any) error {
	unknown, err := kjson.UnmarshalStrict(d.JSON, v)
	if err != nil {
		err = d.origin.explainField(err)
	}
	for _, each := range unknown[:min(len(unknown), maxExplained)] {
		err = errors.Join(err, d.origin.explainField(each))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", d.Source, err)
	}
	return nil
}

// ReadFile reads the documents of a file. The path "-" is standard input.
func ReadFile(path string) ([]Document, error) {
	if path == "-" {
		return Read("standard input", os.Stdin)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return Read(path, file)
}

// Read reads the documents of r, which errors call name. Each item of a v1 List counts as a document.
func Read(name string, r io.Reader) ([]Document, error) {
	whole, err := Split(name, r)
	var docs []Document
	for _, d := range whole {
		docs = appendDocument(docs, d)
	}
	return docs, err
}

// Split is Read for values that are not taken for Kubernetes objects: it leaves a List whole, and notes no kind.
func Split(name string, r io.Reader) ([]Document, error) {
	text, err := Text(name, r)
	if err != nil {
		return nil, err
	}
	var docs []Document
	var aliases Aliases
	reader := utilyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(text)))
	var place origin
	for n, rest := 1, text; ; n++ {
		source := name
		if n > 1 {
			source = fmt.Sprintf("%s (document %d)", name, n)
		}
		raw, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return docs, nil
		}
		if err == nil {
			place, rest = place.next(raw, rest)
			raw, err = place.read(&aliases)
		}
		if err == nil {
			err = CheckNesting(raw)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", source, err)
		}
		if string(raw) != "null" {
			docs = append(docs, Document{Source: source, JSON: raw, origin: place})
		}
	}
}

// Text returns the content of r as UTF-8 with LF line ends and no byte-order mark.
func Text(name string, r io.Reader) ([]byte, error) {
	raw, err := io.ReadAll(io.LimitReader(r, MaxSize+1))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if len(raw) > MaxSize {
		return nil, fmt.Errorf("%s: larger than the limit of %d MiB", name, MaxSize>>20)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), raw)
	if err != nil || !utf8.Valid(text) {
		return nil, fmt.Errorf("%s: not Unicode text; save it as UTF-8", name)
	}
	text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	text = bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
	// Files joined end to end bring their marks along.
	return bytes.ReplaceAll(text, []byte("\n\ufeff"), []byte("\n")), nil
}

func toJSON(raw []byte, aliases *Aliases) ([]byte, error) {
	if json.Valid(raw) { // JSON allows escapes and tabs that YAML does not
		return bytes.TrimSpace(raw), nil
	}
	if err := aliases.Check(raw); err != nil {
		return nil, err
	}
	// The strict reader refuses a repeated key, but also a key that overrides a merged anchor.
	if bytes.Contains(raw, []byte("<<:")) {
		return yaml.YAMLToJSON(raw)
	}
	return yaml.YAMLToJSONStrict(raw)
}

func appendDocument(docs []Document, d Document) []Document {
	if string(d.JSON) == "null" {
		return docs
	}
	var head struct {
		metav1.TypeMeta `json:",inline"`
		Items           []json.RawMessage `json:"items"`
	}
	// A document need not be a Kubernetes object; it then has no kind.
	_ = kjson.UnmarshalCaseSensitivePreserveInts(d.JSON, &head)
	if head.APIVersion != "v1" || head.Kind != "List" {
		d.TypeMeta = head.TypeMeta
		return append(docs, d)
	}
	for i, item := range head.Items {
		// Its number stands in for a line.
		docs = appendDocument(docs, Document{Source: fmt.Sprintf("%s (item %d)", d.Source, i+1), JSON: item})
	}
	return docs
}
