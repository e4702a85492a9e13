package versions

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/google/go-cmp/cmp"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/conversion"
	"github.com/chandler-io/chandler/internal/release"
	"github.com/chandler-io/chandler/test/internal/testenv"
)

// The definitions of examples/upgrade.
const (
	onlyBeta   = "1-v1beta1"
	storesBeta = "2-add-v1"
	storesV1   = "3-store-v1"
	onlyV1     = "4-retire-v1beta1"
)

// kind is the example Queue under a name of the test's own, with its rollout paused and no chart to install.
type kind struct {
	objects
	def *cozyv1.ApplicationDefinition
}

func newKind(t *testing.T, name string) *kind {
	return &kind{objects: objects{t, appsv1.DefaultGroup, strings.ToLower(name) + "s", name, env.Namespace(t)}}
}

// submit creates or replaces the definition.
func (k *kind) submit(step string, changes ...func(*cozyv1.Application)) {
	k.t.Helper()
	next := &cozyv1.ApplicationDefinition{}
	example(k.t, "upgrade/"+step+".yaml", next)
	next.Name, next.Annotations = strings.ToLower(k.kind), map[string]string{"chandler.io/rollout": "paused"}
	next.Spec.Application.Kind, next.Spec.Application.Plural = k.kind, k.plural
	next.Spec.Release.Chart.SourceRef.Name = "absent"
	for _, change := range changes {
		change(&next.Spec.Application)
	}
	if k.def == nil {
		k.def = next
		must(k.t, env.Client.Create(k.t.Context(), next))
		return
	}
	must(k.t, tryEdit(k.t, k.def, func() { k.def.Spec = next.Spec }))
}

func (k *kind) define(step string, changes ...func(*cozyv1.Application)) *kind {
	k.t.Helper()
	k.submit(step, changes...)
	k.await(cozyv1.ConditionAccepted, "Valid")
	k.await(cozyv1.ConditionEstablished, "Served")
	return k
}

func (k *kind) await(condition, reason string, parts ...string) {
	k.t.Helper()
	testenv.Eventually(k.t, func() error {
		return errors.Join(reload(k.t, k.def), hasCondition(k.def.Status.Conditions, k.def.Generation, condition, reason, parts...))
	})
}

func (k *kind) release(name string) *helmv2.HelmRelease {
	k.t.Helper()
	hr := &helmv2.HelmRelease{ObjectMeta: metav1.ObjectMeta{Namespace: k.namespace, Name: release.Name(k.def, name)}}
	must(k.t, reload(k.t, hr))
	return hr
}

func (k *kind) releaseDiffers(name, version, chart, values string) error {
	hr := k.release(name)
	got := []any{hr.Annotations[release.VersionAnnotation], hr.Spec.Chart.Spec.Version, parse(k.t, string(hr.Spec.Values.Raw))}
	if diff := cmp.Diff([]any{version, chart, parse(k.t, values)}, got); diff != "" {
		return fmt.Errorf("the release of %s (-want +got):\n%s", name, diff)
	}
	return nil
}

func (k *kind) wantRelease(name, version, chart, values string) {
	k.t.Helper()
	must(k.t, k.releaseDiffers(name, version, chart, values))
}

func (k *kind) wantStored(versions ...string) {
	k.t.Helper()
	must(k.t, reload(k.t, k.def))
	if got := slices.Sorted(slices.Values(k.def.Status.StoredVersions)); !slices.Equal(got, versions) {
		k.t.Fatalf("storedVersions is %v, want %v", got, versions)
	}
}

