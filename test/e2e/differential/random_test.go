package differential

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

// TestRandomSequences plays seeded sequences of requests, valid and not, with the CRD as the oracle.
// A watch that runs throughout must tell the same story.
func TestRandomSequences(t *testing.T) {
	for seed := range uint64(4) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			compare(t, func(s *side) {
				events := s.watch("resourceVersion=" + s.get(200, "").GetResourceVersion())
				player := player{side: s, random: rand.New(rand.NewPCG(seed, 1)), seen: map[string][]answer{}}
				for range 120 {
					player.step()
				}
				s.create("name: end", "{}")
				for kind, object := events.next(); object.GetName() != "end"; kind, object = events.next() {
					s.note(kind, s.neutral(object.Object))
				}
			})
		})
	}
}

type player struct {
	*side
	random *rand.Rand
	// seen holds each form in which an object has been read, to write from stale ones too.
	seen map[string][]answer
}

func (p player) pick(choices ...string) string { return choices[p.random.IntN(len(choices))] }

func (p player) spec() string {
	return fmt.Sprintf("{%s, %s}",
		p.pick("replicas: 0", "replicas: 2", "replicas: 3", "replicas: -1", "limit: 2", "big: 9007199254740993"),
		p.pick("tier: gold", "note: null", "note: text", "zone: north", "zone: south", "tags: [x]", "tags: [z]", "env: {a: b}", "backup: {}",
			"users: [{name: ann}]", "users: [{name: bob, role: admin}]", "free: {a: {b: null}}"))
}

func (p player) step() {
	name, dryRun := p.pick("a", "b", "c"), p.pick("", "", "", "", "dryRun=All")
	path := "/" + name + "?" + dryRun
	switch p.random.IntN(11) {
	case 0, 1:
		p.do(anyCode, "POST", "?"+dryRun, p.manifest("name: "+name+p.pick("", ", finalizers: [example.com/hold]"), p.spec()))
	case 2:
		if a := p.get(anyCode, "/"+name); a.code == 200 {
			p.seen[name] = append(p.seen[name], a)
		}
	case 3:
		back, replicas := p.random.IntN(2), p.random.Int64N(3)
		if forms := p.seen[name]; len(forms) > 0 {
			p.do(anyCode, "PUT", path, forms[max(0, len(forms)-1-back)].with(replicas, "spec", "replicas"))
		}
	case 4:
		p.merge(anyCode, path, "{spec: "+p.spec()+"}")
	case 5, 6:
		p.merge(anyCode, path, "{metadata: {"+p.pick("labels: {team: db}", "labels: null", "annotations: {a: b}", "finalizers: null", "finalizers: [example.com/hold]")+"}}")
	case 7, 8:
		p.apply(anyCode, name, p.pick("one", "two", "two&force=true")+"&"+dryRun, p.spec())
	case 9:
		p.do(anyCode, "DELETE", path, "")
	case 10:
		p.get(200, p.pick("", "?labelSelector=team", "?limit=1", "?fieldSelector=spec.tier=gold"))
	}
}
