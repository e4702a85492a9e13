package vary

import (
	"maps"
	"slices"
	"strings"
	"text/template/parse"

	helmchart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/chandler-io/chandler/internal/define/load"
	"github.com/chandler-io/chandler/internal/values"
)

// usage is a tree of the values that templates read. It finds those that values.yaml has only in a comment.
type usage struct {
	keys map[string]*usage
	// compared are the texts that templates compare the value with.
	compared []string
	// mayBeSwitch says that templates ask whether it is true, or a boolean.
	mayBeSwitch bool
}

func (u *usage) at(path values.Path) *usage {
	for _, key := range path {
		if u.keys == nil {
			u.keys = map[string]*usage{}
		}
		if u.keys[key] == nil {
			u.keys[key] = &usage{}
		}
		u = u.keys[key]
	}
	return u
}

// addChart records what a chart reads, given the usage of its own values.
func (u *usage) addChart(chart *helmchart.Chart) {
	for _, file := range chart.Templates {
		trees := map[string]*parse.Tree{}
		parser := parse.New(file.Name)
		parser.Mode = parse.SkipFuncCheck
		if _, err := parser.Parse(string(file.Data), "", "", trees); err != nil {
			continue // rendering reports it
		}
		for _, tree := range trees {
			scope{values: u, variables: map[string]*usage{}}.walk(tree.Root)
		}
	}
	for _, sub := range load.Subcharts(chart) {
		switch {
		case sub.Chart == nil:
		case sub.Chart.Metadata.Type == "library": // its templates work on the values of the chart that calls them
			u.addChart(sub.Chart)
		default:
			u.at(values.Path{sub.Key}).addChart(sub.Chart)
		}
	}
}

// scope says which values a template's names stand for at some point. Dot is nil if it is no value.
type scope struct {
	values, dot *usage
	variables   map[string]*usage
}

func (s scope) walk(node parse.Node) {
	switch node := node.(type) {
	case *parse.ListNode:
		if node != nil {
			s.variables = maps.Clone(s.variables)
			for _, inner := range node.Nodes {
				s.walk(inner)
			}
		}
	case *parse.ActionNode:
		s.resolve(node.Pipe)
	case *parse.TemplateNode:
		s.resolve(node.Pipe)
	case *parse.IfNode:
		s.resolve(node.Pipe)
		s.walk(node.List)
		s.walk(node.ElseList)
	case *parse.WithNode:
		s.walk(node.ElseList)
		s.dot = s.resolve(node.Pipe)
		s.walk(node.List)
	case *parse.RangeNode:
		s.walk(node.ElseList)
		s.resolve(node.Pipe)
		for _, variable := range node.Pipe.Decl {
			delete(s.variables, variable.Ident[0])
		}
		s.dot = nil
		s.walk(node.List)
	}
}

// resolve records the values that an expression reads, and returns the one that it stands for, or nil.
func (s scope) resolve(node parse.Node) *usage {
	switch node := node.(type) {
	case *parse.DotNode:
		return s.dot
	case *parse.FieldNode:
		return s.follow(s.dot, node.Ident)
	case *parse.VariableNode:
		return s.follow(s.variables[node.Ident[0]], node.Ident[1:])
	case *parse.ChainNode:
		return s.follow(s.resolve(node.Node), node.Field)
	case *parse.PipeNode:
		if node == nil {
			return nil
		}
		var result *usage
		for i, command := range node.Cmds {
			result = s.call(command, result, i > 0)
		}
		for _, variable := range node.Decl {
			s.variables[variable.Ident[0]] = result
		}
		return result
	}
	return nil
}

func (s scope) follow(from *usage, keys []string) *usage {
	if i := slices.Index(keys, "Values"); i >= 0 {
		from, keys = s.values, keys[i+1:]
	}
	if from == nil {
		return nil
	}
	return from.at(keys)
}

// call resolves one command of a pipeline, which may be given the result of the one before.
func (s scope) call(command *parse.CommandNode, piped *usage, isPiped bool) *usage {
	var args []*usage
	for _, arg := range command.Args {
		args = append(args, s.resolve(arg))
	}
	if isPiped {
		args = append(args, piped)
	}
	function, isCall := command.Args[0].(*parse.IdentifierNode)
	if !isCall {
		return args[0]
	}
	switch function.Ident {
	case "default", "required", "toString", "toJson", "lower", "upper", "trim", "deepCopy":
		return args[len(args)-1]
	case "index", "get":
		if keys := texts(command); len(args) > 2 && len(keys) == len(args)-2 {
			return s.follow(args[1], keys)
		}
	case "eq", "ne", "has", "kindIs", "typeIs":
		for _, value := range args {
			if value != nil {
				value.addComparison(function.Ident, command)
			}
		}
	}
	return nil
}

func (u *usage) addComparison(function string, command *parse.CommandNode) {
	others := texts(command)
	isBoolean := func(arg parse.Node) bool { return arg.Type() == parse.NodeBool }
	if slices.Contains(others, "bool") || slices.Contains(others, "true") || slices.ContainsFunc(command.Args, isBoolean) {
		u.mayBeSwitch = true
	}
	if !strings.HasSuffix(function, "Is") {
		u.compared = append(u.compared, others...)
	}
}

// texts returns the literal texts among a command's arguments, and in lists among them.
func texts(command *parse.CommandNode) (found []string) {
	for _, arg := range command.Args {
		switch arg := arg.(type) {
		case *parse.StringNode:
			found = append(found, arg.Text)
		case *parse.PipeNode:
			if function, _ := arg.Cmds[0].Args[0].(*parse.IdentifierNode); function != nil && function.Ident == "list" {
				found = append(found, texts(arg.Cmds[0])...)
			}
		}
	}
	return found
}
