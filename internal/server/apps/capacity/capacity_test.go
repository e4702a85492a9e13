package capacity

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/yaml"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/definition"
	"github.com/chandler-io/chandler/internal/definition/reserves"
	"github.com/chandler-io/chandler/internal/values"
)

var twoClasses = classes{names: []string{"fast", "standard"}, defaultName: "standard"}

func parse[T any](t *testing.T, text string) (out T) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(text), &out); err != nil {
		t.Fatal(err)
	}
	return out
}

func TestShortages(t *testing.T) {
	added := reserved(parse[[]reserves.Reservation](t, `[
  {count: 2, hasPod: true, cpu: 750m, memory: 1Gi, storage: 10Gi, loadBalancers: 1},
  {count: 1, storage: 5Gi, storageClass: fast}]`), twoClasses)
	ordered := usage{corev1.ResourceCPU: resource.MustParse("1")}
	for quota, want := range map[string]string{
		"spec: {hard: {cpu: 2500m, requests.storage: 25Gi, pods: 2, secrets: 0}}":      "",
		"spec: {hard: {requests.cpu: 2}}":                                              "CPU: needs 1500m, 1 left of 2",
		"spec: {hard: {cpu: 3}}, status: {used: {cpu: 2}}":                             "CPU: needs 1500m, 1 left of 3",
		"spec: {hard: {cpu: 3}}, status: {used: {cpu: 5}}":                             "CPU: needs 1500m, 0 left of 3",
		"spec: {hard: {limits.memory: 1Gi, count/pods: 1}}":                            "pods: needs 2, 1 left of 1; memory limits: needs 2Gi, 1Gi left of 1Gi",
		"spec: {hard: {persistentvolumeclaims: 2, services.loadbalancers: 0}}":         "volumes: needs 3, 2 left of 2; load balancers: needs 1, 0 left of 0",
		"spec: {hard: {standard" + classInfix + "requests.storage: 19Gi}}":             "storage of class standard: needs 20Gi, 19Gi left of 19Gi",
		"spec: {hard: {fast" + classInfix + "persistentvolumeclaims: 0}}":              "volumes of class fast: needs 1, 0 left of 0",
		"spec: {hard: {slow" + classInfix + "requests.storage: 0}}":                    "",
		"spec: {hard: {pods: 0}, scopes: [BestEffort]}":                                "",
		"spec: {hard: {pods: 0}, scopeSelector: {matchExpressions: [{scopeName: X}]}}": "",
	} {
		quotas := limiting(parse[[]*corev1.ResourceQuota](t, "[{metadata: {name: q}, "+quota+"}]"), added)
		got := ""
		if short := shortages(quotas, added, ordered); len(short) > 0 {
			got, _, _ = strings.Cut(strings.TrimPrefix(explain(short, false), `exceeded quota "q": `), ". Ask")
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", quota, got, want)
		}
	}
}

// The verdict is that of plain arithmetic, and what adds nothing passes however full the quota is.
func TestShortagesAgreeWithArithmetic(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	milli := func(n int64) resource.Quantity { return *resource.NewMilliQuantity(n, resource.DecimalSI) }
	draw := func() (usage, int64) {
		count, each := random.Int64N(4), 250*random.Int64N(5)
		return reserved([]reserves.Reservation{{Count: count, HasPod: true, CPU: milli(each)}}, twoClasses), count * each
	}
	for range 5000 {
		before, had := draw()
		after, wants := draw()
		ordered, others := draw()
		limit, used := 250*random.Int64N(20), 250*random.Int64N(20)
		quota := &corev1.ResourceQuota{}
		quota.Spec.Hard, quota.Status.Used = corev1.ResourceList{"requests.cpu": milli(limit)}, corev1.ResourceList{"requests.cpu": milli(used)}
		ordered.addAll(before)
		refused := len(shortages([]*corev1.ResourceQuota{quota}, after.beyond(before), ordered)) > 0
		if want := wants > had && max(used, others+had)+wants-had > limit; refused != want {
			t.Fatalf("from %d to %d, with %d for others and %d used of %d: refused is %t", had, wants, others, used, limit, refused)
		}
	}
}

func TestTheNewestDefaultClassCounts(t *testing.T) {
	known := newClasses(parse[[]*storagev1.StorageClass](t, `
- metadata: {name: a, creationTimestamp: "2020-01-01T00:00:00Z", annotations: {storageclass.kubernetes.io/is-default-class: "true"}}
- metadata: {name: c, creationTimestamp: "2022-01-01T00:00:00Z"}
- metadata: {name: b, creationTimestamp: "2021-01-01T00:00:00Z", annotations: {storageclass.beta.kubernetes.io/is-default-class: "true"}}`))
	if got := known.offer(); got != "choose from: a, b (the default), c" {
		t.Error(got)
	}
	unnamed := parse[[]reserves.Reservation](t, "[{count: 1, storage: 1Gi}]")
	if errs := (classes{}).missing(unnamed, reserved(unnamed, classes{})); len(errs) > 0 {
		t.Errorf("with no default class: %v", errs)
	}
}

func TestRetractable(t *testing.T) {
	kind, errs := definition.Compile(parse[*cozyv1.ApplicationDefinition](t, `
spec:
  application: {kind: Cache, plural: caches}
  release: {chartRef: {}}
  reserves:
  - {type: server, storage: self.size, storageClass: self.class}
  - {type: witness, storage: "'50Gi'", storageClass: self.class}`), definition.Platform{})
	if len(errs) > 0 {
		t.Fatal(errs)
	}
	claim := func(workloadType, class, size string, bound bool) string {
		return fmt.Sprintf("{status: {type: %s, operational: %t, resources: {%s: %s}}}", workloadType, bound, class+cozyv1.StorageSuffix, size)
	}
	for _, c := range []struct{ before, after, workloads, want string }{
		{"{size: 9Gi, class: x}", "{size: 1Gi}", "", "[size class]"},
		{"{size: 9Gi, class: x}", "{size: 1Gi, class: fast}", claim("server", "x", "9Gi", false), "[size class]"},
		{"{size: 9Gi}", "{size: 2Gi}", claim("server", "standard", "2Gi", true), "[size]"},
		{"{size: 9Gi}", "{size: 1Gi}", claim("server", "standard", "2Gi", true), "[]"},
		{"{size: 9Gi}", "{}", claim("server", "standard", "2Gi", true), "[]"},
		{"{size: 9Gi, class: x}", "{size: 1Gi, class: fast}", claim("witness", "x", "50Gi", true), "[size]"},
		{"{class: x}", "{class: ''}", claim("server", "standard", "2Gi", true), "[class]"},
		{"{class: standard}", "{class: ''}", claim("server", "standard", "2Gi", true), "[]"},
		{"{size: 9Gi}", "{size: 1Gi}", claim("pvc, kind: unmonitored", "standard", "9Gi", true), "[]"},
		{"{size: 9Gi}", "{size: 1Gi}", "{status: {type: server, operational: true, resources: {memory: 4Gi}}}", "[size]"},
	} {
		edit := SpecEdit{Kind: kind, Before: parse[values.Tree](t, c.before), After: parse[values.Tree](t, c.after)}
		if got, _ := retractable(edit, parse[[]cozyv1.Workload](t, "["+c.workloads+"]"), twoClasses); fmt.Sprint(got) != c.want {
			t.Errorf("%s to %s with %s: got %v, want %s", c.before, c.after, c.workloads, got, c.want)
		}
	}
}
