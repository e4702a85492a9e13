package release

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/definition"
	"github.com/chandler-io/chandler/internal/values"
)

func parse[T any](t testing.TB, text string) *T {
	t.Helper()
	v := new(T)
	if err := yaml.UnmarshalStrict([]byte(text), v); err != nil {
		t.Fatal(err)
	}
	return v
}

func compile(t testing.TB, change func(*cozyv1.ApplicationDefinition)) *definition.Kind {
	t.Helper()
	def := parse[cozyv1.ApplicationDefinition](t, `
metadata: {name: cache, uid: def, generation: 5}
spec:
  application: {kind: Cache, plural: caches, versions: [{name: v1, served: true, storage: true}, {name: v2, served: true}]}
  release:
    prefix: cache-
    chart: {name: cache, version: 1.0.0, sourceRef: {kind: HelmRepository, name: charts}}
    values: {image: {tag: fixed}}
`)
	if change != nil {
		change(def)
	}
	kind, errs := definition.Compile(def, definition.Platform{})
	if len(errs) > 0 {
		t.Fatal(errs)
	}
	return kind
}

func write(t testing.TB, hr *helmv2.HelmRelease, kind *definition.Kind, edit Edit) *helmv2.HelmRelease {
	t.Helper()
	edit.Version = TargetVersion(hr, &kind.Settings, edit.AppVersion)
	next, err := Write(hr, kind, edit)
	if err != nil {
		t.Fatal(err)
	}
	return next
}

// formatOne is a release as the first format stores it. Every later release of Chandler must read it so.
const formatOne = `
metadata:
  name: cache-a
  namespace: ns
  uid: release
  generation: 3
  labels: {apps.cozystack.io/application.group: apps.cozystack.io, apps.cozystack.io/application.kind: Cache, apps.cozystack.io/application.name: a}
  annotations:
    chandler.io/stored-version: v2
    chandler.io/settings: '{"format":1,"created":true,"appVersion":"0.9.0","fixed":[["image","tag"]],"fields":["chartVersion"],"definition":"def","generation":5}'
    chandler.io/metadata: '{"format":1,"generateName":"a","labels":{"team":"db"},"annotations":{"a":"b"},"finalizers":["example.com/hold"],"extraGenerations":1,"ownerReferences":[{"apiVersion":"v1","kind":"Secret","name":"s","uid":"u"}],"managedFields":[{"manager":"m"}]}'
    chandler.io/report: '{"format":1,"resources":[{"kind":"Secret","name":"s"}],"workloadsReady":{"type":"WorkloadsReady","status":"True"}}'
spec: {values: {size: 1, image: {tag: fixed}, _platform: 1}}
status:
  observedGeneration: 3
  lastAttemptedRevision: 0.9.0
  conditions: [{type: Ready, status: "True", observedGeneration: 3}, {type: Reconciling, status: "True"}]
`

func TestFormatOneReadsWhole(t *testing.T) {
	want := parse[appsv1.Application](t, `
apiVersion: apps.cozystack.io/v2
kind: Cache
metadata:
  name: a
  generateName: a
  namespace: ns
  uid: c368606d-7ed3-868d-a2cf-9b29aeb94745
  generation: 4
  labels: {team: db}
  annotations: {a: b}
  finalizers: [example.com/hold]
  ownerReferences: [{apiVersion: v1, kind: Secret, name: s, uid: u}]
  managedFields: [{manager: m}]
appVersion: 0.9.0
spec: {size: 1}
status:
  observedGeneration: 4
  phase: Ready
  version: 0.9.0
  conditions: [{type: Ready, status: "True", observedGeneration: 4, message: "It is up, with its current spec."}, {type: WorkloadsReady, status: "True"}]
  resources: [{kind: Secret, name: s}]
`)
	if diff := cmp.Diff(want, Project(parse[helmv2.HelmRelease](t, formatOne), &compile(t, nil).Settings)); diff != "" {
		t.Error(diff)
	}
}

