package apps

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/chandler-io/chandler/internal/server/apps/storage"
)

// crdFeed answers the engine's informer for CRDs from the registry. It sits in the loopback client,
// the one seam that the engine leaves: real CRD storage would delete every instance with its CRD.
type crdFeed struct {
	kinds *registry
	next  http.RoundTripper
}

func (f crdFeed) RoundTrip(req *http.Request) (*http.Response, error) {
	if !strings.HasPrefix(req.URL.Path, "/apis/"+apiextensionsv1.GroupName+"/") {
		return f.next.RoundTrip(req)
	}
	if req.URL.Query().Get("sendInitialEvents") != "true" {
		return nil, fmt.Errorf("the CRD engine asked for %s %s, and only its streaming list is served; is the WatchListClient feature off?", req.Method, req.URL)
	}
	reader, writer := io.Pipe()
	go func() { writer.CloseWithError(f.stream(req.Context(), json.NewEncoder(writer))) }()
	return jsonResponse(reader), nil
}

func (f crdFeed) stream(ctx context.Context, out *json.Encoder) error {
	var failed error
	var revision int
	send := func(kind watch.EventType, crd *apiextensionsv1.CustomResourceDefinition) {
		crd.TypeMeta = metav1.TypeMeta{APIVersion: apiextensionsv1.SchemeGroupVersion.String(), Kind: "CustomResourceDefinition"}
		revision++
		crd.ResourceVersion = strconv.Itoa(revision)
		failed = errors.Join(failed, out.Encode(metav1.WatchEvent{Type: string(kind), Object: runtime.RawExtension{Object: crd}}))
	}
	var sent map[string]*storage.Backend
	for failed == nil {
		backends, changed := f.kinds.snapshot()
		for name, backend := range sent {
			if backends[name] == nil {
				send(watch.Deleted, established(backend))
			}
		}
		for name, backend := range backends {
			if sent[name] == nil {
				send(watch.Added, established(backend))
			} else if sent[name] != backend {
				send(watch.Modified, established(backend))
			}
		}
		if sent == nil {
			end := metav1.ObjectMeta{Annotations: map[string]string{metav1.InitialEventsAnnotationKey: "true"}}
			send(watch.Bookmark, &apiextensionsv1.CustomResourceDefinition{ObjectMeta: end})
		}
		sent = backends
		select {
		case <-changed:
		case <-ctx.Done():
			return nil
		}
	}
	return failed
}

// established returns a kind's CRD with the status that the engine's controllers would give it, so that
// they find nothing to write.
func established(backend *storage.Backend) *apiextensionsv1.CustomResourceDefinition {
	crd := *backend.Kind().CRD
	longAgo := metav1.Unix(1, 0) // the engine delays each create for a CRD that was established just now
	crd.Status.AcceptedNames = crd.Spec.Names
	crd.Status.Conditions = []apiextensionsv1.CustomResourceDefinitionCondition{
		{Type: apiextensionsv1.NamesAccepted, Reason: "NoConflicts", Message: "no conflicts found"},
		{Type: apiextensionsv1.Established, Reason: "InitialNamesAccepted", Message: "the initial names have been accepted"},
	}
	for i := range crd.Status.Conditions {
		crd.Status.Conditions[i].Status, crd.Status.Conditions[i].LastTransitionTime = apiextensionsv1.ConditionTrue, longAgo
	}
	return &crd
}

// shareSpec spares the engine's informer a second copy of each schema, which it has decoded from the feed.
func (r *registry) shareSpec(obj any) (any, error) {
	if crd, ok := obj.(*apiextensionsv1.CustomResourceDefinition); ok {
		if backend := r.backend(crd.Name); backend != nil && backend.Kind().CRD.UID == crd.UID {
			crd.Spec = backend.Kind().CRD.Spec
		}
	}
	return obj, nil
}

func jsonResponse(body io.ReadCloser) *http.Response {
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {runtime.ContentTypeJSON}}, Body: body}
}
