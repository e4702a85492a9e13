package rollout

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/definition"
	"github.com/chandler-io/chandler/internal/definition/chartversion"
	"github.com/chandler-io/chandler/internal/release"
)

// restoration is the form that an undo gives a definition.
type restoration struct {
	// from is the generation that it is made from.
	from        int64
	spec        cozyv1.ApplicationDefinitionSpec
	annotations map[string]string
	// left is the chart version that may no longer be used, if there is one.
	left string
}

func asSaved(form *cozyv1.AcceptedDefinition) *restoration {
	annotations := maps.Clone(form.Annotations)
	// Moving releases to another chart can delete their data, so each move is acknowledged anew.
	delete(annotations, cozyv1.SwitchChartAnnotation)
	return &restoration{from: form.Generation, spec: *form.Spec.DeepCopy(), annotations: annotations}
}

// restore returns what going back from the present form to a saved one gives. It returns nil if that would be no
// way back: the same form again, or a chart version that is no longer allowed. ran holds the chart versions that
// releases had under the saved form.
func restore(present, saved *cozyv1.AcceptedDefinition, ran []string) *restoration {
	now, back := asSaved(present), asSaved(saved)
	// Who may order is no part of a rollout, and an undo must not open a kind to others.
	back.spec.OfferedTo = now.spec.OfferedTo
	if back.isLike(now) {
		return nil
	}
	// The versions of one chart say nothing about those of another.
	if chartID(back.spec) != chartID(now.spec) {
		if chart := back.spec.Release.Chart; chart != nil && !chartversion.IsExact(chart.Version) {
			chart.Version = chartversion.UpTo(chart.Version, ran)
		}
		return back
	}
	if back.spec.Release.Chart != nil && (!back.boundVersions(now.spec.Release.Chart, ran) || back.isLike(now)) {
		return nil
	}
	// These change no release, and without them a deletion can take a volume that was to be kept.
	for _, field := range now.spec.Release.KeepFields {
		if !slices.Contains(back.spec.Release.KeepFields, field) {
			back.spec.Release.KeepFields = append(back.spec.Release.KeepFields, field)
		}
	}
	return back
}

// isLike reports whether two forms are equal but for allowedVersions.
func (r *restoration) isLike(other *restoration) bool {
	unbounded := func(spec *cozyv1.ApplicationDefinitionSpec) *cozyv1.ApplicationDefinitionSpec {
		spec = spec.DeepCopy()
		if spec.Release.Chart != nil {
			spec.Release.Chart.AllowedVersions = ""
		}
		return spec
	}
	return maps.Equal(r.annotations, other.annotations) && equality.Semantic.DeepEqual(unbounded(&r.spec), unbounded(&other.spec))
}

// exclusion matches a term of a range that rules out one version.
var exclusion = regexp.MustCompile(`!=\s*([^\s,|]+)`)

// boundVersions keeps releases off the present chart's version, unless the restored form ran that too, and off all
// that the present chart does not allow. It reports whether a version remains for the restored form to run.
func (r *restoration) boundVersions(present *cozyv1.Chart, ran []string) bool {
	chart := r.spec.Release.Chart
	exact := chartversion.IsExact(chart.Version)
	allowed := chartversion.Intersect(chart.AllowedVersions, present.AllowedVersions)
	if exact {
		ran = []string{chart.Version}
	}
	stays := slices.ContainsFunc(ran, func(version string) bool { return chartversion.Allows(version, present.Version) })
	if chartversion.IsExact(present.Version) && !stays {
		r.left, allowed = present.Version, chartversion.Exclude(allowed, present.Version)
	}
	if !chartversion.Overlap(chart.Version, allowed) {
		return false
	}
	chart.AllowedVersions = shorten(allowed)
	if exact {
		return true
	}
	// Flux takes the newest version in a range, whatever allowedVersions says.
	// It may have gained versions that never ran. It stays open if releases have gone on following it, or if what is
	// undone is only that it was narrowed to the version that it ran.
	narrowed := stays && chartversion.IsExact(present.Version)
	if chart.Version != present.Version && !narrowed {
		ran = slices.DeleteFunc(slices.Clone(ran), func(version string) bool { return !chartversion.Allows(allowed, version) })
		chart.Version = chartversion.UpTo(chart.Version, ran)
	}
	for _, match := range exclusion.FindAllStringSubmatch(present.AllowedVersions+" !="+r.left, -1) {
		if chartversion.IsExact(match[1]) {
			chart.Version = chartversion.Exclude(chart.Version, match[1])
		}
	}
	return true
}

// shorten drops a range's repeated terms, and the alternatives that hold no version. Otherwise each undo would
// multiply its length. The range must hold some version.
func shorten(versions string) string {
	var alternatives []string
	for alternative := range strings.SplitSeq(versions, "||") {
		var terms []string
		for term := range strings.SplitSeq(alternative, ",") {
			if term = strings.TrimSpace(term); !slices.Contains(terms, term) {
				terms = append(terms, term)
			}
		}
		if text := strings.Join(terms, ", "); chartversion.Overlap(text, "") && !slices.Contains(alternatives, text) {
			alternatives = append(alternatives, text)
		}
	}
	if len(alternatives) == 0 {
		return versions
	}
	return strings.Join(alternatives, " || ")
}

// applyTo returns a copy of a definition in the restored form, with nothing that would hold up its rollout.
func (r *restoration) applyTo(def *cozyv1.ApplicationDefinition) *cozyv1.ApplicationDefinition {
	next := def.DeepCopy()
	next.Spec, next.Annotations = *r.spec.DeepCopy(), map[string]string{}
	maps.Copy(next.Annotations, def.Annotations)
	for key := range definition.ReleaseAnnotations(def) {
		if key != cozyv1.SwitchChartAnnotation {
			delete(next.Annotations, key)
		}
	}
	maps.Copy(next.Annotations, r.annotations)
	delete(next.Annotations, cozyv1.RolloutAnnotation)
	delete(next.Annotations, cozyv1.ToleratedFailuresAnnotation)
	return next
}

func chartID(spec cozyv1.ApplicationDefinitionSpec) string {
	return release.ChartID(&cozyv1.ApplicationDefinition{Spec: spec})
}

func isSwitchAcknowledged(def *cozyv1.ApplicationDefinition) bool {
	return def.Annotations[cozyv1.SwitchChartAnnotation] == release.ChartID(def)
}
