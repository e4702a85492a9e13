package storage

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/klauspost/compress/gzip"
	extensionsapiserver "k8s.io/apiextensions-apiserver/pkg/apiserver"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	auditapi "k8s.io/apiserver/pkg/apis/audit"
	"k8s.io/apiserver/pkg/audit"
	"k8s.io/apiserver/pkg/endpoints/handlers/negotiation"
	"k8s.io/apiserver/pkg/endpoints/handlers/responsewriters"
	"k8s.io/apiserver/pkg/endpoints/request"
)

const (
	// compressAbove is the size from which kube-apiserver, too, compresses an answer.
	compressAbove = 128 << 10
	chunkSize     = 64 << 10
)

var compressors = sync.Pool{New: func() any {
	w, _ := gzip.NewWriterLevel(nil, gzip.BestSpeed) // the level is valid
	return w
}}

// Splice makes JSON lists and tables of a group's applications cheap. The engine handles the request as
// ever, but the store gives it an empty list; the items, encoded long before, are joined into its answer.
func Splice(group string, engine http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		info, ok := request.RequestInfoFrom(req.Context())
		var s *splicer
		if ok && info.Verb == "list" && info.APIGroup == group && !auditsResponse(req.Context()) {
			s = newSplicer(w, req)
		}
		if s == nil {
			engine.ServeHTTP(w, req)
			return
		}
		engine.ServeHTTP(s, req.WithContext(context.WithValue(req.Context(), splicerKey{}, s)))
		s.finish(req)
	})
}

// auditsResponse reports whether the engine's answer goes into an audit event, and so must have its items.
func auditsResponse(ctx context.Context) bool {
	event := audit.AuditContextFrom(ctx)
	return event != nil && event.GetEventLevel().GreaterOrEqual(auditapi.LevelRequestResponse)
}

type splicerKey struct{}

// splicer holds back the engine's answer, if the store has left it a page.
type splicer struct {
	http.ResponseWriter
	asTable  bool
	page     []*rendering
	envelope bytes.Buffer
}

// newSplicer returns nil unless the client is to get a list or a table in compact JSON.
func newSplicer(w http.ResponseWriter, req *http.Request) *splicer {
	media, chosen, err := negotiation.NegotiateOutputMediaType(req, extensionsapiserver.Codecs, customResource{})
	if err != nil || chosen.MediaType != runtime.ContentTypeJSON || chosen.Serializer == chosen.PrettySerializer {
		return nil
	}
	if media.Convert != nil && *media.Convert != metav1.SchemeGroupVersion.WithKind("Table") {
		return nil
	}
	return &splicer{ResponseWriter: w, asTable: media.Convert != nil}
}

// customResource lets through every form that the engine might choose, so that a splicer is never made
// for a later choice than the engine's.
type customResource struct{}

func (customResource) AllowsMediaTypeTransform(_, subType string, target *schema.GroupVersionKind) bool {
	return target != nil || !strings.HasSuffix(subType, "protobuf")
}
func (customResource) AllowsServerVersion(string) bool { return true }
func (customResource) AllowsStreamSchema(string) bool  { return true }

func (s *splicer) WriteHeader(status int) {
	if status != http.StatusOK {
		s.page = nil
	}
	if len(s.page) == 0 {
		s.ResponseWriter.WriteHeader(status)
	}
}

func (s *splicer) Write(p []byte) (int, error) {
	if len(s.page) == 0 {
		return s.ResponseWriter.Write(p)
	}
	return s.envelope.Write(p)
}

func (s *splicer) finish(req *http.Request) {
	if len(s.page) == 0 {
		return
	}
	opening := `"items":[`
	if s.asTable {
		opening = `"rows":[`
	}
	head, tail, found := bytes.Cut(s.envelope.Bytes(), []byte(opening+"]"))
	if !found {
		responsewriters.InternalError(s.ResponseWriter, req, errors.New("the engine's empty list has no place for items"))
		return
	}
	var out io.Writer = s.ResponseWriter
	if s.size() > compressAbove && acceptsGzip(req) {
		s.Header().Set("Content-Encoding", "gzip")
		s.Header().Add("Vary", "Accept-Encoding")
		compressor := compressors.Get().(*gzip.Writer)
		compressor.Reset(out)
		defer func() {
			_ = compressor.Close()
			compressor.Reset(nil)
			compressors.Put(compressor)
		}()
		out = compressor
	}
	include := metav1.IncludeObjectPolicy(req.URL.Query().Get("includeObject"))
	chunk := append(append(make([]byte, 0, 2*chunkSize), head...), opening...)
	for i, r := range s.page {
		if i > 0 {
			chunk = append(chunk, ',')
		}
		if s.asTable {
			chunk = r.view.table.appendRow(chunk, r, include)
		} else {
			chunk = append(chunk, r.json...)
		}
		if len(chunk) >= chunkSize {
			if _, err := out.Write(chunk); err != nil {
				return // the client has gone
			}
			chunk = chunk[:0]
		}
	}
	_, _ = out.Write(append(append(chunk, ']'), tail...))
}

func (s *splicer) size() (n int) {
	for _, r := range s.page {
		if s.asTable {
			n += len(r.metadata)
		} else {
			n += len(r.json)
		}
	}
	return n
}

func acceptsGzip(req *http.Request) bool {
	return slices.ContainsFunc(strings.Split(req.Header.Get("Accept-Encoding"), ","), func(name string) bool {
		return strings.TrimSpace(name) == "gzip"
	})
}