func TestFieldOfTheNewVersionSurvivesAnEditThroughTheOld(t *testing.T) {
	t.Parallel()
	for name, step := range map[string]string{"KeepInBeta": storesBeta, "KeepInStable": storesV1} {
		t.Run(step, func(t *testing.T) {
			t.Parallel()
			k := newKind(t, name).define(step)
			k.apply("v1", "new", "a", "spec: {replicas: 9007199254740993, storage: {class: ssd}}")
			k.want("v1beta1", "a", "spec: {ha: true}")
			k.apply("v1beta1", "old", "a", "spec: {size: 1Gi}")
			k.patch("v1beta1", "a", "metadata: {labels: {team: a}}")
			whole := k.get("v1beta1", "a")
			whole.Object["spec"].(map[string]any)["size"] = "2Gi"
			testenv.Eventually(t, func() error {
				whole.SetResourceVersion(k.get("v1beta1", "a").GetResourceVersion())
				_, err := k.in("v1beta1").Update(t.Context(), whole, metav1.UpdateOptions{FieldManager: "old"})
				return err
			})
			k.want("v1", "a", "spec: {replicas: 9007199254740993, storage: {size: 2Gi, class: ssd}}")

			if err := k.tryApply("v1beta1", "old", "a", "spec: {ha: false}"); !apierrors.IsConflict(err) {
				t.Fatalf("want a conflict with the owner of replicas, got %v", err)
			}
			// With v1beta1 stored, this changes nothing but what is kept aside.
			k.apply("v1", "new", "a", "spec: {replicas: 5, storage: {class: hdd}}")
			k.want("v1", "a", "spec: {replicas: 5, storage: {size: 2Gi, class: hdd}}")
			k.patch("v1beta1", "a", "spec: {ha: false}")
			k.want("v1", "a", "spec: {replicas: 1, storage: {size: 2Gi, class: hdd}}")
		})
	}
}

func TestValuesAndChartMoveTogether(t *testing.T) {
	t.Parallel()
	const old, converted = "{size: 1Gi, ha: true}", "{storage: {size: 1Gi}, replicas: 3}"
	k := newKind(t, "Mover").define(storesBeta)
	for _, name := range []string{"edited", "touched", "labelled"} {
		k.apply("v1beta1", "test", name, "spec: "+old)
	}
	k.apply("v1beta1", "test", "pinned", "{appVersion: 1.0.0, spec: "+old+"}")
	k.apply("v1", "test", "early", "spec: {replicas: 5, storage: {class: ssd}}")
	k.wantRelease("early", "v1beta1", "1.x", "{ha: true}")
	hr := k.release("labelled")
	must(t, tryEdit(t, hr, func() { hr.Spec.Values.Raw = []byte(`{"size":"1Gi","ha":true,"undeclared":1}`) }))

	k.define(storesV1)
	k.wantStored("v1", "v1beta1")
	k.patch("v1beta1", "edited", "spec: {size: 2Gi}")
	k.wantRelease("edited", "v1", "2.x", "{storage: {size: 2Gi}, replicas: 3}")
	k.patch("v1", "touched", "{}")
	k.wantRelease("touched", "v1", "2.x", converted)
	k.patch("v1", "labelled", "metadata: {labels: {team: a}}")
	k.wantRelease("labelled", "v1beta1", "1.x", "{size: 1Gi, ha: true, undeclared: 1}")
	k.patch("v1", "early", "metadata: {labels: {team: a}}")
	k.want("v1", "early", "spec: {replicas: 5, storage: {class: ssd}}")
	k.patch("v1", "pinned", "spec: {replicas: 7, storage: {size: 3Gi}}")
	k.wantRelease("pinned", "v1beta1", "1.0.0", "{size: 3Gi, ha: true}")

	must(t, tryEdit(t, k.def, func() { k.def.Annotations = nil }))
	testenv.Eventually(t, func() error {
		return errors.Join(k.releaseDiffers("labelled", "v1", "2.x", "{storage: {size: 1Gi}, replicas: 3, undeclared: 1}"),
			k.releaseDiffers("early", "v1", "2.x", "{replicas: 5, storage: {class: ssd}}"))
	})
	k.wantRelease("pinned", "v1beta1", "1.0.0", "{size: 3Gi, ha: true}")
	k.patch("v1", "pinned", "appVersion: null")
	k.wantRelease("pinned", "v1", "2.x", "{replicas: 7, storage: {size: 3Gi}}")

	counts := env.AwaitEvents(t, k.def, "Accepted", "Established", "RolloutPaused", "RolloutStarted", "RolloutFinished")
	if counts["Accepted"] > 2 {
		t.Errorf("Events %v, want Accepted once for each of the two generations", counts)
	}
}

