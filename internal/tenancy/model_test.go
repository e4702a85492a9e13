package tenancy

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
)

// world is a cluster in which nothing refuses a write of a tenant, as when each of them wins a race. Its controller
// follows the same steps as the real one, and may stop between any two writes.
type world struct {
	t      *testing.T
	random *rand.Rand
	root   *Tenant
	// limits holds each namespace's ShareQuota.
	limits map[*Tenant]Quota
	made   int
}

const modelQuota = 12

func cpus(n int) Quota { return Quota{CPU: Count(n)} }

func amount(q Quota) int {
	cpu := q[CPU]
	return int(cpu.Value())
}

func (w *world) members() []*Tenant { return slices.Collect(w.root.All())[1:] }

func (w *world) step() {
	members := w.members()
	t := members[w.random.IntN(len(members))]
	isTop := t.Parent == w.root
	switch action := w.random.IntN(10); {
	case action < 2 && !t.Leaving && len(members) < 12:
		w.made++
		child := add(t, fmt.Sprint("t", w.made), fmt.Sprintf("{quota: {cpu: %d}}", w.random.IntN(8)))
		child.Spec.SubTenants = &SubTenants{Max: 100}
	case action == 2 && !isTop && !t.Leaving:
		t.Spec.Quota = cpus(w.random.IntN(10))
	case action == 3 && !isTop && w.random.IntN(3) == 0:
		for each := range t.All() {
			each.Leaving = true
		}
	case action == 4 && t.Leaving && len(t.Children) == 0:
		t.Parent.Children = slices.DeleteFunc(t.Parent.Children, func(other *Tenant) bool { return other == t })
		delete(w.limits, t)
	case action == 5 && !t.Leaving && t.Held != nil:
		t.Used = cpus(max(amount(t.Used), amount(w.limits[t]))) // pods take all that they may
	case action == 6:
		t.Used = cpus(w.random.IntN(amount(t.Used) + 1))
	default:
		w.control(w.random.IntN(12))
	}
}

// control makes at most some writes of one pass, and reports whether there was none to make.
func (w *world) control(writes int) (done bool) {
	// Kubernetes no longer counts what a deleted namespace uses.
	hidden := map[*Tenant]Quota{}
	for _, t := range w.members() {
		if t.Leaving {
			hidden[t], t.Used = t.Used, Quota{}
		}
	}
	shares := Allot(w.root)
	for t, used := range hidden {
		t.Used = used
	}
	var lowerings, records, raises []func()
	for _, t := range w.members() {
		share, has := shares[t]
		if !has {
			continue
		}
		switch current, wanted := amount(w.limits[t]), amount(share.Own); {
		case wanted < current:
			lowerings = append(lowerings, func() { w.limits[t] = share.Own })
		case wanted > current:
			raises = append(raises, func() { w.limits[t] = share.Own })
		}
		if (t.Held == nil) != (share.Held == nil) || !t.Held.Equal(share.Held) {
			records = append(records, func() { t.Held = maps.Clone(share.Held) })
		}
	}
	w.random.Shuffle(len(records), func(i, j int) { records[i], records[j] = records[j], records[i] })
	due := lowerings
	if len(due) == 0 {
		due = append(records, raises...)
	}
	for _, write := range due[:min(writes, len(due))] {
		write()
		w.checkBound()
	}
	return len(due) == 0
}

// holding is the most that a tenant and all below it can hold, whatever their pods do.
func (w *world) holding(t *Tenant) (sum int) {
	for each := range t.All() {
		if each.Leaving {
			sum += amount(each.Used)
		} else {
			sum += max(amount(each.Used), amount(w.limits[each]))
		}
	}
	return sum
}

func (w *world) checkBound() {
	if held := w.holding(w.root); held > modelQuota {
		w.t.Fatalf("the tree can hold %d CPUs under a quota of %d", held, modelQuota)
	}
}

func TestATreeNeverHoldsMoreThanItsReseller(t *testing.T) {
	t.Parallel()
	fullest := 0
	for seed := range uint64(100) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			w := &world{t: t, random: rand.New(rand.NewPCG(seed, 0)), root: NewTree(nil, nil), limits: map[*Tenant]Quota{}}
			add(w.root, "top", fmt.Sprintf("{quota: {cpu: %d}, subTenants: {max: 100}}", modelQuota))
			for range 200 {
				w.step()
				w.checkBound()
				fullest = max(fullest, amount(w.root.UsedInAll()))
			}
			for passes := 0; !w.control(100); passes++ {
				if passes > 20 {
					t.Fatal("the shares do not come to rest")
				}
			}
			shares := Allot(w.root)
			for each, share := range shares {
				// At rest, a reseller further down is within its own quota too, unless pods hold it above.
				if most := max(amount(each.Spec.Quota), amount(each.irreducible())); w.holding(each) > most {
					t.Errorf("%s can hold %d CPUs, and may hold %d", each.Name(), w.holding(each), most)
				}
				if amount(share.Held) < amount(each.Spec.Quota) && !share.Problem.Found() {
					t.Errorf("%s has less than its quota, and does not say so", each.Name())
				}
			}
		})
	}
	if fullest != modelQuota {
		t.Errorf("pods never held more than %d CPUs, so the bound of %d was not tried", fullest, modelQuota)
	}
}
