package schema

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

const (
	// schemaURL is where Helm takes a chart's schema to be.
	schemaURL = "file:///values.schema.json"
	// unreadPrefix starts the address given to a reference that is not followed.
	unreadPrefix = "urn:chandler:unread:"

	maxDocumentDepth   = 200
	maxDocumentObjects = 30_000
	maxFetches         = 100
)

// errUnusable marks a schema that is JSON, but that cannot be compiled.
var errUnusable = errors.New("cannot be used")

// compile reads a chart's schema with the library that Helm uses, so that drafts and references mean the
// same to both. It opens no file, and reaches the network only through fetch.
func compile(text []byte, fetch func(string) ([]byte, error)) (schema *jsonschema.Schema, err error) {
	loader := &refLoader{fetch: fetch}
	doc, err := loader.parse(schemaURL, text)
	if err != nil {
		return nil, err
	}
	defer func() {
		if cause := recover(); cause != nil { // Helm guards against the library in the same way
			schema, err = nil, fmt.Errorf("%w: %v", errUnusable, cause)
		}
	}()
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(loader)
	compiler.UseRegexpEngine(lenientRegexp)
	if err = compiler.AddResource(schemaURL, doc); err == nil {
		schema, err = compiler.Compile(schemaURL)
	}
	if loader.failure != nil {
		return nil, loader.failure
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %s", errUnusable, firstFault(err))
	}
	return schema, nil
}

// firstFault picks one fault of a schema, and always the same: the library lists them in no fixed order.
func firstFault(err error) string {
	var invalid *jsonschema.SchemaValidationError
	var cause *jsonschema.ValidationError
	if !errors.As(err, &invalid) || !errors.As(invalid.Err, &cause) {
		return strings.ReplaceAll(err.Error(), schemaURL, "")
	}
	return "it is not valid JSON Schema at " + firstLocation(cause)
}

func firstLocation(err *jsonschema.ValidationError) string {
	first := "/" + strings.Join(err.InstanceLocation, "/")
	for i, cause := range err.Causes {
		if location := firstLocation(cause); i == 0 || location < first {
			first = location
		}
	}
	return first
}

// foreignRegexp is a pattern that Go cannot compile, such as one with a lookahead.
type foreignRegexp string

func (r foreignRegexp) String() string          { return string(r) }
func (r foreignRegexp) MatchString(string) bool { return true }

func lenientRegexp(pattern string) (jsonschema.Regexp, error) {
	if compiled, err := regexp.Compile(pattern); err == nil {
		return compiled, nil
	}
	return foreignRegexp(pattern), nil
}

// refLoader supplies the documents that a schema refers to.
type refLoader struct {
	fetch   func(string) ([]byte, error)
	fetches int
	failure error
}

func (l *refLoader) fetchable(address string) bool {
	return l.fetch != nil && (strings.HasPrefix(address, "https://") || strings.HasPrefix(address, "http://"))
}

// Load implements jsonschema.URLLoader.
func (l *refLoader) Load(address string) (any, error) {
	if !l.fetchable(address) {
		return map[string]any{}, nil
	}
	if l.fetches++; l.fetches > maxFetches {
		l.failure = fmt.Errorf("refers to more than %d documents", maxFetches)
		return nil, l.failure
	}
	var doc any
	text, err := l.fetch(address)
	if err == nil {
		doc, err = l.parse(address, text)
	}
	if err != nil {
		l.failure = fmt.Errorf("$ref %s: %w", address, err)
	}
	return doc, l.failure
}

// parse decodes a document, and points each reference that will not be followed at an empty schema.
func (l *refLoader) parse(address string, text []byte) (any, error) {
	doc, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err != nil {
		// Only a check of the whole text gives an offset from its start.
		if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(json.RawMessage))); ok {
			err = fmt.Errorf("line %d: %w", 1+bytes.Count(text[:syntax.Offset], []byte("\n")), syntax)
		}
		return nil, fmt.Errorf("not JSON: %w", err)
	}
	base, err := url.Parse(address)
	if err != nil {
		return nil, err
	}
	scan := refScan{embedded: map[string]bool{address: true}}
	scan.walk(doc, base, 0)
	if scan.tooDeep || scan.objects > maxDocumentObjects {
		return nil, fmt.Errorf("%w: it is past the limits of %d levels and %d objects", errUnusable, maxDocumentDepth, maxDocumentObjects)
	}
	for _, ref := range scan.refs {
		if !scan.embedded[ref.document] && !l.fetchable(ref.document) {
			ref.holder["$ref"] = unreadPrefix + url.QueryEscape(strings.TrimPrefix(ref.document, "file:///"))
		}
	}
	return doc, nil
}

// unreadTarget returns the document that s stands in for, if it is a stand-in.
func unreadTarget(s *jsonschema.Schema) (string, bool) {
	escaped, found := strings.CutPrefix(strings.TrimSuffix(s.Location, "#"), unreadPrefix)
	if !found {
		return "", false
	}
	target, _ := url.QueryUnescape(escaped)
	return target, true
}

// refScan collects a document's references to other documents, and the documents that it embeds.
type refScan struct {
	embedded map[string]bool
	refs     []reference
	objects  int
	tooDeep  bool
}

type reference struct {
	holder   map[string]any
	document string
}

func (s *refScan) walk(v any, base *url.URL, depth int) {
	if depth > maxDocumentDepth {
		s.tooDeep = true
		return
	}
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			s.walk(item, base, depth+1)
		}
	case map[string]any:
		s.objects++
		if id := documentOf(base, v["$id"]); id != nil {
			base, s.embedded[id.String()] = id, true
		}
		if target := documentOf(base, v["$ref"]); target != nil {
			s.refs = append(s.refs, reference{holder: v, document: target.String()})
		}
		for _, inner := range v {
			s.walk(inner, base, depth+1)
		}
	}
}

// documentOf resolves the part of an address before its fragment. It returns nil if there is none.
func documentOf(base *url.URL, address any) *url.URL {
	text, _ := address.(string)
	if text, _, _ = strings.Cut(text, "#"); text == "" {
		return nil
	}
	resolved, err := base.Parse(text)
	if err != nil {
		return nil
	}
	return resolved
}
