package usage

import (
	"math"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
)

// LatestEnd returns the time by which a Workload's segment ends, as far as the Workload alone tells: when
// it was marked deleted, or its pod's deadline. With neither, that is math.MaxInt64.
func LatestEnd(w *cozyv1.Workload) int64 {
	end := int64(math.MaxInt64)
	if w.DeletionTimestamp != nil {
		end = w.DeletionTimestamp.Unix()
	}
	if w.Status.DeletionDeadline != nil {
		end = min(end, w.Status.DeletionDeadline.Unix())
	}
	return end
}
