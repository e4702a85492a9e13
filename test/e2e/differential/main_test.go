// Package differential sends the same requests to an application kind and to a real CRD with the same
// schema, and compares all that comes back. Flux is left out, so that nothing else writes.
package differential

import (
	"os"
	"sync"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/kinds"
)

var env *testenv.Env

func TestMain(m *testing.M) {
	os.Exit(testenv.Main(m, &env, testenv.Options{Without: []string{"flux", "console", "kwok", "kube-scheduler", "victoria-metrics"}}))
}

const widgetSchema = `
type: object
description: A widget.
x-kubernetes-validations:
- {rule: "!has(self.limit) || self.replicas <= self.limit", message: replicas exceed the limit}
properties:
  replicas: {type: integer, default: 1, minimum: 0, description: How many.}
  limit: {type: integer}
  big: {type: integer, format: int64}
  ratio: {type: number}
  tier: {type: string, enum: [gold, silver]}
  zone: {type: string, maxLength: 20, x-kubernetes-validations: [{rule: self == oldSelf, message: is immutable}]}
  note: {type: string, nullable: true}
  port: {x-kubernetes-int-or-string: true, anyOf: [{type: integer}, {type: string}]}
  tags: {type: array, items: {type: string}, x-kubernetes-list-type: set}
  env: {type: object, additionalProperties: {type: string}}
  closed: {type: object, additionalProperties: false}
  free: {type: object, x-kubernetes-preserve-unknown-fields: true}
  backup:
    type: object
    properties: {enabled: {type: boolean, default: false}, schedule: {type: string}}
  users:
    type: array
    x-kubernetes-list-type: map
    x-kubernetes-list-map-keys: [name]
    items:
      type: object
      required: [name]
      properties: {name: {type: string}, role: {type: string}}
`

var widgetsOnce sync.Once

func defineWidgets(t *testing.T) {
	widgetsOnce.Do(func() {
		def := kinds.New(t, "Widget", widgetSchema)
		version := &def.Spec.Application.Versions[0]
		version.Scale = &cozyv1.Scale{SpecReplicasPath: ".spec.replicas"}
		version.SelectableFields = []apiextensionsv1.SelectableField{{JSONPath: ".spec.tier"}}
		version.AdditionalPrinterColumns = []apiextensionsv1.CustomResourceColumnDefinition{
			{Name: "Replicas", Type: "integer", JSONPath: ".spec.replicas"},
			{Name: "Tier", Type: "string", JSONPath: ".spec.tier", Priority: 1},
			{Name: "Since", Type: "date", JSONPath: ".spec.note", Priority: 1},
		}
		kinds.Twin(t, env, def)
		kinds.Define(t, env, def)
	})
}
