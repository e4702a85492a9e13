package reserves

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/chandler-io/chandler/internal/definition/speccel"
)

// A result above these is taken for a mistake.
const (
	maxCount = 1_000_000
	maxCores = 1_000_000
	maxBytes = 1 << 60

	maxQuantityLength = 64
	maxClassLength    = 253
)

// longExponent matches a quantity such as 1e-999999999, which takes minutes to parse.
var longExponent = regexp.MustCompile(`[eE][-+]?[0-9]{3}`)

func toCount(value any) (int64, error) {
	switch n := value.(type) {
	case int64:
		return n, checkRange(float64(n), maxCount)
	case uint64:
		return int64(n), checkRange(float64(n), maxCount)
	}
	return 0, errors.New("does not give " + speccel.WholeNumber.Name)
}

func toCores(value any) (resource.Quantity, error) { return toQuantity(value, maxCores) }

// Bytes reads a size as an expression may give it: a number, or a quantity such as 10Gi. An empty string is zero.
func Bytes(value any) (resource.Quantity, error) { return toQuantity(value, maxBytes) }

func toQuantity(value any, limit float64) (q resource.Quantity, err error) {
	switch v := value.(type) {
	case *resource.Quantity:
		q = v.DeepCopy()
	case string:
		q, err = parseQuantity(v)
	case int64, uint64:
		q, err = parseQuantity(fmt.Sprint(v))
	case float64:
		q, err = parseQuantity(strconv.FormatFloat(v, 'f', 3, 64))
	default:
		err = errors.New("does not give " + speccel.Quantity.Name)
	}
	if err != nil {
		return resource.Quantity{}, err
	}
	return q, checkRange(q.AsApproximateFloat64(), limit)
}

func parseQuantity(text string) (resource.Quantity, error) {
	if text == "" {
		return resource.Quantity{}, nil
	}
	if len(text) <= maxQuantityLength && !longExponent.MatchString(text) {
		if q, err := resource.ParseQuantity(text); err == nil {
			return q, nil
		}
	}
	return resource.Quantity{}, fmt.Errorf("gives %.64q, which is not a quantity such as 500m or 10Gi", text)
}

func checkRange(n, limit float64) error {
	switch {
	case n >= 0 && n <= limit:
		return nil
	case n < 0:
		return fmt.Errorf("gives %g, which is negative", n)
	}
	return fmt.Errorf("gives %g, which is over the limit of %g", n, limit)
}

func toText(value any) (string, error) {
	name, ok := value.(string)
	switch {
	case !ok:
		return "", errors.New("does not give " + speccel.Text.Name)
	case len(name) > maxClassLength:
		return "", fmt.Errorf("gives a name of more than %d bytes", maxClassLength)
	}
	return name, nil
}
