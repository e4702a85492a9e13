package define

import (
	"fmt"

	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/strvals"

	"github.com/chandler-io/chandler/internal/kube/manifest"
)

// Fixed gives the values that the platform sets, as Helm's flags of the same names do. Later ones win.
type Fixed struct {
	ValuesFiles, Set, SetString []string
}

func (f Fixed) values() (map[string]any, error) {
	values := map[string]any{}
	for _, path := range f.ValuesFiles {
		docs, err := manifest.ReadFile(path)
		if err != nil {
			return nil, err
		}
		if len(docs) == 0 { // what it was meant to fix would be offered to tenants
			return nil, fmt.Errorf("%s: holds no values", path)
		}
		for _, doc := range docs {
			var layer map[string]any
			if doc.JSON[0] != '{' {
				return nil, fmt.Errorf("%s: values must be a map of keys, such as replicas: 2", doc.Source)
			}
			if err := doc.Decode(&layer); err != nil {
				return nil, err
			}
			values = loader.MergeMaps(values, layer)
		}
	}
	for _, text := range f.Set {
		if err := strvals.ParseInto(text, values); err != nil {
			return nil, fmt.Errorf("--set takes PATH=VALUE: %w", err)
		}
	}
	for _, text := range f.SetString {
		if err := strvals.ParseIntoString(text, values); err != nil {
			return nil, fmt.Errorf("--set-string takes PATH=VALUE: %w", err)
		}
	}
	return values, nil
}
