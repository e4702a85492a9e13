package vary

import (
	"math"

	"github.com/chandler-io/chandler/internal/define/expr"
	"github.com/chandler-io/chandler/internal/define/schema"
)

// Gate is the condition that a value has a setting, or with Not that it has another.
type Gate struct {
	Setting
	Not bool
}

// Read returns what the schema must declare for the gate's CEL, or false if CEL cannot test such a value.
func (g Gate) Read() (schema.Read, bool) {
	// The schema will have the value's type, which its default must be of.
	as := readingOf(g.To)
	return schema.Read{Path: g.Path, As: as}, as != schema.AsItIs && (g.Default == nil || readingOf(g.Default) == as) && expr.CanSelect(g.Path)
}

func readingOf(setting any) schema.Reading {
	switch setting := setting.(type) {
	case bool:
		return schema.AsBoolean
	case string:
		return schema.AsText
	case int64:
		return schema.AsInteger
	case float64:
		if setting == math.Trunc(setting) {
			return schema.AsInteger
		}
	}
	return schema.AsItIs
}

// CEL spells the gate as a condition on root, which is a spec.
func (g Gate) CEL(root string) string {
	preset := g.Default
	switch to := g.To.(type) {
	case bool:
		// Without a default, a gate was found by how its setting differs from none.
		if preset == nil {
			preset = !to
		}
		value := expr.SelectOr(root, g.Path, expr.Literal(preset == true))
		if to == g.Not {
			return "!" + value
		}
		return value
	case int64:
		if preset == nil {
			preset = to - 1
		}
	}
	operator := " == "
	if g.Not {
		operator = " != "
	}
	return expr.SelectOr(root, g.Path, expr.Literal(preset)) + operator + expr.Literal(g.To)
}

// Gates returns the conditions under which an application is like the scene's.
func (s *Scene) Gates() (gates []Gate) {
	for _, on := range s.Switches {
		gates = append(gates, Gate{Setting: on})
	}
	return gates
}

// Avoiding returns the condition that a spec does not make a trial's change: it has another choice, or where the trial
// stands for all settings, it has the default.
func (t Trial) Avoiding() Gate {
	if _, isText := t.To.(string); isText && !t.IsChoice {
		preset, _ := t.Default.(string)
		return Gate{Setting: Setting{t.Value, preset}}
	}
	return Gate{Setting: t.Setting, Not: true}
}
