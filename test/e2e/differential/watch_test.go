package differential

import (
	"fmt"
	"maps"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/metadata/metadatainformer"
	"k8s.io/client-go/tools/cache"

	"github.com/chandler-io/chandler/test/internal/testenv"
)

func TestWatchResumes(t *testing.T) {
	compare(t, func(s *side) {
		s.create("name: a", "{}")
		listed := s.get(200, "").GetResourceVersion()
		fromNow := s.watch("")
		fromNow.expect("ADDED")
		s.do(200, "DELETE", "/a", "")
		created := s.create("name: b", "{}")
		s.merge(200, "/b", "{spec: {replicas: 2}}")
		fromNow.expect("DELETED", "ADDED", "MODIFIED")
		s.watch("resourceVersion="+listed).expect("DELETED", "ADDED", "MODIFIED")
		s.watch("resourceVersion=" + created.GetResourceVersion()).expect("MODIFIED")
		s.watch("resourceVersion="+listed, "Accept", asTable).expect("DELETED", "ADDED", "MODIFIED")
		s.watch("resourceVersion="+listed, "Accept", asMetadata).expect("DELETED", "ADDED", "MODIFIED")
		s.watch("resourceVersion=0").expect("ADDED")
	})
}

func TestWatchFollowsSelectors(t *testing.T) {
	compare(t, func(s *side) {
		from := "resourceVersion=" + s.create("name: other", "{}").GetResourceVersion()
		byLabel, byField, byName := s.watch(from+"&labelSelector=team=db"), s.watch(from+"&fieldSelector=spec.tier=gold"), s.watch(from+"&fieldSelector=metadata.name=a")
		s.merge(200, "/other", "{spec: {replicas: 2}}")
		s.create("name: a", "{tier: gold}")
		s.merge(200, "/a", "{metadata: {labels: {team: db}}}")
		s.merge(200, "/a", "{spec: {tier: silver}}")
		s.merge(200, "/a", "{metadata: {labels: {team: web}}}")
		byLabel.expect("ADDED", "MODIFIED", "DELETED")
		byField.expect("ADDED", "MODIFIED", "DELETED")
		byName.expect("ADDED", "MODIFIED", "MODIFIED", "MODIFIED")
	})
}

func TestBookmarkComesBeforeTimeout(t *testing.T) {
	compare(t, func(s *side) {
		from := s.create("name: a", "{}").GetResourceVersion()
		mark := s.watch("allowWatchBookmarks=true&timeoutSeconds=5&resourceVersion=" + from).expect("BOOKMARK")
		s.create("name: b", "{}")
		s.watch("resourceVersion=" + mark.GetResourceVersion()).expect("ADDED")
	})
}

func TestWatchFromLostHistory(t *testing.T) {
	compare(t, func(s *side) {
		s.create("name: a", "{}")
		kind, status := s.watch("resourceVersion=1").next()
		if status.Object["code"] != int64(410) {
			s.Errorf("got %v, want 410", status.Object)
		}
		s.note(kind, status.Object["reason"])
	})
}

func TestStreamingList(t *testing.T) {
	compare(t, func(s *side) {
		const streaming = "allowWatchBookmarks=true&resourceVersionMatch=NotOlderThan&sendInitialEvents="
		s.watch(streaming + "true").expect("BOOKMARK")
		s.create("name: a", "{}")
		last := s.create("name: b", "{}")
		all := s.watch(streaming + "true")
		all.expect("ADDED", "ADDED", "BOOKMARK")
		s.watch(streaming+"true&resourceVersion="+last.GetResourceVersion()).expect("ADDED", "ADDED", "BOOKMARK")
		none := s.watch(streaming + "false&resourceVersion=" + last.GetResourceVersion())
		s.do(200, "DELETE", "/a", "")
		all.expectAfterBookmarks("DELETED")
		none.expectAfterBookmarks("DELETED")
		s.get(422, "?watch=1&sendInitialEvents=true")
	})
}

func TestInformers(t *testing.T) {
	compare(t, func(s *side) {
		resource := schema.GroupVersionResource{Group: s.group, Version: "v1alpha1", Resource: "widgets"}
		s.create("name: a", "{}")
		informers := []cache.SharedIndexInformer{
			dynamicinformer.NewFilteredDynamicInformer(dynamic.NewForConfigOrDie(env.Config), resource, s.namespace, 0, nil, nil).Informer(),
			metadatainformer.NewFilteredMetadataInformer(metadata.NewForConfigOrDie(env.Config), resource, s.namespace, 0, nil, nil).Informer(),
		}
		for _, informer := range informers {
			go informer.RunWithContext(s.Context())
			cache.WaitForCacheSync(s.Context().Done(), informer.HasSynced)
			s.note(informer.GetStore().ListKeys())
		}
		s.create("name: b", "{}")
		s.do(200, "DELETE", "/a", "")
		want := map[string]string{"b": s.merge(200, "/b", "{spec: {replicas: 2}}").GetResourceVersion()}
		for _, informer := range informers {
			testenv.Eventually(s, func() error {
				have := map[string]string{}
				for _, item := range informer.GetStore().List() {
					have[item.(metav1.Object).GetName()] = item.(metav1.Object).GetResourceVersion()
				}
				if !maps.Equal(have, want) {
					return fmt.Errorf("the informer has %v, want %v", have, want)
				}
				return nil
			})
		}
	})
}