func TestUnreadableAnnotationsAreNeverOverwritten(t *testing.T) {
	kind := compile(t, nil)
	for _, key := range []string{MetadataAnnotation, SettingsAnnotation} {
		for _, text := range []string{"{", `{"format":2}`, `{"format":1,"gzip":"AAAA"}`} {
			hr := parse[helmv2.HelmRelease](t, formatOne)
			hr.Annotations[key] = text
			if spec := string(Project(hr, &kind.Settings).Spec.Raw); spec != `{"size":1}` {
				t.Errorf("%s=%s: the spec is %s", key, text, spec)
			}
			if _, err := Write(hr, kind, Edit{Version: "v2", KeepValues: true}); err == nil || !strings.Contains(err.Error(), key) {
				t.Errorf("%s=%s: %v", key, text, err)
			}
		}
	}
}

func randomEdit(random *rand.Rand) Edit {
	text := func() string { return []string{"", "a", `<"\é>`, strings.Repeat("long ", 9000)}[random.IntN(4)] }
	edit := Edit{AppVersion: []string{"", "0.9.0"}[random.IntN(2)], Spec: values.Tree{}}
	for range random.IntN(4) {
		edit.Spec[text()] = []any{nil, int64(1<<63 - 1), text(), values.Tree{"a": nil}, []any{nil}}[random.IntN(5)]
	}
	edit.Metadata.Annotations = map[string]string{"example.com/~note": text()}
	if random.IntN(2) == 0 {
		edit.Metadata.Finalizers = []string{"example.com/hold"}
	}
	return edit
}

// What is written reads back, and the patch brings the cluster's copy to the same place.
func TestEditsRoundTrip(t *testing.T) {
	kind := compile(t, nil)
	for seed := range uint64(40) {
		random, hr := rand.New(rand.NewPCG(seed, 0)), Blank(&kind.Settings, "ns", "a")
		hr.ResourceVersion = "1"
		for range 5 {
			edit := randomEdit(random)
			next := write(t, hr, kind, edit)
			app := Project(next, &kind.Settings)
			spec, _ := values.Parse(app.Spec)
			got := Edit{AppVersion: app.AppVersion, Spec: spec, Metadata: metav1.ObjectMeta{Annotations: app.Annotations, Finalizers: app.Finalizers}}
			if diff := cmp.Diff(edit, got, cmpopts.EquateEmpty()); diff != "" {
				t.Fatalf("seed %d:\n%.2000s", seed, diff)
			}
			if patched := applyPatch(t, hr, next); !equality.Semantic.DeepEqual(patched, next) {
				t.Fatalf("seed %d: the patch gives:\n%.2000s", seed, cmp.Diff(next, patched))
			}
			if _, outdated, _ := Follow(next, &kind.Settings); outdated != nil {
				t.Fatalf("seed %d: a release just written is out of date:\n%.2000s", seed, cmp.Diff(next, outdated))
			}
			hr = next
		}
	}
}

func applyPatch(t *testing.T, before, after *helmv2.HelmRelease) *helmv2.HelmRelease {
	text, err := Patch(before, after)
	if err == nil && text == nil {
		return before
	}
	patch, decodeErr := jsonpatch.DecodePatch(text)
	document, _ := json.Marshal(before)
	document, applyErr := patch.Apply(document)
	patched := &helmv2.HelmRelease{}
	if err := errors.Join(err, decodeErr, applyErr, json.Unmarshal(document, patched)); err != nil {
		t.Fatal(err)
	}
	return patched
}

