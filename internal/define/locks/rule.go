package locks

import (
	"fmt"
	"strings"

	"github.com/chandler-io/chandler/internal/define/expr"
	"github.com/chandler-io/chandler/internal/define/schema"
)

// The spec after and before an edit. As dyn, they show values that have no type too.
const (
	edited   = "dyn(self)"
	original = "dyn(oldSelf)"
)

// maxLiteral is the longest default that a rule spells out.
const maxLiteral = 100

// Rule returns the rule that enforces a lock and the values that it reads, or false if CEL cannot state it.
func (l Lock) Rule() (schema.Rule, []schema.Read, bool) {
	rule := schema.Rule{Path: l.Path, Message: "can only grow, because " + l.Why, Remark: "It can only grow"}
	read := schema.Read{Path: l.Path}
	switch {
	case l.Freedom == Unordered || !expr.CanSelect(l.Path):
		return rule, nil, false
	case l.Freedom == GrowsAsQuantity:
		read.As, rule.Rule = schema.AsQuantity, l.growsAsQuantity()
	case l.Freedom == GrowsAsNumber:
		number := func(root string) string { return "double(" + expr.SelectOr(root, l.Path, l.defaultNumber()) + ")" }
		read.As, rule.Rule = schema.AsNumber, number(edited)+" >= "+number(original)
	default:
		rule.Rule, rule.Remark = l.unchanged(), "It cannot change after the order"
		rule.Message = "cannot be changed, set or removed after the order, because " + l.Why
	}
	reads := []schema.Read{read}
	var conditions []string
	for _, gate := range l.While {
		if gateRead, ok := gate.Read(); ok {
			reads, conditions = append(reads, gateRead), append(conditions, gate.CEL(original), gate.CEL(edited))
		}
	}
	if len(conditions) > 0 {
		rule.Remark += ", while what it describes is switched on"
		rule.Rule = fmt.Sprintf("!(%s) || %s", strings.Join(conditions, " && "), rule.Rule)
	}
	return rule, reads, true
}

// unchanged compares in lists of one. Kubernetes would take the values for megabytes long, and refuse the rule as
// too costly.
func (l Lock) unchanged() string {
	value := func(root string) string { return expr.Select(root, l.Path) }
	switch l.Default.(type) {
	case bool, string, float64:
		// Spelling out the default changes nothing. CEL can tell so only if the value has a type.
		if (l.Schema.Type != "" || l.Schema.XIntOrString) && len(expr.Literal(l.Default)) <= maxLiteral {
			value = func(root string) string { return expr.SelectOr(root, l.Path, expr.Literal(l.Default)) }
		}
	}
	return fmt.Sprintf("[%s] == [%s]", value(edited), value(original))
}

// growsAsQuantity selects with has and not with optionals, since Kubernetes needs the value's type to bound the cost.
// What is no quantity never made a volume, so it may be left.
func (l Lock) growsAsQuantity() string {
	size := func(root string) string {
		var present []string
		selection := root
		for i := range l.Path {
			selection = strings.ReplaceAll(expr.Select(root, l.Path[:i+1]), "?", "")
			present = append(present, "has("+selection+")")
		}
		return fmt.Sprintf("(%s ? %s : %s)", strings.Join(present, " && "), selection, expr.Literal(l.size))
	}
	return fmt.Sprintf("!isQuantity(%[2]s) || isQuantity(%[1]s) && !quantity(%[1]s).isLessThan(quantity(%[2]s))", size("self"), size("oldSelf"))
}

func (l Lock) defaultNumber() string {
	if l.Default == nil {
		return "0"
	}
	return expr.Literal(l.Default)
}
