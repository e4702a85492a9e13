package load

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	ociregistry "github.com/google/go-containerregistry/pkg/registry"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/registry"
	repo "helm.sh/helm/v4/pkg/repo/v1"
)

var versions = []string{"1.0.0", "1.1.0+build", "2.0.0", "3.0.0-rc.1"}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// isolate keeps the user's Helm and Docker settings out of a test, and returns the folder of its own.
func isolate(t *testing.T) string {
	dir := t.TempDir()
	t.Setenv("HELM_REPOSITORY_CONFIG", filepath.Join(dir, "repositories.yaml"))
	t.Setenv("HELM_REGISTRY_CONFIG", filepath.Join(dir, "registry.json"))
	t.Setenv("DOCKER_CONFIG", dir)
	return dir
}

func webChart(version string) *helmchart.Chart {
	return &helmchart.Chart{Metadata: &helmchart.Metadata{APIVersion: "v2", Name: "web", Version: version}}
}

// repositoryFolder holds an archive of each version, and their index.
func repositoryFolder(t *testing.T) string {
	dir := t.TempDir()
	for _, version := range versions {
		_, err := chartutil.Save(webChart(version), dir)
		must(t, err)
	}
	index, err := repo.IndexDirectory(dir, "")
	must(t, err)
	must(t, index.WriteFile(filepath.Join(dir, "index.yaml"), 0o600))
	return dir
}

