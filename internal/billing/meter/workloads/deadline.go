package workloads

import (
	"cmp"
	"math"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// A deleted pod holds nothing after its deadline, the end of its grace period. Either the kubelet kills
// it then, or its node is unreachable, and the pod stays in the API until someone deletes the node.
//
// No event marks a deadline. The segment is closed by the next event after it, or else just before the
// floor passes it, which leaves time to hear of an earlier end. A timer takes the resources off the Workload.

// deadlineOf returns zero for a pod that is not being deleted.
func deadlineOf(pod *corev1.Pod) int64 {
	// For a longer grace period kube-apiserver's arithmetic overflows, and can give a time in the past.
	const longestGrace = int64(math.MaxInt64 / time.Second)
	if pod.DeletionTimestamp == nil || ptr.Deref(pod.DeletionGracePeriodSeconds, 0) > longestGrace {
		return 0
	}
	return pod.DeletionTimestamp.Unix()
}

// earliest returns the earlier of two times, of which zero is unknown.
func earliest(a, b int64) int64 {
	if a == 0 || b == 0 {
		return max(a, b)
	}
	return min(a, b)
}

// overdue tells whether a source's deadline had come by some time.
func (s *source) overdue(at int64) bool { return s != nil && s.deadline != 0 && s.deadline <= at }

// keepDeadline takes a deadline that the same object had before, since only the first one counts. Deleting a
// pod again moves a deadline that has passed up to the present, which must not bring the pod back to life.
// It can also shorten one, but a kubelet that is already stopping the containers lets them run until the first.
func (s *source) keepDeadline(before int64) {
	if s.deadline != 0 {
		s.deadline = cmp.Or(before, s.deadline)
	}
}

// expire closes the segments whose deadline is no later than through.
func (t *Tracker) expire(through int64) {
	for e := range t.expiring {
		if e.source.overdue(through) {
			t.evaluate(e, e.source.deadline)
		}
	}
}

// wakeAtDeadline queues an entry for its deadline. The queue keeps only the nearest time for each key,
// so every sync has to call this.
func (t *Tracker) wakeAtDeadline(e *entry, now int64) {
	if e.source != nil && e.source.deadline > now {
		t.workloadQueue.AddAfter(e.key(), time.Duration(e.source.deadline-now)*time.Second)
	}
}
