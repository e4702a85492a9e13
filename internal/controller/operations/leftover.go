package operations

import (
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/chandler-io/chandler/internal/kube/helmrecord"
	"github.com/chandler-io/chandler/internal/kube/podowner"
	"github.com/chandler-io/chandler/internal/ownership"
	"github.com/chandler-io/chandler/internal/release"
	"github.com/chandler-io/chandler/internal/values"
)

// Helm uninstalls what its last revision lists. What only a pause has kept would outlive the application, and a claim
// would be billed. Deleting it here would be a guess, since the paused chart does not say what it wants to keep.
// So the server refuses the deletion until the resume.

// noteLeftover records something that an uninstall would miss because the chart has paused itself.
func (p *pass) noteLeftover(ctx context.Context) error {
	pause, latest := p.operations.Pause, release.Latest(p.hr)
	if pause.RevisionBefore == 0 || latest == nil {
		return nil
	}
	running, err := ownership.Record(ctx, p.live, p.hr, pause.RevisionBefore)
	if err != nil {
		return ignoreLostRecord(err)
	}
	paused, err := ownership.Record(ctx, p.live, p.hr, latest.Version)
	if err != nil {
		return ignoreLostRecord(err)
	}
	pause.Leftover = findLeftover(running.Objects, paused.Objects)
	return nil
}

// ignoreLostRecord lets the last finding stand, since Helm keeps only a few revisions.
func ignoreLostRecord(err error) error {
	if errors.Is(err, helmrecord.ErrUnreadable) {
		return nil
	}
	return client.IgnoreNotFound(err)
}

// findLeftover names one thing that goes with an uninstall of the running chart and stays after one of the paused chart.
func findLeftover(running, paused []*unstructured.Unstructured) string {
	for _, object := range running {
		if takesClaimsAlong(object) {
			return "the volumes of " + podowner.Name(object)
		}
		policy, _ := values.Get(object.Object, keptByHelm.path)
		if policy == keptByHelm.value || !slices.Contains(shielded, object.GroupVersionKind()) {
			continue
		}
		if !slices.ContainsFunc(paused, func(other *unstructured.Unstructured) bool { return podowner.Name(other) == podowner.Name(object) }) {
			return podowner.Name(object)
		}
	}
	return ""
}

// takesClaimsAlong reports whether an object is a StatefulSet whose claims detachClaims has had to take from it.
func takesClaimsAlong(object *unstructured.Unstructured) bool {
	policy, _ := values.Get(object.Object, claimsOutliveIt.path)
	templates, _, _ := unstructured.NestedSlice(object.Object, "spec", "volumeClaimTemplates")
	return object.GroupVersionKind() == podowner.StatefulSet && policy == "Delete" && len(templates) > 0
}
