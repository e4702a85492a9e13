// Package quantity reads amounts as people write them, such as "20 GB" or "0,5 cores", and spells them as Kubernetes
// does. It refuses what could mean two things.
package quantity

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/shopspring/decimal"
)

// Dimension is what a quantity measures.
type Dimension string

// The dimensions.
const (
	Cores Dimension = "cores"
	Bytes Dimension = "bytes"
)

// Amount is a number in one of Kubernetes' units.
type Amount struct {
	number decimal.Decimal
	unit   unit
}

// String spells the amount for Kubernetes, in the unit that it was written in.
func (a Amount) String() string { return a.number.String() + a.unit.suffix }

// Value is the number of cores or bytes.
func (a Amount) Value() decimal.Decimal { return a.number.Mul(a.unit.size) }

// unit is a suffix of Kubernetes, and how many cores or bytes it stands for.
type unit struct {
	suffix string
	size   decimal.Decimal
}

var (
	one   = unit{"", decimal.New(1, 0)}
	milli = unit{"m", decimal.New(1, -3)}

	coreUnits = map[string]unit{
		"": one, "core": one, "cores": one, "cpu": one, "cpus": one, "vcpu": one, "vcpus": one,
		"m": milli, "mcpu": milli, "millicpu": milli, "millicore": milli, "millicores": milli,
	}
	// multiples are by their first letter, in lower case.
	multiples = map[string]struct{ decimal, binary unit }{
		"k": {unit{"k", decimal.New(1, 3)}, unit{"Ki", decimal.New(1<<10, 0)}},
		"m": {unit{"M", decimal.New(1, 6)}, unit{"Mi", decimal.New(1<<20, 0)}},
		"g": {unit{"G", decimal.New(1, 9)}, unit{"Gi", decimal.New(1<<30, 0)}},
		"t": {unit{"T", decimal.New(1, 12)}, unit{"Ti", decimal.New(1<<40, 0)}},
		"p": {unit{"P", decimal.New(1, 15)}, unit{"Pi", decimal.New(1<<50, 0)}},
	}
	largest = decimal.New(1<<60, 0)

	written  = regexp.MustCompile(`^([0-9]{1,19}(?:[.,][0-9]{1,9})?|[.,][0-9]{1,9})[\s\p{Zs}]*([A-Za-z]*)$`)
	byteUnit = regexp.MustCompile(`^(?:([kmgtp])(i?)b?|(kilo|mega|giga|tera|peta)bytes?|(kibi|mebi|gibi|tebi|pebi)bytes?)$`)
	// thousands matches a number whose separator may as well group its digits, as in 1,024 and 1.500.
	thousands = regexp.MustCompile(`^[1-9][0-9]{0,2}(?:,[0-9]{3}|\.[0-9]{2}0)$`)

	errNoCores = errors.New("must be a number of cores, such as 2, 0.5 or 500m")
	errNoSize  = errors.New("must be a size, such as 512 MiB or 20 GB")
)

// Parse reads an amount. Its errors are for the person who wrote it.
func Parse(dimension Dimension, text string) (Amount, error) {
	read, malformed := cores, errNoCores
	if dimension == Bytes {
		read, malformed = size, errNoSize
	}
	match := written.FindStringSubmatch(strings.TrimSpace(text))
	if match == nil {
		return Amount{}, malformed
	}
	digits := match[1]
	number := decimal.RequireFromString("0" + strings.Replace(digits, ",", ".", 1))
	if thousands.MatchString(digits) {
		return Amount{}, fmt.Errorf("%s could be %s or %s; write the one that you mean", digits, number.Shift(3), number)
	}
	amount, err := read(number, match[2])
	if err == nil && amount.Value().GreaterThan(largest) {
		return Amount{}, errors.New("is too large")
	}
	return amount, err
}

func cores(number decimal.Decimal, word string) (Amount, error) {
	unit, known := coreUnits[strings.ToLower(word)]
	if !known || word == "M" { // to Kubernetes, that is a million cores
		return Amount{}, errNoCores
	}
	amount := Amount{number, unit}
	if !amount.Value().Shift(3).IsInteger() {
		return Amount{}, errors.New("cannot be finer than 1m, a thousandth of a core")
	}
	return amount, nil
}

func size(number decimal.Decimal, word string) (Amount, error) {
	unit, err := sizeUnit(number, word)
	if err != nil {
		return Amount{}, err
	}
	amount := Amount{number, unit}
	// A binary unit is let through, since 1.1Gi is no whole number of bytes either.
	if value := amount.Value(); !value.IsInteger() && (!strings.HasSuffix(unit.suffix, "i") || value.LessThan(one.size)) {
		return Amount{}, errors.New("must be a whole number of bytes")
	}
	return amount, nil
}

func sizeUnit(number decimal.Decimal, word string) (unit, error) {
	lower := strings.ToLower(word)
	match := byteUnit.FindStringSubmatch(lower)
	switch {
	case word == "" && number.IsZero(), lower == "b", lower == "byte", lower == "bytes":
		return one, nil
	case word == "":
		return unit{}, fmt.Errorf("needs a unit, as in %s MiB or %[1]s GiB", number)
	case match == nil:
		return unit{}, errNoSize
	case word == "m":
		return unit{}, fmt.Errorf("to Kubernetes, m is a thousandth of a byte; write %s MiB or %[1]s MB", number)
	}
	multiple := multiples[lower[:1]]
	switch {
	case match[2] != "" || match[4] != "":
		return multiple.binary, nil
	case len(word) == 1 && word != multiple.decimal.suffix: // Docker and Java take such a letter for the binary unit
		return unit{}, fmt.Errorf("could be %s %sB or %[1]s %[3]sB; write the one that you mean", number, multiple.binary.suffix, multiple.decimal.suffix)
	}
	return multiple.decimal, nil
}
