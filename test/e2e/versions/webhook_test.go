package versions

import (
	"encoding/json"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// externalWebhook is somebody's own conversion webhook, on loopback.
type externalWebhook struct {
	*httptest.Server
	// convert edits an object in place. If it is nil, only apiVersion changes.
	convert func(obj map[string]any, to string)
	// down drops every connection.
	down atomic.Bool
	// refusal, if set, is why it converts nothing.
	refusal atomic.Pointer[string]
}

func startWebhook(t *testing.T, convert func(obj map[string]any, to string)) *externalWebhook {
	hook := &externalWebhook{convert: convert}
	hook.Server = httptest.NewTLSServer(hook)
	t.Cleanup(hook.Close)
	return hook
}

func (h *externalWebhook) config() *apiextensionsv1.WebhookConversion {
	return &apiextensionsv1.WebhookConversion{
		ConversionReviewVersions: []string{"v1"},
		ClientConfig: &apiextensionsv1.WebhookClientConfig{
			URL: &h.URL, CABundle: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: h.Certificate().Raw}),
		},
	}
}

func (h *externalWebhook) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var review apiextensionsv1.ConversionReview
	if h.down.Load() || json.NewDecoder(r.Body).Decode(&review) != nil {
		panic(http.ErrAbortHandler)
	}
	review.Response = &apiextensionsv1.ConversionResponse{UID: review.Request.UID, Result: metav1.Status{Status: metav1.StatusSuccess}}
	for _, object := range review.Request.Objects {
		var obj map[string]any
		if json.Unmarshal(object.Raw, &obj) != nil {
			panic(http.ErrAbortHandler)
		}
		if obj["apiVersion"] = review.Request.DesiredAPIVersion; h.convert != nil && obj["spec"] != nil {
			h.convert(obj, review.Request.DesiredAPIVersion)
		}
		raw, _ := json.Marshal(obj)
		review.Response.ConvertedObjects = append(review.Response.ConvertedObjects, runtime.RawExtension{Raw: raw})
	}
	if words := h.refusal.Load(); words != nil {
		review.Response.Result = metav1.Status{Status: metav1.StatusFailure, Message: *words}
	}
	review.Request = nil
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(review)
}
