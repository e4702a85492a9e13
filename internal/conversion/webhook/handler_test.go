package webhook_test

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/chandler-io/chandler/internal/conversion"
	"github.com/chandler-io/chandler/internal/conversion/webhook"
	"github.com/chandler-io/chandler/internal/evolve/bundle"
	"github.com/chandler-io/chandler/test/need"
)

const cronTabs = "/convert/crontabs.example.com"

func handler(t testing.TB) http.Handler {
	docs, err := bundle.ReadFiles([]string{"../../../examples/crontab/crd.yaml"})
	if err != nil {
		t.Fatal(err)
	}
	kinds := bundle.Load(docs, bundle.Options{})
	return webhook.Source(func(_ context.Context, name string) (*conversion.Converter, error) {
		if kind := kinds.Named(name); kind != nil {
			return kind.Converter, nil
		}
		return nil, errors.New("no policy for " + name)
	})
}

func call(h http.Handler, method, path string, body io.Reader) *httptest.ResponseRecorder {
	answer := httptest.NewRecorder()
	h.ServeHTTP(answer, httptest.NewRequest(method, path, body))
	return answer
}

func review(objects ...string) string {
	return `{"apiVersion":"apiextensions.k8s.io/v1","kind":"ConversionReview","request":{"uid":"u-1",` +
		`"desiredAPIVersion":"example.com/v1","objects":[` + strings.Join(objects, ",") + `]}}`
}

func decode[T any](t *testing.T, raw []byte) (out T) {
	t.Helper()
	if err := utiljson.Unmarshal(raw, &out); err != nil {
		t.Fatalf("%v in %s", err, raw)
	}
	return out
}

// wantConverted checks that the CronTabs of a review come back in order, with nothing else changed.
func wantConverted(t *testing.T, body string) {
	t.Helper()
	request := decode[apiextensionsv1.ConversionReview](t, []byte(body))
	answer := decode[apiextensionsv1.ConversionReview](t, call(handler(t), http.MethodPost, cronTabs, strings.NewReader(body)).Body.Bytes())
	got := answer.Response
	if answer.TypeMeta != request.TypeMeta || got.UID != request.Request.UID || got.Result.Status != metav1.StatusSuccess ||
		len(got.ConvertedObjects) != len(request.Request.Objects) {
		t.Fatalf("got %+v", got)
	}
	for i, object := range request.Request.Objects {
		want := decode[map[string]any](t, object.Raw)
		want["apiVersion"] = "example.com/v1"
		want["host"], want["port"], _ = strings.Cut(want["hostPort"].(string), ":")
		delete(want, "hostPort")
		if diff := cmp.Diff(want, decode[map[string]any](t, got.ConvertedObjects[i].Raw)); diff != "" {
			t.Errorf("object %d:\n%s", i, diff)
		}
	}
}

func TestObjectsComeBackInOrder(t *testing.T) {
	wantConverted(t, review())
	wantConverted(t, review(
		`{"apiVersion":"example.com/v1beta1","kind":"CronTab","hostPort":"z:1","metadata":{"name":"z","generation":9007199254740993}}`,
		`{"apiVersion":"example.com/v1beta1","kind":"CronTab","hostPort":"a:2","metadata":{"name":"a","labels":{"a":"<b>"},"annotations":{"c":"\"d\""},
			"finalizers":["f"],"managedFields":[{"manager":"m","fieldsV1":{"f:hostPort":{}}}],"later":[1.5,null]}}`))
}

func TestPublishedReview(t *testing.T) {
	body, err := os.ReadFile(filepath.Join(need.Corpus(t, "examples"), "conversionreview.json"))
	if err != nil {
		t.Fatal(err)
	}
	wantConverted(t, string(body))
}

func TestFailureIsAResult(t *testing.T) {
	const good = `{"apiVersion":"example.com/v1beta1","kind":"CronTab","hostPort":"a:1","metadata":{"name":"a"}}`
	for _, tc := range []struct{ path, object, want string }{
		{cronTabs, strings.Replace(good, "a:1", "a", 1), "CronTab a from v1beta1 to v1: hostPort must be a host, a colon and a port"},
		{cronTabs, strings.Replace(good, "v1beta1", "v7", 1), `no version "v7"`},
		{cronTabs, "[1]", "request.objects[1]"},
		{"/convert/other", good, "no policy for other"},
	} {
		answer := call(handler(t), http.MethodPost, tc.path, strings.NewReader(review(good, tc.object)))
		got := decode[apiextensionsv1.ConversionReview](t, answer.Body.Bytes()).Response
		if answer.Code != http.StatusOK || got.UID != "u-1" || got.Result.Status != metav1.StatusFailure ||
			!strings.Contains(got.Result.Message, tc.want) || len(got.ConvertedObjects) > 0 {
			t.Errorf("want a failure with %q, got %d %+v", tc.want, answer.Code, got)
		}
	}
}

// blanks is an endless body.
type blanks struct{}

func (blanks) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = ' '
	}
	return len(p), nil
}

func TestWhatIsNoReviewIsRefused(t *testing.T) {
	for _, tc := range []struct {
		method string
		body   io.Reader
		want   int
	}{
		{http.MethodGet, nil, http.StatusMethodNotAllowed},
		{http.MethodPost, strings.NewReader("{"), http.StatusBadRequest},
		{http.MethodPost, strings.NewReader("{}"), http.StatusBadRequest},
		{http.MethodPost, strings.NewReader(review(strings.Repeat("[", 20_000) + strings.Repeat("]", 20_000))), http.StatusBadRequest},
		{http.MethodPost, blanks{}, http.StatusRequestEntityTooLarge},
	} {
		if answer := call(handler(t), tc.method, cronTabs, tc.body); answer.Code != tc.want {
			t.Errorf("want %d, got %d %s", tc.want, answer.Code, answer.Body)
		}
	}
}

func TestLargeReviewsTakeTurns(t *testing.T) {
	h := handler(t)
	var holders sync.WaitGroup
	defer holders.Wait()
	for range 2 {
		body, writer := io.Pipe()
		defer writer.Close()
		holders.Go(func() { call(h, http.MethodPost, cronTabs, body) })
		if _, err := writer.Write([]byte("{")); err != nil { // returns once the handler is reading
			t.Fatal(err)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	answer := httptest.NewRecorder()
	if h.ServeHTTP(answer, httptest.NewRequestWithContext(ctx, http.MethodPost, cronTabs, blanks{})); answer.Code != http.StatusTooManyRequests {
		t.Errorf("a third large review got %d", answer.Code)
	}
	wantConverted(t, review())
}

func FuzzReview(f *testing.F) {
	h := handler(f)
	f.Add(review(`{"apiVersion":"example.com/v1beta1","hostPort":"a:1:2","metadata":{"annotations":{"a":"b"}}}`))
	f.Add(review(`null`, `{"apiVersion":"v1beta1","metadata":3,"hostPort":7}`))
	f.Fuzz(func(t *testing.T, body string) {
		answer := call(h, http.MethodPost, cronTabs, strings.NewReader(body))
		if answer.Code != http.StatusBadRequest && (answer.Code != http.StatusOK || !json.Valid(answer.Body.Bytes())) {
			t.Errorf("got %d %s", answer.Code, answer.Body)
		}
	})
}
