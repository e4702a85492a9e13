package differential

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chandler-io/chandler/test/internal/testenv"
)

const configMaps = "/api/v1/namespaces/$NS/configmaps"

func ownedBy(owner answer) string {
	return fmt.Sprintf(`"ownerReferences": [{"apiVersion": %q, "kind": %q, "name": %q, "uid": %q, "blockOwnerDeletion": true}]`,
		owner.GetAPIVersion(), owner.GetKind(), owner.GetName(), owner.GetUID())
}

func (s *side) configMap(metadata string) answer {
	s.Helper()
	return s.await(201, "POST", configMaps, `{"metadata": {`+metadata+`}}`)
}

// awaitCollector returns once the garbage collector watches the kind, which it learns of every 30 s.
func (s *side) awaitCollector() {
	owner := s.configMap(`"name": "canary"`)
	s.send("POST", "", s.manifest("name: canary, "+ownedBy(owner), "{}"))
	s.send("DELETE", configMaps+"/canary", "")
	s.await(404, "GET", "/canary", "")
}

// awaitObject waits until an object meets a condition, and records it.
func (s *side) awaitObject(path string, done func(answer) bool) {
	s.Helper()
	testenv.Eventually(s, func() error {
		if a := s.send("GET", path, ""); a.code != 200 || !done(a) {
			return fmt.Errorf("%s is %v", path, a.Object)
		}
		return nil
	})
	a := s.send("GET", path, "")
	s.note(a.GetFinalizers(), a.GetOwnerReferences(), a.GetDeletionTimestamp() != nil)
}

func deleting(a answer) bool { return a.GetDeletionTimestamp() != nil }

func TestGarbageCollection(t *testing.T) {
	type object struct {
		path   string
		create func(s *side, metadata string) answer
	}
	widget := object{"", func(s *side, metadata string) answer { return s.await(201, "POST", "", s.manifest(metadata, "{}")) }}
	configMap := object{configMaps, (*side).configMap}
	for name, pair := range map[string]struct{ owner, dependent object }{
		"as owner": {widget, configMap}, "as dependent": {configMap, widget}, "as both": {widget, widget},
	} {
		t.Run(name, func(t *testing.T) {
			compare(t, func(s *side) {
				s.awaitCollector()
				for _, policy := range []string{"Background", "Foreground", "Orphan"} {
					ownerName, dependentName := "owner-"+strings.ToLower(policy), "dependent-"+strings.ToLower(policy)
					ownerPath, dependentPath := pair.owner.path+"/"+ownerName, pair.dependent.path+"/"+dependentName
					owner := pair.owner.create(s, fmt.Sprintf(`"name": %q`, ownerName))
					pair.dependent.create(s, fmt.Sprintf(`"name": %q, "finalizers": ["example.com/hold"], %s`, dependentName, ownedBy(owner)))
					s.awaitCollector() // it must know the dependent before the owner goes
					s.do(200, "DELETE", ownerPath+"?propagationPolicy="+policy, "")
					if policy == "Orphan" {
						s.await(404, "GET", ownerPath, "")
						s.awaitObject(dependentPath, func(a answer) bool { return len(a.GetOwnerReferences()) == 0 && !deleting(a) })
						continue
					}
					s.awaitObject(dependentPath, deleting)
					if policy == "Foreground" {
						s.awaitObject(ownerPath, deleting)
					}
					s.send("PATCH", dependentPath, `{"metadata":{"finalizers":null}}`, "Content-Type", "application/merge-patch+json")
					s.await(404, "GET", dependentPath, "")
					s.await(404, "GET", ownerPath, "")
				}
			})
		})
	}
}

func TestNamespaceDeletion(t *testing.T) {
	compare(t, func(s *side) {
		s.create("name: free", "{}")
		s.create("name: held, finalizers: [example.com/hold]", "{}")
		s.send("DELETE", "/api/v1/namespaces/$NS", "")
		s.await(404, "GET", "/free", "")
		s.awaitObject("/held", deleting)
		s.do(403, "POST", "", s.manifest("name: late", "{}"))
		s.note(s.send("GET", "/api/v1/namespaces/$NS", "").text("status", "phase"))
		s.send("PATCH", "/held", `{"metadata":{"finalizers":null}}`, "Content-Type", "application/merge-patch+json")
		s.await(404, "GET", "/api/v1/namespaces/$NS", "")
	})
}

func TestCountQuota(t *testing.T) {
	compare(t, func(s *side) {
		used := func(count string) {
			s.awaitObject("/api/v1/namespaces/$NS/resourcequotas/q", func(a answer) bool {
				return a.text("status", "used", "count/widgets."+s.group) == count
			})
		}
		env.Apply(s, s.namespace, s.fill(`{apiVersion: v1, kind: ResourceQuota, metadata: {name: q}, spec: {hard: {count/widgets.$GROUP: "1"}}}`))
		used("0")
		s.await(201, "POST", "?dryRun=All", s.manifest("name: a", "{}"))
		s.create("name: a", "{}")
		used("1")
		s.note(s.await(403, "POST", "?dryRun=All", s.manifest("name: b", "{}")).Object)
		s.do(403, "POST", "", s.manifest("name: b", "{}"))
		s.do(200, "DELETE", "/a", "")
		used("0")
		s.await(201, "POST", "", s.manifest("name: b", "{}"))
	})
}
