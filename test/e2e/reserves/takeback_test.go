package reserves

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/apps"
	"github.com/chandler-io/chandler/test/internal/testenv/kinds"
)

// awaitFailing waits until an application's Ready is False for a reason.
func awaitFailing(t *testing.T, app apps.App, reason string) {
	t.Helper()
	app.Wait(t, func(current *appsv1.Application) error {
		ready := apimeta.FindStatusCondition(current.Status.Conditions, appsv1.ConditionReady)
		if ready == nil || ready.Status != metav1.ConditionFalse || ready.Reason != reason {
			return fmt.Errorf("want Ready=False for %s, got %v", reason, ready)
		}
		return nil
	})
}

func TestARefusedGrowthCanBeTakenBack(t *testing.T) {
	t.Parallel()
	env.Apply(t, "", "{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: rigid}, provisioner: sandbox.chandler.io}")
	app := apps.Order(t, env, "Postgres", env.Namespace(t), "db", "{replicas: 1, storageClass: rigid}").WaitReady(t)
	awaitBound(t, app, 1)
	wantRefusal(t, app.TryEdit(t, "{size: 9Gi}"), http.StatusUnprocessableEntity, "storage cannot shrink")

	awaitFailing(t, app.Edit(t, "{size: 20Gi}"), "StorageUnavailable")
	listening, heard := listeningClient(t)
	for spec, want := range map[string]string{
		"{size: 9Gi}":                          "storage cannot shrink",
		"{storageClass: standard}":             "the storage class cannot change",
		"{size: 10Gi, storageClass: standard}": "the storage class cannot change",
		`{size: 10Gi, version: "16"}`:          "the major version cannot change",
		"{size: 10239Mi}":                      "storage cannot shrink",
	} {
		wantRefusal(t, listening.Patch(t.Context(), app.Object(t, spec), client.Merge), http.StatusUnprocessableEntity, want)
	}
	if !strings.Contains(heard.String(), "spec.size cannot be taken back: volume data-postgres-db-primary-0 has 10Gi") {
		t.Errorf("warnings: %q", heard)
	}

	stuck, err := app.Get(t)
	kinds.Check(t, err)
	for _, c := range []client.Client{client.NewDryRunClient(env.Client), env.Client} {
		mended := app.Object(t, "{size: 10Gi}")
		kinds.Check(t, c.Patch(t.Context(), mended, client.Merge))
		if mended.GetGeneration() != stuck.Generation+1 {
			t.Errorf("the generation went from %d to %d", stuck.Generation, mended.GetGeneration())
		}
	}
	app.WaitReady(t)
}

func TestWhatGotNoVolumeCanBeTakenBack(t *testing.T) {
	t.Parallel()
	env.Apply(t, "", "{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: dead}, provisioner: example.com/none}")
	namespace := env.Namespace(t)
	// The install makes the claim, and fails at once on the Services.
	setQuota(t, namespace, "{services: 0}")
	app := apps.Order(t, env, "Postgres", namespace, "db", "{replicas: 1, size: 1Ti, storageClass: dead}")
	app.WaitCondition(t, appsv1.ConditionReady, metav1.ConditionFalse, "")
	// Flux tries again from time to time. Ready is not False meanwhile, and then nothing can be taken back.
	var refusal error
	testenv.Eventually(t, func() error {
		if refusal = app.TryEdit(t, "{storageClass: typo}"); strings.Contains(fmt.Sprint(refusal), "the storage class cannot change") {
			return refusal
		}
		return nil
	})
	wantRefusal(t, refusal, http.StatusUnprocessableEntity, "there is no such storage class")

	t.Log("a policy sees the old object as it was")
	env.Apply(t, "", fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: %[1]s}
spec:
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}
    resourceRules: [{apiGroups: [apps.cozystack.io], apiVersions: ["*"], operations: [UPDATE], resources: [postgreses]}]
  validations:
  - expression: object.spec.size != '7Gi'
    messageExpression: "'from ' + oldObject.spec.size + ', with other keys: ' + string(oldObject.exists(k, k.contains('/')))"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: %[1]s}
spec: {policyName: %[1]s, validationActions: [Deny]}`, namespace))
	testenv.Eventually(t, func() error {
		err := env.Client.Patch(t.Context(), app.Object(t, "{size: 7Gi}"), client.Merge, client.DryRunAll)
		if !strings.Contains(fmt.Sprint(err), "from 1Ti, with other keys: false") {
			return fmt.Errorf("want the policy's refusal, got %w", err)
		}
		return nil
	})
	testenv.Eventually(t, func() error {
		mended := client.ApplyConfigurationFromUnstructured(app.Object(t, `{size: 1Gi, storageClass: ""}`))
		return env.Client.Apply(t.Context(), mended, client.FieldOwner("test"), client.ForceOwnership)
	})
	if stored := string(kinds.Release(t, env, namespace, app.Release()).Spec.Values.Raw); !strings.Contains(stored, `"size":"1Gi","storageClass":""`) {
		t.Errorf("the release has %s", stored)
	}
}
