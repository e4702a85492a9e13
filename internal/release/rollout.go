package release

import (
	"maps"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/chandler-io/chandler/internal/definition"
)

// State says whether a release follows its definition, or why it does not.
type State int

const (
	// Current releases follow the definition.
	Current State = iota
	// Pinned releases have an appVersion, and so keep their chart and their stored version.
	Pinned
	// Held releases are on another chart than the definition, which lacks the switch-chart annotation.
	Held
	// Unconverted releases hold values in another version than the storage version. They follow the
	// definition with the next write through the API, which converts them.
	Unconverted
)

// Follow classifies a release. If settings of the definition have yet to reach it, Follow also returns
// a copy that has them.
func Follow(hr *helmv2.HelmRelease, settings *definition.Settings) (State, *helmv2.HelmRelease, error) {
	a, err := readApplied(hr)
	if err != nil {
		return Current, nil, err
	}
	state, inStorageVersion := Current, StoredVersion(hr, settings) == settings.StorageVersion
	switch {
	case a.newerThan(settings.Definition):
		return Current, nil, nil
	case held(hr, settings.Definition):
		return Held, nil, nil
	case a.pins(hr):
		state = Pinned
		// The definition's settings are meant for its own chart and version.
		if !inStorageVersion || onOtherChart(hr, settings.Definition) {
			return Pinned, nil, nil
		}
	case !inStorageVersion:
		return Unconverted, nil, nil
	}

	next, wasFixed := hr.DeepCopy(), a.Fixed
	a.applyChart(next, settings.Definition)
	a.applyOptions(next, settings)
	if len(a.Fixed)+len(settings.FixedPaths)+len(OperationsOf(hr).Overrides) > 0 {
		tree, err := Values(hr)
		if err != nil {
			return state, nil, err
		}
		setValues(next, settings, a.applyFixed(tree, settings))
	}
	if sameSpecAndLabels(hr, next) && equality.Semantic.DeepEqual(wasFixed, a.Fixed) {
		return state, nil, nil
	}
	a.forgetKeepEdit(hr)
	a.write(next, settings.Definition)
	setAnnotation(next, VersionAnnotation, settings.StorageVersion)
	return state, next, nil
}

// Differs reports whether next, which came from Follow, is still worth writing after fields were pruned from it.
func Differs(hr, next *helmv2.HelmRelease) bool {
	// Neither read fails: Follow has read the first annotation and written the second.
	before, _ := readApplied(hr)
	after, _ := readApplied(next)
	return !sameSpecAndLabels(hr, next) || !equality.Semantic.DeepEqual(before.Fixed, after.Fixed)
}

// sameSpecAndLabels also compares the values that a pause has displaced.
func sameSpecAndLabels(a, b *helmv2.HelmRelease) bool {
	return equality.Semantic.DeepEqual(a.Spec, b.Spec) && maps.Equal(a.Labels, b.Labels) &&
		a.Annotations[OperationsAnnotation] == b.Annotations[OperationsAnnotation]
}
