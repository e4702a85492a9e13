package differential

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func TestCreateAndGet(t *testing.T) {
	compare(t, func(s *side) {
		s.get(404, "/a")
		created := s.create(`name: a, labels: {`+strings.Repeat("k", 63)+`: v, example.com/team: db}, annotations: {note: "<b>\u00e9</b>"}`, "{replicas: 2}")
		s.get(200, "/a")
		s.get(200, "/a?resourceVersion="+created.GetResourceVersion())
		s.get(200, "/a", "Accept", "application/yaml")
		s.get(200, "/a/status")
		s.get(404, "/a/other")
		s.get(406, "/a", "Accept", "application/vnd.kubernetes.protobuf")
		s.do(409, "POST", "", s.manifest("name: a", "{}"))
		s.do(anyCode, "POST", "", s.manifest(`name: b, resourceVersion: "5"`, "{}"))
		s.do(400, "POST", "", s.manifest("name: b, namespace: elsewhere", "{}"))
		s.do(400, "POST", "", "{")
		s.do(422, "POST", "", s.manifest("", "{}"))
		s.do(422, "POST", "", s.manifest("name: 1st", "{}"))
		s.do(422, "POST", "", s.manifest("name: "+strings.Repeat("n", 47), "{}"))
		s.create("name: "+strings.Repeat("n", 46), "{}")
		s.do(404, "POST", "/apis/$API/namespaces/missing/widgets", s.manifest("name: a", "{}"))
		s.do(201, "POST", "", `{"apiVersion":"$API","kind":"Widget","metadata":{"name":"bare"},"status":{"version":"forged"}}`)
		s.get(200, "/"+s.create("generateName: generated-", "{}").GetName())
	})
}

func TestLargeMetadata(t *testing.T) {
	compare(t, func(s *side) {
		s.create(fmt.Sprintf(`name: a, annotations: {a: '%s'}`, strings.Repeat(`"quoted" `, 28000)), "{}")
		s.merge(200, "/a", "{metadata: {labels: {a: b}}}")
		s.do(422, "POST", "", s.manifest(fmt.Sprintf(`name: b, annotations: {a: %s}`, strings.Repeat("x", 270000)), "{}"))
	})
}

func TestUpdate(t *testing.T) {
	compare(t, func(s *side) {
		first := s.create("name: a", "{}")
		s.do(200, "PUT", "/a", first.with(int64(1), "spec", "replicas")) // no change, no new resourceVersion
		second := s.do(200, "PUT", "/a", first.with(int64(2), "spec", "replicas"))
		s.do(409, "PUT", "/a", first.with(int64(3), "spec", "replicas"))
		s.do(409, "PUT", "/a", first.with(int64(1), "spec", "replicas"))
		s.do(422, "PUT", "/a", s.manifest("name: a", "{}"))
		s.do(409, "PUT", "/a", second.with("00000000-0000-0000-0000-000000000000", "metadata", "uid"))
		s.do(400, "PUT", "/b", second.with(int64(2), "spec", "replicas"))
		s.do(404, "PUT", "/b", s.manifest(`name: b, resourceVersion: "5"`, "{}"))
		third := s.do(200, "PUT", "/a", second.with("v", "metadata", "labels", "k"))
		s.do(200, "PUT", "/a", third.with(int64(99), "metadata", "generation"))
		s.do(200, "PUT", "/a", third.with("forged", "status", "version"))
		s.merge(200, "/a", "{metadata: {annotations: {a: b}}}")
		s.merge(200, "/a", "{appVersion: 1.0.0}") // the same chart as before, and still a new generation
		s.merge(200, "/a", "{appVersion: null}")
		s.merge(200, "/a", "{spec: null}")
		s.merge(200, "/a", "{spec: {}}")
		s.get(200, "/a")
	})
}

