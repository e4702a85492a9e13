package node

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/chandler-io/chandler/internal/sandbox/layout"
)

// stopGrace is how long containers have to end when the node stops. It is less than the sandbox gives the node.
const stopGrace = 4 * time.Second

// service is one of Services, with what the sandbox's directory holds for it.
type service struct {
	name      string
	extraArgs []string
	log       *os.File
}

// children are the processes of the node's namespace. As its first process, this one must also collect every orphan,
// which rules out exec.Cmd's Wait.
type children struct {
	services map[int]service
	changed  chan os.Signal
}

func newChildren() *children {
	c := &children{services: map[int]service{}, changed: make(chan os.Signal, 1)}
	signal.Notify(c.changed, syscall.SIGCHLD)
	return c
}

func (c *children) start(s service) error {
	program := filepath.Join(home, binDir, s.name)
	pid, err := syscall.ForkExec(program, slices.Concat([]string{program}, arguments[s.name], s.extraArgs),
		&syscall.ProcAttr{Env: environment(s.name), Files: []uintptr{os.Stdin.Fd(), s.log.Fd(), s.log.Fd()}})
	if err != nil {
		return fmt.Errorf("starting %s: %w", s.name, err)
	}
	c.services[pid] = s
	return nil
}

// collect collects the processes that have ended, and reports whether any is left. Its error tells of a service among them.
func (c *children) collect() (left bool, err error) {
	for {
		var status syscall.WaitStatus
		pid, waitErr := syscall.Wait4(-1, &status, syscall.WNOHANG, nil)
		if pid <= 0 {
			return waitErr == nil, err
		}
		if s, ok := c.services[pid]; ok {
			delete(c.services, pid)
			err = fmt.Errorf("%s ended (%s); its log ends:\n%s", s.name, describe(status), layout.Tail(s.log, 10))
		}
	}
}

func describe(status syscall.WaitStatus) string {
	if status.Signaled() {
		return status.Signal().String()
	}
	return fmt.Sprint("exit status ", status.ExitStatus())
}

// tend collects processes until done is closed, ctx ends, or a service ends, which is an error.
func (c *children) tend(ctx context.Context, done <-chan struct{}) error {
	for {
		select {
		case <-done:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		case <-c.changed:
			if _, err := c.collect(); err != nil {
				return err
			}
		}
	}
}

// stop lets the containers save their data. The services go first, so that none takes that for the end of a container's work.
func (c *children) stop() {
	for pid := range c.services {
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
	_ = syscall.Kill(-1, syscall.SIGTERM) // every other process of this namespace
	for deadline := time.After(stopGrace); ; {
		if left, _ := c.collect(); !left {
			return
		}
		select {
		case <-c.changed:
		case <-deadline:
			return
		}
	}
}
