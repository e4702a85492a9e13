package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/chandler-io/chandler/internal/sandbox/layout"
	"github.com/chandler-io/chandler/internal/sandbox/process"
)

const (
	// stopGrace is how long a component may take to stop before it is killed.
	stopGrace = 5 * time.Second
	// startInterval is the least time between two starts of a component.
	startInterval = time.Second
	// startAttempts is how often a component may die while the sandbox starts.
	startAttempts = 3
	// startTimeout is far above a usual start, for machines under load.
	startTimeout = 5 * time.Minute
	pollInterval = 200 * time.Millisecond
	logTailLines = 20
)

// component is a supervised process.
type component struct {
	// role is the name that --without takes; name differs from it for a further replica or process.
	role, name string
	// program is a name at first, and a path once it has been found.
	program   string
	args, env []string

	// cancel asks for the component to stop, and stopped is closed once it has. Both are nil until it starts.
	cancel  context.CancelFunc
	stopped chan struct{}
	deaths  atomic.Int32
	// lastDeath says why the process last ended.
	lastDeath atomic.Pointer[error]
}

// start runs the components of the given roles until they are stopped.
func (s *sandbox) start(roles ...string) {
	for _, c := range s.inRoles(roles) {
		fmt.Fprintln(s.Progress, "starting", c.name)
		var ctx context.Context
		ctx, c.cancel = context.WithCancel(context.Background())
		c.stopped = make(chan struct{})
		go s.supervise(ctx, c)
	}
}

// stop ends the components of the given roles, and waits for them.
func (s *sandbox) stop(roles ...string) {
	started := slices.DeleteFunc(s.inRoles(roles), func(c *component) bool { return c.cancel == nil })
	for _, c := range started {
		c.cancel()
	}
	for _, c := range started {
		<-c.stopped
	}
}

func (s *sandbox) inRoles(roles []string) []*component {
	return slices.DeleteFunc(slices.Clone(s.components), func(c *component) bool { return !slices.Contains(roles, c.role) })
}

func (s *sandbox) supervise(ctx context.Context, c *component) {
	defer close(c.stopped)
	var reported time.Time
	for ctx.Err() == nil {
		if _, err := os.Stat(s.dir.HoldFile(c.name)); err == nil {
			_ = process.Sleep(ctx, pollInterval)
			continue
		}
		started := time.Now()
		err := s.runOnce(ctx, c)
		c.lastDeath.Store(&err)
		c.deaths.Add(1)
		// A component that keeps dying is reported twice a minute.
		if ctx.Err() == nil && s.ready.Load() && time.Since(reported) > 30*time.Second {
			reported = time.Now()
			fmt.Fprintln(s.Progress, s.blame(c.name, fmt.Errorf("ended (%w) and will be restarted", err), 5))
		}
		_ = process.Sleep(ctx, startInterval-time.Since(started))
	}
}

// runOnce runs a component's process and returns why it ended, which is never nil.
func (s *sandbox) runOnce(ctx context.Context, c *component) error {
	extra, err := s.dir.Args(c.name)
	if err != nil {
		return err
	}
	log, err := os.OpenFile(s.dir.Log(c.name), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := exec.CommandContext(ctx, c.program, slices.Concat(c.args, extra)...)
	cmd.Env, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = c.env, log, log, stopGrace
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	if err := s.group.Start(cmd); err != nil {
		return err
	}
	defer os.Remove(s.dir.PIDFile(c.name))
	if err := layout.WriteFile(s.dir.PIDFile(c.name), fmt.Appendln(nil, cmd.Process.Pid)); err != nil {
		return errors.Join(err, cmd.Process.Kill(), cmd.Wait())
	}
	if err := cmd.Wait(); err != nil {
		return err
	}
	return errors.New("exit status 0")
}

// awaitReady waits until the components of the given roles are ready.
func (s *sandbox) awaitReady(ctx context.Context, roles ...string) error {
	for _, c := range s.inRoles(roles) {
		if err := s.await(ctx, c.name, func() error { return s.prober.Ready(ctx, s.endpoints[c.name]) }); err != nil {
			return err
		}
	}
	return nil
}

// await repeats try until it succeeds. It gives up when any component keeps dying, and names that one;
// when time runs out it names the component that try depends on.
func (s *sandbox) await(ctx context.Context, name string, try func() error) error {
	for deadline := time.Now().Add(startTimeout); ; {
		err := try()
		if err == nil {
			return nil
		}
		for _, c := range s.components {
			if c.deaths.Load() >= startAttempts {
				return s.blame(c.name, fmt.Errorf("failed to start (%w)", *c.lastDeath.Load()), logTailLines)
			}
		}
		if time.Now().After(deadline) {
			return s.blame(name, fmt.Errorf("is not ready after %s (%w)", startTimeout, err), logTailLines)
		}
		if err := process.Sleep(ctx, pollInterval); err != nil {
			return err
		}
	}
}

func (s *sandbox) blame(name string, err error, lines int) error {
	return fmt.Errorf("%s %w; %s ends:\n%s", name, err, s.dir.Log(name), s.dir.LogTail(name, lines))
}
