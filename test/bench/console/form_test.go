package console_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/chandler-io/chandler/test/internal/consoletest"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/need"
)

var env *testenv.Env

func TestMain(m *testing.M) {
	os.Exit(testenv.Main(m, &env, testenv.Options{Without: []string{"flux", "kwok", "kube-scheduler", "victoria-metrics"}}))
}

const rounds = 5

// BenchmarkLargeForm measures the order form of a generated kind with 900 settings, and of Grafana's loki chart.
func BenchmarkLargeForm(b *testing.B) {
	b.Run("generated", func(b *testing.B) { measure(b, generated(b), "large", "component-7 setting-3") })
	b.Run("loki", func(b *testing.B) {
		definition := env.Chandler(b, "define", need.Corpus(b, "charts/loki"), "--kind=Loki", "--all", "--source=HelmRepository/absent.chandler-system")
		measure(b, definition, "loki", "ingester replicas")
	})
}

func generated(b *testing.B) string {
	components := map[string]any{}
	for i := range 45 {
		settings := map[string]any{}
		for j := range 20 {
			settings[fmt.Sprint("setting-", j)] = map[string]any{
				"type": []string{"string", "integer", "boolean", "object", "array"}[j%5], "items": map[int]any{4: map[string]any{"type": "string"}}[j%5],
				"description": "Says how this part of the component behaves, at about the length that charts give their comments.",
			}
		}
		components[fmt.Sprint("component-", i)] = map[string]any{"type": "object", "properties": settings}
	}
	schema, err := json.Marshal(map[string]any{"type": "object", "properties": components})
	if err != nil {
		b.Fatal(err)
	}
	return fmt.Sprintf(`
apiVersion: cozystack.io/v1alpha1
kind: ApplicationDefinition
metadata: {name: large}
spec:
  application: {kind: Large, plural: larges, openAPISchema: %q}
  release: {prefix: large-, chart: {name: large, sourceRef: {kind: HelmRepository, name: absent}}}`, schema)
}

// median reports the middle one of several times, in milliseconds.
func median(b *testing.B, name string, once func() float64) {
	times := make([]float64, rounds)
	for i := range times {
		times[i] = once()
	}
	slices.Sort(times)
	b.ReportMetric(times[rounds/2], name+"-ms")
}

func timed(do func()) func() float64 {
	return func() float64 {
		start := time.Now()
		do()
		return time.Since(start).Seconds() * 1000
	}
}

func measure(b *testing.B, definition, name, search string) {
	env.Apply(b, "", definition)
	env.Kubectl(b, "wait", "--for=condition=Established", "--timeout=2m", "applicationdefinition/"+name)
	c, path := consoletest.NewClient(b, env.ConsoleURL(b)), "/t/tenant-root/order/"+name+"s"
	c.Get(env.ConsoleURL(b))
	var form *consoletest.Page
	b.ReportMetric(timed(func() { form = c.Get(path).Want(http.StatusOK) })(), "first-serve-ms")
	action, values := form.Form()
	values.Set("/metadata/name", "one")
	values.Set("do", "review")
	b.ReportMetric(float64(len(form.All("class", "field"))), "fields")
	b.ReportMetric(float64(len(form.Body))/1024, "page-KiB")
	median(b, "serve", timed(func() { c.Get(path).Want(http.StatusOK) }))
	median(b, "review", timed(func() { c.Post(action, values).Want(http.StatusOK) }))

	tab := consoletest.Chromium(b)
	tab.Open(env.ConsoleURL(b))
	inPage := func(expression string) (ms float64) {
		tab.Eval(expression, &ms)
		return ms
	}
	median(b, "load", func() float64 {
		tab.Open(c.Origin + path)
		return inPage(`performance.getEntriesByType("navigation")[0].domComplete`)
	})
	// The slowest key of a search, with the layout that follows it.
	median(b, "search-key", func() float64 {
		return inPage(fmt.Sprintf(`{
			const input = document.querySelector("#search-settings"), text = %q;
			document.querySelector("#more").open = true;
			Math.max(...[...text].map((_, i) => {
				const start = performance.now();
				input.value = text.slice(0, i + 1);
				input.dispatchEvent(new Event("input", {bubbles: true}));
				document.body.offsetHeight;
				return performance.now() - start;
			}));
		}`, search))
	})
	tab.Sees("#search-result", "match")
	tab.Until(`!document.querySelector("#search-result").innerText.startsWith("No")`)
	b.ReportMetric(0, "ns/op")
}
