package cause

import (
	"regexp"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
)

// sourceNotReady is the reason that helm-controller gives while it has no chart. Its API has no constant for it.
const sourceNotReady = "SourceNotReady"

var (
	fluxPreamble = regexp.MustCompile(`^(Helm \w+ failed for release \S+( with chart \S+)?|\w+ '[^']*' is not ready): `)
	// chartRefusal is a template's call of fail or required. What follows it was written for the chart's users.
	chartRefusal  = regexp.MustCompile(`execution error at \([^)]*\): `)
	templateError = regexp.MustCompile(`parse error|template: |executing "|values don't meet the specifications|unable to build kubernetes objects|error while running post render|error merging manifests`)
	hookError     = regexp.MustCompile(`failed ((?:pre|post)-install): |((?:pre|post)-upgrade) hooks failed: `)
)

// OfFlux explains a condition by which Flux says that a release is not ready. It finds nothing in one that only
// says that the chart is on its way.
func OfFlux(reason, message string) Cause {
	detail := fluxPreamble.ReplaceAllString(message, "")
	switch reason {
	case sourceNotReady, helmv2.ArtifactFailedReason, "AccessDenied":
		if chartIsOnItsWay(detail) {
			return Cause{}
		}
		return New(appsv1.ReasonChartUnavailable, "Its chart cannot be fetched: %s. Correct appVersion if it is set, or else ask your provider.", Quote(detail))
	case helmv2.InstallFailedReason, helmv2.UpgradeFailedReason:
		return ofHelm(reason, detail)
	case helmv2.UninstallFailedReason:
		return New(reason, "It cannot be removed: %s. That is tried again; if it lasts, ask your provider.", Quote(detail))
	}
	return New(reason, "Its spec cannot be applied: %s. Ask your provider.", Quote(detail))
}

func chartIsOnItsWay(detail string) bool {
	return containsAny(detail, "latest generation of object has not been reconciled", "does not have an artifact", "building artifact", "reconciliation in progress") ||
		(strings.HasPrefix(detail, "could not get Source object: HelmChart.") && strings.HasSuffix(detail, "not found"))
}

func ofHelm(reason, detail string) Cause {
	if at := chartRefusal.FindStringIndex(detail); at != nil {
		return New(appsv1.ReasonTemplateFailed, "Its chart refuses this spec: %s. Correct the spec.", Quote(detail[at[1]:]))
	}
	if c := ofLimit(detail); c.Found() {
		return c
	}
	if match := hookError.FindStringSubmatch(detail); match != nil {
		_, why, _ := strings.Cut(detail, match[0])
		return New(appsv1.ReasonHookFailed, "A %s step of its chart failed: %s. Check the spec, or ask your provider.", match[1]+match[2], Quote(why))
	}
	switch {
	case templateError.MatchString(detail):
		return New(appsv1.ReasonTemplateFailed, "Its chart cannot be rendered with this spec: %s. Check the spec, or ask your provider.", Quote(detail))
	case strings.Contains(detail, "only dynamically provisioned pvc can be resized"):
		return New(appsv1.ReasonStorageUnavailable, "A volume cannot grow, because its storage class does not allow that. Set the size back, or ask your provider.")
	case strings.Contains(detail, "field can not be less than status.capacity"):
		return New(appsv1.ReasonStorageUnavailable, "A volume that was asked to grow cannot return to the size that it has. Set a size a little above that.")
	case strings.Contains(detail, "spec is immutable after creation except resources.requests"):
		return New(appsv1.ReasonStorageUnavailable, "A volume cannot be changed in this way. If it has never been provided it is now replaced; otherwise set the spec back.")
	}
	return New(reason, "Its spec cannot be applied: %s. That is tried again; check the spec, or ask your provider.", Quote(detail))
}
