package directory

import (
	"testing"

	"sigs.k8s.io/yaml"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/console/form"
)

// shapeWith returns the shape of a definition. The texts are YAML of spec.application and of spec.
func shapeWith(t *testing.T, application, spec string) Shape {
	t.Helper()
	var def cozyv1.ApplicationDefinition
	text := `{metadata: {name: thing}, spec: {application: {kind: Thing, plural: things, ` + application + `},
		release: {prefix: thing-, chart: {name: thing, sourceRef: {kind: HelmRepository, name: charts}}}, ` + spec + `}}`
	if err := yaml.UnmarshalStrict([]byte(text), &def); err != nil {
		t.Fatal(err)
	}
	def.Status.Accepted = &cozyv1.AcceptedDefinition{Spec: def.Spec}
	shape, err := fromDefinition(&def, "apps.cozystack.io").Shape()
	if err != nil {
		t.Fatal(err)
	}
	return shape
}

func TestTheNameHintFollowsTheRule(t *testing.T) {
	const usual = "Lower-case letters, digits and dashes, starting with a letter."
	for rule, want := range map[string]string{
		"": usual,
		`nameRule: {rule: "size(self) <= 32", message: must be short}`:          usual + " Must be short.",
		`nameRule: {rule: "!self.contains('-')", message: must have no dashes}`: "Must have no dashes.",
	} {
		if got := shapeWith(t, rule, "").NameHint; got != want {
			t.Errorf("%s: %q, want %q", rule, got, want)
		}
	}
}

func TestFormatsComeFromReservesAndMarks(t *testing.T) {
	shape := shapeWith(t, `versions: [{name: v1, served: true, storage: true, schema: {type: object, properties: {
		power: {type: string}, ram: {type: string}, room: {type: string}, tier: {type: string}, part: {type: string},
		rate: {type: string, x-chandler-quantity: true}, maxCPU: {type: string, x-chandler-quantity: true},
		cacheSizes: {type: array, items: {type: string, x-chandler-quantity: true}}}}}]`,
		`reserves: [{type: a, cpu: self.power, memory: self.ram, storage: "self.?room.orValue('1Gi')", storageClass: self.tier},
		{type: b, memory: "self.part + 'Mi'", cpu: "does not compile"}]`)
	properties := shape.Schema.Properties["spec"].Properties
	for key, want := range map[string]string{"power": form.CoresFormat, "ram": form.BytesFormat, "room": form.BytesFormat,
		"tier": form.StorageClassFormat, "part": "", "rate": "", "maxCPU": form.CoresFormat} {
		if got := properties[key].Format; got != want {
			t.Errorf("%s has the format %q, want %q", key, got, want)
		}
	}
	if got := properties["cacheSizes"].Items.Schema.Format; got != form.BytesFormat || !shape.HasStorageClass {
		t.Errorf("the items have the format %q; there is a class: %t", got, shape.HasStorageClass)
	}
}
