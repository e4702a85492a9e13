package load

import (
	"compress/gzip"
	"encoding/json"
	"fmt"

	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	corev1 "k8s.io/api/core/v1"
)

// The defaults of source-controller. The limit on a file is also that of the Helm in helm-controller.
const (
	fluxMaxIndex   = 50 << 20
	fluxMaxArchive = 10 << 20
	fluxMaxFile    = 5 << 20
)

// PastFluxLimits says in which ways a chart is too large for Flux to install.
func PastFluxLimits(chart *helmchart.Chart, origin Origin) (problems []string) {
	if origin.LargeIndex {
		problems = append(problems, fmt.Sprintf("the repository's index is larger than the %d MiB that source-controller reads; raise its --helm-index-max-size", fluxMaxIndex>>20))
	}
	var contents [][]byte
	for _, file := range chart.Raw {
		contents = append(contents, file.Data)
		if len(file.Data) > fluxMaxFile {
			problems = append(problems, fmt.Sprintf("%s is larger than the limit of %d MiB that Flux has for a file of a chart", file.Name, fluxMaxFile>>20))
		}
	}
	// An OCIRepository hands the archive on without reading it.
	if !origin.IsOCI() && packsToMore(fluxMaxArchive, contents...) {
		problems = append(problems, fmt.Sprintf("the packed chart is larger than the %d MiB that source-controller takes; raise its --helm-chart-max-size", fluxMaxArchive>>20))
	}
	// Helm's record is JSON, packed and then in base64. It has no subcharts, and has the rendered objects too.
	if record, err := json.Marshal(chart); err == nil && packsToMore(corev1.MaxSecretSize*3/4, record) {
		problems = append(problems, "Helm keeps the chart's files in a Secret, and they pass its limit of 1 MiB, so the install will fail; .helmignore leaves files out")
	}
	return problems
}

// packsToMore reports whether gzip makes more than limit bytes of some contents.
func packsToMore(limit int, contents ...[]byte) bool {
	var plain, packed byteCount
	for _, content := range contents {
		plain += byteCount(len(content))
	}
	if int(plain) <= limit {
		return false
	}
	packer := gzip.NewWriter(&packed)
	for _, content := range contents {
		_, _ = packer.Write(content) // counting cannot fail
	}
	_ = packer.Close()
	return int(packed) > limit
}

type byteCount int

func (c *byteCount) Write(p []byte) (int, error) {
	*c += byteCount(len(p))
	return len(p), nil
}
