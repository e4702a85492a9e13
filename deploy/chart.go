// Package deploy holds Chandler's own Helm chart, for "helm install" and for the binary.
package deploy

import "embed"

// Chart is the chart's files.
//
//go:embed Chart.yaml values.yaml values.schema.json all:templates files
var Chart embed.FS
