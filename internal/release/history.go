package release

import (
	"fmt"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/types"
)

// Latest returns what Flux noted of the newest Helm revision, or nil if there is none. Flux's own method
// sorts the history in place, which a shared object does not allow.
func Latest(hr *helmv2.HelmRelease) *helmv2.Snapshot {
	return newest(hr.Status.History, func(*helmv2.Snapshot) bool { return true })
}

// lastDeployed returns the newest Helm revision that was applied in full, or nil.
func lastDeployed(history helmv2.Snapshots) *helmv2.Snapshot {
	return newest(history, func(s *helmv2.Snapshot) bool { return s.Status == "deployed" || s.Status == "superseded" })
}

func newest(history helmv2.Snapshots, keep func(*helmv2.Snapshot) bool) (found *helmv2.Snapshot) {
	for _, snapshot := range history {
		if snapshot != nil && keep(snapshot) && (found == nil || snapshot.Version > found.Version) {
			found = snapshot
		}
	}
	return found
}

// TrimHistory saves memory in a cache: it returns as much of a history as this package reads.
func TrimHistory(history helmv2.Snapshots) (kept helmv2.Snapshots) {
	for _, s := range []*helmv2.Snapshot{newest(history, func(*helmv2.Snapshot) bool { return true }), lastDeployed(history)} {
		if s != nil && (kept == nil || kept[0].Version != s.Version) {
			kept = append(kept, &helmv2.Snapshot{
				Name: s.Name, Namespace: s.Namespace, Version: s.Version, Status: s.Status,
				ChartVersion: s.ChartVersion, ConfigDigest: s.ConfigDigest, LastDeployed: s.LastDeployed,
			})
		}
	}
	return kept
}

// RevisionID identifies the newest Helm revision, or is empty. It holds the time, because a reinstall counts from 1 again.
func RevisionID(hr *helmv2.HelmRelease) string {
	if latest := Latest(hr); latest != nil {
		return fmt.Sprintf("%d@%d", latest.Version, latest.LastDeployed.Unix())
	}
	return ""
}

// HelmName returns the namespace and name by which Helm marks a release's objects.
func HelmName(hr *helmv2.HelmRelease) types.NamespacedName {
	if latest := Latest(hr); latest != nil {
		return types.NamespacedName{Namespace: latest.Namespace, Name: latest.Name}
	}
	return types.NamespacedName{Namespace: hr.GetReleaseNamespace(), Name: hr.GetReleaseName()}
}
