// Package tunnel compares "chandler port-forward" with kubectl's, on the real node.
package tunnel

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"slices"
	"testing"
	"time"

	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/kinds"
	"github.com/chandler-io/chandler/test/internal/testenv/widget"
)

const (
	size   = 256 << 20
	rounds = 5
	trips  = 1000
)

// BenchmarkTunnel sends bytes through a pod that echoes them, by each command in turn, and reports the medians.
func BenchmarkTunnel(b *testing.B) {
	env := testenv.Start(b, testenv.Options{Images: append(testenv.StandIns(b), widget.EchoImage(b)), Without: []string{"console", "victoria-metrics"}})
	app := widget.Define(b, env, "Echo", widget.ExposeServices).
		Order(b, env.Namespace(b), "a", widget.EchoSpec(1, widget.EchoService("echo", "echo-a"))).WaitReady(b)
	testenv.Pod{Env: env, Namespace: app.Namespace, Name: "echo-a-0"}.WaitLog(b, "hello")
	testenv.Eventually(b, func() error {
		path := "/apis/apps.cozystack.io/v1alpha1/namespaces/" + app.Namespace + "/echos/a/portforward?port=80&dryRun=All"
		return testenv.Lacking(env.KubectlCmd("get", "--raw", path).Run(b).Stdout, "Success")
	})
	addresses := map[string]string{
		"chandler": env.ChandlerCmd("port-forward", "echo/a", ":80", "-n", app.Namespace).Start(b).Forwarded(b),
		"kubectl":  env.KubectlCmd("port-forward", "service/echo", ":80", "-n", app.Namespace).Start(b).Forwarded(b),
	}

	samples := map[string][]float64{}
	for range rounds {
		for name, address := range addresses {
			for unit, value := range measure(b, address) {
				samples[name+"-"+unit] = append(samples[name+"-"+unit], value)
			}
		}
	}
	median := func(key string) float64 { return slices.Sorted(slices.Values(samples[key]))[rounds/2] }
	for key := range samples {
		b.ReportMetric(median(key), key)
	}
	b.ReportMetric(median("chandler-MB/s")/median("kubectl-MB/s"), "ratio")
}

// measure uses one connection, and returns its figures by unit.
func measure(b *testing.B, address string) map[string]float64 {
	figures, began := map[string]float64{}, time.Now()
	lap := func() float64 {
		defer func() { began = time.Now() }()
		return time.Since(began).Seconds()
	}
	conn, err := net.Dial("tcp", address)
	kinds.Check(b, err)
	defer conn.Close()
	in := bufio.NewReaderSize(conn, 64<<10)
	_, err = in.ReadString('\n')
	kinds.Check(b, err)
	figures["connect-ms"] = lap() * 1000

	for range trips {
		fmt.Fprintln(conn, "ping")
		_, err = in.ReadString('\n')
		kinds.Check(b, err)
	}
	figures["round-trip-ms"] = lap() * 1000 / trips

	go func() { _, _ = io.CopyN(conn, rand.NewChaCha8([32]byte{}), size) }() // a failure starves the reader
	_, err = io.CopyN(io.Discard, in, size)
	kinds.Check(b, err)
	figures["MB/s"] = size / 1e6 / lap()
	return figures
}
