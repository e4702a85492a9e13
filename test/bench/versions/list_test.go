package versions

import (
	"encoding/json"
	"flag"
	"fmt"
	"testing"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/chandler-io/chandler/test/internal/testenv"
)

var objectCount = flag.Int("objects", 1000, "how many objects to list")

// BenchmarkList compares a consistent list in the storage version with one that has to be converted.
func BenchmarkList(b *testing.B) {
	env := testenv.Start(b, testenv.Options{Without: []string{"console", "victoria-metrics", "kwok", "kube-scheduler", "flux"}})
	env.Kubectl(b, "apply", "-f", "examples/upgrade/2-add-v1.yaml", "-f", "examples/crontab/crd.yaml")
	env.Kubectl(b, "wait", "--timeout=2m", "--for=condition=Established", "applicationdefinition/queue")
	env.Kubectl(b, "wait", "--timeout=2m", "--for=condition=Ready", "conversionpolicy/crontabs.example.com")
	for _, kind := range []struct {
		name, group, plural, kind, field string
		value                            any
	}{
		{"application", "apps.cozystack.io", "queues", "Queue", "spec", map[string]any{"size": "10Gi", "ha": true}},
		{"crd", "example.com", "crontabs", "CronTab", "hostPort", "localhost:5432"},
	} {
		b.Run(kind.name, func(b *testing.B) {
			namespace := env.Namespace(b)
			stored := schema.GroupVersionResource{Group: kind.group, Version: "v1beta1", Resource: kind.plural}
			objects := dynamic.NewForConfigOrDie(env.Config).Resource(stored).Namespace(namespace)
			var writers errgroup.Group
			writers.SetLimit(8)
			for i := range *objectCount {
				obj := &unstructured.Unstructured{Object: map[string]any{kind.field: kind.value}}
				obj.SetGroupVersionKind(stored.GroupVersion().WithKind(kind.kind))
				obj.SetName(fmt.Sprintf("n%d", i))
				writers.Go(func() error {
					_, err := objects.Create(b.Context(), obj, metav1.CreateOptions{})
					return err
				})
			}
			must(b, writers.Wait())
			api := discovery.NewDiscoveryClientForConfigOrDie(env.Config).RESTClient()
			list := func(version string) func() {
				return lister(b, api, fmt.Sprintf("/apis/%s/%s/namespaces/%s/%s", kind.group, version, namespace, kind.plural))
			}
			plain, converted := race(31, list("v1beta1"), list("v1"))
			b.ReportMetric(plain.Seconds()*1e3, "storage-ms")
			b.ReportMetric(converted.Seconds()*1e3, "converted-ms")
			b.ReportMetric(float64(converted)/float64(plain), "x-storage")
		})
	}
}

// lister checks that a list is complete, and returns a function that fetches it without decoding it.
func lister(b *testing.B, api rest.Interface, path string) func() {
	fetch := func() []byte {
		body, err := api.Get().AbsPath(path).DoRaw(b.Context())
		must(b, err)
		return body
	}
	var list struct{ Items []json.RawMessage }
	if must(b, json.Unmarshal(fetch(), &list)); len(list.Items) != *objectCount {
		b.Fatalf("%s has %d objects", path, len(list.Items))
	}
	return func() { fetch() }
}
