package render

import (
	"bytes"
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"github.com/chandler-io/chandler/internal/define/load"
	"github.com/chandler-io/chandler/internal/define/schema"
	"github.com/chandler-io/chandler/internal/values"
)

const (
	probeName = "qzxprobe"
	// maxProbes bounds how many values are tried, as each costs renderings.
	maxProbes = 12
)

var (
	anyValue = regexp.MustCompile(`\.Values((?:\.\w+)+)`)
	// documentLoop matches a loop over a value that starts a document and goes straight on to print something.
	documentLoop = regexp.MustCompile(`range[^}]*\.Values((?:\.\w+)+)[^}]*\}\}\s*---\s*\{\{`)
)

// findObjectValues finds the values that take whole objects, whatever they are called: it puts an object
// in each likely one, and sees whether the chart would install it.
func (t trial) findObjectValues(ctx context.Context) []values.Path {
	probe := map[string]any{"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]any{"name": probeName}}
	text := "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: " + probeName + "\n"
	forms := []any{[]any{probe}, []any{text}, text}
	var found []values.Path
	candidates := objectCandidates(t.chart, nil)
	for _, candidate := range candidates[:min(len(candidates), maxProbes)] {
		installs := func(form any) bool {
			r := t.install(firstName, firstNamespace)
			r.values, r.lenient = loader.MergeMaps(t.values, candidate.Holding(form)), true
			objects, _ := t.render(ctx, r)
			return slices.ContainsFunc(objects, func(o Object) bool { return o.GetName() == probeName })
		}
		if slices.ContainsFunc(forms, installs) {
			found = append(found, candidate)
		}
	}
	return found
}

// objectCandidates lists the values that a template may print as documents: those of a document loop, and
// those of a short template that names no kind.
func objectCandidates(chart *helmchart.Chart, at values.Path) []values.Path {
	const shortTemplate = 400
	var candidates []values.Path
	for _, file := range chart.Templates {
		if name := path.Base(file.Name); strings.HasPrefix(name, "_") || name == "NOTES.txt" {
			continue
		}
		pattern := documentLoop
		prints := bytes.Contains(file.Data, []byte("toYaml")) || bytes.Contains(file.Data, []byte("tpl"))
		if prints && len(file.Data) <= shortTemplate && !bytes.Contains(file.Data, []byte("kind:")) {
			pattern = anyValue
		}
		for _, match := range pattern.FindAllSubmatch(file.Data, -1) {
			candidate := at.Child(strings.Split(string(match[1]), ".")[1:]...)
			if !schema.NamesObjects(candidate[len(candidate)-1]) {
				candidates = append(candidates, candidate)
			}
		}
	}
	for _, sub := range load.Subcharts(chart) {
		if sub.Chart != nil {
			candidates = append(candidates, objectCandidates(sub.Chart, at.Child(sub.Key))...)
		}
	}
	slices.SortFunc(candidates, slices.Compare)
	return slices.CompactFunc(candidates, slices.Equal)
}
