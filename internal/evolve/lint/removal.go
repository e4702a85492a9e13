package lint

import (
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/version"

	"github.com/chandler-io/chandler/internal/conversion"
	"github.com/chandler-io/chandler/internal/evolve/bundle"
	"github.com/chandler-io/chandler/internal/evolve/livekind"
)

// removal is the loss of versions that are newer than one in which objects are stored. A field that the stored
// version lacks is kept aside under the last version on the way that had it, and goes with that version.
type removal struct {
	live *livekind.Kind
	// stored is the oldest version in which the cluster may hold objects.
	stored   string
	versions []string
}

func newRemoval(live *livekind.Kind, next *bundle.Kind) removal {
	stored := live.CRD.Status.StoredVersions
	if live.Application != nil {
		stored = live.Application.Definition.Status.StoredVersions
	}
	storage, _ := apihelpers.GetCRDStorageVersion(live.CRD) // a kind that is served has one
	r := removal{live: live, stored: slices.MinFunc(append([]string{storage}, stored...), version.CompareKubeAwareVersionStrings)}
	for _, v := range live.CRD.Spec.Versions {
		stays := slices.ContainsFunc(next.CRD.Spec.Versions, func(n apiextensionsv1.CustomResourceDefinitionVersion) bool { return n.Name == v.Name })
		if !stays && version.CompareKubeAwareVersionStrings(v.Name, r.stored) > 0 {
			r.versions = append(r.versions, v.Name)
		}
	}
	return r
}

const storeNewerFirst = "first make a newer version the storage version, and run chandler migrate"

// checkRemoval covers the objects whose kept fields cannot be seen, since they are read in another version.
func (l *linter) checkRemoval(r removal) {
	if read, err := r.live.Resource(); err == nil && read.Version != r.stored && len(r.versions) > 0 {
		l.report(severityError, "cluster: %s may still be stored in %s, and would lose any fields kept aside for %s; %s",
			r.live.CRD.Name, r.stored, strings.Join(r.versions, ", "), storeNewerFirst)
	}
}

func (l *linter) checkKept(r removal, obj *unstructured.Unstructured) {
	for _, name := range r.versions {
		if obj.GroupVersionKind().Version == r.stored && conversion.KeepsFieldsFor(obj.GetAnnotations(), name) {
			l.report(severityError, "cluster: %s would lose the fields kept aside for %s, which is being removed; %s",
				conversion.Describe(obj.Object), name, storeNewerFirst)
		}
	}
}
