package mirror

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"testing"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A log must give back, for any revision that it has not dropped, exactly what it held then.
func TestHistoryMatchesCopies(t *testing.T) {
	for seed := range uint64(10) {
		random, log, now := rand.New(rand.NewPCG(seed, 0)), newKindLog(0), time.Unix(0, 0)
		copies := []map[string]uint64{{}}
		for revision := uint64(1); revision <= 3*minHistory; revision++ {
			meta := metav1.ObjectMeta{Namespace: fmt.Sprint("ns", random.IntN(2)), Name: fmt.Sprint(random.IntN(6))}
			record := &Record{Release: &helmv2.HelmRelease{ObjectMeta: meta}, Key: meta.Namespace + "/" + meta.Name, Revision: revision}
			now = now.Add(time.Second)
			event, held := &Event{Revision: revision, Before: log.get(meta.Namespace, meta.Name), After: record, seen: now}, maps.Clone(copies[revision-1])
			if held[record.Key] = revision; event.Before != nil && random.IntN(3) == 0 {
				event.After = nil
				delete(held, record.Key)
			}
			log.append(event)
			copies = append(copies, held)
		}
		if log.floor != 2*minHistory {
			t.Fatalf("seed %d: history starts after %d", seed, log.floor)
		}
		for revision := log.floor; revision < uint64(len(copies)); revision++ {
			got := map[string]uint64{}
			for _, namespace := range []string{"ns0", "ns1"} {
				for _, record := range log.records(Scope{Namespace: namespace}, revision) {
					got[record.Key] += record.Revision
				}
			}
			if !maps.Equal(got, copies[revision]) || len(log.records(Scope{}, revision)) != len(got) {
				t.Fatalf("seed %d, revision %d: got %v, want %v", seed, revision, got, copies[revision])
			}
		}
	}
}

func TestSlowSubscriberIsCutOffWithNoGap(t *testing.T) {
	m := &Mirror{kinds: map[string]*kindLog{}}
	s, err := m.Subscribe(Scope{Kind: "Cache"}, 0)
	if err != nil {
		t.Fatal(err)
	}
	for revision := range uint64(maxBacklog + 2) {
		m.log("Cache").append(&Event{Revision: revision + 1, After: &Record{Release: &helmv2.HelmRelease{ObjectMeta: metav1.ObjectMeta{Namespace: "ns"}}}})
	}
	if events, open := s.Take(); open || len(events) > 0 {
		t.Errorf("open is %v, with %d events", open, len(events))
	}
	if _, err := m.Subscribe(Scope{Kind: "Cache"}, 0); err == nil {
		t.Error("it can resume from history that is gone")
	}
}