func TestVersionGoesOnlyOnceNothingIsStoredInIt(t *testing.T) {
	t.Parallel()
	k := newKind(t, "Retiree").define(onlyBeta)
	k.apply("v1beta1", "gitops", "a", "spec: {size: 1Gi, ha: true}")
	k.apply("v1beta1", "gitops", "b", "spec: {size: 1Gi}")
	k.apply("v1beta1", "gitops", "pinned", "{appVersion: 1.0.0, spec: {size: 1Gi}}")
	k.define(storesV1)
	k.submit(onlyV1)
	k.await(cozyv1.ConditionAccepted, "Invalid", "v1beta1", "3 ")
	env.AwaitEvents(t, k.def, "Refused")
	k.want("v1beta1", "b", "spec: {size: 1Gi}")
	k.define(storesV1)

	wantText(t, env.Chandler(t, "migrate", k.resource(), "--dry-run"), "2 to convert, 1 pinned", "2 of 2 applications can be converted")
	k.wantRelease("b", "v1beta1", "1.x", "{size: 1Gi}")
	wantText(t, env.Chandler(t, "migrate", k.resource()), "2 of 2 applications converted", k.namespace+"/pinned is pinned")
	k.wantRelease("b", "v1", "2.x", "{storage: {size: 1Gi}}")
	k.wantRelease("pinned", "v1beta1", "1.0.0", "{size: 1Gi}")
	k.wantStored("v1", "v1beta1")
	k.patch("v1", "pinned", "appVersion: null")
	wantText(t, env.Chandler(t, "migrate", k.resource()), "0 to convert", "storedVersions is [v1]")
	k.wantStored("v1")

	k.apply("v1beta1", "straggler", "late", "spec: {size: 1Gi}")
	k.define(onlyV1)
	k.apply("v1", "gitops", "a", "spec: {replicas: 2}")
	k.want("v1", "a", "spec: {replicas: 2}") // gitops still owned the size, so it went
	k.apply("v1", "straggler", "late", "spec: {storage: {size: 1Gi}, replicas: 2}")
}

func TestMigratingApplicationsGoesOnAfterAKill(t *testing.T) {
	t.Parallel()
	const count = 12
	k := newKind(t, "Resumer").define(onlyBeta)
	for i := range count {
		k.apply("v1beta1", "test", fmt.Sprint("n", i), "spec: {size: 1Gi}")
	}
	k.define(storesV1)
	converted := func() (n int) {
		for i := range count {
			if k.releaseDiffers(fmt.Sprint("n", i), "v1", "2.x", "{storage: {size: 1Gi}}") == nil {
				n++
			}
		}
		return n
	}
	slow := env.ChandlerCmd("migrate", k.resource(), "--rate", "0.2").Exec(t.Context())
	must(t, slow.Start())
	testenv.Eventually(t, func() error {
		if converted() == 0 {
			return errors.New("none is converted yet")
		}
		return nil
	})
	must(t, slow.Process.Kill())
	_ = slow.Wait() // it was killed
	k.wantStored("v1", "v1beta1")

	out := env.Chandler(t, "migrate", k.resource())
	if n := converted(); n != count || strings.Contains(out, fmt.Sprint(count, " to convert")) || strings.Contains(out, " 0 to convert") {
		t.Errorf("%d of %d are converted, by a run that should have had only some to do:\n%s", n, count, out)
	}
	k.wantStored("v1")
}

