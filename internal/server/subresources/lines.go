package subresources

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"sync"
	"time"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	"github.com/chandler-io/chandler/internal/terminal"
)

const (
	// maxLine is the longest line that is passed on whole. A longer one is broken up.
	maxLine = 64 << 10
	// lastWords is how long a client has to take the end of its log, once that must end.
	lastWords = 2 * time.Second
)

// lineWriter writes whole lines from several readers to one answer.
type lineWriter struct {
	mu       sync.Mutex
	w        io.Writer
	response *http.ResponseController
	// close must be called before the handler returns.
	close func()
}

// newLineWriter begins the answer. When ctx ends, a client that has stopped reading holds up no write.
func newLineWriter(ctx context.Context, w http.ResponseWriter) *lineWriter {
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(http.StatusOK)
	l := &lineWriter{w: w, response: http.NewResponseController(w)}
	_ = l.response.Flush()
	deadlineSet := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		defer close(deadlineSet)
		_ = l.response.SetWriteDeadline(time.Now().Add(lastWords))
	})
	l.close = func() {
		if !stop() {
			<-deadlineSet
		}
	}
	return l
}

// copy puts a prefix before each line, so that no container can write one that passes for another's or the server's.
func (l *lineWriter) copy(prefix string, from io.Reader) error {
	lines := bufio.NewReaderSize(from, maxLine)
	var batch bytes.Buffer
	for {
		line, err := lines.ReadSlice('\n')
		if len(line) > 0 {
			batch.WriteString(prefix)
			batch.Write(bytes.TrimSuffix(line, []byte("\n")))
			batch.WriteByte('\n')
		}
		waiting, _ := lines.Peek(lines.Buffered())
		if batch.Len() >= maxLine || bytes.IndexByte(waiting, '\n') < 0 {
			if err := l.write(batch.Bytes()); err != nil {
				return err
			}
			batch.Reset()
		}
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil && !errors.Is(err, bufio.ErrBufferFull):
			return err
		}
	}
}

func (l *lineWriter) fail(err error) {
	_ = l.write([]byte(appsv1.LogErrorPrefix + terminal.Line(err.Error()) + "\n")) // the client may be gone
}

func (l *lineWriter) write(lines []byte) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if _, err := l.w.Write(lines); err != nil {
		return err
	}
	return l.response.Flush()
}
