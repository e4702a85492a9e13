// Package cause says why an application is not ready, and what to do about it, in words for its tenant.
// It reads what Kubernetes and Flux report, and talks to no cluster.
package cause

import (
	"fmt"
	"slices"
	"strings"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
)

// maxQuote is the most characters of another program's message that a cause repeats.
const maxQuote = 1500

// Cause is the reason and the message of a Ready condition. The zero value means that nothing was found.
type Cause struct {
	Reason  string `json:"reason"`
	Message string `json:"message"`
}

// Found reports whether there is a cause.
func (c Cause) Found() bool { return c.Reason != "" }

// New formats a cause.
func New(reason, format string, args ...any) Cause {
	return Cause{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// depth lists reasons so that each comes before those that it can bring about. A database that has no volume
// makes its clients crash, and not the reverse.
var depth = []string{
	appsv1.ReasonQuotaExceeded, appsv1.ReasonLimitRangeViolated, appsv1.ReasonPodRefused, appsv1.ReasonStorageUnavailable,
	appsv1.ReasonUnschedulable, appsv1.ReasonImageUnavailable, appsv1.ReasonCannotStart, appsv1.ReasonOutOfMemory,
	appsv1.ReasonHookFailed, appsv1.ReasonCrashing, appsv1.ReasonJobFailed, appsv1.ReasonObjectNotReady,
}

// Deepest returns the cause that is most likely to explain the others. Of equal ones it takes the first.
func Deepest(causes ...Cause) Cause {
	for _, reason := range depth {
		if i := slices.IndexFunc(causes, func(c Cause) bool { return c.Reason == reason }); i >= 0 {
			return causes[i]
		}
	}
	return Cause{}
}

// Quote fits another program's message into a sentence: on one line, of bounded length, with no full stop.
func Quote(text string) string {
	text = strings.TrimRight(strings.Join(strings.Fields(text), " "), ".")
	if short := fmt.Sprintf("%.*s", maxQuote, text); len(short) < len(text) {
		return short + " [cut]"
	}
	return text
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}
