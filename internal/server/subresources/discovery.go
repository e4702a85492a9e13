package subresources

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"

	discoveryv2 "k8s.io/api/apidiscovery/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/endpoints/discovery/aggregated"
	"k8s.io/apiserver/pkg/endpoints/handlers/negotiation"
	"k8s.io/apiserver/pkg/endpoints/handlers/responsewriters"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
)

// aggregatedDiscovery adds the subresources to each kind that the engine publishes at /apis.
type aggregatedDiscovery struct {
	aggregated.ResourceManager
	group string
}

func newAggregatedDiscovery(group string) aggregated.ResourceManager {
	return aggregatedDiscovery{aggregated.NewResourceManager("apis"), group}
}

func (d aggregatedDiscovery) WithSource(source aggregated.Source) aggregated.ResourceManager {
	return aggregatedDiscovery{d.ResourceManager.WithSource(source), d.group}
}

func (d aggregatedDiscovery) AddGroupVersion(group string, version discoveryv2.APIVersionDiscovery) {
	if group == d.group {
		version = *version.DeepCopy()
		for i := range version.Resources {
			for _, s := range all {
				kind := metav1.GroupVersionKind(chandlerv1.GroupVersion.WithKind(s.optionsKind))
				version.Resources[i].Subresources = append(version.Resources[i].Subresources,
					discoveryv2.APISubresourceDiscovery{Subresource: s.name, ResponseKind: &kind, Verbs: s.verbs})
			}
		}
	}
	d.ResourceManager.AddGroupVersion(group, version)
}

// withDiscovery adds them to the engine's list at /apis/GROUP/VERSION, for which it has no seam.
func (h *Handler) withDiscovery(engine http.Handler) http.Handler {
	prefix := "/apis/" + h.group + "/"
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		version, inGroup := strings.CutPrefix(strings.TrimSuffix(req.URL.Path, "/"), prefix)
		if !inGroup || strings.Contains(version, "/") {
			engine.ServeHTTP(w, req)
			return
		}
		asJSON, answer := req.Clone(req.Context()), httptest.NewRecorder()
		asJSON.Header.Set("Accept", runtime.ContentTypeJSON)
		asJSON.Header.Del("Accept-Encoding")
		engine.ServeHTTP(answer, asJSON)
		maps.Copy(w.Header(), answer.Header())
		var list metav1.APIResourceList
		if answer.Code != http.StatusOK || json.Unmarshal(answer.Body.Bytes(), &list) != nil {
			w.WriteHeader(answer.Code)
			_, _ = answer.Body.WriteTo(w)
			return
		}
		list.APIResources = withSubresources(list.APIResources)
		responsewriters.WriteObjectNegotiated(h.codecs, negotiation.DefaultEndpointRestrictions, schema.GroupVersion{}, w, req, http.StatusOK, &list, false)
	})
}

func withSubresources(resources []metav1.APIResource) []metav1.APIResource {
	for _, resource := range slices.Clone(resources) {
		if strings.Contains(resource.Name, "/") {
			continue
		}
		for _, s := range all {
			resources = append(resources, metav1.APIResource{
				Name: resource.Name + "/" + s.name, Namespaced: true, Verbs: s.verbs,
				Group: chandlerv1.GroupVersion.Group, Version: chandlerv1.GroupVersion.Version, Kind: s.optionsKind,
			})
		}
	}
	return resources
}
