package mirror

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
)

func keys(n int) (keys []string) {
	for i := range n {
		keys = append(keys, fmt.Sprintf("ns/r%03d", i))
	}
	return keys
}

type answer struct {
	Snapshot
	err error
}

// ask starts a consistent list, and lets it run as far as it can without time passing.
func ask(t *testing.T, m *Mirror) chan answer {
	answers := make(chan answer, 1)
	go func() {
		snapshot, err := m.Current(t.Context(), caches)
		answers <- answer{snapshot, err}
	}()
	synctest.Wait()
	return answers
}

func wantTruth(t *testing.T, s *script, answers chan answer) {
	t.Helper()
	got, want := <-answers, s.snapshot("test", "", metav1.ListOptions{LabelSelector: "group,kind"})
	same := slices.EqualFunc(got.Records, want.Records, func(a, b *Record) bool { return a.Key == b.Key && a.Revision == b.Revision })
	if got.err != nil || !same || got.Revision > want.Revision {
		t.Errorf("the list has %d releases at %d, and error %v; the cluster has %d at %d", len(got.Records), got.Revision, got.err, len(want.Records), want.Revision)
	}
}

// eachProof runs a test for each way in which a list is shown to be current.
func eachProof(t *testing.T, test func(*testing.T, *Mirror, *script)) {
	for name, proof := range map[string]struct {
		releases int
		touchErr error
	}{"census": {3, nil}, "marker": {smallScope + 3, nil}, "marker refused": {smallScope + 3, errors.New("forbidden")}} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				m, s := mirrored(t, keys(proof.releases)...)
				s.do(func() { s.touchErr = proof.touchErr })
				test(t, m, s)
			})
		})
	}
}

func TestAListWaitsForWritesThatTheWatchHasYetToDeliver(t *testing.T) {
	eachProof(t, func(t *testing.T, m *Mirror, s *script) {
		for name, write := range map[string]func(){
			"a create":              func() { s.put("ns/new") },
			"an edit":               func() { s.put("ns/r000") },
			"a delete":              func() { s.remove("ns/r001") },
			"a delete and a create": func() { s.put("ns/other"); s.remove("ns/r002") },
		} {
			s.lag(true)
			write()
			answers := ask(t, m)
			if len(answers) > 0 {
				t.Fatalf("a list was answered before the watch had delivered %s", name)
			}
			s.lag(false)
			wantTruth(t, s, answers)
		}
	})
}

func TestWritesToOtherResourcesDelayNoList(t *testing.T) {
	eachProof(t, func(t *testing.T, m *Mirror, s *script) {
		s.writeElsewhere(5)
		answers := ask(t, m)
		if len(answers) == 0 {
			t.Fatal("the list waits")
		}
		wantTruth(t, s, answers)
	})
}

func TestListsShareOnlyAWriteThatBeganAfterThem(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m, s := mirrored(t, keys(smallScope+1)...)
		touched := make(chan struct{})
		s.do(func() { s.touched = touched })
		first := ask(t, m) // its write is in the mirror, and not yet acknowledged
		s.lag(true)
		s.put("ns/late")
		later := []chan answer{ask(t, m), ask(t, m), ask(t, m)}
		close(touched)
		<-first
		synctest.Wait()
		s.lag(false)
		for _, answers := range later {
			wantTruth(t, s, answers)
		}
		if s.count("touch") != 2 || s.count("census") != 0 {
			t.Errorf("four lists took %d writes and %d censuses", s.count("touch"), s.count("census"))
		}
	})
}

func TestWritesToTheMarkerAreBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m, s := mirrored(t, keys(mediumScope+1)...)
		for range 1000 {
			s.writeElsewhere(1)
			ask(t, m)
			time.Sleep(10 * time.Millisecond)
		}
		time.Sleep(time.Second)
		if got, most := s.count("touch"), 10*markerRate+markerBurst+1; got > most {
			t.Errorf("%d writes in ten seconds, want at most %d", got, most)
		}

		s.do(func() { s.touchErr, s.calls["touch"] = errDown, 0 })
		for range 5 {
			wantTruth(t, s, ask(t, m))
		}
		s.do(func() { s.touchErr = nil })
		time.Sleep(markerRest)
		wantTruth(t, s, ask(t, m))
		if got := s.count("touch"); got != 2 {
			t.Errorf("%d writes, want one that fails and one after the rest", got)
		}
	})
}

func TestOnlyLargeListsOnABusyClusterWaitForTheMarkersTurn(t *testing.T) {
	for _, c := range []struct {
		releases, writesBetween int
		wantWait                bool
	}{{smallScope, 1, false}, {smallScope + 1, 1, false}, {mediumScope, 1, false}, {mediumScope + 1, 1, true}, {mediumScope + 1, 0, false}} {
		synctest.Test(t, func(t *testing.T) {
			m, s := mirrored(t, keys(c.releases)...)
			start := time.Now()
			for range 3 * markerBurst {
				s.writeElsewhere(c.writesBetween)
				wantTruth(t, s, ask(t, m))
			}
			if waited := time.Since(start); (waited > 0) != c.wantWait {
				t.Errorf("%+v: lists, one after another, waited %v", c, waited)
			}

			// With the marker's burst spent, a list must still hold what the watch has yet to deliver.
			s.lag(true)
			s.put("ns/late")
			answers := ask(t, m)
			time.Sleep(time.Second)
			s.lag(false)
			wantTruth(t, s, answers)
		})
	}
}

