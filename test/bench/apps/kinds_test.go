package apps

import (
	"encoding/json"
	"fmt"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/kinds"
)

// sections returns a schema with sections of five groups of ten described fields, as a large chart's has.
func sections(b *testing.B, kind string, count int) string {
	type props = apiextensionsv1.JSONSchemaProps
	object := func(fields int, prefix string, field func(name string) props) props {
		schema := props{Type: "object", Properties: map[string]props{}}
		for i := range fields {
			name := fmt.Sprint(prefix, i)
			schema.Properties[name] = field(name)
		}
		return schema
	}
	text, err := json.Marshal(object(count, "section", func(section string) props {
		return object(5, "group", func(group string) props {
			return object(10, "setting", func(setting string) props {
				return props{Type: "string", Description: fmt.Sprintf("What %s does with %s, in %s of %s.", kind, setting, group, section)}
			})
		})
	}))
	kinds.Check(b, err)
	return string(text)
}

// BenchmarkManyKinds measures a server of its own with 100 kinds, 30 with 1,500 fields and the rest with 50, once
// each has an application and kubectl has read the OpenAPI documents.
func BenchmarkManyKinds(b *testing.B) {
	env := testenv.Start(b, options)
	var defs []*cozyv1.ApplicationDefinition
	for i := range 100 {
		kind, count := fmt.Sprint("Many", i), 1
		if i < 30 {
			count = 30
		}
		def := kinds.New(b, kind, sections(b, kind, count))
		kinds.Check(b, env.Client.Create(b.Context(), def))
		defs = append(defs, def)
	}
	for _, def := range defs {
		kinds.Await(b, env, def, cozyv1.ConditionEstablished, metav1.ConditionTrue)
		_, err := kinds.Resource(env, def).Namespace("default").Create(b.Context(), kinds.Object(b, def, "a", "{}"), metav1.CreateOptions{})
		kinds.Check(b, err)
	}
	testenv.Eventually(b, func() error {
		return testenv.Lacking(env.KubectlCmd("explain", defs[len(defs)-1].Name).Run(b).Stdout, "spec")
	})
	env.Kubectl(b, "get", "--raw", "/openapi/v2")
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(env.RSS(b, "server"))/(1<<20), "server-MiB")
	reportHeap(b, env, "many-kinds")
}
