// Package podexec streams a dump out of a container, or into one, and reports success only if all of it went through.
package podexec

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"strconv"

	"k8s.io/client-go/rest"
)

// The scripts that guard a definition's commands against a broken connection.
var (
	//go:embed dump.sh
	dumpGuard string
	//go:embed restore.sh
	restoreGuard string
)

// guardsRun exits with 0 in a container that has all that the guards need.
const guardsRun = `[ "$(echo | cat | tee /dev/fd/1 | wc -c)" -eq 2 ]`

// ErrBroken means that the connection could not be made, or ended before the command's exit code came.
var ErrBroken = errors.New("the connection to the pod broke")

// CommandError means that a command could not be started, or did not exit with 0.
type CommandError struct {
	// Status is the container runtime's account, and Stderr the end of what the command wrote there.
	Status, Stderr string
}

func (e *CommandError) Error() string {
	if e.Stderr == "" {
		return e.Status
	}
	return e.Status + ": " + e.Stderr
}

// Container is where commands run.
type Container struct {
	Config               *rest.Config
	Namespace, Pod, Name string
}

// Dump runs a command, and copies its output to out.
func (c Container) Dump(ctx context.Context, command []string, out io.Writer) error {
	holdOpen := func(ctx context.Context, _ io.Writer) error {
		<-ctx.Done()
		return nil
	}
	written := &countingWriter{out: out}
	err := c.run(ctx, script(guardsRun+" || exit\n"+dumpGuard, command...), holdOpen, written)
	if _, failed := errors.AsType[*CommandError](err); !failed || written.size > 0 {
		return err
	}
	// Most containers can run the guard, so it is asked only now whether this one cannot.
	if guarded, probeErr := c.canGuard(ctx); guarded || probeErr != nil {
		return err
	}
	return c.run(ctx, command, nil, out)
}

// Restore runs a command whose input is the size bytes that in writes. If in fails, or the connection does, the command
// is killed and never sees its input end. In a container without a shell it does see that.
func (c Container) Restore(ctx context.Context, command []string, size int64, in Input) error {
	guarded, err := c.canGuard(ctx)
	if err != nil {
		return err
	}
	if guarded {
		command = script(restoreGuard, append([]string{strconv.FormatInt(size, 10)}, command...)...)
	}
	var sent *countingWriter
	err = c.run(ctx, command, func(ctx context.Context, stdin io.Writer) error {
		sent = &countingWriter{out: stdin}
		return in(ctx, sent)
	}, io.Discard)
	if err == nil && sent.size != size {
		return &CommandError{Status: fmt.Sprintf("it ended after %d of %d bytes", sent.size, size)}
	}
	return err
}

func (c Container) canGuard(ctx context.Context) (bool, error) {
	err := c.run(ctx, script(guardsRun), nil, io.Discard)
	if _, lacking := errors.AsType[*CommandError](err); lacking {
		return false, nil
	}
	return err == nil, err
}

// script returns a command that runs a script. The arguments are passed as such, and never become a part of its text.
func script(text string, args ...string) []string {
	return append([]string{"sh", "-c", text, "chandler"}, args...)
}

type countingWriter struct {
	out  io.Writer
	size int64
}

func (c *countingWriter) Write(p []byte) (int, error) {
	n, err := c.out.Write(p)
	c.size += int64(n)
	return n, err
}
