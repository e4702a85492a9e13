package sample_test

import (
	"reflect"
	"testing"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"sigs.k8s.io/yaml"

	"github.com/chandler-io/chandler/internal/evolve/sample"
)

const schema = `
type: object
required: [size]
properties:
  size: {type: string, pattern: '^[1-9][0-9]{0,5}(Gi|Ti)?\.[^a-z]+$'}
  code: {type: string, minLength: 20, maxLength: 21}
  since: {type: string, format: date-time, nullable: true}
  tier: {type: string, enum: [a, b]}
  port: {type: integer, minimum: 1024, exclusiveMinimum: true, maximum: 2000, multipleOf: 8}
  share: {type: number, minimum: 0, maximum: 1, exclusiveMaximum: true}
  limit: {x-kubernetes-int-or-string: true}
  hosts: {type: array, minItems: 3, maxItems: 4, items: {type: string, format: ipv4}}
  labels: {type: object, maxProperties: 1, additionalProperties: {type: boolean}}
`

func TestSamplesAreValidAndRepeatable(t *testing.T) {
	var declared apiextensionsv1.JSONSchemaProps
	var internal apiextensions.JSONSchemaProps
	if err := yaml.UnmarshalStrict([]byte(schema), &declared); err != nil {
		t.Fatal(err)
	}
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(&declared, &internal, nil); err != nil {
		t.Fatal(err)
	}
	validator, _, err := validation.NewSchemaValidator(&internal)
	if err != nil {
		t.Fatal(err)
	}
	for seed := range uint64(200) {
		full := seed%2 == 0
		obj := sample.New(seed).Object(&declared, full)
		if errs := validation.ValidateCustomResource(nil, obj, validator); len(errs) > 0 || full && len(obj) != len(declared.Properties) {
			t.Fatalf("seed %d gave %v: %v", seed, obj, errs)
		}
		if again := sample.New(seed).Object(&declared, full); !reflect.DeepEqual(obj, again) {
			t.Fatalf("seed %d gave %v, then %v", seed, obj, again)
		}
	}
}
