package readiness

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	"github.com/chandler-io/chandler/internal/controller/readiness/objects"
	"github.com/chandler-io/chandler/internal/release"
	"github.com/chandler-io/chandler/internal/release/cause"
)

// tolerance is how long a settled application that still serves, and has no monitors, may lag before it is not ready.
const tolerance = 20 * time.Second

// evidence is what is known of the workloads of a release.
type evidence struct {
	lags     []lag
	monitors *metav1.Condition
	// found is what an investigation has found, and age how long something has been wrong.
	found cause.Cause
	age   time.Duration
	// settled is set once the release has been ready on this Helm revision.
	settled, overdue bool
}

func (e evidence) clean() bool {
	return len(e.lags) == 0 && (e.monitors == nil || e.monitors.Status == metav1.ConditionTrue)
}

// serving reports whether a settled release has lost nothing but some of its pods.
func (e evidence) serving() bool {
	return e.settled && statusOf(e.monitors) != metav1.ConditionFalse && len(lagsAt(e.lags, objects.Behind)) == len(e.lags)
}

// verdict judges evidence that is not clean. Before a release has settled, all must be as the chart has it. Afterwards
// a pod may be on its way, as after a drain or a scale-up, while enough others serve.
func (e evidence) verdict(sound release.Verdict) release.Verdict {
	if gone := lagsAt(e.lags, objects.Missing, objects.Terminating); len(gone) > 0 {
		return release.Broken(causeOfLoss(gone))
	}
	if e.found.Found() {
		return release.Broken(e.found)
	}
	if stopped := lagsAt(e.lags, objects.ScaledToZero, objects.Failed, objects.Unseen); len(stopped) > 0 {
		return release.Broken(causeOfLag(stopped[0]))
	}
	if !e.settled && !e.overdue {
		if len(e.lags) == 0 {
			return release.Waiting(appsv1.ReasonProgressing, "It is starting. "+e.monitors.Message)
		}
		return release.Waiting(appsv1.ReasonProgressing, "It is starting: "+e.lags[0].String()+".")
	}
	down, monitors := lagsAt(e.lags, objects.Down), statusOf(e.monitors)
	switch {
	case len(down) > 0:
		return release.Broken(causeOfLag(down[0]))
	case monitors == metav1.ConditionFalse:
		return release.Broken(cause.New(appsv1.ReasonTooFewReplicas, "%s %s", e.monitors.Message, ifItLasts))
	case !e.settled && len(e.lags) == 0:
		return release.Broken(cause.New(appsv1.ReasonObjectNotReady, "%s Ask your provider.", e.monitors.Message))
	case !e.settled, len(e.lags) > 0 && monitors == "" && e.age >= tolerance:
		return release.Broken(causeOfLag(e.lags[0]))
	}
	return sound
}

const ifItLasts = "If that lasts, check the last change of the spec, or ask your provider."

func causeOfLag(l lag) cause.Cause {
	switch {
	case l.Stage == objects.ScaledToZero:
		return cause.New(appsv1.ReasonTooFewReplicas, "%s. Any edit of the spec starts it again, or ask your provider.", l)
	case l.Is(objects.Job):
		return cause.New(appsv1.ReasonJobFailed, "%s. Check the spec, or ask your provider.", l)
	case l.Is(objects.Claim):
		return cause.New(appsv1.ReasonStorageUnavailable, "%s. %s", l, ifItLasts)
	case l.Is(objects.StatefulSet), l.Is(objects.Deployment), l.Is(objects.ReplicaSet), l.Is(objects.DaemonSet), l.Is(objects.Monitor):
		return cause.New(appsv1.ReasonTooFewReplicas, "%s. %s", l, ifItLasts)
	}
	return cause.New(appsv1.ReasonObjectNotReady, "%s. %s", l, ifItLasts)
}
