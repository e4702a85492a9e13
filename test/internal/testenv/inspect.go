package testenv

import (
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"k8s.io/client-go/rest"
)

// Inspect asks a component itself for a path, as the administrator, and returns the answer whatever its status.
func (e *Env) Inspect(t testing.TB, name, path string) string {
	t.Helper()
	config := rest.CopyConfig(e.Config)
	config.Insecure, config.CAData, config.CAFile = true, nil, "" // the server's authority is the controller's to choose
	client, err := rest.HTTPClientFor(config)
	must(t, err)
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, e.URL(name)+path, nil)
	must(t, err)
	request.Close = true
	response, err := client.Do(request)
	must(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	must(t, err)
	return string(body)
}

// Metric returns the value of a series of a component, given as /metrics spells it, or 0 if there is none.
func (e *Env) Metric(t testing.TB, name, series string) float64 {
	t.Helper()
	for line := range strings.Lines(e.Inspect(t, name, "/metrics")) {
		if text, found := strings.CutPrefix(line, series+" "); found {
			value, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
			must(t, err)
			return value
		}
	}
	return 0
}
