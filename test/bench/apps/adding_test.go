package apps

import (
	"fmt"
	"testing"
	"time"

	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/kinds"
)

// BenchmarkDefinitionToKubectl times how long kubectl has to wait for a kind that is added, changed or removed.
func BenchmarkDefinitionToKubectl(b *testing.B) {
	slowest := map[string]time.Duration{}
	until := func(step string, code int, cmd testenv.Cmd, change func()) {
		start := time.Now()
		change()
		testenv.Eventually(b, func() error {
			if result := cmd.Run(b); result.Code != code {
				return fmt.Errorf("%s: %+v", step, result)
			}
			return nil
		})
		slowest[step] = max(slowest[step], time.Since(start))
	}
	for i := range 5 {
		def := kinds.New(b, fmt.Sprint("Fresh", i), "{type: object, properties: {a: {type: string}}}")
		apply := func(field string) testenv.Cmd {
			return env.KubectlCmd("apply", "-f", "-").Stdin(fmt.Sprintf(
				"apiVersion: apps.cozystack.io/v1alpha1\nkind: Fresh%d\nmetadata: {name: a}\nspec: {%s: x}", i, field))
		}
		until("add", 0, apply("a"), func() { kinds.Check(b, env.Client.Create(b.Context(), def)) })
		until("change", 0, apply("b"), func() {
			kinds.Edit(b, env, def, func() {
				def.Spec.Application.Versions[0].Schema = kinds.JSON(b, "{type: object, properties: {b: {type: string}}}")
			})
		})
		until("remove", 1, env.KubectlCmd("explain", def.Name), func() { kinds.Check(b, env.Client.Delete(b.Context(), def)) })
	}
	b.ReportMetric(0, "ns/op")
	for step, took := range slowest {
		b.ReportMetric(took.Seconds(), step+"-slowest-s")
	}
}
