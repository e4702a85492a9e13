package render

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"helm.sh/helm/v4/pkg/chart/loader/archive"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/values"
)

// fullname is the naming rule of "helm create".
const fullname = `{{ define "name" }}{{ if contains .Chart.Name .Release.Name }}{{ .Release.Name }}{{ else }}{{ .Release.Name }}-{{ .Chart.Name }}{{ end }}{{ end }}`

// chartOf makes the chart "store". Each document is a template of its own.
func chartOf(t *testing.T, values string, documents ...string) *helmchart.Chart {
	t.Helper()
	files := []*archive.BufferedFile{
		{Name: "Chart.yaml", Data: []byte("{apiVersion: v2, name: store, version: 1.0.0}")},
		{Name: "values.yaml", Data: []byte(values)},
		{Name: "templates/_name.tpl", Data: []byte(fullname)},
		{Name: "templates/NOTES.txt", Data: []byte("not: [yaml")},
	}
	for i, document := range documents {
		files = append(files, &archive.BufferedFile{Name: fmt.Sprintf("templates/%02d.yaml", i), Data: []byte(document)})
	}
	chart, err := loader.LoadFiles(files)
	if err != nil {
		t.Fatal(err)
	}
	return chart
}

func manifest(apiVersion, kind, name, rest string) string {
	return fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata:\n  name: %s\n%s\n", apiVersion, kind, name, rest)
}

func pods(kind, name, labels string) string {
	return manifest("apps/v1", kind, name, fmt.Sprintf("spec: {selector: {matchLabels: {%s}}, template: {metadata: {labels: {%[1]s}}}}", labels))
}

func propose(t *testing.T, chart *helmchart.Chart, prefix string, fixed map[string]any) Proposal {
	t.Helper()
	p, err := NewBench(Setup{Chart: chart, Prefix: prefix, Fixed: fixed}).Propose(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// expectNotes checks that each text is part of a note, and that each note holds one of them.
func expectNotes(t *testing.T, p Proposal, texts ...string) {
	t.Helper()
	var lines []string
	for _, note := range p.Notes {
		line := note.Subject + ": " + note.Text
		if lines = append(lines, line); !slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(line, text) }) {
			t.Errorf("unexpected note %q", line)
		}
	}
	for _, text := range texts {
		if !slices.ContainsFunc(lines, func(line string) bool { return strings.Contains(line, text) }) {
			t.Errorf("no note has %q: %q", text, lines)
		}
	}
}

func names(exposure cozyv1.Exposure) (all []string) {
	for _, selector := range exposure.Include {
		all = append(all, selector.ResourceNames...)
	}
	return all
}

func TestWorkloads(t *testing.T) {
	const instance = `app.kubernetes.io/instance: "{{ .Release.Name }}"`
	type labels = map[string]string
	one := new(int32(1))
	for name, c := range map[string]struct {
		documents []string
		want      []cozyv1.WorkloadTemplate
		notes     []string
	}{
		"one set is selected by its release": {
			documents: []string{pods("Deployment", `{{ include "name" . }}`, "app: store, "+instance)},
			want:      []cozyv1.WorkloadTemplate{{Type: "primary", MinReplicas: one, Selector: labels{instanceLabel: releaseTemplate}}},
		},
		"several sets are told apart": {
			documents: []string{
				pods("Deployment", `{{ include "name" . }}-ui`, "app: store, part: ui, "+instance),
				pods("StatefulSet", `{{ include "name" . }}-data`, "app: store, app.kubernetes.io/component: Data_Node, "+instance),
			},
			want: []cozyv1.WorkloadTemplate{
				{Type: "data-node", MinReplicas: one, Selector: labels{instanceLabel: releaseTemplate, componentLabel: "Data_Node"}},
				{Type: "ui", Selector: labels{instanceLabel: releaseTemplate, "part": "ui"}},
				{Type: "other", Selector: labels{instanceLabel: releaseTemplate}},
			},
		},
		"a label made from the full name": {
			documents: []string{pods("Deployment", `{{ include "name" . }}`, `app: "{{ include "name" . }}", roll: "{{ randAlpha 9 }}"`)},
			want:      []cozyv1.WorkloadTemplate{{Type: "primary", MinReplicas: one, Selector: labels{"app": releaseTemplate + "-store"}}},
			notes:     []string{"--prefix store- avoids that"},
		},
		"labels that every application shares": {
			documents: []string{pods("Deployment", "{{ .Release.Name }}", "app: store")},
			notes:     []string{"no label tells one application's pods from another's"},
		},
		"the chart has its own monitor": {documents: []string{
			pods("Deployment", "{{ .Release.Name }}", instance), manifest("cozystack.io/v1alpha1", "WorkloadMonitor", "{{ .Release.Name }}", ""),
		}},
	} {
		t.Run(name, func(t *testing.T) {
			p := propose(t, chartOf(t, "", c.documents...), "cache-", nil)
			if diff := cmp.Diff(c.want, p.Workloads); diff != "" {
				t.Error(diff)
			}
			expectNotes(t, p, c.notes...)
		})
	}
}

