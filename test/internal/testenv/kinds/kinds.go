// Package kinds defines application kinds for tests, and real CRDs to compare them with.
package kinds

import (
	"fmt"
	"strings"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/definition"
	"github.com/chandler-io/chandler/test/internal/testenv"
)

// TwinGroup is the API group of the real CRDs.
const TwinGroup = "twin.chandler.test"

// New returns a definition with one version, whose chart is nowhere. The schema is YAML, and may be empty.
func New(t testing.TB, kind, specSchema string) *cozyv1.ApplicationDefinition {
	t.Helper()
	name := strings.ToLower(kind)
	version := cozyv1.Version{Name: appsv1.DefaultVersion, Served: true, Storage: true}
	if specSchema != "" {
		version.Schema = JSON(t, specSchema)
	}
	return &cozyv1.ApplicationDefinition{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: cozyv1.ApplicationDefinitionSpec{
			Application: cozyv1.Application{Kind: kind, Plural: name + "s", Versions: []cozyv1.Version{version}},
			Release: cozyv1.Release{Prefix: name + "-", Chart: &cozyv1.Chart{
				Name: name, Version: "1.0.0",
				SourceRef: helmv2.CrossNamespaceObjectReference{Kind: "HelmRepository", Name: "charts", Namespace: "default"},
			}},
		},
	}
}

// JSON converts YAML.
func JSON(t testing.TB, text string) *apiextensionsv1.JSON {
	t.Helper()
	raw, err := yaml.YAMLToJSON([]byte(text))
	Check(t, err)
	return &apiextensionsv1.JSON{Raw: raw}
}

// Check ends the test on an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Define creates a definition and waits until its kind can be used.
func Define(t testing.TB, env *testenv.Env, def *cozyv1.ApplicationDefinition) {
	t.Helper()
	Check(t, env.Client.Create(t.Context(), def))
	Await(t, env, def, cozyv1.ConditionEstablished, metav1.ConditionTrue)
}

// Edit changes a definition in the cluster, and in def.
func Edit(t testing.TB, env *testenv.Env, def *cozyv1.ApplicationDefinition, change func()) {
	t.Helper()
	Check(t, retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		if err := reload(t, env, def); err != nil {
			return err
		}
		change()
		return env.Client.Update(t.Context(), def)
	}))
}

// Await waits until a condition of the definition's present generation has a status, and returns it.
func Await(t testing.TB, env *testenv.Env, def *cozyv1.ApplicationDefinition, condition string, status metav1.ConditionStatus) (found *metav1.Condition) {
	t.Helper()
	testenv.Eventually(t, func() error {
		if err := reload(t, env, def); err != nil {
			return err
		}
		if found = apimeta.FindStatusCondition(def.Status.Conditions, condition); found == nil || found.Status != status || found.ObservedGeneration != def.Generation {
			return fmt.Errorf("definition %s, generation %d: want %s=%s, have %+v", def.Name, def.Generation, condition, status, def.Status.Conditions)
		}
		return nil
	})
	return found
}

func reload(t testing.TB, env *testenv.Env, def *cozyv1.ApplicationDefinition) error {
	fresh := &cozyv1.ApplicationDefinition{}
	err := env.Client.Get(t.Context(), client.ObjectKeyFromObject(def), fresh)
	if err == nil {
		*def = *fresh
	}
	return err
}

// Resource returns a client for a definition's kind in its first version.
func Resource(env *testenv.Env, def *cozyv1.ApplicationDefinition) dynamic.NamespaceableResourceInterface {
	return dynamic.NewForConfigOrDie(env.Config).Resource(schema.GroupVersionResource{
		Group: appsv1.DefaultGroup, Version: definition.Versions(def)[0].Name, Resource: def.Spec.Application.Plural,
	})
}

// Object returns an application of a definition's kind. The spec is YAML.
func Object(t testing.TB, def *cozyv1.ApplicationDefinition, name, spec string) *unstructured.Unstructured {
	t.Helper()
	app := &unstructured.Unstructured{}
	Check(t, app.UnmarshalJSON(fmt.Appendf(nil, `{"apiVersion":"%s/%s","kind":%q,"metadata":{"name":%q},"spec":%s}`,
		appsv1.DefaultGroup, definition.Versions(def)[0].Name, def.Spec.Application.Kind, name, JSON(t, spec).Raw)))
	return app
}

// Release reads a HelmRelease.
func Release(t testing.TB, env *testenv.Env, namespace, name string) *helmv2.HelmRelease {
	t.Helper()
	hr := &helmv2.HelmRelease{}
	Check(t, env.Client.Get(t.Context(), client.ObjectKey{Namespace: namespace, Name: name}, hr))
	return hr
}

// Twin creates, in TwinGroup, a real CRD with the names, schema and columns of a definition's kind.
func Twin(t testing.TB, env *testenv.Env, def *cozyv1.ApplicationDefinition) {
	t.Helper()
	kind, problems := definition.Compile(def, definition.Platform{Group: TwinGroup})
	Check(t, problems.ToAggregate())
	crd := &apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: kind.CRD.Name}, Spec: kind.CRD.Spec}
	Check(t, env.Client.Create(t.Context(), crd))
	// "kubectl wait" fails at once on a CRD that has no conditions yet.
	testenv.Eventually(t, func() error {
		Check(t, env.Client.Get(t.Context(), client.ObjectKeyFromObject(crd), crd))
		if !apihelpers.IsCRDConditionTrue(crd, apiextensionsv1.Established) {
			return fmt.Errorf("CRD %s is not established: %+v", crd.Name, crd.Status.Conditions)
		}
		return nil
	})
}
