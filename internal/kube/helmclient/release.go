package helmclient

import (
	"errors"
	"fmt"

	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/kube"
	releasecommon "helm.sh/helm/v4/pkg/release/common"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	"helm.sh/helm/v4/pkg/storage/driver"
)

// Last returns the newest Helm revision of a release, or nil if it is not installed.
func Last(helm *action.Configuration, name string) (*releasev1.Release, error) {
	stored, err := helm.Releases.Last(name)
	if errors.Is(err, driver.ErrReleaseNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	release, ok := stored.(*releasev1.Release)
	if !ok {
		return nil, fmt.Errorf("release %s is stored as a %T", name, stored)
	}
	if release.Info.Status == releasecommon.StatusUninstalled {
		return nil, nil
	}
	return release, nil
}

// Unlock marks as failed a Helm revision that a dead process left pending. Helm would refuse to upgrade from it.
func Unlock(helm *action.Configuration, release *releasev1.Release) error {
	release.SetStatus(releasecommon.StatusFailed, fmt.Sprintf("Abandoned in state %s", release.Info.Status))
	return helm.Releases.Update(release)
}

// WaitStrategy waits for every object to be ready, or for hooks alone.
func WaitStrategy(wait bool) kube.WaitStrategy {
	if wait {
		return kube.StatusWatcherStrategy
	}
	return kube.HookOnlyStrategy
}
