package define

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"

	helmchart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/chandler-io/chandler/internal/define/load"
	"github.com/chandler-io/chandler/internal/define/schema"
	"github.com/chandler-io/chandler/internal/kube/manifest"
	"github.com/chandler-io/chandler/internal/values"
)

// describeValues gathers what a chart and its subcharts say about their values.
func (d *draft) describeValues(chart *helmchart.Chart, key string) (schema.Chart, error) {
	parts := schema.Chart{Name: key, Values: chart.Values, Reads: reads(chart), Switches: switches(chart)}
	var err error
	if parts.Schema, err = d.schemaOf(chart); err != nil {
		return parts, fmt.Errorf("chart %s: %w", chart.Name(), err)
	}
	// Helm has read this file already. Here it serves only for its comments, which may be in any encoding.
	parts.ValuesText, _ = manifest.Text("values.yaml", bytes.NewReader(bytes.ToValidUTF8(rawFile(chart, "values.yaml"), []byte("?"))))
	for _, sub := range load.Subcharts(chart) {
		if sub.Chart == nil {
			parts.Subcharts = append(parts.Subcharts, schema.Chart{Name: sub.Key, Absent: true})
			continue
		}
		if sub.Chart.Metadata.Type == "library" { // its templates work on the values of the chart that calls them
			parts.Reads = append(parts.Reads, reads(sub.Chart)...)
			if _, configured := chart.Values[sub.Key]; !configured {
				continue
			}
		}
		described, err := d.describeValues(sub.Chart, sub.Key)
		if err != nil {
			return parts, err
		}
		parts.Subcharts = append(parts.Subcharts, described)
	}
	return parts, nil
}

// schemaOf returns a chart's values.schema.json, or else the YAML that some charts make it from.
func (d *draft) schemaOf(chart *helmchart.Chart) ([]byte, error) {
	const yamlSchema = "values.schema.yaml"
	if chart.Schema != nil {
		if len(bytes.TrimSpace(chart.Schema)) == 0 {
			d.warn("values.schema.json of chart %s is empty, and Helm may refuse the chart for it", chart.Name())
		}
		return manifest.Text("values.schema.json", bytes.NewReader(chart.Schema))
	}
	docs, err := manifest.Read(yamlSchema, bytes.NewReader(rawFile(chart, yamlSchema)))
	if err != nil || len(docs) == 0 {
		return nil, err
	}
	d.warn("chart %s has no values.schema.json, so %s is used, which Helm does not enforce", chart.Name(), yamlSchema)
	return docs[0].JSON, nil
}

func rawFile(chart *helmchart.Chart, name string) []byte {
	for _, file := range chart.Raw {
		if file.Name == name {
			return file.Data
		}
	}
	return nil
}

// valueUse matches .Values.a.b, (.Values.a).b, index .Values "a" and the like.
var valueUse = regexp.MustCompile(`\.Values(?:((?:\)*\.\w+)+)|\s+"([^"\s]+)")`)

// reads lists the values that a chart's templates mention. Charts also pass other files through tpl.
func reads(chart *helmchart.Chart) []values.Path {
	var paths []values.Path
	for _, file := range chart.Raw {
		if strings.HasPrefix(file.Name, "charts/") || strings.HasPrefix(file.Name, "values.") || strings.HasSuffix(file.Name, ".md") {
			continue
		}
		for _, match := range valueUse.FindAllSubmatch(file.Data, -1) {
			path := values.Path{string(match[2])}
			if len(match[1]) > 0 {
				path = strings.Split(strings.ReplaceAll(string(match[1]), ")", ""), ".")[1:]
			}
			if path[0] != "AsMap" && path[0] != "YAML" { // methods of Helm's type for values
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// switches lists the values that turn a chart's subcharts on and off.
func switches(chart *helmchart.Chart) []values.Path {
	var paths []values.Path
	for _, dependency := range chart.Metadata.Dependencies {
		for condition := range strings.SplitSeq(dependency.Condition, ",") {
			if path, err := values.ParsePath(strings.TrimSpace(condition)); err == nil {
				paths = append(paths, path)
			}
		}
		for _, tag := range dependency.Tags {
			paths = append(paths, values.Path{"tags", tag})
		}
	}
	return paths
}
