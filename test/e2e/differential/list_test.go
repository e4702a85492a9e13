package differential

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const (
	asTable        = "application/json;as=Table;g=meta.k8s.io;v=v1"
	asMetadata     = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1"
	asMetadataList = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"
)

func (s *side) populate() {
	s.create("name: a, labels: {team: db, env: prod}", "{tier: gold, note: '2001-01-01T00:00:00Z'}")
	s.create("name: a-b, labels: {team: db}", "{tier: silver, note: no date}")
	s.create("name: ab, labels: {team: web}", "{tier: gold}")
	s.create("name: c", "{}")
	s.create("name: d, labels: {team: db}", "{}")
}

func TestSelectors(t *testing.T) {
	compare(t, func(s *side) {
		s.get(200, "")
		s.populate()
		for _, selector := range []string{"team=db", "team!=db", "team in (db,web),!env", "env", "apps.cozystack.io/application.kind"} {
			s.get(200, "?labelSelector="+url.QueryEscape(selector))
		}
		for _, selector := range []string{"metadata.name=c", "metadata.name!=c", "metadata.name=none", "spec.tier=gold", "spec.tier=", "metadata.namespace=other"} {
			s.get(200, "?fieldSelector="+url.QueryEscape(selector))
		}
		s.get(200, "/apis/$API/widgets?fieldSelector=metadata.namespace=$NS")
		s.get(200, "/apis/$API/widgets?fieldSelector=metadata.namespace=$NS,metadata.name=c")
		s.get(400, "?fieldSelector=spec.replicas=1")
		s.get(400, "?labelSelector=a%20b%20c")
	})
}

func TestPagesShowOneRevision(t *testing.T) {
	compare(t, func(s *side) {
		s.populate()
		for round, query := range []string{"?limit=2", "?limit=1&labelSelector=team=db", "?limit=5", "?limit=2&fieldSelector=spec.tier=gold"} {
			page := s.get(200, query)
			revision := page.GetResourceVersion()
			s.create(fmt.Sprint("name: z", round), "{}")
			s.merge(200, "/d", fmt.Sprintf("{spec: {replicas: %d}}", 10+round))
			for page.GetContinue() != "" {
				page = s.get(200, query+"&continue="+page.GetContinue())
				s.note(page.GetResourceVersion() == revision)
			}
		}
		token := s.get(200, "?limit=1").GetContinue()
		s.do(200, "DELETE", "/c", "")
		s.get(200, "?continue="+token)
		s.get(400, "?resourceVersion=5&continue="+token)
		s.get(400, "?continue=junk")
	})
}

func TestResourceVersionSemantics(t *testing.T) {
	compare(t, func(s *side) {
		s.create("name: a", "{}")
		s.create("name: b", "{}")
		old := s.get(200, "").GetResourceVersion()
		s.merge(200, "/a", "{spec: {replicas: 2}}")
		s.do(200, "DELETE", "/b", "")
		last := s.create("name: c", "{}").GetResourceVersion()
		s.get(200, "?resourceVersionMatch=Exact&resourceVersion="+old)
		s.get(200, "?limit=10&resourceVersion="+old)
		s.get(200, "?resourceVersionMatch=NotOlderThan&resourceVersion="+last)
		s.get(200, "?resourceVersion=0&limit=1")
		// A revision that belongs to another resource is a revision of the cluster all the same.
		foreign := s.send("POST", "/api/v1/namespaces/$NS/configmaps", `{"metadata":{"name":"a"}}`).GetResourceVersion()
		s.get(200, "?resourceVersionMatch=NotOlderThan&resourceVersion="+foreign)
		s.note(s.get(200, "?resourceVersionMatch=Exact&resourceVersion="+foreign).GetResourceVersion() == foreign)
		s.get(422, "?resourceVersionMatch=Exact")
		s.get(400, "?resourceVersion=junk")
		s.get(anyCode, "/a?resourceVersion=junk")
		s.get(504, "?resourceVersion=99999999999")
		s.get(504, "/a?resourceVersion=99999999999")
	})
}

func TestListsSeeEachWrite(t *testing.T) {
	// A namespace of more than 64 takes the mirror's other path.
	for _, size := range []int{0, 70} {
		t.Run(fmt.Sprint(size), func(t *testing.T) {
			compare(t, func(s *side) {
				for i := range size {
					s.send("POST", "", s.manifest(fmt.Sprint("name: filler", i), fmt.Sprintf("{note: %s}", strings.Repeat("x", 2000))))
				}
				for i := range 5 {
					name := fmt.Sprint("w", i)
					s.create("name: "+name+", labels: {mine: x}", "{}")
					s.get(200, "?labelSelector=mine")
					s.merge(200, "/"+name, "{spec: {replicas: 2}}")
					s.get(200, "?labelSelector=mine")
					s.do(200, "DELETE", "/"+name, "")
					s.get(200, "?labelSelector=mine")
				}
				response := s.open("GET", "", "")
				defer response.Body.Close()
				items, _, _ := unstructured.NestedSlice(s.send("GET", "", "").Object, "items")
				s.note(response.Uncompressed, response.Header.Get("Content-Type"), len(items))
			})
		})
	}
}

func TestTableAndMetadataForms(t *testing.T) {
	compare(t, func(s *side) {
		s.get(200, "", "Accept", asTable)
		s.populate()
		for _, query := range []string{"", "?includeObject=None", "?includeObject=Object", "?limit=2", "/a", "?pretty=true"} {
			s.get(200, query, "Accept", asTable)
		}
		s.get(400, "?includeObject=Junk", "Accept", asTable)
		s.get(200, "", "Accept", "application/json;as=Table;g=meta.k8s.io;v=v1beta1")
		s.get(200, "", "Accept", "application/json;as=Nothing;g=meta.k8s.io;v=v1,"+asTable)
		s.get(200, "", "Accept", "application/vnd.kubernetes.protobuf,application/json")
		s.get(200, "", "Accept", "application/yaml")
		s.get(200, "?pretty=true")
		s.get(200, "/a", "Accept", asMetadata)
		s.get(200, "?limit=3", "Accept", asMetadataList)
		s.get(406, "", "Accept", asMetadata)
	})
}
