package pods

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/client-go/rest"

	"github.com/chandler-io/chandler/test/internal/testenv"
)

const (
	// requestInterval paces each kind of request, and loadLimit ends them all if the upgrade does not.
	requestInterval = 200 * time.Millisecond
	loadLimit       = 10 * time.Minute
)

// requests returns what a tenant's admin keeps asking for, by name. Each takes the number of its turn.
func (p platform) requests(t *testing.T) map[string]func(turn int) (string, error) {
	client, err := rest.HTTPClientFor(p.env.As("someone", p.admin.Namespace+"-admin"))
	must(t, err)
	client.Timeout = time.Minute
	api := func(method, path, contentType, body string) (string, error) {
		return fetch(client, method, p.env.Config.Host+"/apis/"+path, http.Header{"Content-Type": {contentType}}, body)
	}
	databases := "apps.cozystack.io/v1alpha1/namespaces/" + p.admin.Namespace + "/postgreses"
	return map[string]func(int) (string, error){
		"get":  func(int) (string, error) { return api(http.MethodGet, databases+"/db", "", "") },
		"list": func(int) (string, error) { return api(http.MethodGet, databases, "", "") },
		"patch": func(turn int) (string, error) {
			return api(http.MethodPatch, databases+"/db", "application/merge-patch+json", fmt.Sprintf(`{"metadata": {"labels": {"turn": "%d"}}}`, turn))
		},
		"report": func(int) (string, error) {
			return api(http.MethodPost, "billing.aenix.io/v1alpha1/usagereports", "application/json", fmt.Sprintf(
				`{"apiVersion": "billing.aenix.io/v1alpha1", "kind": "UsageReport", "query": {"tenant": %q, "startTimestamp": %q, "endTimestamp": %q}}`,
				p.admin.Namespace, p.start.UTC().Format(time.RFC3339), time.Now().UTC().Format(time.RFC3339)))
		},
		"console": func(int) (string, error) { return p.console() },
	}
}

// upgradeUnderLoad replaces every pod of Chandler's, the stores' too, while no request may fail.
func (p platform) upgradeUnderLoad(t *testing.T) {
	t.Helper()
	pods := p.env.KubectlCmd("get", "-n", home, "pods", "-o", "jsonpath={.items[*].metadata.uid}")
	before := pods.OK(t)
	ctx, stop := context.WithTimeout(t.Context(), loadLimit)
	var clients sync.WaitGroup
	defer clients.Wait()
	defer stop()
	for name, request := range p.requests(t) {
		clients.Go(func() {
			turn := 0
			for pace := rate.NewLimiter(rate.Every(requestInterval), 1); pace.Wait(ctx) == nil; turn++ {
				if _, err := request(turn); err != nil {
					t.Errorf("%s at %s: %v", name, time.Now().Format(time.StampMilli), err)
				}
			}
			t.Logf("%d requests: %s", turn, name)
		})
	}
	p.env.Chandler(t, "install", "--image", nextImage, "--set", "billing.dedicated.retention=6y")
	testenv.Eventually(t, func() error {
		now := pods.OK(t)
		for uid := range strings.FieldsSeq(before) {
			if strings.Contains(now, uid) {
				return fmt.Errorf("the pod %s from before the upgrade is still there", uid)
			}
		}
		return nil
	})
	p.waitChecked(t)
}
