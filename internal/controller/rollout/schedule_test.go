package rollout

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/chandler-io/chandler/internal/release"
)

func TestSchedule(t *testing.T) {
	// Each word is a release: outdated (o), sound (s), a canary (c), upgrading (u), failed (f), or unwritable (w).
	for _, c := range []struct{ releases, want string }{
		{"os os os", "0 1"},
		{"u os os", "1"},
		{"u u os", ""},
		{"os osc os", "1"},
		{"os uc os", ""},
		{"os c os", "0 2"},
		{"f os os", "1 2"},
		{"f f os o", ""},
		{"f f of os", "2"},
		{"of of of os", "0 1 2"},
		{"o os", "1"},
		{"o u", ""},
		{"o o o c", "0 1 2"},
		{"osw os os", "1 2"},
		{"osw o", "1"},
		{"oscw os", ""},
		{"ofw ofw os", "0 1 2"},
		{"ofcw os", "0 1"},
	} {
		var members []*member
		for _, word := range strings.Fields(c.releases) {
			has := func(letter string) bool { return strings.Contains(word, letter) }
			m := &member{canary: has("c"), resting: has("w"), verdict: verdict{outdated: has("o"), sound: has("s")}}
			switch {
			case has("u"):
				m.outcome = release.Upgrading
			case has("f"):
				m.outcome = release.Failed
			}
			if has("w") {
				m.failure = errors.New("refused")
			}
			members = append(members, m)
		}
		var due []string
		for _, m := range schedule(members, limits{maxUnavailable: 2, maxFailed: 2}) {
			due = append(due, fmt.Sprint(slices.Index(members, m)))
		}
		if got := strings.Join(due, " "); got != c.want {
			t.Errorf("%s: %q are due, want %q", c.releases, got, c.want)
		}
	}
}
