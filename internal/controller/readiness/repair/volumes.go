package repair

import (
	"context"
	"regexp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/component-helpers/storage/volume"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/chandler-io/chandler/internal/controller/readiness/objects"
)

// RefusedAsImmutable reports whether an upgrade may have failed on the size or class of a claim. Kubernetes lets neither
// change in a claim that has no volume, nor in a StatefulSet's template.
func RefusedAsImmutable(message string) bool {
	return strings.Contains(message, "spec is immutable after creation") || strings.Contains(message, "updates to statefulset spec") ||
		strings.Contains(message, "spec.volumeClaimTemplates")
}

// RemoveUnusedVolumes deletes a release's claims that have never had a volume and are not as wanted, with the
// StatefulSets that would make them again. It returns the names of what it has deleted, and whether it found the way
// clear, which it is not while any of them is still going.
func RemoveUnusedVolumes(ctx context.Context, c client.Client, release types.NamespacedName, wanted []*unstructured.Unstructured) (removed []string, isClear bool, _ error) {
	var claims corev1.PersistentVolumeClaimList
	if err := c.List(ctx, &claims, client.InNamespace(release.Namespace)); err != nil {
		return nil, false, err
	}
	var sets appsv1.StatefulSetList
	if err := c.List(ctx, &sets, client.InNamespace(release.Namespace)); err != nil {
		return nil, false, err
	}
	found := obstacles(release, wantsOf(wanted), sets.Items, claims.Items)
	if slices.ContainsFunc(found, func(object client.Object) bool { return object.GetDeletionTimestamp() != nil }) {
		return nil, false, nil
	}
	for _, object := range found {
		if deleted, err := Delete(ctx, c, object); !deleted {
			return removed, false, err // it has changed, so the rest must be judged again
		}
		removed = append(removed, object.GetName())
	}
	return removed, len(found) == 0, nil
}

// wants is what a Helm revision asks for, by name.
type wants struct {
	claims map[string]corev1.PersistentVolumeClaim
	sets   map[string]appsv1.StatefulSet
}

func wantsOf(manifest []*unstructured.Unstructured) wants {
	w := wants{claims: map[string]corev1.PersistentVolumeClaim{}, sets: map[string]appsv1.StatefulSet{}}
	for _, object := range manifest {
		var claim corev1.PersistentVolumeClaim
		var set appsv1.StatefulSet
		switch kind := object.GroupVersionKind(); {
		case kind == objects.Claim && runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &claim) == nil:
			w.claims[claim.Name] = claim
		case kind == objects.StatefulSet && runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &set) == nil:
			w.sets[set.Name] = set
		}
	}
	return w
}

// obstacles returns what to delete, in order. A StatefulSet is touched only if none of its claims has a volume.
func obstacles(release types.NamespacedName, w wants, sets []appsv1.StatefulSet, claims []corev1.PersistentVolumeClaim) (found []client.Object) {
	stale := func(claim corev1.PersistentVolumeClaim) bool {
		want, listed := w.claims[claim.Name]
		return listed && objects.ReleaseOf(&claim) == release && differs(want, claim)
	}
	ofSets := map[string]bool{}
	for _, set := range sets {
		own := slices.DeleteFunc(slices.Clone(claims), func(claim corev1.PersistentVolumeClaim) bool { return !madeFor(&set, claim.Name) })
		for _, claim := range own {
			ofSets[claim.Name] = true
		}
		want, listed := w.sets[set.Name]
		if !listed || objects.ReleaseOf(&set) != release || len(set.Spec.VolumeClaimTemplates) == 0 || slices.ContainsFunc(own, used) {
			continue
		}
		sameTemplates := slices.EqualFunc(want.Spec.VolumeClaimTemplates, set.Spec.VolumeClaimTemplates,
			func(want, have corev1.PersistentVolumeClaim) bool {
				return !differs(want, have) && !differs(have, want)
			})
		if !sameTemplates || slices.ContainsFunc(own, stale) {
			found = append(found, &set)
			for _, claim := range own {
				// An upgrade would pass over one that is as wanted while it goes, and succeed without it.
				if want, listed := w.claims[claim.Name]; !listed || differs(want, claim) {
					found = append(found, &claim)
				}
			}
		}
	}
	for _, claim := range claims {
		if !ofSets[claim.Name] && !used(claim) && stale(claim) {
			found = append(found, &claim)
		}
	}
	return found
}

// used reports whether a claim has a volume, has had one, or names one.
func used(claim corev1.PersistentVolumeClaim) bool {
	return claim.Status.Phase != corev1.ClaimPending || claim.Spec.VolumeName != "" || claim.Annotations[volume.AnnBindCompleted] != ""
}

// differs compares size and class. A claim that is to name no class may have been given the default.
func differs(want, have corev1.PersistentVolumeClaim) bool {
	otherClass := want.Spec.StorageClassName != nil && *want.Spec.StorageClassName != volume.GetPersistentVolumeClaimClass(&have)
	return otherClass || !want.Spec.Resources.Requests.Storage().Equal(*have.Spec.Resources.Requests.Storage())
}

var ordinal = regexp.MustCompile(`^[0-9]+$`)

// madeFor reports whether a StatefulSet looks for a claim of this name.
func madeFor(set *appsv1.StatefulSet, name string) bool {
	return slices.ContainsFunc(set.Spec.VolumeClaimTemplates, func(template corev1.PersistentVolumeClaim) bool {
		rest, ok := strings.CutPrefix(name, template.Name+"-"+set.Name+"-")
		return ok && ordinal.MatchString(rest)
	})
}
