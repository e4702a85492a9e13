package holds

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/chandler-io/chandler/internal/define/expr"
)

// terms are the requests of some containers, as CEL. The constant ones are worked out here, to keep the result readable.
type terms struct {
	variable []string
	// sum and most are those of the constant ones.
	sum, most resource.Quantity
}

func (t *terms) add(term string) {
	constant, err := resource.ParseQuantity(strings.Trim(term, "'"))
	if err != nil {
		t.variable = append(t.variable, term)
		return
	}
	t.sum.Add(constant)
	if constant.Cmp(t.most) > 0 {
		t.most = constant
	}
}

// greatest spells the sum of the running containers' requests, or that of one starting container if it is more.
func greatest(running, starting terms) string {
	summed := slices.Clone(running.variable)
	if !running.sum.IsZero() || len(summed) == 0 {
		summed = append(summed, expr.Literal(running.sum.String()))
	}
	var rivals []string
	for _, term := range starting.variable {
		if !slices.Contains(summed, term) && !slices.Contains(rivals, asQuantity(term)) {
			rivals = append(rivals, asQuantity(term))
		}
	}
	if starting.most.Cmp(running.sum) > 0 {
		rivals = append(rivals, asQuantity(expr.Literal(starting.most.String())))
	}
	if len(summed) == 1 && len(rivals) == 0 {
		return summed[0]
	}
	sum := asQuantity(summed[0])
	for _, term := range summed[1:] {
		sum += ".add(" + asQuantity(term) + ")"
	}
	if len(rivals) == 0 {
		return sum
	}
	return "[" + sum + ", " + strings.Join(rivals, ", ") + "].sortBy(q, -q.asApproximateFloat())[0]"
}

func asQuantity(term string) string {
	if strings.HasPrefix(term, "'") {
		return "quantity(" + term + ")"
	}
	return "quantity(string(" + term + "))"
}