func TestPatchTypes(t *testing.T) {
	compare(t, func(s *side) {
		old := s.create("name: a", `{env: {a: "1", b: "2"}, tags: [x]}`)
		jsonPatch := func(code int, patch string) {
			s.do(code, "PATCH", "/a", patch, "Content-Type", "application/json-patch+json")
		}
		s.merge(200, "/a", `{spec: {env: {a: null, c: "3"}}}`)
		s.merge(200, "/a", "{}")
		s.merge(404, "/b", "{spec: {}}")
		s.merge(409, "/a", fmt.Sprintf(`{metadata: {resourceVersion: %q}, spec: {replicas: 5}}`, old.GetResourceVersion()))
		s.merge(422, "/a", "{spec: {replicas: -1}}")
		jsonPatch(200, `[{"op":"add","path":"/spec/tags/-","value":"z"}]`)
		jsonPatch(200, `[{"op":"test","path":"/spec/tags/1","value":"z"},{"op":"remove","path":"/spec/env"}]`)
		jsonPatch(422, `[{"op":"test","path":"/spec/replicas","value":7}]`)
		jsonPatch(400, `{}`)
		s.do(415, "PATCH", "/a", "{}", "Content-Type", "application/strategic-merge-patch+json")
		s.get(200, "/a")
	})
}

func TestServerSideApply(t *testing.T) {
	compare(t, func(s *side) {
		s.apply(201, "a", "one", "{replicas: 2, users: [{name: ann}], tags: [x]}")
		s.apply(200, "a", "one", "{replicas: 2, users: [{name: ann}], tags: [x]}")
		s.apply(200, "a", "two", "{replicas: 2, users: [{name: bob, role: admin}], tags: [z]}")
		s.apply(409, "a", "two", "{replicas: 3}")
		s.apply(200, "a", "two&force=true", "{replicas: 3, users: [{name: bob}]}")
		s.apply(200, "a", "one", "{}")
		s.apply(422, "a", "", "{}")
		s.apply(anyCode, "a", "one", "{unknown: 1}")
		s.get(200, "/a")
		s.merge(200, "/a", "{metadata: {managedFields: [{}]}}")
	})
}

func TestValidationPruningAndDefaults(t *testing.T) {
	compare(t, func(s *side) {
		for _, spec := range []string{
			"{replicas: many}", "{replicas: -1}", "{tier: tin}", "{replicas: 3, limit: 2}", "{tags: [x, x]}", "{users: [{role: admin}]}", "{port: true}", "[]",
		} {
			s.do(422, "POST", "", s.manifest("name: bad", spec))
		}
		s.create("name: a", "{zone: north, backup: {}, unknown: 1, free: {any: [1, {thing: null}]}, port: http}")
		s.merge(422, "/a", "{spec: {zone: south}}")
		s.do(400, "POST", "?fieldValidation=Strict", s.manifest("name: b", "{unknown: 1}"))
		s.do(201, "POST", "?fieldValidation=Ignore", s.manifest("name: b", "{unknown: 1}"))
		s.get(200, "")
	})
}

func TestExactNumbersAndNulls(t *testing.T) {
	compare(t, func(s *side) {
		s.create("name: a", "{big: 9007199254740993, ratio: 0.1, note: null, tier: null, free: {min: -9223372036854775808, none: null}}")
		s.merge(200, "/a", "{metadata: {labels: {k: v}}}")
		s.merge(200, "/a", "{spec: {big: 9223372036854775807}}")
		s.do(200, "PUT", "/b", s.create("name: b", "{note: text}").with(nil, "spec", "note"))
		if big, _, _ := unstructured.NestedInt64(s.get(200, "/a").Object, "spec", "big"); big != 1<<63-1 {
			s.Errorf("big is %d", big)
		}
		s.get(200, "")
	})
}

func TestDryRun(t *testing.T) {
	compare(t, func(s *side) {
		a := s.create("name: a", "{}")
		events := s.watch("resourceVersion=" + a.GetResourceVersion())
		s.do(201, "POST", "?dryRun=All", s.manifest("name: b", "{}"))
		s.do(409, "POST", "?dryRun=All", s.manifest("name: a", "{}"))
		s.do(422, "POST", "?dryRun=All", s.manifest("name: b", "{replicas: -1}"))
		s.do(200, "PUT", "/a?dryRun=All", a.with(int64(4), "spec", "replicas"))
		s.merge(200, "/a?dryRun=All", "{spec: {replicas: 5}, metadata: {finalizers: [example.com/hold]}}")
		s.merge(200, "/a/scale?dryRun=All", "{spec: {replicas: 5}}")
		s.apply(201, "b", "one&dryRun=All", "{}")
		s.do(200, "DELETE", "/a?dryRun=All", "")
		s.do(200, "DELETE", "/a", `{"dryRun":["All"],"propagationPolicy":"Foreground"}`)
		s.do(200, "DELETE", "?dryRun=All", "")
		s.get(200, "")
		s.create("name: last", "{}")
		events.expect("ADDED")
	})
}

