package billing

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
	"github.com/chandler-io/chandler/test/internal/metered"
)

// life is when a pod was created and deleted, by the API server's clock.
type life struct {
	name       string
	start, end int64
}

func removeNow(ctx context.Context, pod *corev1.Pod) (life, error) {
	last := &corev1.Pod{}
	err := corev1client.NewForConfigOrDie(env.Config).RESTClient().Delete().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).
		Body(&metav1.DeleteOptions{GracePeriodSeconds: new(int64(0))}).Do(ctx).Into(last)
	if err != nil {
		return life{}, err
	}
	return life{pod.Name, last.CreationTimestamp.Unix(), last.DeletionTimestamp.Unix()}, nil
}

// churn keeps making pods of one CPU that live up to three seconds. Half of them reuse names, as the
// pods of a StatefulSet do. The function that it returns stops it.
func churn(t *testing.T, namespace string) (stop func() []life) {
	var (
		workers sync.WaitGroup
		mu      sync.Mutex
		lives   []life
	)
	running, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	for worker := range 6 {
		workers.Go(func() {
			for n := 0; running.Err() == nil; n++ {
				pod := metered.Pod(namespace, fmt.Sprintf("churn-%d-%d", worker, n%(3+1000*(worker%2))), "1")
				err := env.Client.Create(context.Background(), pod)
				time.Sleep(time.Duration((worker+n*5)%13) * 250 * time.Millisecond)
				lived, removeErr := removeNow(context.Background(), pod)
				if err != nil || removeErr != nil {
					t.Error(err, removeErr)
					return
				}
				mu.Lock()
				lives = append(lives, lived)
				mu.Unlock()
			}
		})
	}
	stop = func() []life {
		cancel()
		workers.Wait()
		return lives
	}
	t.Cleanup(func() { stop() })
	return stop
}

// expectExactOutsideGaps compares every span of a window that is no gap with what really ran in it.
func expectExactOutsideGaps(t *testing.T, q billingv1.Query, gaps []billingv1.Gap, lives []life) {
	t.Helper()
	var compared int64
	from := q.StartTimestamp
	for _, gap := range append(gaps, billingv1.Gap{StartTimestamp: q.EndTimestamp, EndTimestamp: q.EndTimestamp}) {
		if gap.StartTimestamp.After(from.Time) {
			billed := seconds(ask(t, query(q.Tenant, from.Time, gap.StartTimestamp.Time)), billingv1.VCPUHours)
			for _, l := range lives {
				lived := max(0, min(l.end, gap.StartTimestamp.Unix())-max(l.start, from.Unix()))
				billed[l.name] -= lived
				compared += lived
			}
			for name, excess := range billed {
				if excess != 0 {
					t.Errorf("from %s to %s, the bill of %s is off by %d s", from, gap.StartTimestamp, name, excess)
				}
			}
		}
		if gap.EndTimestamp.After(from.Time) {
			from = gap.EndTimestamp
		}
	}
	if t.Logf("compared %d seconds of %d pods, around %d gaps", compared, len(lives), len(gaps)); compared < 30 {
		t.Errorf("the gaps %+v leave too little to compare", gaps)
	}
}
