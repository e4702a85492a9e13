package definitions

import (
	"errors"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/kinds"
)

// multiplying returns a schema of 2 KB whose defaults expand to two billion objects.
func multiplying() string {
	schema := "{type: object}"
	for range 12 {
		schema = "{type: object, properties: {a: {type: array, default: [{}, {}, {}, {}, {}, {}], items: " + schema + "}}}"
	}
	return schema
}

// acceptAnyway gives the definition a schema that is refused, and then records it as accepted, as an older and
// less strict controller would have. It returns the refusal.
func (f fixture) acceptAnyway(schema string) string {
	f.Helper()
	kinds.Edit(f, env, f.def, func() { f.def.Spec.Application.Versions[0].Schema = kinds.JSON(f, schema) })
	refusal := kinds.Await(f, env, f.def, cozyv1.ConditionAccepted, metav1.ConditionFalse).Message
	kinds.Check(f, retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		def := &cozyv1.ApplicationDefinition{}
		if err := env.Client.Get(f.Context(), client.ObjectKeyFromObject(f.def), def); err != nil {
			return err
		}
		def.Status.Accepted.Generation, def.Status.Accepted.Spec = def.Generation, def.Spec
		return env.Client.Status().Update(f.Context(), def)
	}))
	return refusal
}

func TestAcceptedFormOutlastsStricterValidation(t *testing.T) {
	t.Parallel()
	f := define(t, kinds.New(t, "Elder", sized))
	mentions(t, f.acceptAnyway(`{type: object, properties: {size: {type: integer, default: 7},
      names: {type: array, items: {type: string}, x-kubernetes-validations: [{rule: "self.all(x, self.all(y, x == y))"}]}}}`), "cost")

	// Only the new form has the rule.
	testenv.Eventually(t, func() error {
		if f.tryCreate("a", "{names: [a, b]}", metav1.DryRunAll) == nil {
			return errors.New("the old form is still served")
		}
		return f.tryCreate("a", "{names: [a, a]}")
	})
	same(t, "spec", f.get("a").Object["spec"], "{names: [a, a], size: 7}")
	kinds.Await(t, env, f.def, cozyv1.ConditionEstablished, metav1.ConditionTrue)
}

func TestDefaultsThatMultiplyAreNeverServed(t *testing.T) {
	t.Parallel()
	def := kinds.New(t, "Swarm", sized)
	def.Spec.Application.Versions[0].Name = "v7" // no other kind has it
	f := define(t, def)
	mentions(t, f.acceptAnyway(multiplying()), "spec.application.versions[0].schema.properties[a]", "limit of 2 MiB")
	mentions(t, kinds.Await(t, env, f.def, cozyv1.ConditionEstablished, metav1.ConditionFalse).Message, "cannot be served", "limit of 2 MiB")
	env.AwaitEvents(t, f.def, "NotServed")
	// A server that starts now has nothing to serve in that version.
	testenv.Eventually(t, func() error {
		if left := env.Kubectl(t, "get", "apiservice", "v7.apps.cozystack.io", "--ignore-not-found"); left != "" {
			return errors.New("its APIService is left")
		}
		return nil
	})

	f.edit(func() { f.def.Spec.Application.Versions[0].Schema = kinds.JSON(t, sized) })
	app := kinds.Object(t, def, "a", "{size: 1}")
	app.SetAPIVersion("apps.cozystack.io/v7")
	_, err := f.apps.Create(t.Context(), app, metav1.CreateOptions{})
	kinds.Check(t, err)
}