func TestWriteThatAnyVersionCannotShowIsRefused(t *testing.T) {
	t.Parallel()
	k := newKind(t, "Picky").define(storesV1, func(app *cozyv1.Application) {
		rule := app.Conversion.Rules[0]
		rule.Forward.Check = []chandlerv1.Check{{Rule: "isQuantity(self.spec.size)", Message: "size must be a quantity"}}
		rule.Backward.Check = []chandlerv1.Check{{Rule: "self.spec.replicas != 2", Message: "two replicas have no quorum"}}
	})
	k.apply("v1beta1", "test", "a", "spec: {size: 1Gi}")
	for _, tc := range []struct {
		err  error
		want string
	}{
		{k.tryApply("v1beta1", "test", "b", "spec: {size: big}"), "size must be a quantity"},
		{k.tryApply("v1", "test", "b", "spec: {replicas: 2}"), "two replicas have no quorum"},
		{k.tryPatch("v1beta1", "a", "spec: {size: big}"), "size must be a quantity"},
		{k.tryPatch("v1", "a", "spec: {replicas: 2}"), "two replicas have no quorum"},
	} {
		if !apierrors.IsInvalid(tc.err) || !strings.Contains(tc.err.Error(), tc.want) {
			t.Errorf("want 422 with %q, got %v", tc.want, tc.err)
		}
	}
	k.wantRelease("a", "v1", "2.x", "{storage: {size: 1Gi}}")
}

func TestEditedAnnotationCannotGetPastTheSchema(t *testing.T) {
	t.Parallel()
	// tamper changes the replica count in what is kept aside to one that the schema forbids.
	tamper := func(k *kind, spec string) error {
		kept := k.get("v1beta1", "a").GetAnnotations()[conversion.KeptAnnotation]
		wantText(k.t, kept, `"value":5`)
		kept = strings.Replace(kept, `"value":5`, `"value":-5`, 1)
		return k.tryPatch("v1beta1", "a", fmt.Sprintf("{spec: %s, metadata: {annotations: {%s: '%s'}}}", spec, conversion.KeptAnnotation, kept))
	}
	k := newKind(t, "Tampered").define(storesBeta)
	k.apply("v1", "test", "a", "spec: {replicas: 5}")
	if err := tamper(k, "{}"); err != nil && !apierrors.IsInvalid(err) {
		t.Fatal(err)
	}
	k.define(storesV1)
	if err := k.tryPatch("v1", "a", "{}"); err != nil && !apierrors.IsInvalid(err) {
		t.Fatal(err)
	}
	if values := string(k.release("a").Spec.Values.Raw); strings.Contains(values, "-5") {
		t.Errorf("the chart was given %s", values)
	}

	k.patch("v1", "a", "spec: {replicas: 5}")
	if err := tamper(k, "{}"); err != nil && !apierrors.IsInvalid(err) {
		t.Fatal(err)
	}
	if err := tamper(k, "{size: 1Gi}"); !apierrors.IsInvalid(err) {
		t.Errorf("want 422, got %v", err)
	}
	k.wantRelease("a", "v1", "2.x", "{replicas: 5}")
}

func TestServedVersionsWithoutConversion(t *testing.T) {
	t.Parallel()
	alpha := func(served bool) func(*cozyv1.Application) {
		return func(app *cozyv1.Application) {
			warning := "use v1beta1"
			app.Versions = append(app.Versions, cozyv1.Version{
				Name: "v1alpha7", Served: served, Schema: app.Versions[0].Schema, Deprecated: true, DeprecationWarning: &warning,
			})
		}
	}
	k := newKind(t, "Plain").define(onlyBeta, alpha(true))
	k.apply("v1alpha7", "test", "a", "spec: {size: 1Gi}")
	k.wantRelease("a", "v1beta1", "1.x", "{size: 1Gi}")
	wantText(t, env.KubectlCmd("get", "--raw", "/apis/"+k.group+"/v1alpha7/"+k.plural).Run(t).Stderr, "Warning: use v1beta1")

	k.define(onlyBeta, alpha(false))
	testenv.Eventually(t, func() error {
		if err := reload(t, &apiregistrationv1.APIService{ObjectMeta: metav1.ObjectMeta{Name: "v1alpha7." + k.group}}); !apierrors.IsNotFound(err) {
			return fmt.Errorf("the APIService is still there: %w", err)
		}
		return nil
	})
	k.apply("v1beta1", "test", "a", "spec: {size: 2Gi}")
}

