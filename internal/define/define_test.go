package define

import (
	"bytes"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"github.com/google/go-cmp/cmp"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/define/load"
	"github.com/chandler-io/chandler/internal/kube/manifest"
)

type files = map[string]string

const valuesFile = "# How many copies run\nreplicas: 1\nimage: &image\n  # Which build\n  tag: v1\nsidecar: *image\n"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// folder writes the chart "web", with files added or replaced, and returns the options that define it.
func folder(t *testing.T, changed files) Options {
	t.Helper()
	dir := t.TempDir()
	all := files{"Chart.yaml": "apiVersion: v2\nname: web\nversion: 1.2.3\n", "values.yaml": valuesFile}
	maps.Copy(all, changed)
	for name, content := range all {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	return Options{Request: load.Request{Chart: dir}, Names: Names{Kind: "Web"}, Namespace: "charts"}
}

type printed struct {
	text, report string
	def          cozyv1.ApplicationDefinition
	schema       apiextensionsv1.JSONSchemaProps
}

func run(t *testing.T, opts Options) printed {
	t.Helper()
	var out, report bytes.Buffer
	must(t, Chart(t.Context(), opts, &out, &report))
	p := printed{text: out.String(), report: report.String()}
	docs, err := manifest.Read("output", &out)
	must(t, err)
	must(t, docs[len(docs)-1].Decode(&p.def))
	must(t, json.Unmarshal([]byte(p.def.Spec.Application.OpenAPISchema), &p.schema))
	return p
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const schema = "{\n\"properties\": {\"replicas\": {\"type\": \"integer\", \"maximum\": 5}}\n}\n"
	want := run(t, folder(t, files{"values.schema.json": schema}))
	if got := want.schema.Properties["sidecar"].Properties["tag"]; got.Type != "string" {
		t.Errorf("an alias gives %+v", got)
	}
	for name, save := range map[string]func(string) string{
		"CRLF":          func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
		"BOM":           func(text string) string { return "\ufeff" + text },
		"no last break": func(text string) string { return strings.TrimSuffix(text, "\n") },
		"documents": func(text string) string {
			return strings.NewReplacer("# How", "---\n---\n# How", "image: &", "---\nimage: &").Replace(text)
		},
	} {
		got := run(t, folder(t, files{"values.yaml": save(valuesFile), "values.schema.json": save(schema)}))
		if diff := cmp.Diff(want.text, got.text); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestTextSurvivesPrinting(t *testing.T) {
	const text = "a <b> & \\u003c \x7f\u0085\ufffe\u00a0\U0001F527 é\t{{ end }}"
	quoted, err := json.Marshal(text)
	must(t, err)
	opts := folder(t, files{"values.schema.json": `{"properties": {"replicas": {"description": ` + string(quoted) + `}}}`})
	opts.SetString = []string{"image.tag=yes\x7f\U0001F527", "sidecar.tag=010"}
	p := run(t, opts)
	if got := p.schema.Properties["replicas"].Description; !strings.HasPrefix(got, text) {
		t.Errorf("got %q, want %q", got, text)
	}
	if got, want := string(p.def.Spec.Release.Values.Raw), "{\"image\":{\"tag\":\"yes\x7f\U0001F527\"},\"sidecar\":{\"tag\":\"010\"}}"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if !strings.Contains(p.text, "openAPISchema: |\n") || !strings.Contains(p.text, "a <b> &") {
		t.Errorf("the schema is hard to read:\n%s", p.text)
	}
}

func TestFixedValues(t *testing.T) {
	opts := folder(t, files{"fixed.yaml": "\ufeffreplicas: 2\r\n---\r\nsidecar: {tag: v2}\r\n"})
	opts.Fixed = Fixed{ValuesFiles: []string{filepath.Join(opts.Chart, "fixed.yaml")}, Set: []string{"replicas=3"}, SetString: []string{"image.tag=10"}}
	p := run(t, opts)
	if got, want := string(p.def.Spec.Release.Values.Raw), `{"image":{"tag":"10"},"replicas":3,"sidecar":{"tag":"v2"}}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if _, offered := p.schema.Properties["replicas"]; offered || strings.Contains(p.def.Spec.Application.OpenAPISchema, "v1") {
		t.Errorf("fixed values show in the schema: %s", p.def.Spec.Application.OpenAPISchema)
	}
}

func TestSubchartsUnderTheirAliases(t *testing.T) {
	p := run(t, folder(t, files{
		"Chart.yaml": `{apiVersion: v2, name: web, version: 1.0.0, dependencies: [{name: db, version: 1.x, alias: main, condition: main.enabled},
			{name: db, version: 1.x, alias: spare, tags: [extras]}, {name: lib, version: 1.x}]}`,
		"charts/db/Chart.yaml":          "{apiVersion: v2, name: db, version: 1.0.0}",
		"charts/db/values.yaml":         "# Disk to claim\nsize: 1Gi\n",
		"charts/lib/Chart.yaml":         "{apiVersion: v2, name: lib, version: 1.0.0, type: library}",
		"charts/lib/templates/_lib.tpl": `{{ define "x" }}{{ (.Values.fromLibrary).a }}{{ index .Values "with-dash" }}{{ end }}`,
	}))
	for _, path := range []string{"main.size", "main.enabled", "spare.size", "tags.extras", "global", "fromLibrary", "with-dash"} {
		field, found := p.schema, false
		for key := range strings.SplitSeq(path, ".") {
			field, found = field.Properties[key]
		}
		if !found || strings.HasSuffix(path, "size") && !strings.HasPrefix(field.Description, "Disk to claim") {
			t.Errorf("%s: offered %t, described as %q", path, found, field.Description)
		}
	}
	for _, key := range []string{"db", "lib"} {
		if _, found := p.schema.Properties[key]; found {
			t.Errorf("%s is offered", key)
		}
	}
}

func TestRemoteReferencesAreFetchedOnlyOnRequest(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		_, _ = w.Write([]byte(`{"type": "boolean"}`))
	}))
	defer server.Close()
	opts := folder(t, files{
		"values.schema.json": `{"properties": {"debug": {"$ref": "` + server.URL + `/flag.json"}}}`,
		"templates/a.yaml":   "{apiVersion: v1, kind: ConfigMap, metadata: {name: '{{ .Release.Name }}'}}",
	})
	if p := run(t, opts); requests.Load() != 0 || !strings.Contains(p.report, "widened: debug: $ref to "+server.URL) {
		t.Errorf("%d requests, and the report is:\n%s", requests.Load(), p.report)
	}
	opts.FetchRefs = true
	if got := run(t, opts).schema.Properties["debug"].Type; got != "boolean" {
		t.Errorf("the fetched type is %q", got)
	}
}

func TestSources(t *testing.T) {
	chartIn := func(name, version, kind, source, namespace string) cozyv1.Release {
		return cozyv1.Release{Chart: &cozyv1.Chart{Name: name, Version: version, SourceRef: helmv2.CrossNamespaceObjectReference{Kind: kind, Name: source, Namespace: namespace}}}
	}
	inRegistry := cozyv1.Release{ChartRef: &helmv2.CrossNamespaceSourceReference{Kind: "OCIRepository", Name: "web", Namespace: "charts"}}
	repository, registry := load.Origin{URL: "https://charts.invalid"}, load.Origin{URL: "oci://charts.invalid/web", Tag: "1.2.3"}
	for name, c := range map[string]struct {
		origin                load.Origin
		source, version, path string
		want                  cozyv1.Release
		// printed is the URL of a HelmRepository or the reference of an OCIRepository.
		printed any
	}{
		"folder":          {want: chartIn("web", "1.2.3", "HelmRepository", "web", "charts")},
		"repository":      {origin: repository, want: chartIn("web", "1.2.3", "HelmRepository", "web", "charts"), printed: repository.URL},
		"range":           {origin: repository, version: "1.x", want: chartIn("web", "1.x", "HelmRepository", "web", "charts"), printed: repository.URL},
		"registry":        {origin: registry, want: inRegistry, printed: sourcev1.OCIRepositoryRef{Tag: "1.2.3"}},
		"registry, range": {origin: registry, version: "^1", want: inRegistry, printed: sourcev1.OCIRepositoryRef{SemVer: "^1"}},
		"digest":          {origin: load.Origin{URL: registry.URL, Digest: "sha256:1"}, want: inRegistry, printed: sourcev1.OCIRepositoryRef{Digest: "sha256:1"}},
		"named":           {origin: repository, source: "helmrepository/a.b.flux", want: chartIn("web", "1.2.3", "HelmRepository", "a.b", "flux")},
		"named registry":  {source: "OCIRepository/web", want: inRegistry},
		"git":             {source: "GitRepository/infra.flux", want: chartIn("apps/web", "", "GitRepository", "infra", "flux")},
		"bucket":          {source: "Bucket/infra", path: "web/", want: chartIn("web", "", "Bucket", "infra", "charts")},
	} {
		t.Run(name, func(t *testing.T) {
			d := draft{def: &cozyv1.ApplicationDefinition{}, chart: &helmchart.Chart{Metadata: &helmchart.Metadata{Name: "web", Version: "1.2.3"}}}
			d.def.Name = "web"
			opts := Options{Request: load.Request{Chart: "./apps/web", Version: c.version}, Source: c.source, ChartPath: c.path, Namespace: "charts"}
			must(t, d.setSource(opts, c.origin))
			var printed any
			for _, source := range d.sources {
				switch source := source.(type) {
				case *sourcev1.HelmRepository:
					printed = source.Spec.URL
				case *sourcev1.OCIRepository:
					printed = *source.Spec.Reference
				}
			}
			if diff := cmp.Diff([]any{c.want, c.printed}, []any{d.def.Spec.Release, printed}); diff != "" {
				t.Error(diff)
			}
			if warned := len(d.notes) > 0; warned != (name == "folder") {
				t.Errorf("notes: %v", d.notes)
			}
		})
	}
}

func TestErrorsPrintNothing(t *testing.T) {
	for want, c := range map[string]struct {
		files  files
		change func(*Options)
	}{
		"starts with a capital":           {change: func(o *Options) { o.Kind = "my-web" }},
		"spec.application.plural":         {change: func(o *Options) { o.Plural = "Webs" }},
		"spec.release.prefix":             {change: func(o *Options) { o.Prefix = "Web_" }},
		"KIND/NAME.NAMESPACE":             {change: func(o *Options) { o.Source = "charts" }},
		"give --chart-path":               {change: func(o *Options) { o.Source = "GitRepository/infra" }},
		"--set takes PATH=VALUE":          {change: func(o *Options) { o.Set = []string{"replicas"} }},
		"cannot expose replica:":          {change: func(o *Options) { o.Expose = []string{"replica"} }},
		"pass the limit of 240 KiB":       {change: func(o *Options) { o.Set = []string{"image.tag=" + strings.Repeat("x", 256<<10)} }},
		"values must be a map":            {files{"list.yaml": "- a"}, func(o *Options) { o.ValuesFiles = []string{filepath.Join(o.Chart, "list.yaml")} }},
		"empty.yaml: holds no values":     {files{"empty.yaml": ""}, func(o *Options) { o.ValuesFiles = []string{filepath.Join(o.Chart, "empty.yaml")} }},
		"cannot load values.yaml":         {files: files{"values.yaml": "a: ["}},
		"values.schema.json of chart web": {files: files{"values.schema.json": "{"}},
		"is a library":                    {files: files{"Chart.yaml": "{apiVersion: v2, name: web, version: 1.0.0, type: library}"}},
	} {
		opts := folder(t, c.files)
		if c.change != nil {
			c.change(&opts)
		}
		var out bytes.Buffer
		if err := Chart(t.Context(), opts, &out, &out); err == nil || !strings.Contains(err.Error(), want) || out.Len() > 0 {
			t.Errorf("got %v after %d bytes, want %q", err, out.Len(), want)
		}
	}
}

func TestPlurals(t *testing.T) {
	for singular, want := range map[string]string{"web": "webs", "redis": "redises", "valkey": "valkeys", "proxy": "proxies", "search": "searches"} {
		if got := plural(singular); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestConfig(t *testing.T) {
	const entry = "- {application: {kind: KIND, plural: PLURAL}, release: {prefix: PLURAL-, chart: {name: a, sourceRef: {kind: HelmRepository, name: b}}}}\n"
	dir := folder(t, files{
		"two.yaml":  "resources:\n" + strings.NewReplacer("KIND", "Web", "PLURAL", "webs").Replace(entry) + strings.NewReplacer("KIND", "Wiki", "PLURAL", "wikis").Replace(entry),
		"none.yaml": "# nothing yet\n",
	}).Chart
	var out bytes.Buffer
	must(t, Config(filepath.Join(dir, "two.yaml"), &out))
	docs, err := manifest.Read("output", &out)
	must(t, err)
	var names []string
	for _, doc := range docs {
		var def cozyv1.ApplicationDefinition
		must(t, doc.Decode(&def))
		names = append(names, def.Kind+"/"+def.Name)
	}
	if diff := cmp.Diff([]string{"ApplicationDefinition/web", "ApplicationDefinition/wiki"}, names); diff != "" {
		t.Error(diff)
	}
	if err := Config(filepath.Join(dir, "none.yaml"), &out); err == nil || !strings.Contains(err.Error(), "none.yaml: lists no kind") {
		t.Errorf("an empty file gives %v", err)
	}
}

func TestFluxWaitsForAChartWithPostHooks(t *testing.T) {
	for hook, want := range map[string]string{
		"post-install": "false", "pre-install, Post-Upgrade": "false", "test,post-install": "false",
		"pre-install,pre-upgrade": "", "post-delete": "", "test": "",
	} {
		p := run(t, folder(t, files{"templates/job.yaml": `{apiVersion: batch/v1, kind: Job,
  metadata: {name: "{{ .Release.Name }}-seed", annotations: {helm.sh/hook: "` + hook + `"}}}`}))
		explained := strings.Contains(p.report, "Job {{ .release }}-seed: post-install and post-upgrade hooks expect the workloads to be up")
		if got := p.def.Annotations[cozyv1.DisableWaitAnnotation]; got != want || explained != (want != "") {
			t.Errorf("%s: got %q, want %q; the report is:\n%s", hook, got, want, p.report)
		}
	}
}
