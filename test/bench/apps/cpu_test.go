package apps

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/chandler-io/chandler/internal/sandbox/layout"
	"github.com/chandler-io/chandler/test/internal/testenv/kinds"
)

// cpu reports the processor time that a get, a patch and a create cost kube-apiserver and Chandler's server.
// The kinds go one after the other here, since a process's time cannot be split between them.
func (m *measurer) cpu(b *testing.B) {
	m.spend(b, "get", 2000, func(t target, i int) error {
		_, err := t.do(http.MethodGet, t.url(i%namespaces, fmt.Sprint("/s", i%m.objects)), "", "application/json")
		return err
	})
	m.spend(b, "patch", 500, func(t target, i int) error { return t.patch(i%m.objects, fmt.Sprint(i, "Gi")) })
	m.spend(b, "create", 500, func(t target, i int) error { return t.create(namespaces, fmt.Sprint("extra", i)) })
	m.deleteExtras(b)
}

func (m *measurer) spend(b *testing.B, name string, rounds int, operation func(t target, serial int) error) {
	b.Run("cpu-"+name, func(b *testing.B) {
		used := func(process string) float64 { return env.Metric(b, process, "process_cpu_seconds_total") }
		each := func(t target) (apiserver, server float64) {
			apiserver, server = used(layout.APIServer), used("server")
			for range rounds {
				m.serial++
				kinds.Check(b, operation(t, m.serial))
			}
			scale := 1000 / float64(rounds)
			return (used(layout.APIServer) - apiserver) * scale, (used("server") - server) * scale
		}
		crd, _ := each(m.targets[0])
		apiserver, server := each(m.targets[1])
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(crd, "crd-apiserver-ms")
		b.ReportMetric(apiserver, "app-apiserver-ms")
		b.ReportMetric(server, "app-server-ms")
	})
}
