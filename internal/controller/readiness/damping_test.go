package readiness

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/chandler-io/chandler/internal/release"
	"github.com/chandler-io/chandler/internal/release/cause"
)

func healthOf(fault string) release.Health {
	status := metav1.ConditionFalse
	if fault == "" {
		status = metav1.ConditionTrue
	}
	return release.Health{Generation: 1, Verdict: release.Verdict{Status: status, Cause: cause.Cause{Reason: fault}}, WorkloadsReady: &metav1.Condition{Status: status}}
}

// simulate judges once a second for an hour, and then for ten calm minutes. It returns the number of writes.
func simulate(t *testing.T, fault func(second int) string) (writes int) {
	var d damper
	stored, start := healthOf(""), time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	for second := range 4200 {
		seen, now := healthOf(""), start.Add(time.Duration(second)*time.Second)
		if second < 3600 {
			seen = healthOf(fault(second))
		}
		next, wait := d.damp(stored, seen, now)
		if next.Encode() != stored.Encode() {
			d.wrote(stored, next, now)
			stored, writes = next, writes+1
		}
		if seen.Status != metav1.ConditionTrue && stored.Status == metav1.ConditionTrue {
			t.Fatalf("at second %d, bad news was held back", second)
		}
		if stored.Encode() != seen.Encode() && wait == 0 {
			t.Fatalf("at second %d, a judgement was held back with no time to try again", second)
		}
	}
	if stored.Status != metav1.ConditionTrue {
		t.Error("it has not recovered")
	}
	return writes
}

func TestAPodThatFlapsAtAnyPaceCostsFewWrites(t *testing.T) {
	for _, period := range []int{1, 2, 7, 30, 100, 301} {
		writes := simulate(t, func(second int) string { return []string{"Crashing", ""}[second/period%2] })
		if writes > 16 {
			t.Errorf("a change every %d s cost %d writes in an hour", period, writes)
		}
	}
}

func TestCausesThatKeepChangingAreRationed(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	writes := simulate(t, func(int) string { return []string{"", fmt.Sprint("Cause", r.Int())}[r.IntN(2)] })
	if limit := 16 + detailBurst + int(time.Hour/detailPeriod); writes > limit {
		t.Errorf("%d writes in an hour, want at most %d", writes, limit)
	}
}
