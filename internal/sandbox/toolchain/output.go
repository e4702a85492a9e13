package toolchain

import (
	"fmt"
	"strings"
	"sync"
)

// compilerOutput sorts the lines of "go build -v" into progress and complaints.
type compilerOutput struct {
	mu                sync.Mutex
	partial           string
	modules, packages int
	other             []string
}

func (o *compilerOutput) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	lines := strings.Split(o.partial+string(p), "\n")
	o.partial = lines[len(lines)-1]
	for _, line := range lines[:len(lines)-1] {
		switch {
		case strings.HasPrefix(line, "go: downloading "):
			o.modules++
		case line != "" && !strings.ContainsAny(line, " \t"):
			o.packages++
		default:
			o.other = append(o.other, line)
		}
	}
	return len(p), nil
}

func (o *compilerOutput) progress() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return fmt.Sprintf("%d modules downloaded, %d packages compiled", o.modules, o.packages)
}

func (o *compilerOutput) complaints() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return strings.Join(o.other[max(0, len(o.other)-20):], "\n") + o.partial
}
