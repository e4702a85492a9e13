package testenv

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/fluxcd/pkg/apis/meta"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"helm.sh/helm/v4/pkg/chart/loader/archive"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/chandler-io/chandler/internal/sandbox/layout"
)

// Chart is a chart written in a test.
type Chart struct {
	Name, Version string
	// Files maps paths such as "templates/config.yaml" to their content. Chart.yaml is made unless it is here.
	Files map[string]string
}

// Repository is a Helm repository on loopback, and the HelmRepository that points at it.
type Repository struct {
	Name, Namespace, URL string

	env   *Env
	dir   string
	mu    sync.Mutex
	index repositoryIndex
}

type repositoryIndex struct {
	APIVersion string                  `json:"apiVersion"`
	Entries    map[string][]indexEntry `json:"entries"`
}

type indexEntry struct {
	*chart.Metadata
	URLs   []string `json:"urls"`
	Digest string   `json:"digest"`
}

// ChartRepository serves an empty repository until the end of the test.
func (e *Env) ChartRepository(t testing.TB, namespace string) *Repository {
	t.Helper()
	r := &Repository{Namespace: namespace, env: e, dir: t.TempDir(), index: repositoryIndex{"v1", map[string][]indexEntry{}}}
	must(t, layout.WriteJSON(filepath.Join(r.dir, "index.yaml"), r.index))
	server := httptest.NewServer(http.FileServer(http.Dir(r.dir)))
	t.Cleanup(server.Close)
	object := &sourcev1.HelmRepository{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, GenerateName: "charts-"},
		Spec:       sourcev1.HelmRepositorySpec{URL: server.URL, Interval: metav1.Duration{Duration: time.Hour}},
	}
	must(t, e.Client.Create(t.Context(), object))
	r.Name, r.URL = object.Name, server.URL
	return r
}

// Load returns the chart as Helm reads it.
func (c Chart) Load(t testing.TB) *chart.Chart {
	t.Helper()
	var files []*archive.BufferedFile
	if _, ok := c.Files["Chart.yaml"]; !ok {
		files = append(files, &archive.BufferedFile{Name: "Chart.yaml", Data: fmt.Appendf(nil, "apiVersion: v2\nname: %s\nversion: %s\n", c.Name, c.Version)})
	}
	for name, content := range c.Files {
		files = append(files, &archive.BufferedFile{Name: name, Data: []byte(content)})
	}
	loaded, err := loader.LoadFiles(files)
	must(t, err)
	return loaded
}

// Add publishes a chart. If Flux is running, it returns once Flux has read the new index.
func (r *Repository) Add(t testing.TB, c Chart) {
	t.Helper()
	r.publish(t, c.Load(t))
}

// AddPath is Add for a chart's folder or archive.
func (r *Repository) AddPath(t testing.TB, path string) {
	t.Helper()
	loaded, err := loader.Load(path)
	must(t, err)
	r.publish(t, loaded)
}

// Put is Add without telling Flux, which reads the index once an hour.
func (r *Repository) Put(t testing.TB, c Chart) {
	t.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.save(t, c.Load(t))
}

func (r *Repository) save(t testing.TB, c *chart.Chart) {
	t.Helper()
	path, err := chartutil.Save(c, r.dir)
	must(t, err)
	content, err := os.ReadFile(path)
	must(t, err)
	r.index.Entries[c.Name()] = append(r.index.Entries[c.Name()],
		indexEntry{Metadata: c.Metadata, URLs: []string{filepath.Base(path)}, Digest: fmt.Sprintf("%x", sha256.Sum256(content))})
	must(t, layout.WriteJSON(filepath.Join(r.dir, "index.yaml"), r.index))
}

func (r *Repository) publish(t testing.TB, c *chart.Chart) {
	t.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.save(t, c)
	object := &sourcev1.HelmRepository{ObjectMeta: metav1.ObjectMeta{Namespace: r.Namespace, Name: r.Name}}
	asked := time.Now()
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, meta.ReconcileRequestAnnotation, asked.Format(time.RFC3339Nano))
	must(t, r.env.Client.Patch(t.Context(), object, client.RawPatch(types.MergePatchType, patch)))
	if _, err := r.env.dir.PID(layout.Flux); err != nil {
		return
	}
	Eventually(t, func() error {
		if err := r.env.Client.Get(t.Context(), client.ObjectKeyFromObject(object), object); err != nil {
			return err
		}
		// The controller asks too, when a definition changes.
		handled, _ := time.Parse(time.RFC3339Nano, object.Status.LastHandledReconcileAt)
		if handled.Before(asked) || !apimeta.IsStatusConditionTrue(object.Status.Conditions, meta.ReadyCondition) {
			return fmt.Errorf("HelmRepository %s has not been read: %v", r.Name, object.Status.Conditions)
		}
		return nil
	})
}