func TestExposure(t *testing.T) {
	const name = `{{ include "name" . }}`
	chart := chartOf(t, "{auth: {enabled: false}, backup: {}}",
		manifest("v1", "Service", name, ""),
		manifest("v1", "Service", name+"-peers", "spec: {clusterIP: None}"),
		manifest("v1", "Secret", "{{ .Release.Name }}-admin", "stringData: {user: {{ .Values.backup.user }}, password: {{ randAlpha 9 }} }"),
		manifest("v1", "Secret", "{{ .Release.Name }}-backup", "data: {config: {{ printf `key=%s` .Values.backup.secretKey | b64enc }} }"),
		manifest("v1", "Secret", "{{ .Release.Name }}-tls", "type: kubernetes.io/tls"),
		manifest("v1", "Secret", "{{ .Release.Name }}-test", "  annotations: {helm.sh/hook: test}"),
		manifest("v1", "Secret", "x{{ randAlpha 9 | lower }}", ""),
		"{{ if .Values.auth.enabled }}\n"+manifest("v1", "Secret", "{{ .Release.Name }}-users", `data: {a: "{{ required "users" .Values.users }}"}`)+"{{ end }}",
	)
	fixed := map[string]any{"backup": map[string]any{"secretKey": "platform's own", "user": "app"}}
	p := propose(t, chart, "cache-", fixed)
	if diff := cmp.Diff([]string{"{{ .release }}-admin", "{{ .release }}-users"}, names(p.Secrets)); diff != "" {
		t.Error(diff)
	}
	// The first is the name where an application's own holds the chart's.
	if diff := cmp.Diff([]string{"{{ .release }}", "{{ .release }}-store"}, names(p.Services)); diff != "" {
		t.Error(diff)
	}
	expectNotes(t, p, "-backup: not exposed: it holds a value that the platform fixes", "-tls: not exposed: its type",
		"-peers: not exposed: it is headless", "a Secret whose name cannot be foreseen", "some fixed values look secret", "runs no pods")
	if diff := cmp.Diff(p, propose(t, chart, "cache-", fixed)); diff != "" {
		t.Errorf("a second run differs:\n%s", diff)
	}
}

func TestReach(t *testing.T) {
	chart := chartOf(t, "{rbac: true}",
		"{{ if .Values.rbac }}\n"+manifest("rbac.authorization.k8s.io/v1", "ClusterRole", "{{ .Release.Name }}", "")+"{{ end }}",
		manifest("v1", "ConfigMap", "{{ .Release.Name }}", "  namespace: kube-system"),
		manifest("v1", "ConfigMap", "{{ .Release.Name }}-own", "  namespace: {{ .Release.Namespace }}"),
		manifest("v1", "ConfigMap", "shared", ""),
		manifest("postgresql.cnpg.io/v1", "Cluster", "{{ .Release.Name }}", ""),
		manifest("postgresql.cnpg.io/v1", "Pooler", "{{ .Release.Name }}", ""),
		manifest("v1", "Pod", "{{ .Release.Name }}", "spec: {hostNetwork: false, volumes: [{hostPath: {path: /}}], containers: [{securityContext: {privileged: true}}]}"),
	)
	always := []string{
		"ConfigMap {{ .release }}: in another namespace", "ConfigMap shared: the name is the same for every application",
		"Pooler {{ .release }}: the installer account needs rights on postgresql.cnpg.io", "through hostPath, privileged", "runs no pods",
	}
	expectNotes(t, propose(t, chart, "store-", nil), append(always, "ClusterRole {{ .release }}: cluster-scoped")...)
	expectNotes(t, propose(t, chart, "store-", map[string]any{"rbac": false}), always...)
}

func TestChartsThatDoNotRender(t *testing.T) {
	service := manifest("v1", "Service", "{{ .Release.Name }}", "")
	for _, broken := range []string{
		`# {{ required "give a licence" .Values.licence }}`, "{{ if }}", "{{ .Values.a.b.c }}", "a: [",
		`{{ define "x" }}{{ include "x" . }}{{ end }}{{ include "x" . }}`,
	} {
		expectNotes(t, propose(t, chartOf(t, "", broken), "store-", nil), "cannot be rendered, so no monitors")
		p := propose(t, chartOf(t, "", service, broken), "store-", nil)
		expectNotes(t, p, "the proposals may be incomplete", "runs no pods")
		if len(names(p.Services)) != 1 {
			t.Errorf("%s costs the proposals of the other templates: %+v", broken, p)
		}
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := NewBench(Setup{Chart: chartOf(t, "", service)}).Propose(ended); !errors.Is(err, context.Canceled) {
		t.Errorf("an interrupt gives %v", err)
	}
}

func TestObjectValuesAreFoundByTrial(t *testing.T) {
	chart := chartOf(t, "{more: {things: []}, texts: [], names: []}",
		"{{ range .Values.more.things }}\n---\n{{ toYaml . }}\n{{ end }}",
		"{{ range .Values.texts }}\n---\n{{ tpl . $ }}\n{{ end }}",
		"{{ range .Values.names }}\n---\n{{ if . }}\n"+manifest("v1", "ConfigMap", "x", "")+"{{ end }}{{ end }}",
	)
	want := []values.Path{{"more", "things"}, {"texts"}}
	if diff := cmp.Diff(want, propose(t, chart, "store-", nil).ObjectValues); diff != "" {
		t.Error(diff)
	}
}

func TestSlowRenderingEndsTheTrial(t *testing.T) {
	chart := chartOf(t, "", manifest("v1", "Service", "a", ""))
	ctx, abort := context.WithCancelCause(t.Context())
	defer abort(nil)
	expired, expire := context.WithCancelCause(ctx)
	expire(ErrSlow)
	slow := trial{chart: chart, abort: abort}
	if _, err := slow.observe(expired); !errors.Is(err, ErrSlow) {
		t.Fatalf("got %v", err)
	}
	if _, err := NewBench(Setup{Chart: chart}).Propose(ctx); !errors.Is(err, ErrSlow) {
		t.Errorf("a later rendering gave %v", err)
	}
}
