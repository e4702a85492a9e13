package define

import (
	"strings"
	"testing"
)

func TestFlagsThatDoNotGoTogether(t *testing.T) {
	t.Parallel()
	for want, args := range map[string][]string{
		"give one chart":          {"--kind", "Web"},
		"--kind is required":      {guestbook},
		"--expose or --all":       {guestbook, "--kind", "Web", "--all", "--expose", "replicas"},
		"--expose is empty":       {guestbook, "--kind", "Web", "--expose", ""},
		"--config takes no chart": {guestbook, "--config", "config.yaml"},
	} {
		if message := env.ChandlerCmd(append([]string{"define"}, args...)...).Fails(t); !strings.Contains(message, want) {
			t.Errorf("%q gives %s, want %q", args, message, want)
		}
	}
}
