package load

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"

	"helm.sh/helm/v4/pkg/chart/common"
)

func TestArchiveServedWithContentEncoding(t *testing.T) {
	isolate(t)
	files := http.FileServer(http.Dir(repositoryFolder(t)))
	address := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, ".tgz") {
			w.Header().Set("Content-Encoding", "gzip")
		}
		files.ServeHTTP(w, r)
	}))
	for _, req := range []Request{{Chart: "web", Repository: address}, {Chart: address + "/web-2.0.0.tgz"}} {
		if _, _, err := Load(t.Context(), req); err != nil {
			t.Error(err)
		}
	}
}

func TestPastFluxLimits(t *testing.T) {
	noise := make([]byte, 4<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	for want, c := range map[string]struct {
		// packed are files of subcharts, and own those of the chart.
		packed, own [][]byte
		origin      Origin
	}{
		"[]":                          {packed: [][]byte{make([]byte, 5<<20), make([]byte, 5<<20), noise}},
		"[the repository's index":     {origin: Origin{LargeIndex: true}},
		"[f0 is larger":               {packed: [][]byte{make([]byte, 5<<20+1)}},
		"[the packed chart is larger": {packed: [][]byte{noise, noise, noise}},
		"[Helm keeps":                 {own: [][]byte{noise[:1<<20]}},
	} {
		chart := webChart("1.0.0")
		for i, data := range c.packed {
			chart.Raw = append(chart.Raw, &common.File{Name: fmt.Sprint("f", i), Data: data})
		}
		for _, data := range c.own {
			chart.Files = append(chart.Files, &common.File{Data: data})
		}
		if got := fmt.Sprint(PastFluxLimits(chart, c.origin)); !strings.HasPrefix(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