func serve(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func withPassword(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user != "me" || password != "hush" {
			w.Header().Set("WWW-Authenticate", `Basic realm="charts"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// filledRegistry returns a registry that holds each version as charts/web, and the digest of the first.
func filledRegistry(t *testing.T, archives string) (http.Handler, string) {
	handler := ociregistry.New(ociregistry.Logger(log.New(io.Discard, "", 0)))
	host := strings.TrimPrefix(serve(t, handler), "http://")
	client, err := registry.NewClient(registry.ClientOptPlainHTTP(), registry.ClientOptCredentialsFile(os.Getenv("HELM_REGISTRY_CONFIG")))
	must(t, err)
	var digests []string
	for _, version := range versions {
		data, err := os.ReadFile(filepath.Join(archives, "web-"+version+".tgz"))
		must(t, err)
		pushed, err := client.Push(data, host+"/charts/web:"+version)
		must(t, err)
		digests = append(digests, pushed.Manifest.Digest)
	}
	return handler, digests[0]
}

func indexOf(address string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, "apiVersion: v1\nentries: {web: [null, {name: web, version: 1.0.0, urls: [%q]}]}", address)
	})
}

func TestLoad(t *testing.T) {
	config, archives, folder := isolate(t), repositoryFolder(t), t.TempDir()
	must(t, chartutil.SaveDir(webChart("0.1.0"), folder))
	files := http.FileServer(http.Dir(archives))
	public, private := serve(t, files), serve(t, withPassword(files))
	handler, digest := filledRegistry(t, archives)
	oci := strings.Replace(serve(t, handler), "http", "oci", 1) + "/charts"
	lockedHost := strings.TrimPrefix(serve(t, withPassword(handler)), "http://")
	locked := "oci://" + lockedHost + "/charts/web"
	must(t, os.WriteFile(filepath.Join(config, "repositories.yaml"),
		fmt.Appendf(nil, "repositories: [{name: mine, url: %q, username: me, password: hush}]", private), 0o600))
	must(t, os.WriteFile(filepath.Join(config, "registry.json"), fmt.Appendf(nil, `{"auths": {%q: {"auth": "bWU6aHVzaA=="}}}`, lockedHost), 0o600))

	for name, c := range map[string]struct {
		req     Request
		version string
		origin  Origin
	}{
		"folder":               {Request{Chart: filepath.Join(folder, "web")}, "0.1.0", Origin{}},
		"archive":              {Request{Chart: filepath.Join(archives, "web-1.0.0.tgz")}, "1.0.0", Origin{}},
		"archive by URL":       {Request{Chart: public + "/web-2.0.0.tgz"}, "2.0.0", Origin{}},
		"newest":               {Request{Chart: "web", Repository: public}, "2.0.0", Origin{URL: public}},
		"range":                {Request{Chart: "web", Repository: public + "/", Version: "1.x"}, "1.1.0+build", Origin{URL: public + "/"}},
		"added repository":     {Request{Chart: "mine/web", Version: "1.0.0"}, "1.0.0", Origin{URL: private, Private: true}},
		"added, named by URL":  {Request{Chart: "web", Repository: private}, "2.0.0", Origin{URL: private, Private: true}},
		"password in the URL":  {Request{Chart: "web", Repository: strings.Replace(private, "//", "//me:hush@", 1)}, "2.0.0", Origin{URL: private, Private: true}},
		"registry, newest":     {Request{Chart: oci + "/web", PlainHTTP: true}, "2.0.0", Origin{URL: oci + "/web", Tag: "2.0.0"}},
		"registry, tag":        {Request{Chart: oci + "/web:1.0.0", PlainHTTP: true}, "1.0.0", Origin{URL: oci + "/web", Tag: "1.0.0"}},
		"registry, range":      {Request{Chart: "web", Repository: oci, Version: "1.x", PlainHTTP: true}, "1.1.0+build", Origin{URL: oci + "/web", Tag: "1.1.0_build"}},
		"registry, digest":     {Request{Chart: oci + "/web@" + digest, PlainHTTP: true}, "1.0.0", Origin{URL: oci + "/web", Digest: digest}},
		"registry, with login": {Request{Chart: locked, PlainHTTP: true}, "2.0.0", Origin{URL: locked, Tag: "2.0.0", Private: true}},
		"index into registry":  {Request{Chart: "web", Repository: serve(t, indexOf(oci+"/web:1.0.0")), PlainHTTP: true}, "1.0.0", Origin{URL: oci + "/web", Tag: "1.0.0"}},
	} {
		t.Run(name, func(t *testing.T) {
			chart, origin, err := Load(t.Context(), c.req)
			must(t, err)
			if chart.Metadata.Version != c.version || origin != c.origin {
				t.Errorf("got %s from %+v, want %s from %+v", chart.Metadata.Version, origin, c.version, c.origin)
			}
		})
	}
}

func TestLoadErrors(t *testing.T) {
	isolate(t)
	archives := repositoryFolder(t)
	files := http.FileServer(http.Dir(archives))
	public, private := serve(t, files), serve(t, withPassword(files))
	handler, _ := filledRegistry(t, archives)
	oci := strings.Replace(serve(t, handler), "http", "oci", 1) + "/charts"
	page := serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>") }))
	huge := serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", strconv.Itoa(MaxDownload+1))
	}))
	// This repository's archives are on another host, which must not be sent its password.
	split := strings.Replace(serve(t, withPassword(indexOf(private+"/web-1.0.0.tgz"))), "//", "//me:hush@", 1)

	for want, req := range map[string]Request{
		"no such folder":                  {Chart: "nowhere/web"},
		"has no Chart.yaml":               {Chart: archives},
		"expected a gzipped archive":      {Chart: filepath.Join(archives, "index.yaml")},
		"give its name and --repo":        {Chart: public},
		"--repo takes a URL":              {Chart: "web", Repository: "charts"},
		"lists no chart of that name":     {Chart: "wiki", Repository: public},
		`no version that matches "9.x"`:   {Chart: "web", Repository: public, Version: "9.x"},
		"not the index of a Helm":         {Chart: "web", Repository: page},
		"larger than the limit":           {Chart: "web", Repository: huge},
		"index.yaml answered 401":         {Chart: "web", Repository: strings.Replace(private, "//", "//you:hush@", 1)},
		"web-1.0.0.tgz answered 401":      {Chart: "web", Repository: split},
		"give --plain-http":               {Chart: oci + "/web:1.0.0"},
		"charts/web:9.0.0: not found":     {Chart: oci + "/web:9.0.0", PlainHTTP: true},
		"for a password, use helm regist": {Chart: strings.Replace(oci, "//", "//me:hush@", 1)},
	} {
		if _, _, err := Load(t.Context(), req); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hush") {
			t.Errorf("got %v, want %q and no password", err, want)
		}
	}
}

func TestLoadEndsWithItsContext(t *testing.T) {
	isolate(t)
	for _, scheme := range []string{"http", "oci"} {
		ctx, cancel := context.WithCancel(t.Context())
		silent := serve(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			cancel()
			<-r.Context().Done()
		}))
		_, _, err := Load(ctx, Request{Chart: "web", Repository: strings.Replace(silent, "http", scheme, 1), PlainHTTP: true})
		if err == nil || !strings.Contains(err.Error(), context.Canceled.Error()) {
			t.Errorf("%s: got %v", scheme, err)
		}
	}
}
