package usagereport

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apiserver/pkg/endpoints/responsewriter"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
)

const (
	// A client is cut off once it has taken maxStall over one piece of its answer.
	maxStall  = 10 * time.Second
	pieceSize = 256 << 10
)

type (
	sentKey     struct{}
	deadlineKey struct{}
)

// WithDeadlines lets WithSending set deadlines on a request's connection. It belongs outermost in the server's
// chain of filters: a handler further in runs on after a timeout, when the connection is no longer the request's.
func WithDeadlines(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if !strings.HasPrefix(req.URL.Path, "/apis/"+billingv1.Resource.Group+"/") {
			next.ServeHTTP(w, req)
			return
		}
		d := &writeDeadline{response: http.NewResponseController(w)}
		defer d.release()
		next.ServeHTTP(w, req.WithContext(context.WithValue(req.Context(), deadlineKey{}, d)))
	})
}

// writeDeadline sets the deadline of a response for as long as its request lasts.
type writeDeadline struct {
	mu       sync.Mutex
	response *http.ResponseController
}

func (d *writeDeadline) set(deadline time.Time) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.response == nil {
		return http.ErrHandlerTimeout
	}
	return d.response.SetWriteDeadline(deadline)
}

func (d *writeDeadline) release() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.response = nil
}

// WithSending lets a report keep its slot until its answer has been sent, since it is in memory until then.
// It also cuts off a client that does not read. It belongs innermost in the server's chain of filters.
func WithSending(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		deadline, ok := req.Context().Value(deadlineKey{}).(*writeDeadline)
		if !ok {
			next.ServeHTTP(w, req)
			return
		}
		sent, done := context.WithCancel(context.Background())
		defer done()
		ctx := context.WithValue(req.Context(), sentKey{}, sent)
		impatient := &impatientWriter{ResponseWriter: w, deadline: deadline}
		impatient.end, _ = ctx.Deadline()
		next.ServeHTTP(responsewriter.WrapForHTTP1Or2(impatient), req.WithContext(ctx))
	})
}

// afterSending calls f once the request's answer has been sent or given up, which may be so already.
func afterSending(ctx context.Context, f func()) {
	if sent, ok := ctx.Value(sentKey{}).(context.Context); ok {
		context.AfterFunc(sent, f)
	} else {
		f()
	}
}

// impatientWriter puts a deadline on each write. The server's own timeout of a request waits for a write that is stuck.
type impatientWriter struct {
	http.ResponseWriter
	deadline *writeDeadline
	end      time.Time // of the request, if it has one
}

func (w *impatientWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w *impatientWriter) Write(data []byte) (written int, err error) {
	for piece := range slices.Chunk(data, pieceSize) {
		deadline := time.Now().Add(maxStall)
		if !w.end.IsZero() && w.end.Before(deadline) {
			deadline = w.end
		}
		if err := w.deadline.set(deadline); err != nil {
			return written, err
		}
		n, err := w.ResponseWriter.Write(piece)
		written += n
		if err != nil {
			return written, err
		}
	}
	return written, nil
}
