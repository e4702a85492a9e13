// Package widget gives tests a kind whose chart can be made to go wrong in many ways. chart/values.yaml has them.
package widget

import (
	"embed"
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"time"

	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/apps"
	"github.com/chandler-io/chandler/test/internal/testenv/kinds"
)

//go:embed all:chart
var files embed.FS

// Kind is a defined kind, with the repository of its chart.
type Kind struct {
	Env        *testenv.Env
	Definition *cozyv1.ApplicationDefinition
	Repository *testenv.Repository
}

// Define publishes version 1.0.0 and defines a kind for it, after any changes to the definition.
func Define(t testing.TB, env *testenv.Env, kind string, changes ...func(*cozyv1.ApplicationDefinition)) Kind {
	t.Helper()
	k := Kind{Env: env, Definition: kinds.New(t, kind, ""), Repository: env.ChartRepository(t, "default")}
	k.Definition.Spec.Release.Chart.SourceRef.Name = k.Repository.Name
	k.Repository.Add(t, k.Chart(t, "1.0.0", ""))
	for _, change := range changes {
		change(k.Definition)
	}
	kinds.Define(t, env, k.Definition)
	return k
}

// Chart returns a version of the chart. A line such as `cpu: "1000"` replaces that default.
func (k Kind) Chart(t testing.TB, version, line string) testenv.Chart {
	t.Helper()
	chart := testenv.Chart{Name: k.Definition.Spec.Release.Chart.Name, Version: version, Files: map[string]string{}}
	kinds.Check(t, fs.WalkDir(files, "chart", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := files.ReadFile(path)
		chart.Files[strings.TrimPrefix(path, "chart/")] = string(content)
		return err
	}))
	if key, _, found := strings.Cut(line, ":"); found {
		chart.Files["values.yaml"] = strings.Replace(chart.Files["values.yaml"], "\n"+key+":", "\n"+line+" #", 1)
	}
	return chart
}

// Order creates an application with a spec in YAML.
func (k Kind) Order(t testing.TB, namespace, name, spec string) apps.App {
	t.Helper()
	return apps.Order(t, k.Env, k.Definition.Spec.Application.Kind, namespace, name, spec)
}

// Await waits until an application has a phase and a reason, of which an empty one is not checked, and each of some
// texts in the message of its Ready condition. It returns that condition.
func Await(t testing.TB, app apps.App, phase appsv1.Phase, reason string, texts ...string) (ready *metav1.Condition) {
	t.Helper()
	began := time.Now()
	app.Wait(t, func(got *appsv1.Application) error {
		ready = apimeta.FindStatusCondition(got.Status.Conditions, appsv1.ConditionReady)
		if (phase != "" && got.Status.Phase != phase) || (reason != "" && ready.Reason != reason) || testenv.Lacking(ready.Message, texts...) != nil {
			return fmt.Errorf("%s is %s with %+v, want %s for %q with %q", app.Name, got.Status.Phase, ready, phase, reason, texts)
		}
		return nil
	})
	t.Logf("%s is %s after %.1f s: %s: %s", app.Name, phase, time.Since(began).Seconds(), ready.Reason, ready.Message)
	return ready
}
