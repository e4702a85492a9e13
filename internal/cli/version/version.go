// Package version says which release of Chandler this is.
package version

import "runtime/debug"

// Development is the version of a build that knows no other.
const Development = "v0.0.0-dev"

// release is set by the linker in a release build.
var release string

// Get returns the version as a semantic version with a leading v.
func Get() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return Development
}