func TestExternalWebhook(t *testing.T) {
	t.Parallel()
	k := newKind(t, "Hooked")
	hook := startWebhook(t, func(obj map[string]any, to string) {
		spec := obj["spec"].(map[string]any)
		if strings.HasSuffix(to, "/v1") {
			obj["spec"] = map[string]any{"storage": map[string]any{"size": spec["size"]}}
		} else {
			obj["spec"] = map[string]any{"size": spec["storage"].(map[string]any)["size"]}
		}
	})
	k.define(storesV1, func(app *cozyv1.Application) { app.Conversion = &cozyv1.Conversion{Webhook: hook.config()} })
	k.apply("v1beta1", "test", "a", "spec: {size: 1Gi}")
	k.apply("v1", "test", "b", "spec: {storage: {size: 2Gi}}")
	k.wantRelease("a", "v1", "2.x", "{storage: {size: 1Gi}}")
	k.want("v1beta1", "b", "spec: {size: 2Gi}")
	listed := func(version string) (int, error) {
		list, err := k.in(version).List(t.Context(), metav1.ListOptions{})
		if err != nil {
			return 0, err
		}
		return len(list.Items), nil
	}

	// A refusal is the object's fault, even in words that an outage would use.
	for _, words := range []string{"the server size is too small", `Post "x": context deadline exceeded`} {
		hook.refusal.Store(&words)
		create := func() error {
			app := &unstructured.Unstructured{Object: map[string]any{
				"apiVersion": appsv1.DefaultGroup + "/v1beta1", "kind": "Hooked", "metadata": map[string]any{"name": "c"}, "spec": map[string]any{"size": "1Gi"},
			}}
			_, err := k.in("v1beta1").Create(t.Context(), app, metav1.CreateOptions{})
			return err
		}
		if err := create(); !apierrors.IsInvalid(err) || !strings.HasSuffix(err.Error(), "cannot be converted to v1: "+words) {
			t.Errorf("a refusal with %q becomes %#v", words, err)
		}
		hook.down.Store(true)
		if err := create(); !apierrors.IsInternalError(err) {
			t.Errorf("an outage becomes %#v", err)
		}
		hook.down.Store(false)
	}
	hook.refusal.Store(nil)

	hook.down.Store(true)
	hr := k.release("a")
	must(t, tryEdit(t, hr, func() { hr.Spec.Values = &apiextensionsv1.JSON{Raw: []byte(`{"storage":{"size":"3Gi"}}`)} }))
	wantText(t, fmt.Sprint(k.differs("v1beta1", "a", "{}")), "conversion webhook")
	wantText(t, fmt.Sprint(k.tryApply("v1beta1", "test", "c", "spec: {size: 1Gi}")), "conversion webhook")
	if n, err := listed("v1beta1"); err == nil || !strings.Contains(err.Error(), "conversion webhook") {
		t.Errorf("want an error that names the webhook, got %d objects and %v", n, err)
	}
	if n, err := listed("v1"); n != 2 {
		t.Errorf("the storage version needs no webhook, but gave %d objects and %v", n, err)
	}

	hook.down.Store(false)
	testenv.Eventually(t, func() error {
		if n, err := listed("v1beta1"); err != nil {
			return err
		} else if n != 2 {
			t.Fatalf("an object has dropped out of the list: %d are left", n)
		}
		return k.differs("v1beta1", "a", "spec: {size: 3Gi}")
	})
}
