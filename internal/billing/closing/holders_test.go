package closing

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
)

func TestEachSecondOfAMonthGoesToOneHolder(t *testing.T) {
	month := span{time.Unix(10, 0), time.Unix(20, 0)}
	for seed := range uint64(500) {
		random := rand.New(rand.NewPCG(seed, 0))
		h := make(holders, random.IntN(2)) // perhaps an unknown one first
		for _, since := range slices.Sorted(slices.Values(random.Perm(30)[:1+random.IntN(5)])) {
			h = append(h, &chandlerv1.BillingAccount{Spec: chandlerv1.BillingAccountSpec{Since: metav1.Unix(int64(since), 0)}})
		}
		for second := int64(5); second < 25; second++ {
			var want, got holders
			if second >= 10 && second < 20 {
				want = holders{h[0]}
				for _, holder := range h[1:] {
					if holder.Spec.Since.Unix() <= second {
						want[0] = holder
					}
				}
			}
			for _, term := range h.terms(month) {
				if term.start.Unix() <= second && second < term.end.Unix() {
					got = append(got, term.holder)
				}
			}
			if !slices.Equal(got, want) {
				t.Fatalf("seed %d: second %d goes to %v, want %v", seed, second, got, want)
			}
		}
	}
}
