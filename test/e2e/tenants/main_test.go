// Package tenants tests who may do and see what.
package tenants

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/apps"
)

var env *testenv.Env

func TestMain(m *testing.M) {
	os.Exit(testenv.Main(m, &env, testenv.Options{Without: []string{"console"}}))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// object reads a manifest in YAML, and puts it in a namespace if one is given.
func object(t *testing.T, namespace, manifest string) *unstructured.Unstructured {
	t.Helper()
	obj := &unstructured.Unstructured{}
	must(t, yaml.Unmarshal([]byte(manifest), obj))
	if namespace != "" {
		obj.SetNamespace(namespace)
	}
	return obj
}

func key(namespace, name string) client.ObjectKey {
	return client.ObjectKey{Namespace: namespace, Name: name}
}

func mergePatch(t *testing.T, patch string) client.Patch {
	t.Helper()
	raw, err := yaml.YAMLToJSON([]byte(patch))
	must(t, err)
	return client.RawPatch(types.MergePatchType, raw)
}

// newTenant creates a Tenant and returns its namespace.
func newTenant(t *testing.T, parent, name, spec string) string {
	t.Helper()
	apps.Order(t, env, "Tenant", parent, name, spec).WaitReady(t)
	namespace := strings.TrimSuffix(parent, "-root") + "-" + name
	waitUsable(t, namespace)
	return namespace
}

// waitUsable waits for what a Tenant's Ready does not: the authorizer's cache, and the account that pods need.
func waitUsable(t *testing.T, namespace string) {
	t.Helper()
	allowed := func(role, group, resource string) error {
		review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
			User: "someone", Groups: []string{namespace + "-" + role},
			ResourceAttributes: &authorizationv1.ResourceAttributes{Namespace: namespace, Verb: "list", Group: group, Resource: resource},
		}}
		must(t, env.Client.Create(t.Context(), review))
		return same(namespace+"-"+role+" may list "+resource, true, review.Status.Allowed)
	}
	testenv.Eventually(t, func() error {
		errs := errors.Join(env.Client.Get(t.Context(), key(namespace, "default"), &corev1.ServiceAccount{}),
			allowed("admin", chandlerv1.GroupVersion.Group, "tenantaccounts"))
		for _, role := range roleNames {
			errs = errors.Join(errs, allowed(role, appsv1.DefaultGroup, "postgreses"))
		}
		return errs
	})
}

// defineKind adds a kind whose chart renders spec.objects as they are. extra is more of the definition's spec.
func defineKind(t *testing.T, kind, extra string) {
	t.Helper()
	repo := env.ChartRepository(t, env.Namespace(t))
	repo.Add(t, testenv.Chart{Name: "objects", Version: "1.0.0", Files: map[string]string{
		"templates/objects.yaml": "{{- range .Values.objects }}\n---\n{{ toYaml . }}\n{{- end }}\n",
	}})
	name := strings.ToLower(kind)
	env.Apply(t, "", fmt.Sprintf(`
apiVersion: cozystack.io/v1alpha1
kind: ApplicationDefinition
metadata: {name: %[1]s}
spec:
  application: {kind: %[2]s, plural: %[1]ss}
  release:
    prefix: %[1]s-
    chart: {name: objects, sourceRef: {kind: HelmRepository, name: %[3]s, namespace: %[4]s}}
  %[5]s`, name, kind, repo.Name, repo.Namespace, extra))
	testenv.Eventually(t, func() error {
		var def cozyv1.ApplicationDefinition
		must(t, env.Client.Get(t.Context(), key("", name), &def))
		if !apimeta.IsStatusConditionTrue(def.Status.Conditions, cozyv1.ConditionEstablished) {
			return fmt.Errorf("%s is not established: %v", kind, def.Status.Conditions)
		}
		return nil
	})
}

func editDefinition(t *testing.T, kind, spec string) {
	t.Helper()
	def := &cozyv1.ApplicationDefinition{ObjectMeta: metav1.ObjectMeta{Name: strings.ToLower(kind)}}
	must(t, env.Client.Patch(t.Context(), def, mergePatch(t, "spec: "+spec)))
}

// objects returns the spec that makes a kind from defineKind render these manifests.
func objects(manifests ...string) string { return "{objects: [" + strings.Join(manifests, ", ") + "]}" }

// waitResources waits until status.resources is exactly this list of Kind/name.
func waitResources(t *testing.T, app apps.App, want ...string) {
	t.Helper()
	app.Wait(t, func(app *appsv1.Application) error {
		var got []string
		for _, resource := range app.Status.Resources {
			got = append(got, resource.Kind+"/"+resource.Name)
		}
		return same("status.resources", want, got)
	})
}

func same(what string, want, got any) error {
	if diff := cmp.Diff(want, got); diff != "" {
		return fmt.Errorf("%s (-want +got):\n%s", what, diff)
	}
	return nil
}

// forbidden returns nil if err is a refusal for lack of rights.
func forbidden(err error) error {
	if !apierrors.IsForbidden(err) {
		return fmt.Errorf("want Forbidden, got: %w", err)
	}
	return nil
}

func waitGone(t *testing.T, key client.ObjectKey, obj client.Object) {
	t.Helper()
	testenv.Eventually(t, func() error {
		if err := env.Client.Get(t.Context(), key, obj); !apierrors.IsNotFound(err) {
			return fmt.Errorf("%T %s is still there (%w)", obj, key, err)
		}
		return nil
	})
}
