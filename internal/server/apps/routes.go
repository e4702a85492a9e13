package apps

import (
	"net/http"
	"slices"
	"strings"

	apiextensionshelpers "k8s.io/apiextensions-apiserver/pkg/apihelpers"
	listers "k8s.io/apiextensions-apiserver/pkg/client/listers/apiextensions/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/chandler-io/chandler/internal/definition"
)

// routes adjusts the engine's discovery and OpenAPI to life behind the aggregator.
type routes struct {
	group string
	crds  listers.CustomResourceDefinitionLister
}

func (r *routes) wrap(engine http.Handler) http.Handler {
	discovery := "/apis/" + r.group + "/"
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if version, ok := strings.CutPrefix(req.URL.Path, discovery); ok && !strings.Contains(version, "/") {
			w.Header().Set(definition.DigestsHeader, strings.Join(r.digests(version), " "))
		}
		// For a while after a change the aggregator hands out the old hash. The library would answer
		// that with a redirect, which the aggregator turns into 502.
		if strings.HasPrefix(req.URL.Path, "/openapi/v3/") {
			req = req.Clone(req.Context())
			req.URL.RawQuery = ""
		}
		engine.ServeHTTP(w, req)
	})
}

func (r *routes) digests(version string) []string {
	crds, _ := r.crds.List(labels.Everything()) // a lister fails only on a bad selector
	var digests []string
	for _, crd := range crds {
		if apiextensionshelpers.HasServedCRDVersion(crd, version) {
			digests = append(digests, string(crd.UID))
		}
	}
	slices.Sort(digests)
	return digests
}
