package schema

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/chandler-io/chandler/internal/values"
)

// Reading is the type that an expression needs a value to have.
type Reading int

// The readings. AsItIs only compares the value with another.
const (
	AsItIs Reading = iota
	AsBoolean
	AsInteger
	AsNumber
	AsText
	AsQuantity
)

// Read is a value that a CEL expression reads. CEL sees only what the schema declares, so it is declared, with a
// type if it had none.
type Read struct {
	Path values.Path
	As   Reading
}

// Rule limits how a value may change. It stands at the top of the schema, since one on the value itself would not
// run when the value is set or removed.
type Rule struct {
	Path values.Path
	// Rule is CEL. Message is for whoever breaks it, and Remark for the value's description.
	Rule, Message, Remark string
}

var readingTypes = map[Reading]types{AsBoolean: tBoolean, AsInteger: tInteger, AsNumber: tNumber, AsText: tString, AsQuantity: tInteger | tString}

// declareRead makes a value visible to CEL. To CEL null is the same as absent, while to Helm it deletes the default.
// So wherever there is a default on the way, null is dropped.
func (s *shape) declareRead(read Read) *shape {
	for _, key := range read.Path {
		s.types, s.guard = s.types&tNull|tObject, true
		s = s.field(key)
		s.dropsNull = true
	}
	wanted := readingTypes[read.As]
	if s.types.has(wanted) && (read.As != AsQuantity || s.types.has(tString)) {
		s.types &= wanted | tNull
	}
	return s
}

// addGuards applies Options.Reads and the remarks of Options.Rules. It returns the values that need the quantity mark.
func (b *builder) addGuards(root *shape) (quantities []values.Path) {
	for _, read := range b.opts.Reads {
		if s := root.declareRead(read); read.As == AsQuantity && s.types&^tNull == tInteger|tString {
			quantities = append(quantities, read.Path)
		}
	}
	for _, rule := range b.opts.Rules {
		s := root.declareRead(Read{Path: rule.Path})
		s.remark = addSentence(s.remark, rule.Remark)
		root.rules = append(root.rules, apiextensionsv1.ValidationRule{
			Rule: rule.Rule, Message: rule.Message, FieldPath: fieldPath(rule.Path), Reason: new(apiextensionsv1.FieldValueForbidden),
		})
	}
	slices.SortFunc(quantities, slices.Compare)
	return slices.CompactFunc(quantities, slices.Equal)
}

var plainKey = regexp.MustCompile(`^\w+$`)

func fieldPath(path values.Path) (text string) {
	for _, key := range path {
		if plainKey.MatchString(key) {
			text += "." + key
		} else {
			text += "['" + key + "']"
		}
	}
	return text
}

const (
	quantityMark = "x-chandler-quantity"
	// markSize is what the mark adds to a schema as a quoted string.
	markSize = len(`,\"` + quantityMark + `\":true`)
)

// Document returns the schema for encoding as JSON, with the marks that Kubernetes' type has no field for.
func (r Result) Document() (any, error) {
	if len(r.Quantities) == 0 {
		return r.Schema, nil
	}
	text, err := json.Marshal(r.Schema)
	if err != nil {
		return nil, err
	}
	var document values.Tree
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&document); err != nil {
		return nil, err
	}
	for _, path := range r.Quantities {
		var at values.Path
		for _, key := range path {
			at = at.Child("properties", key)
		}
		values.Set(document, at.Child(quantityMark), true)
	}
	return document, nil
}
