package define

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/define/schema"
)

const (
	reportWidth = 100
	// maxOpenListed is how many untyped values are named. They are many, and nothing is lost at them.
	maxOpenListed = 6
)

// levels is the order of the report. Warnings come last, where a terminal leaves them in view.
var levels = []schema.Level{schema.Open, schema.Widened, schema.Locked, schema.LeftOut, schema.Untried, schema.Warning}

// report says what was proposed, and then gives each distinct note with all its subjects.
func (d *draft) report() string {
	spec := d.def.Spec
	lines := []string{fmt.Sprintf("%s, from chart %s %s", spec.Application.Kind, d.chart.Name(), d.chart.Metadata.Version)}
	for _, workload := range spec.Workloads {
		var labels []string
		for _, key := range slices.Sorted(maps.Keys(workload.Selector)) {
			labels = append(labels, key+"="+workload.Selector[key])
		}
		lines = append(lines, fmt.Sprintf("proposed: monitor %s: %s", workload.Type, strings.Join(labels, ", ")))
	}
	lines = slices.Concat(lines, exposed("Secrets", spec.Secrets), exposed("Services", spec.Services), exposed("Ingresses", spec.Ingresses))
	if rule := spec.Application.NameRule; rule != nil {
		lines = append(lines, "proposed: a name "+rule.Message)
	}
	if len(spec.Reserves) > 0 {
		lines = append(lines, "proposed: reserves, which agree with every rendering that was tried")
	}
	for _, level := range levels {
		lines = append(lines, noteLines(level, d.notes)...)
	}
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(strings.Map(printable, line) + "\n")
	}
	return text.String()
}

// printable keeps a chart's text from steering the terminal.
func printable(r rune) rune {
	if unicode.IsControl(r) {
		return ' '
	}
	return r
}

func exposed(kind string, exposure cozyv1.Exposure) (lines []string) {
	for _, selector := range exposure.Include {
		lines = append(lines, fmt.Sprintf("proposed: expose %s %s", kind, strings.Join(selector.ResourceNames, ", ")))
	}
	return lines
}

// subjectsByText gives each distinct note of a level its subjects, in order.
func subjectsByText(level schema.Level, notes []schema.Note) map[string][]string {
	subjects := map[string][]string{}
	for _, note := range notes {
		if note.Level == level {
			subjects[note.Text] = append(subjects[note.Text], note.Subject)
		}
	}
	for text, list := range subjects {
		subjects[text] = slices.Compact(slices.Sorted(slices.Values(list)))
	}
	return subjects
}

func noteLines(level schema.Level, notes []schema.Note) (lines []string) {
	subjects := subjectsByText(level, notes)
	for _, text := range slices.Sorted(maps.Keys(subjects)) {
		list := subjects[text]
		switch {
		case len(list) > 1:
			list[0] = cmp.Or(list[0], "(top level)")
			if level == schema.Open && len(list) > maxOpenListed {
				list = append(list[:maxOpenListed:maxOpenListed], fmt.Sprintf("and %d more", len(list)-maxOpenListed))
			}
			lines = append(append(lines, fmt.Sprintf("%s: %s", level, text)), wrap(list)...)
		case list[0] == "":
			lines = append(lines, fmt.Sprintf("%s: %s", level, text))
		default:
			lines = append(lines, fmt.Sprintf("%s: %s: %s", level, list[0], text))
		}
	}
	return lines
}

// wrap lays a list out in indented lines.
func wrap(list []string) []string {
	const indent = "    "
	lines := []string{indent + list[0]}
	for _, item := range list[1:] {
		last := &lines[len(lines)-1]
		if *last += ","; len(*last)+1+len(item) <= reportWidth {
			*last += " " + item
		} else {
			lines = append(lines, indent+item)
		}
	}
	return lines
}
