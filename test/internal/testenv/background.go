package testenv

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"testing"
)

// Running is a command that runs beside the test, until it ends by itself, Stop is called or the test ends.
type Running struct {
	// Stop kills the command, and waits for it.
	Stop func()

	mu     sync.Mutex
	output strings.Builder
	ended  chan struct{}
	err    error
}

// Start starts the command.
func (c Cmd) Start(t testing.TB) *Running {
	t.Helper()
	ctx, cancel := context.WithCancel(context.Background())
	r := &Running{ended: make(chan struct{})}
	cmd := c.Exec(ctx)
	cmd.Stdout, cmd.Stderr = r, r
	r.Stop = func() {
		cancel()
		<-r.ended
	}
	must(t, cmd.Start())
	go func() {
		defer close(r.ended)
		r.err = cmd.Wait()
	}()
	t.Cleanup(r.Stop)
	return r
}

func (r *Running) Write(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.output.Write(p)
}

// Output returns all that it has printed so far, on either stream.
func (r *Running) Output() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.output.String()
}

// Await waits until it has printed a match of a pattern, and returns the match with its groups.
func (r *Running) Await(t testing.TB, pattern string) (match []string) {
	t.Helper()
	expression := regexp.MustCompile(pattern)
	Eventually(t, func() error {
		ended := r.hasEnded()
		if match = expression.FindStringSubmatch(r.Output()); match != nil {
			return nil
		}
		if ended {
			t.Fatalf("it has ended (%v) without printing %q:\n%s", r.err, pattern, r.Output())
		}
		return fmt.Errorf("it has not printed %q:\n%s", pattern, r.Output())
	})
	return match
}

// AwaitFailure waits until it has ended with an error, and returns its output.
func (r *Running) AwaitFailure(t testing.TB) string {
	t.Helper()
	Eventually(t, func() error {
		if !r.hasEnded() {
			return errors.New("it still runs:\n" + r.Output())
		}
		return nil
	})
	if r.err == nil {
		t.Fatalf("it has succeeded, and should have failed:\n%s", r.Output())
	}
	return r.Output()
}

// Forwarded waits until the port-forward command of kubectl or of chandler listens, and returns the address.
func (r *Running) Forwarded(t testing.TB) string {
	t.Helper()
	return r.Await(t, `Forwarding from (127\.0\.0\.1:\d+) `)[1]
}

func (r *Running) hasEnded() bool {
	select {
	case <-r.ended:
		return true
	default:
		return false
	}
}
