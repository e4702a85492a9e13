package form

import (
	"errors"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/chandler-io/chandler/internal/console/form/quantity"
)

// Reading is a quantity as the user wrote it, and as it is stored.
type Reading struct{ Label, Typed, Stored string }

var (
	errNotWhole  = errors.New("must be a whole number, in digits")
	errNotNumber = errors.New("must be a number, such as 2 or 0.5")

	// resourceName matches the names of the fields that hold a quantity by Kubernetes' convention.
	resourceName = regexp.MustCompile(`/(?:resources|requests|limits|quota)/(cpu|memory|storage|ephemeral-storage)$`)
	startsNumber = regexp.MustCompile(`^\s*[0-9.,]`)
)

// parse reads what was typed into a field that will have the name at. Its errors are for the user.
func (s *Submission) parse(f *Field, at string, as Type, text string) (any, error) {
	switch {
	case f.Widget == YAML:
		return ParseYAML(text)
	case f.Widget == Choice:
		return chosen(f.schema, text), nil
	case isQuantity(f.schema, at, as, text):
		return s.parseQuantity(f, at, as, strings.TrimSpace(text))
	case as != "":
		return parseAs(as, text)
	}
	return parseDeclared(f.schema, text)
}

func parseDeclared(s *Schema, text string) (any, error) {
	trimmed := strings.TrimSpace(text)
	number, isNumber := parseNumber(trimmed)
	_, isWhole := number.(int64)
	switch {
	case s.Type == "integer" && !isWhole:
		return nil, errNotWhole
	case s.Type == "number" && !isNumber:
		return nil, errNotNumber
	case s.Type == "integer", s.Type == "number", s.XIntOrString && isWhole:
		return number, nil
	case s.XIntOrString || spacesAreStray(s, text):
		return trimmed, nil
	}
	return text, nil
}

// parseNumber returns an int64 or a float64.
func parseNumber(text string) (number any, ok bool) {
	if utiljson.Unmarshal([]byte(text), &number) != nil {
		return nil, false
	}
	switch number.(type) {
	case int64, float64:
		return number, true
	}
	return nil, false
}

// spacesAreStray tells whether to drop the spaces around a line. Free text keeps them, since it may be a password.
func spacesAreStray(s *Schema, text string) bool {
	switch {
	case s.Format == "password" || strings.Contains(strings.TrimSpace(text), "\n"):
		return false
	case s.Pattern != "":
		return !matches(s.Pattern, text)
	}
	return s.Format != "" || len(s.XValidations) > 0
}

func matches(pattern, text string) bool {
	matched, _ := regexp.MatchString(pattern, text) // the API server has compiled it
	return matched
}

// dimensionOf returns what the field of this name measures, or nothing if it is no quantity.
func dimensionOf(s *Schema, name string) quantity.Dimension {
	conventional := resourceName.FindStringSubmatch(name)
	switch {
	case s.Format == CoresFormat, conventional != nil && conventional[1] == "cpu":
		return quantity.Cores
	case s.Type == "integer" || s.Type == "number": // it has a unit of its own
		return ""
	case s.Format == BytesFormat, conventional != nil:
		return quantity.Bytes
	}
	return ""
}

// isQuantity lets a word or a template through where only a field's name suggests a quantity.
func isQuantity(s *Schema, name string, as Type, text string) bool {
	declared := s.Format == CoresFormat || s.Format == BytesFormat
	return dimensionOf(s, name) != "" && as != AsYAML && (declared || startsNumber.MatchString(text))
}

func (s *Submission) parseQuantity(f *Field, at string, as Type, text string) (any, error) {
	dimension := dimensionOf(f.schema, at)
	amount, err := quantity.Parse(dimension, text)
	if err != nil {
		return nil, err
	}
	var value any = spellFor(f.schema, amount)
	wholeCores := dimension == quantity.Cores && amount.Value().IsInteger()
	switch {
	case wholeCores && (f.schema.Type == "integer" || f.schema.Type == "number" || f.schema.XIntOrString || as == AsNumber):
		value = amount.Value().IntPart()
	case f.schema.Type == "integer":
		return nil, errors.New("must be a whole number of cores")
	case f.schema.Type == "number":
		value = amount.Value().InexactFloat64()
	}
	if stored := inline(value); stored != text {
		s.Readings = append(s.Readings, Reading{Label: f.trail(), Typed: text, Stored: stored})
	}
	return value, nil
}

// spellFor keeps the user's unit, unless the schema's pattern takes only Kubernetes' own spelling, as 1536Mi for 1.5Gi.
func spellFor(s *Schema, amount quantity.Amount) string {
	written := amount.String()
	if canonical := new(resource.MustParse(written)).String(); !matches(s.Pattern, written) && matches(s.Pattern, canonical) {
		return canonical
	}
	return written
}
