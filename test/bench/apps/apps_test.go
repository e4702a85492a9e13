// Package apps measures an application kind against a real CRD that holds the same objects, through
// kube-apiserver. Requests to the two alternate, so that both meet the same machine.
package apps

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/kinds"
)

const (
	namespaces, watches = 50, 200
	asTable             = "application/json;as=Table;g=meta.k8s.io;v=v1"
)

var (
	env     *testenv.Env
	options = testenv.Options{
		Without: []string{"flux", "console", "kwok", "kube-scheduler", "victoria-metrics"},
		Args:    map[string][]string{"server": {"--profiling"}},
	}
)

func TestMain(m *testing.M) { os.Exit(testenv.Main(m, &env, options)) }

const specSchema = `
type: object
properties:
  replicas: {type: integer}
  size: {type: string}
  resources: {type: object, properties: {cpu: {type: string}, memory: {type: string}}}
  parameters: {type: object, additionalProperties: {type: string}}
  users:
    type: array
    items: {type: object, properties: {name: {type: string}, databases: {type: array, items: {type: string}}}}
`

// spec is about 1 KB of JSON.
var spec = func() string {
	var parameters, users []string
	for i := range 16 {
		parameters = append(parameters, fmt.Sprintf(`"server_parameter_%02d":"value-of-parameter"`, i))
	}
	for i := range 5 {
		users = append(users, fmt.Sprintf(`{"name":"user-%d","databases":["orders","reports"]}`, i))
	}
	return fmt.Sprintf(`{"replicas":2,"size":"10Gi","resources":{"cpu":"500m","memory":"512Mi"},"parameters":{%s},"users":[%s]}`,
		strings.Join(parameters, ","), strings.Join(users, ","))
}()

// target is one of the two kinds.
type target struct {
	group  string
	client *http.Client
}

func (t target) url(namespace int, suffix string) string {
	if namespace < 0 {
		return fmt.Sprintf("%s/apis/%s/v1alpha1/samples%s", env.Config.Host, t.group, suffix)
	}
	return fmt.Sprintf("%s/apis/%s/v1alpha1/namespaces/bench-%d/samples%s", env.Config.Host, t.group, namespace, suffix)
}

