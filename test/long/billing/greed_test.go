//go:build long

package billing

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/rest"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/usage"
	"github.com/chandler-io/chandler/internal/billing/usageclient"
	"github.com/chandler-io/chandler/internal/billing/victoria"
	"github.com/chandler-io/chandler/test/internal/metered"
	"github.com/chandler-io/chandler/test/internal/testenv"
)

// largeQuery stores some history, and returns a query whose answer is larger than all buffers on its way.
// Linux may buffer 32 MiB for the receiver of a connection, so long names make it larger than that.
func (p platform) largeQuery() billingv1.Query {
	start := time.Now().AddDate(0, 0, -60)
	end := start.AddDate(0, 0, 50)
	var records []chandlerv1.UsageRecord
	for i := range 80 {
		name := fmt.Sprint(strings.Repeat("db-", 80), i)
		segment := chandlerv1.Segment{Format: 1, Start: start.Unix(), Tenant: p.tenant, Workload: name, Application: name, UID: fmt.Sprint(i), Resources: "cpu=1,memory=1024"}
		records = append(records, usage.Record(segment, 0, end.Unix()))
	}
	s, err := victoria.New(victoria.Config{URL: p.URL(store)})
	metered.Must(p.t, err)
	metered.Must(p.t, s.Push(p.t.Context(), records))
	testenv.Eventually(p.t, func() error {
		if report := p.final(p.query(start, end)).report; len(report.Consumers) != len(records) {
			return errors.New("the history is not visible")
		}
		return nil
	})
	query := p.query(start, end)
	query.Step = billingv1.StepHour
	return query
}

// askAndDoNotRead returns once the answer has begun.
func (p platform) askAndDoNotRead(query billingv1.Query) (answer io.Reader) {
	c, err := rest.HTTPClientFor(p.Config)
	metered.Must(p.t, err)
	report := &billingv1.UsageReport{Query: query}
	report.SetGroupVersionKind(billingv1.GroupVersion.WithKind("UsageReport"))
	body, err := json.Marshal(report)
	metered.Must(p.t, err)
	testenv.Eventually(p.t, func() error {
		url := p.Config.Host + "/apis/" + billingv1.GroupVersion.String() + "/usagereports"
		request, err := http.NewRequestWithContext(p.t.Context(), http.MethodPost, url, bytes.NewReader(body))
		metered.Must(p.t, err)
		request.Header.Set("Content-Type", "application/json")
		// Without this kube-apiserver asks for gzip, and the answer fits into its buffer.
		request.Header.Set("Accept-Encoding", "identity")
		response, err := c.Do(request)
		if err != nil {
			return err
		}
		p.t.Cleanup(func() { _ = response.Body.Close() })
		if response.StatusCode != http.StatusCreated {
			return errors.New(response.Status)
		}
		answer = response.Body
		return nil
	})
	return answer
}

func TestAnswersThatAreNotRead(t *testing.T) {
	p := start(t)
	large := p.largeQuery()
	var unread []io.Reader
	for range 3 {
		unread = append(unread, p.askAndDoNotRead(large))
	}
	other := large
	other.Tenant = "tenant-other"
	if _, err := usageclient.Report(t.Context(), p.Config, other); err != nil {
		t.Errorf("another tenant: %v", err)
	}
	// The tenant's share is taken, so this is answered only once one of the others has been cut off.
	p.final(large)
	var whole int
	for _, answer := range unread {
		if json.NewDecoder(answer).Decode(&struct{}{}) == nil {
			whole++
		}
	}
	if whole == len(unread) {
		t.Error("the server has kept every answer, and computed one more")
	}
}
