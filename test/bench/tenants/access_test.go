// Package tenants measures what keeping access costs as applications grow in number.
package tenants

import (
	"fmt"
	"testing"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	"github.com/chandler-io/chandler/internal/controller/grant"
	"github.com/chandler-io/chandler/internal/release"
	"github.com/chandler-io/chandler/test/internal/testenv"
)

const definition = `
apiVersion: cozystack.io/v1alpha1
kind: ApplicationDefinition
metadata: {name: bench}
spec:
  application: {kind: Bench, plural: benches}
  release:
    chartRef: {kind: OCIRepository, name: none, namespace: default}
  secrets: {include: [%s]}`

// BenchmarkExposure fills one namespace with applications that each expose a Secret, and then times how
// long a new Secret takes to show in its application's status.
func BenchmarkExposure(b *testing.B) {
	const byName, all = `{resourceNames: ["{{ .name }}"]}`, "{}"
	b.Run("by-name/200", func(b *testing.B) { measure(b, byName, 200) })
	b.Run("by-name/4000", func(b *testing.B) { measure(b, byName, 4000) })
	b.Run("by-scan/200", func(b *testing.B) { measure(b, all, 200) })
}

func measure(b *testing.B, selector string, count int) {
	env := testenv.Start(b, testenv.Options{Without: []string{"flux", "console", "kwok", "kube-scheduler", "victoria-metrics"}})
	env.Apply(b, "", fmt.Sprintf(definition, selector))
	namespace := env.Namespace(b)
	expose := func(name string) error { return env.Client.Create(b.Context(), newSecret(namespace, name)) }
	wait := func(name string) {
		testenv.EventuallyWithin(b, 10*time.Minute, func() error {
			var hr helmv2.HelmRelease
			if err := env.Client.Get(b.Context(), client.ObjectKey{Namespace: namespace, Name: name}, &hr); err != nil || len(release.ReadObserved(&hr).Resources) == 0 {
				return fmt.Errorf("%s exposes nothing (%w)", name, err)
			}
			return nil
		})
	}
	const probes = 20
	idle, start := env.RSS(b, "controller"), time.Now()
	var group errgroup.Group
	group.SetLimit(8)
	for i := range probes + count {
		name := fmt.Sprint("app-", i)
		group.Go(func() error { return env.Client.Create(b.Context(), newRelease(namespace, name)) })
		if i >= probes {
			group.Go(func() error { return expose(name) })
		}
	}
	if err := group.Wait(); err != nil {
		b.Fatal(err)
	}
	for i := range count {
		wait(fmt.Sprint("app-", probes+i))
	}
	b.ReportMetric(float64(count)/time.Since(start).Seconds(), "apps/s")

	var slowest time.Duration
	for i := range probes {
		name, start := fmt.Sprint("app-", i), time.Now()
		if err := expose(name); err != nil {
			b.Fatal(err)
		}
		wait(name)
		slowest = max(slowest, time.Since(start))
	}
	b.ReportMetric(float64(slowest.Milliseconds()), "slowest-ms")
	b.ReportMetric(float64(env.RSS(b, "controller")-idle)/1024/float64(count), "controller-KiB/app")
	b.ReportMetric(0, "ns/op")
}

func newRelease(namespace, name string) *helmv2.HelmRelease {
	return &helmv2.HelmRelease{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: map[string]string{
			appsv1.GroupLabel: appsv1.DefaultGroup, appsv1.KindLabel: "Bench", appsv1.NameLabel: name,
		}},
		Spec: helmv2.HelmReleaseSpec{
			Interval: metav1.Duration{Duration: time.Hour},
			ChartRef: &helmv2.CrossNamespaceSourceReference{Kind: "OCIRepository", Name: "none", Namespace: "default"},
		},
	}
}

func newSecret(namespace, name string) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{
		Namespace: namespace, Name: name,
		Labels:      map[string]string{"app.kubernetes.io/managed-by": "Helm"},
		Annotations: map[string]string{grant.HelmNameAnnotation: name, grant.HelmNamespaceAnnotation: namespace},
	}}
}
