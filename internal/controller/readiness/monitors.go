package readiness

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/controller/grant"
)

// workloadsReady sums up monitors, or returns nil if there are none and the definition asks for none. It holds no
// counts, so that it changes, and causes a write, only when a monitor's verdict does.
func workloadsReady(monitors []cozyv1.WorkloadMonitor, asked int) *metav1.Condition {
	if len(monitors) == 0 && asked == 0 {
		return nil
	}
	var down []string
	uncounted := false
	for _, monitor := range monitors {
		if grant.Ours(&monitor) {
			asked--
		}
		if monitor.Status.ObservedGeneration == 0 {
			uncounted = true
		} else if !monitor.Status.Operational {
			down = append(down, monitor.Name)
		}
	}
	slices.Sort(down)
	condition := &metav1.Condition{
		Type: appsv1.ConditionWorkloadsReady, Status: metav1.ConditionTrue, Reason: "Operational", Message: "Every monitor has enough ready pods.",
	}
	switch {
	case len(down) > 0:
		condition.Status, condition.Reason = metav1.ConditionFalse, appsv1.ReasonTooFewReplicas
		condition.Message = "Too few pods are ready for " + strings.Join(down, ", ") + "."
	case uncounted || asked > 0:
		condition.Status, condition.Reason = metav1.ConditionUnknown, appsv1.ReasonPending
		condition.Message = "The pods have yet to be counted."
	}
	return condition
}

// shortOfPods returns the monitors that select a pod which is not ready, by name.
func shortOfPods(monitors []cozyv1.WorkloadMonitor) (short []cozyv1.WorkloadMonitor) {
	for _, monitor := range monitors {
		if monitor.Status.AvailableReplicas < monitor.Status.ObservedReplicas {
			short = append(short, monitor)
		}
	}
	slices.SortFunc(short, func(a, b cozyv1.WorkloadMonitor) int { return strings.Compare(a.Name, b.Name) })
	return short
}

// statusOf returns the status of a condition, which is empty if there is none.
func statusOf(c *metav1.Condition) metav1.ConditionStatus {
	if c == nil {
		return ""
	}
	return c.Status
}
