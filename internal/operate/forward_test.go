package operate

import (
	"fmt"
	"testing"
)

func TestParsePorts(t *testing.T) {
	for text, want := range map[string]Ports{
		"5432": {5432, "5432"}, "1:5432": {1, "5432"}, ":5432": {0, "5432"}, "0:05432": {0, "5432"}, "postgres": {0, "postgres"}, "80:http-2": {80, "http-2"},
	} {
		if got, err := ParsePorts(text); err != nil || got != want {
			t.Errorf("%q: got %v (%v), want %v", text, got, err, want)
		}
	}
	for _, text := range []string{"", ":", "0", "65536", "-1", "5432:", "65536:1", "a:1", "1:2:3", "a&service=b", " 5432", "+1"} {
		if got, err := ParsePorts(text); err == nil {
			t.Errorf("%q: got %v", text, got)
		}
	}
}

func FuzzParsePorts(f *testing.F) {
	f.Add("15432:postgres")
	f.Fuzz(func(t *testing.T, text string) {
		ports, err := ParsePorts(text)
		if err != nil {
			return
		}
		if again, err := ParsePorts(fmt.Sprintf("%d:%s", ports.Local, ports.Remote)); err != nil || again != ports {
			t.Errorf("%q is %v, and then %v (%v)", text, ports, again, err)
		}
	})
}
