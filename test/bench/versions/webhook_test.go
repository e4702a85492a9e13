// Package versions measures what conversion costs.
package versions

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/chandler-io/chandler/internal/conversion"
	"github.com/chandler-io/chandler/internal/conversion/webhook"
	"github.com/chandler-io/chandler/internal/evolve/bundle"
	"github.com/chandler-io/chandler/test/internal/testenv"
)

func must(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// race runs two functions in turn, so that both meet the same load, and returns the median time of each.
func race(rounds int, first, second func()) (time.Duration, time.Duration) {
	var times [2][]time.Duration
	for range rounds {
		for i, f := range []func(){first, second} {
			start := time.Now()
			f()
			times[i] = append(times[i], time.Since(start))
		}
	}
	slices.Sort(times[0])
	slices.Sort(times[1])
	return times[0][rounds/2], times[1][rounds/2]
}

type cronTab struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	HostPort          string `json:"hostPort,omitempty"`
	Host              string `json:"host,omitempty"`
	Port              string `json:"port,omitempty"`
}

// handWritten is the webhook that one would write for CronTab alone.
func handWritten(w http.ResponseWriter, r *http.Request) {
	var review apiextensionsv1.ConversionReview
	if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	response := &apiextensionsv1.ConversionResponse{UID: review.Request.UID, Result: metav1.Status{Status: metav1.StatusSuccess}}
	for _, object := range review.Request.Objects {
		var tab cronTab
		if err := json.Unmarshal(object.Raw, &tab); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		tab.Host, tab.Port, _ = strings.Cut(tab.HostPort, ":")
		tab.HostPort, tab.APIVersion = "", review.Request.DesiredAPIVersion
		raw, _ := json.Marshal(&tab)
		response.ConvertedObjects = append(response.ConvertedObjects, runtime.RawExtension{Raw: raw})
	}
	review.Request, review.Response = nil, response
	_ = json.NewEncoder(w).Encode(&review)
}

func cronTabReview(count int) []byte {
	objects := make([]string, count)
	for i := range objects {
		objects[i] = fmt.Sprintf(`{"apiVersion":"example.com/v1beta1","hostPort":"host-%[1]d:5432","kind":"CronTab","metadata":{`+
			`"creationTimestamp":"2025-01-01T00:00:00Z","generation":1,"managedFields":[{"apiVersion":"example.com/v1beta1",`+
			`"fieldsType":"FieldsV1","fieldsV1":{"f:hostPort":{}},"manager":"kubectl","operation":"Apply","time":"2025-01-01T00:00:00Z"}],`+
			`"name":"tab-%[1]d","namespace":"default","resourceVersion":"1%[1]d","uid":"00000000-0000-4000-8000-%012[1]d"}}`, i)
	}
	return []byte(`{"apiVersion":"apiextensions.k8s.io/v1","kind":"ConversionReview","request":{"uid":"1",` +
		`"desiredAPIVersion":"example.com/v1","objects":[` + strings.Join(objects, ",") + `]}}`)
}

// BenchmarkWebhook times the two handlers alone, with no network to hide the difference.
func BenchmarkWebhook(b *testing.B) {
	docs, err := bundle.ReadFiles([]string{testenv.RepoPath("examples/crontab/crd.yaml")})
	must(b, err)
	converter := bundle.Load(docs, bundle.Options{}).Named("crontabs.example.com").Converter
	rules := webhook.Source(func(context.Context, string) (*conversion.Converter, error) { return converter, nil })
	for _, size := range []struct{ objects, rounds int }{{1, 5001}, {1000, 51}} {
		b.Run(fmt.Sprintf("objects=%d", size.objects), func(b *testing.B) {
			body := cronTabReview(size.objects)
			request := httptest.NewRequest(http.MethodPost, webhook.PathPrefix+"crontabs.example.com", nil)
			call := func(handler http.Handler) []byte {
				answer := httptest.NewRecorder()
				request.Body = io.NopCloser(bytes.NewReader(body))
				handler.ServeHTTP(answer, request)
				return answer.Body.Bytes()
			}
			var got, want any
			must(b, json.Unmarshal(call(rules), &got))
			must(b, json.Unmarshal(call(http.HandlerFunc(handWritten)), &want))
			if !reflect.DeepEqual(got, want) {
				b.Fatal("the two webhooks disagree")
			}
			byRules, byHand := race(size.rounds, func() { call(rules) }, func() { call(http.HandlerFunc(handWritten)) })
			b.ReportMetric(float64(byRules.Nanoseconds())/1e3/float64(size.objects), "rules-µs/object")
			b.ReportMetric(float64(byHand.Nanoseconds())/1e3/float64(size.objects), "hand-µs/object")
			b.ReportMetric(float64(byRules)/float64(byHand), "x-hand")
		})
	}
}
