package apps

import (
	"context"
	"net/http"
	"net/http/httptest"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/audit"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/chandler-io/chandler/internal/definition"
	"github.com/chandler-io/chandler/internal/server/apps/capacity"
	"github.com/chandler-io/chandler/internal/server/apps/offer"
)

// Kinds returns the kinds that are served now.
func (e *Engine) Kinds() []*definition.Kind { return e.kinds.kinds() }

// Guard returns what judges writes against quotas.
func (e *Engine) Guard() *capacity.Guard { return e.kinds.guard }

// Gate returns what judges orders against the terms on which a kind is offered.
func (e *Engine) Gate() offer.Gate { return e.kinds.gate }

// Rehearsals returns a client that calls the engine within this process, and can only read and make dry runs.
// A call is admitted as the user in its context, and is NOT authorized: the caller must have seen to that.
func (e *Engine) Rehearsals() (dynamic.Interface, error) {
	engine := limitGrowth(e.kinds, e.Server.Serializer, e.Server.Handler.Director)
	return dynamic.NewForConfig(&rest.Config{Host: "http://engine.invalid", QPS: -1, Transport: rehearsals{engine}})
}

type rehearsals struct{ engine http.Handler }

var requestInfos = request.RequestInfoFactory{APIPrefixes: sets.NewString("apis")}

func (r rehearsals) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	if req.Body == nil {
		req.Body = http.NoBody
	}
	defer req.Body.Close()
	if req.Method != http.MethodGet {
		query := req.URL.Query()
		query.Set("dryRun", "All")
		req.URL.RawQuery = query.Encode()
	}
	info, err := requestInfos.NewRequestInfo(req)
	if err != nil {
		return nil, err
	}
	answer := httptest.NewRecorder()
	r.engine.ServeHTTP(answer, req.WithContext(request.WithRequestInfo(audit.WithAuditContext(unaudited{req.Context()}), info)))
	return answer.Result(), nil
}

// unaudited hides the audit event of the outer request, which the engine would otherwise fill with the inner one.
type unaudited struct{ context.Context }

func (u unaudited) Value(key any) any {
	value := u.Context.Value(key)
	if _, isEvent := value.(*audit.AuditContext); isEvent {
		return nil
	}
	return value
}
