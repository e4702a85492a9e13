package rollout

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"gomodules.xyz/jsonpatch/v2"

	"github.com/chandler-io/chandler/internal/definition"
	"github.com/chandler-io/chandler/internal/release"
)

// plan is what a release needs in order to follow its definition, as far as the cluster can store it.
type plan struct {
	state release.State
	// next is the release to write, or nil if a write would change nothing.
	next *helmv2.HelmRelease
	// pruned is set if the definition asks for a field that the cluster's Flux lacks.
	pruned bool
}

func planFor(hr *helmv2.HelmRelease, settings *definition.Settings, schema *release.Schema) (plan, error) {
	state, next, err := release.Follow(hr, settings)
	if err != nil || next == nil {
		return plan{state: state}, err
	}
	paths, err := schema.Prune(next)
	if err != nil {
		return plan{state: state}, err
	}
	p := plan{state: state, next: next, pruned: len(paths) > 0}
	if p.pruned && !release.Differs(hr, next) {
		p.next = nil
	}
	return p, nil
}

// checkKept fails if a release that has just been written still needs a write. Something then undoes the
// change, such as a mutating admission policy, and writing again at once would not help.
func checkKept(written *helmv2.HelmRelease, settings *definition.Settings, schema *release.Schema) error {
	p, err := planFor(written, settings, schema)
	if err != nil || p.next == nil {
		return err
	}
	patch, err := release.Patch(written, p.next)
	if err != nil || patch == nil {
		return err
	}
	var operations []jsonpatch.Operation
	if err := json.Unmarshal(patch, &operations); err != nil {
		return err
	}
	var paths []string
	for _, operation := range operations {
		if operation.Path != "/metadata/resourceVersion" {
			paths = append(paths, operation.Path)
		}
	}
	slices.Sort(paths)
	return fmt.Errorf("the cluster accepts the change to %s and does not keep it; look for a mutating admission policy or webhook on HelmReleases", strings.Join(paths, ", "))
}
