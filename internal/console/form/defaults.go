package form

import (
	"strings"

	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/chandler-io/chandler/internal/values"
)

// chartDefaultLabel is how "chandler define" starts a default in a description. JSON follows, which may have been cut
// short, and perhaps another sentence.
const chartDefaultLabel = "Chart default: "

// preset is what applies to a field while it is unset.
type preset struct {
	value any
	// fromChart is true if Helm applies it. Helm merges a map with its default, which the API server never does.
	fromChart bool
	// start is all that is known of a value that was cut short. The value is then an empty one of its type.
	start string
}

// presetOf returns a schema's default, and its description without that.
func presetOf(s *Schema) (preset, string) {
	if s.Default != nil {
		return preset{value: decode(s.Default)}, s.Description
	}
	at := strings.LastIndex(s.Description, chartDefaultLabel)
	if at < 0 {
		return preset{}, s.Description
	}
	found, rest := readChartDefault(s.Description[at+len(chartDefaultLabel):])
	return found, strings.TrimSpace(s.Description[:at] + strings.TrimLeft(rest, ". \n"))
}

func readChartDefault(text string) (found preset, rest string) {
	found.fromChart = true
	for end := range len(text) + 1 {
		sentenceEnds := end == len(text) || text[end] == '\n' || strings.HasPrefix(text[end:], ". ")
		if sentenceEnds && utiljson.Unmarshal([]byte(text[:end]), &found.value) == nil {
			return found, text[end:]
		}
	}
	start, rest, cut := strings.Cut(text, "...")
	if cut {
		start += "…"
	}
	found.value, found.start = "", strings.TrimPrefix(start, `"`)
	if strings.HasPrefix(text, "[") {
		found.value = []any{}
	} else if strings.HasPrefix(text, "{") {
		found.value = values.Tree{}
	}
	return found, rest
}

func defaultItems(list *Schema) []any {
	found, _ := presetOf(list)
	items, _ := found.value.([]any)
	return items
}

// showsAsRows tells whether setting a collection would replace its default, whose rows must then be there to keep.
func (p preset) showsAsRows(widget Widget) bool {
	items, _ := p.value.([]any)
	entries, _ := p.value.(values.Tree)
	return (widget == List && len(items) > 0) || (widget == Map && len(entries) > 0 && !p.fromChart)
}

func placeholder(f *Field) string {
	const longest = 200
	switch {
	case f.set && f.value == nil:
		return "null"
	case f.preset.value == nil:
		return ""
	case f.value == "" && f.Widget != Choice:
		return `""`
	case f.preset.start != "":
		return f.preset.start
	}
	text := []rune(inline(f.preset.value))
	if len(text) > longest {
		return string(text[:longest]) + "…"
	}
	if f.Nested() && len(text) == len("[]") {
		return ""
	}
	return string(text)
}

// DefaultNote says how a list or a map stands to its default. Unless the rows are the default's, the placeholder follows it.
func (f *Field) DefaultNote() string {
	switch {
	case f.DefaultRows:
		return "These rows are the default. If you change any, all are saved."
	case f.Placeholder == "":
		return ""
	case f.set && f.value == nil:
		return "Set to"
	case f.Widget == Map && f.preset.fromChart:
		return "Entries are added to the default:"
	case f.preset.start != "":
		return "Rows replace the whole default, of which only the start is known here:"
	case len(f.Children) == 0:
		return "Empty, in place of the default:"
	}
	return ""
}
