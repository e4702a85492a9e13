package definitions

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/test/internal/testenv/kinds"
)

func TestNoTwoReleasesShareAHelmChart(t *testing.T) {
	t.Parallel()
	outer := define(t, kinds.New(t, "Outer", ""))
	// nested returns a kind in the namespace that reads as Outer's, followed by Outer's prefix.
	nested := func(def *cozyv1.ApplicationDefinition) fixture {
		kinds.Define(t, env, def)
		namespace := outer.namespace + "-outer"
		env.Apply(t, "", fmt.Sprintf("{apiVersion: v1, kind: Namespace, metadata: {name: %s}}", namespace))
		return fixture{T: t, def: def, namespace: namespace, apps: kinds.Resource(env, def).Namespace(namespace)}
	}
	// A list returns once the server has seen every earlier write.
	create := func(f fixture, name string) {
		f.create(name, "{}")
		_, err := f.apps.List(t.Context(), metav1.ListOptions{})
		kinds.Check(t, err)
	}
	taken := func(f fixture, name string, holder fixture) {
		_, applied := f.apps.Apply(t.Context(), name, kinds.Object(t, f.def, name, "{}"), metav1.ApplyOptions{FieldManager: "test"})
		for _, err := range []error{applied, f.tryCreate(name, "{}"), f.tryCreate(name, "{}", metav1.DryRunAll)} {
			refused(t, err, http.StatusConflict, "metadata.name", "choose another name")
			if strings.Contains(err.Error(), holder.namespace) || strings.Contains(err.Error(), holder.def.Spec.Application.Kind) {
				t.Errorf("the refusal tells of the other application: %v", err)
			}
		}
	}

	inner := nested(kinds.New(t, "Inner", ""))
	create(inner, "a")
	taken(outer, "inner-a", inner)
	create(outer, "inner-b")
	taken(inner, "b", outer)

	t.Log("there is no clash with a source in another namespace, or with a chart that needs no HelmChart")
	apart, direct := kinds.New(t, "Apart", ""), kinds.New(t, "Direct", "")
	apart.Spec.Release.Chart.SourceRef.Namespace = "kube-public"
	direct.Spec.Release.Chart = nil
	direct.Spec.Release.ChartRef = &helmv2.CrossNamespaceSourceReference{Kind: "OCIRepository", Name: "chart", Namespace: "default"}
	for _, def := range []*cozyv1.ApplicationDefinition{apart, direct} {
		f := nested(def)
		create(f, "a")
		create(outer, def.Name+"-a")
		create(outer, def.Name+"-b")
		create(f, "b")
	}
}
