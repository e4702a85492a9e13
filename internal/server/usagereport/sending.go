package usagereport

import (
	"context"
	"net/http"
	"slices"
	"time"

	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/endpoints/responsewriter"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
)

const (
	// A client is cut off once it has taken maxStall over one piece of its answer.
	maxStall  = 10 * time.Second
	pieceSize = 256 << 10
)

type sentKey struct{}

// WithSending lets a report keep its slot until its answer has been sent, since it is in memory until then.
// It also cuts off a client that does not read. It belongs innermost in the server's chain of filters.
func WithSending(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		info, ok := request.RequestInfoFrom(req.Context())
		if !ok || info.APIGroup != billingv1.Resource.Group || info.Resource != billingv1.Resource.Resource {
			next.ServeHTTP(w, req)
			return
		}
		sent, done := context.WithCancel(context.Background())
		defer done()
		ctx := context.WithValue(req.Context(), sentKey{}, sent)
		impatient := &impatientWriter{ResponseWriter: w}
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
	end time.Time // of the request, if it has one
}

func (w *impatientWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w *impatientWriter) Write(data []byte) (written int, err error) {
	for piece := range slices.Chunk(data, pieceSize) {
		deadline := time.Now().Add(maxStall)
		if !w.end.IsZero() && w.end.Before(deadline) {
			deadline = w.end
		}
		if err := http.NewResponseController(w.ResponseWriter).SetWriteDeadline(deadline); err != nil {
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
