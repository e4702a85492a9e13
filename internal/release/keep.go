package release

import (
	"reflect"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	"github.com/chandler-io/chandler/internal/values"
)

// Helm uninstalls what its newest revision lists, failed or not, and spares what that revision marks to be kept.
// So an edit of what to keep counts only once Helm has made a revision from it.

// noteKeepEdit records that the next generation of a release changes one of the definition's keepFields.
func (a *applied) noteKeepEdit(hr *helmv2.HelmRelease, fields []string, before, after values.Tree) {
	a.forgetKeepEdit(hr)
	changed := slices.ContainsFunc(fields, func(field string) bool {
		old, _ := values.Get(before, strings.Split(field, "."))
		next, _ := values.Get(after, strings.Split(field, "."))
		return !reflect.DeepEqual(old, next)
	})
	if changed && hr.UID != "" {
		a.KeepEdit = hr.Generation + 1
	}
}

// forgetKeepEdit must come before any change of the values, which would hide that an earlier one has reached Helm.
func (a *applied) forgetKeepEdit(hr *helmv2.HelmRelease) {
	if helmHas(hr, a.KeepEdit) {
		a.KeepEdit = 0
	}
}

// helmHas reports whether Helm's newest revision has the values of a generation, or of a later one.
func helmHas(hr *helmv2.HelmRelease, generation int64) bool {
	latest, status := Latest(hr), hr.Status
	restored := hr.Generation < generation
	return restored || (latest != nil && status.LastAttemptedGeneration >= generation && latest.ConfigDigest == status.LastAttemptedConfigDigest)
}

// KeepEditPending reports whether deleting a release now would ignore an edit of what to keep.
func KeepEditPending(hr *helmv2.HelmRelease) bool {
	a, _ := readApplied(hr)
	installing := hr.Status.LastAttemptedGeneration > 0 && apimeta.FindStatusCondition(hr.Status.Conditions, appsv1.ConditionReleased) == nil
	return a.KeepEdit != 0 && (Latest(hr) != nil || installing) && !helmHas(hr, a.KeepEdit)
}

// EditUnapplied reports whether Flux has acted on a release, but not successfully on its latest edit.
func EditUnapplied(hr *helmv2.HelmRelease) bool {
	acted := apimeta.FindStatusCondition(hr.Status.Conditions, appsv1.ConditionReady) != nil
	return acted && hr.Generation != 1 && FluxVerdict(hr).Status != metav1.ConditionTrue
}

// EditUnderWay reports whether Flux is about to apply an edit of an installed release, or is doing so.
func EditUnderWay(hr *helmv2.HelmRelease) bool {
	return !hr.Spec.Suspend && Latest(hr) != nil && !helmHas(hr, hr.Generation) && FluxVerdict(hr).Status == metav1.ConditionUnknown
}
