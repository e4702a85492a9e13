package podexec

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/remotecommand"
	"k8s.io/streaming/pkg/httpstream"
)

const (
	maxStderr = 600
	maxStatus = 1 << 20
)

// Input writes a command's standard input, which is closed if it returns nil. It must return soon after ctx has ended.
type Input func(ctx context.Context, stdin io.Writer) error

// run speaks the exec protocol itself. client-go's executor returns nil for a connection that closes without an exit
// code, only logs an error in writing the output, and closes the input after an error in reading it. Each of those
// would make a part look like the whole.
func (c Container) run(ctx context.Context, command []string, in Input, out io.Writer) error {
	conn, err := c.connect(ctx, command, in != nil)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrBroken, err)
	}
	ctx, stop := context.WithCancelCause(ctx)
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	var feeding, reading sync.WaitGroup
	defer feeding.Wait()
	defer stop(nil)
	streams, err := openStreams(conn, in != nil)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrBroken, err)
	}
	if in != nil {
		feeding.Go(func() { feed(ctx, in, streams[corev1.StreamTypeStdin], stop) })
	}
	var status []byte
	var stderr tail
	reading.Go(func() { status, _ = io.ReadAll(io.LimitReader(streams[corev1.StreamTypeError], maxStatus)) })
	reading.Go(func() { _, _ = io.Copy(&stderr, streams[corev1.StreamTypeStderr]) })
	if _, err := io.Copy(out, streams[corev1.StreamTypeStdout]); err != nil {
		stop(err)
	}
	reading.Wait()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return outcome(status, strings.TrimSpace(string(stderr)))
}

// feed runs in, and calls stop if that fails by itself. If it is stdin that fails, the command's exit code says why.
func feed(ctx context.Context, in Input, stdin io.WriteCloser, stop func(error)) {
	watched := &watchedWriter{out: stdin}
	err := in(ctx, watched)
	switch {
	case err == nil:
		_ = stdin.Close()
	case !watched.failed:
		stop(err)
	}
}

func openStreams(conn httpstream.Connection, stdin bool) (map[string]httpstream.Stream, error) {
	types := []string{corev1.StreamTypeError, corev1.StreamTypeStdout, corev1.StreamTypeStderr}
	if stdin {
		types = append(types, corev1.StreamTypeStdin)
	}
	streams := map[string]httpstream.Stream{}
	for _, streamType := range types {
		headers := http.Header{}
		headers.Set(corev1.StreamType, streamType)
		stream, err := conn.CreateStream(headers)
		if err != nil {
			return nil, err
		}
		streams[streamType] = stream
	}
	return streams, nil
}

// outcome reads the status, which a runtime sends after the last of the output.
func outcome(text []byte, stderr string) error {
	var status metav1.Status
	if json.Unmarshal(text, &status) != nil {
		return ErrBroken
	}
	if status.Status == metav1.StatusSuccess {
		return nil
	}
	failure := &CommandError{Status: cmp.Or(status.Message, "it failed"), Stderr: stderr}
	if status.Details != nil {
		for _, cause := range status.Details.Causes {
			if cause.Type == remotecommand.ExitCodeCauseType {
				failure.Status = "exit code " + cause.Message
			}
		}
	}
	return failure
}

// tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	all := append(*t, p...)
	*t = append(all[:0], all[max(0, len(all)-maxStderr):]...)
	return len(p), nil
}

type watchedWriter struct {
	out    io.Writer
	failed bool
}

func (w *watchedWriter) Write(p []byte) (int, error) {
	n, err := w.out.Write(p)
	w.failed = w.failed || err != nil
	return n, err
}