func TestWhoFollowsAChangedDefinition(t *testing.T) {
	newChart := func(def *cozyv1.ApplicationDefinition) { def.Spec.Release.Chart.Version = "2.0.0" }
	newVersion := func(def *cozyv1.ApplicationDefinition) {
		newChart(def)
		def.Spec.Application.Versions[0].Storage, def.Spec.Application.Versions[1].Storage = false, true
	}
	otherSource := func(def *cozyv1.ApplicationDefinition) {
		newVersion(def)
		def.Spec.Release.Chart.SourceRef.Name = "other"
	}
	for name, c := range map[string]struct {
		change     func(*cozyv1.ApplicationDefinition)
		appVersion string
		state      State
		// edited is the stored version and the chart's after an edit of spec.
		edited string
	}{
		"new chart version":          {newChart, "", Current, "v1 2.0.0"},
		"new storage version":        {newVersion, "", Unconverted, "v2 2.0.0"},
		"pinned":                     {newVersion, "0.9.0", Pinned, "v1 0.9.0"},
		"other source":               {otherSource, "", Held, "v1 1.0.0"},
		"a process that lags":        {func(def *cozyv1.ApplicationDefinition) { newVersion(def); def.Generation-- }, "", Current, "v1 1.0.0"},
		"same source, spelled fully": {func(def *cozyv1.ApplicationDefinition) { def.Spec.Release.Chart.SourceRef.Namespace = "ns" }, "", Current, "v1 1.0.0"},
	} {
		old, kind := compile(t, nil), compile(t, c.change)
		hr := write(t, Blank(&old.Settings, "ns", "a"), old, Edit{AppVersion: c.appVersion})
		state, _, err := Follow(hr, &kind.Settings)
		hr = write(t, hr, kind, Edit{AppVersion: c.appVersion, Spec: values.Tree{"a": "b"}})
		edited := fmt.Sprint(StoredVersion(hr, &kind.Settings), " ", hr.Spec.Chart.Spec.Version)
		if err != nil || state != c.state || edited != c.edited || string(hr.Spec.Values.Raw) != `{"a":"b","image":{"tag":"fixed"}}` {
			t.Errorf("%s: state %v, error %v, then %s with %s", name, state, err, edited, hr.Spec.Values.Raw)
		}
	}
}

func FuzzProject(f *testing.F) {
	kind, sample := compile(f, nil), parse[helmv2.HelmRelease](f, formatOne)
	for _, text := range sample.Annotations {
		f.Add(text)
	}
	f.Add(`{"format":1,"fixed":[[],["size","a"]]}`)
	f.Fuzz(func(t *testing.T, text string) {
		for _, key := range []string{MetadataAnnotation, SettingsAnnotation, ObservedAnnotation} {
			hr := sample.DeepCopy()
			hr.Annotations[key] = text
			if app := Project(hr, &kind.Settings); app.Name != "a" || app.UID != UID(hr.UID) {
				t.Errorf("%s changes the application's identity: %+v", key, app.ObjectMeta)
			}
			_, _ = Write(hr, kind, Edit{Version: "v2"}) // may refuse, and must not panic
		}
	})
}

func TestHiddenValuesFollowTheirDefaultedItems(t *testing.T) {
	kind := compile(t, func(def *cozyv1.ApplicationDefinition) {
		def.Spec.Release.Values, def.Spec.Application.Versions[0].Schema = nil, parse[apiextensionsv1.JSON](t,
			"{properties: {hosts: {type: array, items: {type: object, properties: {host: {type: string}, port: {type: integer, default: 80}}}}}}")
	})
	hr := Blank(&kind.Settings, "ns", "a")
	hr.Spec.Values = parse[apiextensionsv1.JSON](t, "{hosts: [{host: a, token: x}]}")
	edited, _ := values.Parse(parse[apiextensionsv1.JSON](t, "{hosts: [{host: b, port: 80}, {host: a, port: 80}]}"))
	next := write(t, hr, kind, Edit{Spec: edited})
	if got := string(next.Spec.Values.Raw); got != `{"hosts":[{"host":"b","port":80},{"host":"a","port":80,"token":"x"}]}` {
		t.Errorf("the values are %s", got)
	}
	if !LacksDefaults(hr, kind) || LacksDefaults(next, kind) {
		t.Error("only the release before the edit lacks a default")
	}
}
