package load

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

type files = map[string]string

const metadata = "apiVersion: v2\nname: c\nversion: 1.0.0\n"

func pack(t *testing.T, content files) string {
	var out bytes.Buffer
	zipped, _ := gzip.NewWriterLevel(&out, gzip.BestSpeed)
	archive := tar.NewWriter(zipped)
	for name, text := range content {
		must(t, archive.WriteHeader(&tar.Header{Name: "c/" + name, Size: int64(len(text))}))
		_, err := io.WriteString(archive, text)
		must(t, err)
	}
	must(t, archive.Close())
	must(t, zipped.Close())
	return out.String()
}

func writeFolder(t *testing.T, content files) string {
	dir := t.TempDir()
	for name, text := range content {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	return dir
}

func serveText(t *testing.T, text string) string {
	return serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, text) }))
}

var manyAliases = "a: &a " + strings.Repeat("x", 100_000) + "\nb: [" + strings.Repeat("*a,", 100) + "]\n"

func TestChartsPastALimit(t *testing.T) {
	// Each of the two is within the limit, but the outer one unpacks the inner.
	large := strings.Repeat("\x00", maxUnpacked/2)
	inner := pack(t, files{"Chart.yaml": metadata, "large": large})
	outer := pack(t, files{"Chart.yaml": metadata, "large": large, "charts/c.tgz": inner})
	aliased := metadata + "dependencies:\n"
	for i := range 30 {
		aliased += fmt.Sprintf("- {name: c, version: 1.0.0, alias: a%d}\n", i)
	}
	for want, content := range map[string]files{
		": values.yaml: aliases":              {"values.yaml": manyAliases},
		": Chart.yaml: aliases":               {"Chart.yaml": metadata + manyAliases},
		"charts/c/values.yaml: aliases":       {"charts/c/Chart.yaml": metadata, "charts/c/values.yaml": manyAliases},
		"charts/c.tgz: values.yaml: aliases":  {"charts/c.tgz": pack(t, files{"Chart.yaml": metadata, "values.yaml": manyAliases})},
		"more than the limit of 100 MiB":      {"charts/c.tgz": outer},
		"pass the limit of 8 MiB":             {"values.yaml": strings.Repeat("#", maxYAML)},
		"500 subcharts, counting a subchart ": {"Chart.yaml": aliased, "charts/c/Chart.yaml": aliased, "charts/c/charts/c/Chart.yaml": metadata},
	} {
		if content["Chart.yaml"] == "" {
			content["Chart.yaml"] = metadata
		}
		packed := pack(t, content)
		for _, chart := range []string{
			writeFolder(t, content), filepath.Join(writeFolder(t, files{"c.tgz": packed}), "c.tgz"), serveText(t, packed) + "/c.tgz",
		} {
			if _, _, err := Load(t.Context(), Request{Chart: chart}); !strings.Contains(fmt.Sprint(err), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		}
	}
}

func TestIndexPastTheLimitOnAliases(t *testing.T) {
	isolate(t)
	_, _, err := Load(t.Context(), Request{Chart: "c", Repository: serveText(t, "apiVersion: v1\n"+manyAliases)})
	if !strings.Contains(fmt.Sprint(err), "limit of 4 MiB") {
		t.Errorf("got %v", err)
	}
}
