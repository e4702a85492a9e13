package render

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"github.com/chandler-io/chandler/internal/values"
)

// Drift is what an upgrade does to a Secret although no value has changed.
type Drift struct {
	Secret string
	// Keys get new contents. With none, the Secret is deleted.
	Keys []string
}

// Drifts compares the Secrets of a release with those of its upgrade to the same spec. Certificates and their keys
// are passed over, since charts renew them in this way on purpose.
func Drifts(installed Release, upgraded []Object) (drifts []Drift) {
	for _, before := range ofKind(installed.Objects, "Secret") {
		after, stays := Find(upgraded, before)
		if before.IsHook() && !after.annotationHas("helm.sh/hook", "pre-upgrade", "post-upgrade") {
			continue
		}
		if !stays {
			// If there are as many as before, it has another name each time, and nobody relies on it.
			if !before.IsKept() && len(ofKind(upgraded, "Secret")) < len(ofKind(installed.Objects, "Secret")) {
				drifts = append(drifts, Drift{Secret: before.GetName()})
			}
			continue
		}
		if keys := changedKeys(before.SecretData(), after.SecretData()); len(keys) > 0 {
			drifts = append(drifts, Drift{Secret: before.GetName(), Keys: keys})
		}
	}
	return drifts
}

func changedKeys(before, after map[string]string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(before)), func(key string) bool {
		isPEM := strings.HasPrefix(strings.TrimSpace(before[key]), "-----BEGIN ")
		return before[key] == after[key] || (isPEM && hasCertificate(after))
	})
}

func hasCertificate(data map[string]string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(data)), func(content string) bool { return strings.Contains(content, "BEGIN CERTIFICATE") })
}

var (
	secretKey = regexp.MustCompile(`(?i)pass(word|wd|phrase)?$|secret$|token$|key$|cookie$|salt$|uuid$|user$`)
	reference = regexp.MustCompile(`(?i)existing|ref\.|secretname|secretkeys\.`)
)

// Pins returns those of some unset values that give the keys of a drift their contents. It gives each that looks
// like a secret a text of its own, and sees where those arrive.
func (b *Bench) Pins(ctx context.Context, spec values.Tree, drift Drift, unset []values.Path) (pins []values.Path) {
	candidates := slices.DeleteFunc(slices.Clone(unset), func(path values.Path) bool {
		return !secretKey.MatchString(path.String()) || reference.MatchString(path.String())
	})
	mark := func(i int) string { return fmt.Sprintf("%s%dx", Marker, i) }
	for i, path := range candidates {
		spec = loader.MergeMaps(path.Holding(mark(i)), spec)
	}
	marked, _ := b.Install(ctx, spec) // if that fails, there are no objects
	for _, secret := range ofKind(marked.Objects, "Secret") {
		data := secret.SecretData()
		for i, path := range candidates {
			if secret.GetName() == drift.Secret && slices.ContainsFunc(drift.Keys, func(key string) bool { return strings.Contains(data[key], mark(i)) }) {
				pins = append(pins, path)
			}
		}
	}
	return pins
}

// UpgradeFault says why a chart that installs with its defaults cannot be upgraded, or returns nothing.
func (b *Bench) UpgradeFault(ctx context.Context, installed Release) string {
	if _, err := b.trial.upgrade(ctx, installed); err != nil {
		return oneLine(err)
	}
	return ""
}
