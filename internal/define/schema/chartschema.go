// Package schema derives the structural schema of an application's spec from a Helm chart.
//
// Helm validates values after merging them over the chart's defaults, whereas the API server sees the
// spec alone. The schema made here accepts every spec that the chart's own schema accepts once merged.
// What Kubernetes cannot express is widened, never narrowed, and each widening yields a note.
//
// The work has four steps over one tree of shapes: read the chart's JSON Schema, lay values.yaml over
// it, cut it down to what tenants are offered, and write it out within a size limit.
package schema

import (
	"fmt"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/chandler-io/chandler/internal/values"
)

// Chart holds the parts of a Helm chart that describe its values.
type Chart struct {
	// Name is the chart's name, and for a subchart its key in the parent's values.
	Name string
	// Values are the parsed defaults, and ValuesText the file that they came from.
	Values     map[string]any
	ValuesText []byte
	// Schema is the content of values.schema.json, if there is one.
	Schema []byte
	// Reads are the values that the chart's templates mention.
	Reads []values.Path
	// Switches are the values that turn subcharts on and off.
	Switches  []values.Path
	Subcharts []Chart
	// Absent marks a subchart that its parent names but does not contain.
	Absent bool
}

// Options choose what tenants are offered. With neither All nor Expose they get every value that the
// chart is known to have, except those that hold whole Kubernetes objects.
type Options struct {
	// All offers everything that Helm would take.
	All bool
	// Expose offers these paths and nothing else.
	Expose []values.Path
	// Fixed are the values that the platform sets. They are not offered.
	Fixed map[string]any
	// ObjectValues are values known to hold whole objects, beyond those whose names give them away.
	ObjectValues []values.Path
	// Fetch reads the target of a remote $ref. When it is nil, such a value is left open.
	Fetch func(url string) ([]byte, error)
	// Reads are the values that rules and reserves read, and Rules limit edits.
	Reads []Read
	Rules []Rule
	// MaxSize limits the schema's JSON text, measured as a quoted JSON string. Zero means no limit.
	MaxSize int
}

// Result is a schema and an account of where it differs from the chart.
type Result struct {
	Schema apiextensionsv1.JSONSchemaProps
	Notes  []Note
	// Quantities are the values that take any number, and store it as text.
	Quantities []values.Path
}

// Build derives the schema of spec. It changes neither argument, and equal arguments give equal results.
func Build(chart Chart, opts Options) (Result, error) {
	b := &builder{opts: opts, budget: maxShapes}
	root, err := b.declare(chart, nil)
	if err != nil {
		return Result{}, err
	}
	comments := map[string]string{"": "The values of chart " + chart.Name + "."}
	collectComments(chart, nil, comments)
	overlay{comments}.apply(root, nil, defaults(chart))
	addMentions(root, chart, true)
	if err := b.offer(root, chart); err != nil {
		return Result{}, err
	}
	quantities := b.addGuards(root)
	if opts.MaxSize > 0 {
		opts.MaxSize = max(1, opts.MaxSize-len(quantities)*markSize)
	}
	result, err := fit(root, opts.MaxSize)
	result.Notes, result.Quantities = append(b.notes, result.Notes...), quantities
	return result, err
}

// builder holds the state of one call to Build.
type builder struct {
	opts Options
	// notes are those that hold whichever values are offered. Others stay with their shapes.
	notes []Note
	// budget is how many more shapes may be made from JSON Schemas.
	budget int
}

func (b *builder) note(level Level, at values.Path, format string, args ...any) {
	b.notes = append(b.notes, Note{Level: level, Subject: at.String(), Text: fmt.Sprintf(format, args...)})
}
