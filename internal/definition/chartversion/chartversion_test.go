package chartversion

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

func TestIsExact(t *testing.T) {
	for text, want := range map[string]bool{
		"1.2.3": true, "v1.2.3": true, "1.2.3-rc.1": true, "1.2.3+build": true,
		"": false, "17": false, "1.2": false, "1.x": false, "*": false, ">=1.2.3": false, "1.2.3 || 1.2.4": false,
	} {
		if IsExact(text) != want {
			t.Errorf("IsExact(%q) is not %t", text, want)
		}
	}
}

func TestExcludeTakesOutOneVersion(t *testing.T) {
	for _, allowed := range []string{"", "1.x", "1.0.0 || 1.1.0", ">=1.0.0 <2", "1.0.0 - 1.5.0"} {
		narrowed := Exclude(allowed, "1.1.0")
		if Allows(narrowed, "1.1.0") || !Allows(narrowed, "1.0.0") || Exclude(narrowed, "1.1.0") != narrowed {
			t.Errorf("%q became %q", allowed, narrowed)
		}
	}
}

func randomRange(r *rand.Rand) string {
	term := func() string {
		operator := []string{"", ">", ">=", "<", "<=", "!=", "~", "^"}[r.IntN(8)]
		return operator + fmt.Sprint(r.IntN(3)) + []string{"", ".x", ".1", ".0.0", ".1.2", ".2.1"}[r.IntN(6)]
	}
	return []string{term(), term() + " " + term(), term() + " || " + term()}[r.IntN(3)]
}

// The ranges name no number above 2, so versions up to 4.4.4 stand for all.
func TestIntersectAndOverlapAgreeWithTryingEveryVersion(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 150 {
		a, b, shared := randomRange(r), randomRange(r), false
		for n := range 125 {
			version := fmt.Sprintf("%d.%d.%d", n/25, n/5%5, n%5)
			inBoth := Allows(a, version) && Allows(b, version)
			shared = shared || inBoth
			if Allows(Intersect(a, b), version) != inBoth {
				t.Fatalf("%q is wrong about %s", Intersect(a, b), version)
			}
		}
		if Overlap(a, b) != shared {
			t.Errorf("Overlap(%q, %q) is not %t", a, b, shared)
		}
	}
}
