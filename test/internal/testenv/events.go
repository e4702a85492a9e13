package testenv

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// AwaitEvents waits until an object has an Event for each of the reasons, and returns how many it has by reason.
func (e *Env) AwaitEvents(t testing.TB, obj client.Object, reasons ...string) (counts map[string]int) {
	t.Helper()
	Eventually(t, func() error {
		var events corev1.EventList
		if err := e.Client.List(t.Context(), &events, client.MatchingFields{"involvedObject.uid": string(obj.GetUID())}); err != nil {
			return err
		}
		counts = map[string]int{}
		for _, event := range events.Items {
			if event.Series == nil {
				counts[event.Reason]++
			} else {
				counts[event.Reason] += int(event.Series.Count)
			}
		}
		for _, reason := range reasons {
			if counts[reason] == 0 {
				return fmt.Errorf("%s has no Event %s, only %v", obj.GetName(), reason, counts)
			}
		}
		return nil
	})
	return counts
}
