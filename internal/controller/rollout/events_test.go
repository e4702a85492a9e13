package rollout

import (
	"slices"
	"testing"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
)

func TestOnlyANewStageIsNews(t *testing.T) {
	var (
		complete1, complete2 = stage{cozyv1.RolloutReasonComplete, 1}, stage{cozyv1.RolloutReasonComplete, 2}
		running2, running3   = stage{cozyv1.RolloutReasonProgressing, 2}, stage{cozyv1.RolloutReasonProgressing, 3}
		failed2, paused2     = stage{cozyv1.RolloutReasonFailed, 2}, stage{cozyv1.RolloutReasonPaused, 2}
	)
	for name, c := range map[string]struct{ passes, want []stage }{
		"nothing to roll out": {[]stage{complete1, complete1, complete2}, nil},
		"several passes":      {[]stage{complete1, running2, running2, complete2, complete2}, []stage{running2, complete2}},
		"paused and resumed":  {[]stage{paused2, paused2, running2, complete2}, []stage{paused2, running2, complete2}},
		"retries":             {[]stage{running2, failed2, running2, failed2, running2, complete2}, []stage{running2, failed2, complete2}},
		"mended by an edit":   {[]stage{failed2, running3}, []stage{failed2, running3}},
		"edited midway":       {[]stage{running2, running3}, []stage{running2, running3}},
	} {
		var last stage
		var got []stage
		for _, now := range c.passes {
			var news bool
			last, news = last.advance(now)
			if news {
				got = append(got, now)
			}
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: Events for %v, want %v", name, got, c.want)
		}
	}
}
