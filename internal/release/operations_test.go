package release

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/google/go-cmp/cmp"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/definition"
	"github.com/chandler-io/chandler/internal/values"
)

func withOperations(def *cozyv1.ApplicationDefinition) {
	def.Spec.Operations = cozyv1.Operations{
		Rotate: &cozyv1.StampOperation{Stamp: "auth.rotatedAt"},
		Pause:  &cozyv1.PauseOperation{Values: &apiextensionsv1.JSON{Raw: []byte(`{"replicas":0,"image":{"tag":"asleep"},"auth":{"off":true}}`)}},
	}
}

// Whatever the order of edits, stamps, pauses and rollouts, the user sees their own spec, and the chart gets it
// with exactly the last stamp and, during a pause, the pause's values.
func TestOverridesNeverLeakOrLinger(t *testing.T) {
	specs := []string{`{}`, `{"replicas":3}`, `{"replicas":0}`, `{"replicas":null}`, `{"auth":{"user":"me"}}`, `{"auth":{"off":false},"big":9007199254740993}`}
	for seed := range uint64(200) {
		r, kind := rand.New(rand.NewPCG(seed, 0)), compile(t, withOperations)
		spec, stamp, paused, tag := specs[0], "", false, "fixed"
		tree := func(text string) values.Tree {
			tree, _ := values.Parse(&apiextensionsv1.JSON{Raw: []byte(text)})
			return tree
		}
		hr := write(t, Blank(&kind.Settings, "ns", "a"), kind, Edit{Spec: tree(spec)})
		hr.UID = "release"
		for step := range 12 {
			var err error
			switch r.IntN(4) {
			case 0:
				spec = specs[r.IntN(len(specs))]
				hr = write(t, hr, kind, Edit{Spec: tree(spec), Paused: &paused})
			case 1:
				at := time.Unix(int64(step), 0)
				stamp = formatStamp(at)
				hr, err = Stamp(hr, &kind.Settings, ForRotate, at)
			case 2:
				paused = !paused
				hr = write(t, hr, kind, Edit{KeepValues: true, Paused: new(paused)})
				err = finishPause(hr, &kind.Settings)
			case 3:
				tag += "+"
				kind = compile(t, func(def *cozyv1.ApplicationDefinition) {
					withOperations(def)
					def.Spec.Operations.Rotate.Stamp = "auth." + tag
					def.Spec.Operations.Pause.Values = values.Encode(values.Tree{"replicas": 0, "image": values.Tree{"tag": "asleep"}, tag: true})
					def.Spec.Release.Values = values.Encode(values.Path{"image", "tag"}.Holding(tag))
				})
				_, hr, err = Follow(hr, &kind.Settings)
			}
			if err != nil || hr == nil {
				t.Fatalf("seed %d, step %d: %v", seed, step, err)
			}

			shown, _ := values.Parse(Project(hr, &kind.Settings).Spec)
			if diff := cmp.Diff(tree(spec), shown); diff != "" {
				t.Fatalf("seed %d, step %d: the spec (-want +got):\n%s", seed, step, diff)
			}
			want := tree(spec)
			values.Set(want, values.Path{"image", "tag"}, tag)
			if stamp != "" {
				values.Set(want, definition.StampPath(kind.Definition.Spec.Operations.Rotate), stamp)
			}
			if paused {
				values.Walk(kind.PauseValues(), func(path values.Path, value any) { values.Set(want, path, value) })
			}
			given, _ := values.Parse(hr.Spec.Values)
			if diff := cmp.Diff(want, given); diff != "" || paused != (len(hr.Spec.PostRenderers) == 1) {
				t.Fatalf("seed %d, step %d: %d post-renderers, and the values (-want +got):\n%s", seed, step, len(hr.Spec.PostRenderers), diff)
			}
		}
	}
}

// finishPause does the controller's part of a pause or a resume by the chart.
func finishPause(hr *helmv2.HelmRelease, settings *definition.Settings) (err error) {
	o := OperationsOf(hr)
	if o.IsPaused() {
		err = o.GivePauseValues(hr, settings)
	} else {
		err = o.TakePauseValues(hr)
		o.EndPause(hr)
	}
	o.Store(hr)
	return err
}

func TestWhichChartsGetOperations(t *testing.T) {
	for _, c := range []struct {
		defined, has, running string
		want                  bool
	}{
		{"1.2.0", "1.2.0", "", true},
		{"1.2.0", "1.1.0", "1.1.0", false},
		{"1.2.0", "1.1.0", "1.2.0", false},
		{"1.2.0", "1.x", "1.2.0", true},
		{"1.2.0", "<1.2.0", "1.1.0", false},
		{">=1.2.0", ">=1.2.0", "", true},
		{">=1.2.0", "1.3.0", "", true},
		{"", "*", "", true},
	} {
		kind := compile(t, func(def *cozyv1.ApplicationDefinition) { def.Spec.Release.Chart.Version = c.defined })
		hr := Blank(&kind.Settings, "ns", "a")
		hr.Spec.Chart.Spec.Version, hr.Status.LastAttemptedRevision = c.has, c.running
		if got := RunsDefinedChart(hr, &kind.Settings); got != c.want {
			t.Errorf("%+v: got %t", c, got)
		}
	}
}

func TestADamagedRecordOfOperationsRefusesWrites(t *testing.T) {
	kind := compile(t, withOperations)
	for _, text := range []string{`{`, `{"format":2}`, `{"format":1,"overrides":[{"value":1}]}`, `{"format":1,"paused":true}`} {
		hr := Blank(&kind.Settings, "ns", "a")
		hr.Annotations[OperationsAnnotation], hr.Spec.Values = text, values.Encode(values.Tree{"a": "b"})
		if got := string(Project(hr, &kind.Settings).Spec.Raw); got != `{"a":"b"}` {
			t.Errorf("%s: it reads as %s", text, got)
		}
		if _, err := Write(hr, kind, Edit{Version: "v1"}); err == nil || !strings.Contains(err.Error(), OperationsAnnotation) {
			t.Errorf("%s: got %v", text, err)
		}
	}
}