func (t target) open(method, url, body, accept string) (*http.Response, error) {
	req, err := http.NewRequest(method, url, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Accept", accept)
	if req.Header.Set("Content-Type", "application/json"); method == http.MethodPatch {
		req.Header.Set("Content-Type", "application/merge-patch+json")
	}
	response, err := t.client.Do(req)
	if err == nil && response.StatusCode >= 300 {
		defer response.Body.Close()
		text, _ := io.ReadAll(response.Body)
		return nil, fmt.Errorf("%s %s: %s: %s", method, url, response.Status, text)
	}
	return response, err
}

func (t target) do(method, url, body, accept string) ([]byte, error) {
	response, err := t.open(method, url, body, accept)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return io.ReadAll(response.Body)
}

func (t target) create(namespace int, name string) error {
	_, err := t.do(http.MethodPost, t.url(namespace, ""),
		fmt.Sprintf(`{"apiVersion":"%s/v1alpha1","kind":"Sample","metadata":{"name":%q},"spec":%s}`, t.group, name, spec), "application/json")
	return err
}

func (t target) patch(object int, size string) error {
	_, err := t.do(http.MethodPatch, t.url(object%namespaces, fmt.Sprint("/s", object)), fmt.Sprintf(`{"spec":{"size":%q}}`, size), "application/json")
	return err
}

var continueToken = regexp.MustCompile(`"continue":"([^"]+)"`)

// list follows a list to its end, and checks that it was whole.
func (t target) list(namespace int, query, accept string, want int) error {
	got := 0
	for next := ""; ; {
		body, err := t.do(http.MethodGet, t.url(namespace, "?"+query+next), "", accept)
		if err != nil {
			return err
		}
		got += bytes.Count(body, []byte(`"uid":`))
		token := continueToken.FindSubmatch(body[:min(len(body), 500)])
		if token == nil {
			break
		}
		next = "&continue=" + url.QueryEscape(string(token[1]))
	}
	if got != want {
		return fmt.Errorf("%s lists %d objects, want %d", t.group, got, want)
	}
	return nil
}

func BenchmarkApplications(b *testing.B) {
	def := kinds.New(b, "Sample", specSchema)
	kinds.Twin(b, env, def)
	kinds.Define(b, env, def)
	for i := range namespaces + 1 { // the last is for what is created and deleted again
		env.Apply(b, "", fmt.Sprintf("{apiVersion: v1, kind: Namespace, metadata: {name: bench-%d}}", i))
	}
	client, err := rest.HTTPClientFor(env.Config)
	kinds.Check(b, err)
	m := &measurer{targets: [2]target{{kinds.TwinGroup, client}, {appsv1.DefaultGroup, client}}}
	for _, size := range []int{1000, 10000} {
		b.Run(fmt.Sprint("objects=", size), func(b *testing.B) {
			m.fill(b, def, size)
			m.reads(b, size)
			m.writes(b)
			if size == 1000 {
				m.cpu(b)
			}
			b.Run("memory", func(b *testing.B) {
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(float64(env.RSS(b, "server"))/(1<<20), "server-MiB")
				b.ReportMetric(float64(m.peak)/(1<<20), "server-peak-MiB")
				b.ReportMetric(float64(env.RSS(b, "controller"))/(1<<20), "controller-MiB")
				reportHeap(b, env, fmt.Sprint("objects-", size))
			})
		})
	}
}

type measurer struct {
	targets [2]target
	objects int
	serial  int
	peak    int64
}

func (m *measurer) fill(b *testing.B, def *cozyv1.ApplicationDefinition, size int) {
	var group errgroup.Group
	group.SetLimit(8)
	for i := m.objects; i < size; i++ {
		for _, t := range m.targets {
			group.Go(func() error { return t.create(i%namespaces, fmt.Sprint("s", i)) })
		}
	}
	kinds.Check(b, group.Wait())
	m.objects = size
	env.Kubectl(b, "wait", "appdef/"+def.Name, fmt.Sprint("--for=jsonpath={.status.rollout.updated}=", size), "--timeout=5m")
}

// compare reports the median time of an operation on each kind, and their ratio. Prepare, if set, runs
// untimed before each. The first round is a warm-up.
func (m *measurer) compare(b *testing.B, name string, rounds int, prepare, operation func(t target, serial int) error) {
	b.Run(name, func(b *testing.B) {
		var times [2][]time.Duration
		for round := range rounds + 1 {
			m.serial++
			for _, side := range []int{round % 2, 1 - round%2} {
				if prepare != nil {
					kinds.Check(b, prepare(m.targets[side], m.serial))
				}
				start := time.Now()
				kinds.Check(b, operation(m.targets[side], m.serial))
				times[side] = append(times[side], time.Since(start))
			}
			m.peak = max(m.peak, env.RSS(b, "server"))
		}
		crd, app := median(times[0][1:]), median(times[1][1:])
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(crd, "crd-ms")
		b.ReportMetric(app, "app-ms")
		b.ReportMetric(app/crd, "ratio")
	})
}

func median(times []time.Duration) float64 {
	slices.Sort(times)
	return times[len(times)/2].Seconds() * 1000
}

func (m *measurer) reads(b *testing.B, size int) {
	const asJSON = "application/json"
	// On a live cluster something is always being written, which denies both kinds the short cuts of an
	// idle one. A write to another resource before each list stands for that.
	busy := func(t target, serial int) error {
		// kube-apiserver asks etcd for progress at most every 100 ms. Sooner after the last list, that
		// wait would be what is measured, on whichever side happened to meet it.
		time.Sleep(110 * time.Millisecond)
		_, err := t.do(http.MethodPatch, env.Config.Host+"/api/v1/namespaces/default",
			fmt.Sprintf(`{"metadata":{"annotations":{"tick":"%s%d"}}}`, t.group, serial), asJSON)
		return err
	}
	rounds := max(9, 15000/size)
	m.compare(b, "list-rv0", rounds, busy, func(t target, _ int) error { return t.list(-1, "resourceVersion=0", asJSON, size) })
	consistent := func(suffix string, prepare func(target, int) error) {
		m.compare(b, "list"+suffix, rounds, prepare, func(t target, _ int) error { return t.list(-1, "", asJSON, size) })
		m.compare(b, "table"+suffix, rounds, prepare, func(t target, _ int) error { return t.list(-1, "limit=500", asTable, size) })
		m.compare(b, "list-namespace"+suffix, 40, prepare, func(t target, i int) error { return t.list(i%namespaces, "", asJSON, size/namespaces) })
	}
	consistent("", busy)
	consistent("-idle", nil)
	m.compare(b, "first-page", 60, busy, func(t target, _ int) error {
		_, err := t.do(http.MethodGet, t.url(-1, "?limit=10"), "", asJSON)
		return err
	})
	m.compare(b, "get", 1000, nil, func(t target, i int) error {
		_, err := t.do(http.MethodGet, t.url(i%namespaces, fmt.Sprint("/s", i%size)), "", asJSON)
		return err
	})
}

// deleteExtras empties the namespace in which creates are measured.
func (m *measurer) deleteExtras(b *testing.B) {
	for _, t := range m.targets {
		_, err := t.do(http.MethodDelete, t.url(namespaces, ""), "", "application/json")
		kinds.Check(b, err)
	}
}

func (m *measurer) writes(b *testing.B) {
	m.compare(b, "patch", 400, nil, func(t target, i int) error { return t.patch(i%m.objects, fmt.Sprint(i, "Gi")) })
	m.compare(b, "create", 300, nil, func(t target, i int) error { return t.create(namespaces, fmt.Sprint("extra", i)) })
	m.deleteExtras(b)

	arrivals := map[string]chan struct{}{}
	var streams []io.Closer
	var readers sync.WaitGroup
	for _, t := range m.targets {
		arrived := make(chan struct{}, watches)
		arrivals[t.group] = arrived
		for range watches {
			response, err := t.open(http.MethodGet, t.url(1, "?watch=1&resourceVersion=0&resourceVersionMatch=NotOlderThan&sendInitialEvents=false"), "", "application/json")
			kinds.Check(b, err)
			streams = append(streams, response.Body)
			readers.Go(func() {
				for lines := bufio.NewScanner(response.Body); lines.Scan(); {
					if bytes.Contains(lines.Bytes(), []byte(`"size":"watched`)) {
						arrived <- struct{}{}
					}
				}
			})
		}
	}
	m.compare(b, "write-to-event", 150, nil, func(t target, i int) error {
		err := t.patch(1, fmt.Sprint("watched", i))
		for n := 0; err == nil && n < watches; n++ {
			select {
			case <-arrivals[t.group]:
			case <-time.After(time.Minute):
				err = fmt.Errorf("%d of %d watches of %s got the event", n, watches, t.group)
			}
		}
		return err
	})
	for _, stream := range streams {
		stream.Close()
	}
	readers.Wait()
	for _, t := range m.targets {
		kinds.Check(b, t.patch(1, "10Gi"))
	}
}
