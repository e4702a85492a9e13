package install

import (
	"fmt"

	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/strvals"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/chandler-io/chandler/internal/kube/manifest"
)

// ValueFlags are the chart's values as the command line gives them. Later fields win over earlier ones.
type ValueFlags struct {
	// Files are YAML files, each of whose documents wins over those before it.
	Files []string
	// Set holds assignments in the form of Helm's --set.
	Set []string
	// Image is the value "image".
	Image string
}

// Merge returns the values.
func (f ValueFlags) Merge() (map[string]any, error) {
	values := map[string]any{}
	for _, path := range f.Files {
		docs, err := manifest.ReadFile(path)
		if err != nil {
			return nil, err
		}
		for _, doc := range docs {
			var more map[string]any
			if json.Unmarshal(doc.JSON, &more) != nil {
				return nil, fmt.Errorf("%s: values must be a mapping, such as \"image: NAME\"", doc.Source)
			}
			values = loader.MergeMaps(values, more)
		}
	}
	for _, assignment := range f.Set {
		if err := strvals.ParseInto(assignment, values); err != nil {
			return nil, fmt.Errorf("--set %s: %w", assignment, err)
		}
	}
	if f.Image != "" {
		values["image"] = f.Image
	}
	return values, nil
}
