// Package chartversion works with the versions of charts and with ranges of them, as Flux reads both.
// An empty range allows every version.
package chartversion

import (
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
)

// IsExact reports whether a text is one full version, such as 1.2.3. Flux takes 1.2 for a range.
func IsExact(text string) bool {
	_, err := semver.StrictNewVersion(strings.TrimPrefix(text, "v"))
	return err == nil
}

// Allows reports whether a range holds a version. It is false if either cannot be read.
func Allows(allowed, version string) bool {
	if allowed == "" {
		return true
	}
	constraint, rangeErr := semver.NewConstraint(allowed)
	parsed, versionErr := semver.NewVersion(version)
	return rangeErr == nil && versionErr == nil && constraint.Check(parsed)
}

// Intersect returns the range of the versions that both ranges hold.
func Intersect(a, b string) string {
	if a == "" || b == "" {
		return a + b
	}
	var alternatives []string
	for left := range strings.SplitSeq(a, "||") {
		for right := range strings.SplitSeq(b, "||") {
			alternatives = append(alternatives, strings.TrimSpace(left)+", "+strings.TrimSpace(right))
		}
	}
	return strings.Join(alternatives, " || ")
}

// Exclude returns a range without one exact version.
func Exclude(allowed, version string) string {
	if !Allows(allowed, version) {
		return allowed
	}
	return Intersect(allowed, "!="+version)
}

// UpTo returns a range without what is newer than all of some versions. Those that it does not hold are ignored.
func UpTo(allowed string, versions []string) string {
	var newest *semver.Version
	for _, text := range versions {
		if v, err := semver.NewVersion(text); err == nil && Allows(allowed, text) && (newest == nil || v.GreaterThan(newest)) {
			newest = v
		}
	}
	if newest == nil {
		return allowed
	}
	return Intersect(allowed, "<="+newest.String())
}

var bound = regexp.MustCompile(`[0-9]+(\.[0-9]+){0,2}(-[0-9A-Za-z.-]+)?`)

// Overlap reports whether some version lies in both ranges. If one does, then so does a version at or just above
// a bound that one of them names, so only those are tried.
func Overlap(a, b string) bool {
	return slices.ContainsFunc(append(bound.FindAllString(a+" "+b, -1), "0.0.0"), func(text string) bool {
		v, err := semver.NewVersion(text)
		return err == nil && slices.ContainsFunc([]semver.Version{*v, v.IncPatch(), v.IncMinor(), v.IncMajor()}, func(near semver.Version) bool {
			return Allows(a, near.String()) && Allows(b, near.String())
		})
	})
}
