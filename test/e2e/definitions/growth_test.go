package definitions

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/chandler-io/chandler/test/internal/testenv/kinds"
)

func TestASpecThatDefaultsWouldBlowUp(t *testing.T) {
	t.Parallel()
	f := define(t, kinds.New(t, "Spongy", fmt.Sprintf(`{type: object, properties: {
      free: {type: object}, items: {type: array, items: {type: object, properties: {note: {type: string, default: %s}}}}}}`, strings.Repeat("x", 1000))))
	many := "[" + strings.Repeat("{},", 4999) + "{}]"
	f.create("a", "{items: [{}, {}], free: {spare: "+many+"}}")
	patch := func(kind types.PatchType, text string) error {
		_, err := f.apps.Patch(t.Context(), "a", kind, []byte(text), metav1.PatchOptions{FieldManager: "test"})
		return err
	}
	updated := f.get("a")
	updated.Object["spec"] = kinds.Object(t, f.def, "a", "{items: "+many+"}").Object["spec"]
	_, updateErr := f.apps.Update(t.Context(), updated, metav1.UpdateOptions{})

	for _, err := range []error{
		f.tryCreate("b", "{items: "+many+"}"),
		updateErr,
		patch(types.MergePatchType, `{"spec":{"items":`+many+`}}`),
		patch(types.ApplyPatchType, "apiVersion: apps.cozystack.io/v1alpha1\nkind: Spongy\nmetadata: {name: a}\nspec: {items: "+many+"}"),
		patch(types.JSONPatchType, `[{"op":"replace","path":"/spec/items","value":`+many+`}]`),
		patch(types.JSONPatchType+"; a=1; a=2", `[{"op":"replace","path":"/spec/items","value":`+many+`}]`),
		patch(types.JSONPatchType, `[{"op":"copy","from":"/spec/free/spare","path":"/spec/items"}]`),
	} {
		refused(t, err, 413, "would add 4 MiB", "limit is 2 MiB")
	}
	kinds.Check(t, patch(types.JSONPatchType, `[{"op":"add","path":"/spec/items/-","value":{}}]`))
	refused(t, patch(types.JSONPatchType, `[{"op":"remove","path":"/spec/absent"}]`), 422)
}
