package upgrade

import (
	"fmt"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/chandler-io/chandler/test/internal/metered"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/apps"
	"github.com/chandler-io/chandler/test/internal/testenv/sample"
)

// manyLabels is above the limit on metadata, which the released build does not have.
const manyLabels = 6000

func (u *upgrade) largeApp(name string) apps.App {
	return apps.App{Env: u.env, Kind: "Queue", Namespace: sample.SubTenant, Name: name}
}

func withManyLabels(t *testing.T, app apps.App) *unstructured.Unstructured {
	labels := map[string]string{}
	for i := range manyLabels {
		labels[fmt.Sprint("l", i)] = ""
	}
	object := app.Object(t, "{}")
	object.SetLabels(labels)
	object.SetFinalizers([]string{"example.com/hold"})
	return object
}

func (u *upgrade) createLargeMetadata(t *testing.T) {
	metered.Create(t, u.env, withManyLabels(t, u.largeApp("large")))
}

func (u *upgrade) checkLargeMetadata(t *testing.T) {
	wantRefusal := func(err error) {
		t.Helper()
		if !apierrors.IsInvalid(err) || testenv.Lacking(err.Error(), "metadata", "the limit is") != nil {
			t.Errorf("got %v, want a 422 that names the limit", err)
		}
	}
	wantRefusal(u.env.Client.Create(t.Context(), withManyLabels(t, u.largeApp("new"))))

	object := u.largeApp("large").Object(t, "")
	wantRefusal(u.env.Client.Patch(t.Context(), object, client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"labels":{"more":""}}}`))))
	metered.Patch(t, u.env, object, `{"metadata":{"labels":{"l0":null}}}`)
	if got := len(object.GetLabels()); got != manyLabels-1 {
		t.Errorf("%d labels are left, want %d", got, manyLabels-1)
	}
	metered.Must(t, u.env.Client.Delete(t.Context(), object))
	metered.Patch(t, u.env, object, `{"metadata":{"finalizers":null}}`)
	metered.Gone(t, u.env, object)
}

// checkRestoredOwners restores HelmReleases whose metadata each of the two builds wrote.
func (u *upgrade) checkRestoredOwners(t *testing.T) {
	old, recent := sample.App(u.env, "Queue", "mail"), sample.App(u.env, "Queue", "recent")
	original, err := old.Get(t)
	metered.Must(t, err)
	object := recent.Object(t, "{}")
	object.SetOwnerReferences(original.OwnerReferences)
	metered.Create(t, u.env, object)
	if len(object.GetOwnerReferences()) != 1 {
		t.Fatalf("the owners are %v", object.GetOwnerReferences())
	}

	for _, app := range []apps.App{old, recent} {
		release := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "helm.toolkit.fluxcd.io/v2", "kind": "HelmRelease"}}
		metered.Must(t, u.env.Client.Get(t.Context(), client.ObjectKey{Namespace: app.Namespace, Name: app.Release()}, release))
		restored := sample.AsRestored(release)
		if app == recent {
			restored.SetLabels(release.GetLabels()) // as a tool does that leaves no mark
		}
		app.Namespace = sample.SubTenant
		restored.SetNamespace(app.Namespace)
		metered.Create(t, u.env, restored)

		got, err := app.Get(t)
		metered.Must(t, err)
		if len(got.OwnerReferences) > 0 {
			t.Fatalf("the garbage collector will delete %s for lack of %v", app.Name, got.OwnerReferences)
		}
		app.WaitReady(t)
	}
}
