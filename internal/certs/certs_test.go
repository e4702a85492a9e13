package certs

import (
	"bytes"
	"reflect"
	"testing"
	"time"
)

const (
	day  = 24 * time.Hour
	host = "chandler-server.ns.svc"
)

var start = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func renew(t *testing.T, state State, now time.Time) State {
	t.Helper()
	next, err := Renew(state, "ns", now)
	if err != nil {
		t.Fatal(err)
	}
	if !verifies(next.Serving.parse().Leaf, next.Bundle, host, now) {
		t.Fatalf("at %v the certificate does not verify", now)
	}
	return next
}

// The server and the aggregator learn of a change at different times, so each state must work with the last.
func TestTwentyYearsWithNoGap(t *testing.T) {
	state := renew(t, State{}, start)
	certificates, authorities := 0, 0
	for now := start; now.Before(start.AddDate(20, 0, 0)); now = now.Add(20 * day) {
		next := renew(t, state, now)
		if !verifies(next.Serving.parse().Leaf, state.Bundle, host, now) || !verifies(state.Serving.parse().Leaf, next.Bundle, host, now) {
			t.Fatalf("at %v the old and the new state do not work together", now)
		}
		if !bytes.Equal(next.Serving.Cert, state.Serving.Cert) {
			certificates++
		}
		if !bytes.Equal(next.Authority.Cert, state.Authority.Cert) {
			authorities++
		}
		state = next
	}
	if certificates < 100 || certificates > 130 || authorities != 2 || bytes.Count(state.Bundle, []byte("BEGIN")) > 2 {
		t.Errorf("%d certificates, %d new authorities, and at last the bundle:\n%s", certificates, authorities, state.Bundle)
	}
}

func TestDamageIsMended(t *testing.T) {
	good := renew(t, State{}, start)
	if again := renew(t, good, start.Add(day)); !reflect.DeepEqual(good, again) {
		t.Error("a good state was changed")
	}
	other, _ := Renew(State{Authority: good.Authority}, "elsewhere", start)
	for name, damage := range map[string]func(*State){
		"no certificate": func(s *State) { s.Serving = Pair{} },
		"wrong key":      func(s *State) { s.Serving.Key = other.Serving.Key },
		"wrong name":     func(s *State) { s.Serving = other.Serving },
		"junk bundle":    func(s *State) { s.Bundle = []byte("junk") },
	} {
		state := good
		damage(&state)
		if mended := renew(t, state, start); !bytes.Equal(mended.Bundle, good.Bundle) {
			t.Errorf("%s: the bundle changed", name)
		}
	}
}

func TestLostAuthorityIsTrustedBeforeItSigns(t *testing.T) {
	state := renew(t, State{}, start)
	old := state.Serving
	state.Authority = Pair{}
	if state = renew(t, state, start.Add(day)); !reflect.DeepEqual(state.Serving, old) {
		t.Error("the certificate was replaced at once")
	}
	if state = renew(t, state, start.Add(day+TrustDelay)); state.Serving.parse().Leaf.CheckSignatureFrom(state.Authority.parse().Leaf) != nil {
		t.Error("the new authority never signed")
	}
}