func TestListsAreRightAfterARestore(t *testing.T) {
	for name, c := range map[string]struct {
		interruption error
		laterWrites  int
	}{
		"the watch breaks":                           {errDown, 0},
		"the watch breaks, and revisions come round": {errDown, 50},
		"the watch ends, and revisions come round":   {io.EOF, 50},
		"the watch hangs":                            {nil, 0},
	} {
		t.Run(name, func(t *testing.T) {
			eachProof(t, func(t *testing.T, m *Mirror, s *script) {
				backup := m.Revision()
				s.put("ns/lost", "ns/lost", "ns/lost", "ns/lost", "ns/lost")
				s.remove("ns/r000")
				wantTruth(t, s, ask(t, m))
				lost := m.Revision()
				watcher, _ := m.Subscribe(t.Context(), caches, lost)

				s.failWatches(c.interruption)
				s.restore(backup)
				s.put("ns/new")
				s.writeElsewhere(c.laterWrites)
				s.failWatches(nil)
				synctest.Wait()
				wantTruth(t, s, ask(t, m))
				if _, open := watcher.Next(); open {
					t.Error("a watcher is not told")
				}
				if _, err := m.Subscribe(t.Context(), caches, lost); !apierrors.IsResourceExpired(err) {
					t.Errorf("a watch from a revision that was lost gets %v", err)
				}
			})
		})
	}
}

func TestAMirrorThatSawNoRestoreRefusesALostRevision(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m, s := mirrored(t, "ns/a")
		s.writeElsewhere(5)
		for ahead, wantExpired := range map[uint64]bool{5: false, 6: true} {
			if _, err := m.Subscribe(t.Context(), caches, m.Revision()+ahead); apierrors.IsResourceExpired(err) != wantExpired {
				t.Errorf("a watch from %d revisions ahead gets %v", ahead, err)
			}
		}
	})
}

func TestAnInterruptionAloneEndsNoSubscription(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m, s := mirrored(t, "ns/a")
		watcher, _ := m.Subscribe(t.Context(), caches, m.Revision())
		time.Sleep(5 * minWatch)
		if s.count("watch") < 3 || s.count("census") > 0 {
			t.Errorf("%d watches that ran their time caused %d censuses", s.count("watch"), s.count("census"))
		}
		s.failWatches(errDown)
		s.put("ns/b")
		time.Sleep(3 * time.Second)
		s.failWatches(nil)
		wantTruth(t, s, ask(t, m))
		if e, open := watcher.Next(); !open || e == nil || e.After.Key != "ns/b" || s.count("list") != 1 {
			t.Errorf("the watcher gets %+v, open %v, after %d lists", e, open, s.count("list"))
		}
	})
}

func TestAWatchThatKeepsFailing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m, s := mirrored(t, "ns/a")
		s.failWatches(errDown)
		s.put("ns/b")
		time.Sleep(unreadyAfter / 2)
		if err := m.Ready(); err != nil {
			t.Errorf("a short failure makes it unready: %v", err)
		}
		if got := <-ask(t, m); !errors.Is(got.err, errInterrupted) {
			t.Errorf("a list gets %d releases and error %v", len(got.Records), got.err)
		}
		time.Sleep(10 * time.Minute)
		if err := m.Ready(); !errors.Is(err, errDown) {
			t.Errorf("readiness says %v", err)
		}
		if tries := s.count("watch"); tries > 200 {
			t.Errorf("%d tries in ten minutes", tries)
		}
		s.failWatches(nil)
		time.Sleep(2*maxRetry + settled)
		if err := m.Ready(); err != nil {
			t.Errorf("it stays unready: %v", err)
		}
		wantTruth(t, s, ask(t, m))
	})
}

func TestOneTenantsLargeHistoryCostsOnlyItself(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m, s := mirrored(t, "quiet/a", "noisy/a")
		from := m.Revision()
		subscribe := func(namespace string) (*Subscription, error) {
			return m.Subscribe(t.Context(), Scope{Kind: caches.Kind, Namespace: namespace}, from)
		}
		quiet, _ := subscribe("quiet")
		unread, _ := subscribe("noisy")
		reading, _ := subscribe("")
		s.put("quiet/b")
		for range 400 {
			s.write(watch.Modified, caches.Kind, "noisy/a", 200<<10)
			synctest.Wait()
			for e, _ := reading.Next(); e != nil; e, _ = reading.Next() {
			}
		}

		if held := len(m.kinds[caches.Kind].events) * (200 << 10); held > maxHistoryBytes+400<<10 {
			t.Errorf("history holds %d MiB", held>>20)
		}
		if e, open := unread.Next(); open || e != nil {
			t.Error("the watcher that did not read still holds events")
		}
		if _, open := reading.Next(); !open {
			t.Error("the watcher that read was cut off")
		}
		if e, _ := quiet.Next(); e == nil || e.After.Key != "quiet/b" {
			t.Errorf("the other tenant's watcher gets %+v", e)
		}
		for namespace, wantExpired := range map[string]bool{"quiet": false, "noisy": true, "": true} {
			if _, err := subscribe(namespace); apierrors.IsResourceExpired(err) != wantExpired {
				t.Errorf("resuming a watch of %q: %v", namespace, err)
			}
		}
	})
}

func TestHistoryKeepsNothingFarLargerThanItsRelease(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m, s := mirrored(t, "ns/a")
		record, large := m.Cached(Scope{Kind: caches.Kind, Namespace: "ns", Name: "a"}), strings.Repeat("x", 1<<20)
		record.Keep("small", "x", 1)
		record.Keep("large", large, len(large))
		if record.Derived("large") == nil {
			t.Error("it is not kept for the current revision")
		}
		s.put("ns/a")
		synctest.Wait()
		record.Keep("later", large, len(large))
		if record.Derived("small") == nil || record.Derived("large") != nil || record.Derived("later") != nil {
			t.Errorf("history keeps %d values", len(record.derived))
		}
	})
}
