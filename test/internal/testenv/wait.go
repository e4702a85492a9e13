package testenv

import (
	"testing"
	"time"
)

// DefaultTimeout is generous, because a test that waits this long has failed anyway.
const DefaultTimeout = 2 * time.Minute

// Eventually fails the test unless check returns nil within DefaultTimeout.
func Eventually(t testing.TB, check func() error) {
	t.Helper()
	EventuallyWithin(t, DefaultTimeout, check)
}

// EventuallyWithin fails the test unless check returns nil in time.
func EventuallyWithin(t testing.TB, timeout time.Duration, check func() error) {
	t.Helper()
	noteInputs()
	for start := time.Now(); ; {
		err := check()
		if err == nil {
			return
		}
		waited := time.Since(start)
		if waited > timeout {
			t.Fatalf("after %s: %v", timeout, err)
		}
		time.Sleep(min(20*time.Millisecond+waited/10, time.Second))
	}
}

// Consistently fails the test if check returns an error at any time within d.
func Consistently(t testing.TB, d time.Duration, check func() error) {
	t.Helper()
	for start := time.Now(); time.Since(start) < d; time.Sleep(100 * time.Millisecond) {
		if err := check(); err != nil {
			t.Fatalf("after %s: %v", time.Since(start).Round(time.Millisecond), err)
		}
	}
}