func TestDelete(t *testing.T) {
	compare(t, func(s *side) {
		old := s.create("name: a", "{}")
		current := s.merge(200, "/a", "{spec: {replicas: 2}}")
		s.do(409, "DELETE", "/a", `{"preconditions":{"uid":"00000000-0000-0000-0000-000000000000"}}`)
		s.do(409, "DELETE", "/a", fmt.Sprintf(`{"preconditions":{"resourceVersion":%q}}`, old.GetResourceVersion()))
		s.do(200, "DELETE", "/a", fmt.Sprintf(`{"preconditions":{"uid":%q,"resourceVersion":%q}}`, current.GetUID(), current.GetResourceVersion()))
		s.get(404, "/a")
		s.do(404, "DELETE", "/a", "")
		s.create("name: a", "{}") // under a new UID
	})
}

func TestDeleteCollection(t *testing.T) {
	compare(t, func(s *side) {
		s.create(`name: a, labels: {go: "1"}`, "{}")
		s.create(`name: b, labels: {go: "1"}, finalizers: [example.com/hold]`, "{}")
		s.create("name: c", "{tier: gold}")
		s.create("name: d", "{}")
		s.do(200, "DELETE", "?labelSelector=go", "")
		s.do(200, "DELETE", "?fieldSelector=spec.tier=gold", "")
		s.get(200, "")
	})
}

func TestFinalizers(t *testing.T) {
	compare(t, func(s *side) {
		a := s.create("name: a, finalizers: [example.com/one, example.com/two]", "{}")
		events := s.watch("resourceVersion=" + a.GetResourceVersion())
		s.do(200, "DELETE", "/a", "")
		s.do(200, "DELETE", "/a", "")
		s.do(409, "POST", "", s.manifest("name: a", "{}"))
		s.merge(422, "/a", "{metadata: {finalizers: [example.com/one, example.com/two, example.com/new]}}")
		s.merge(200, "/a", "{spec: {replicas: 2}}")
		s.merge(200, "/a", "{metadata: {finalizers: [example.com/two]}}")
		s.merge(200, "/a", "{metadata: {finalizers: null}}")
		s.get(404, "/a")
		events.expect("MODIFIED", "MODIFIED", "MODIFIED", "DELETED")
	})
}

func TestScale(t *testing.T) {
	compare(t, func(s *side) {
		s.apply(201, "a", "one", "{replicas: 2}")
		scale := s.get(200, "/a/scale")
		s.do(200, "PUT", "/a/scale", scale.with(int64(3), "spec", "replicas"))
		s.do(409, "PUT", "/a/scale", scale.with(int64(4), "spec", "replicas"))
		s.merge(200, "/a/scale", "{spec: {replicas: 5}}")
		s.apply(409, "a", "one", "{replicas: 2}")
		s.get(404, "/b/scale")
		s.get(200, "/a")
	})
}

// race sends n patches of one object at once, each with a key of its own, and checks that all are there.
func (s *side) race(n int, contentType string) {
	var writers sync.WaitGroup
	codes := make([]int, n)
	for i := range n {
		writers.Go(func() {
			body := s.manifest("name: a", fmt.Sprintf("{env: {k%d: v}}", i))
			codes[i] = s.send("PATCH", fmt.Sprint("/a?fieldManager=m", i%5), body, "Content-Type", contentType).code
		})
	}
	writers.Wait()
	final := s.send("GET", "/a", "")
	written, _, _ := unstructured.NestedStringMap(final.Object, "spec", "env")
	if slices.Sort(codes); len(written) != n {
		s.Errorf("%d of %d writes are there; statuses %v", len(written), n, codes)
	}
	s.note(codes, written, final.GetGeneration())
}

func TestConcurrentWritersLoseNothing(t *testing.T) {
	// Alone, because the CRD's writers retry against each other until they near their time limit.
	compareAlone(t, func(s *side) {
		s.race(5, "application/apply-patch+yaml") // these race to create it
		s.race(50, "application/merge-patch+json")
	})
}
