package reserves

import (
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/chandler-io/chandler/internal/definition/speccel"
	"github.com/chandler-io/chandler/internal/values"
)

// Reservation is what one type of an application's workloads will hold.
type Reservation struct {
	Type string
	// Kind is empty if it is the application's own.
	Kind string
	// Count is how many there are. If it is zero, so is all that describes each one.
	Count int64
	// HasPod is true if each one is a pod: its definition gives cpu or memory.
	HasPod bool
	// CPU, Memory and Storage are those of each one. Zero storage means no volume.
	CPU, Memory, Storage resource.Quantity
	// StorageClass is empty for the cluster's default.
	StorageClass string
	// StorageClassField is the field of spec that holds the class, or nil if it is worked out in some other way.
	StorageClassField values.Path
	// LoadBalancers does not depend on Count.
	LoadBalancers int64
}

// Evaluate returns a reservation for each item of reserves. It fills the schema's defaults into a copy of spec,
// which is in the storage version and may be nil. An error names the expression that failed, or that gave a
// negative or absurd value.
func (p *Program) Evaluate(spec values.Tree) ([]Reservation, error) {
	if p.broken != nil {
		return nil, p.broken
	}
	run := &evaluation{self: p.env.Self(spec)}
	reservations := make([]Reservation, len(p.entries))
	for i, e := range p.entries {
		reservations[i] = run.reservation(e)
	}
	if run.err != nil {
		return nil, run.err
	}
	return reservations, nil
}

// evaluation runs expressions on one spec. After the first failure it runs no more.
type evaluation struct {
	self speccel.Self
	err  error
}

func (run *evaluation) reservation(e entry) Reservation {
	r := Reservation{Type: e.workloadType, Kind: e.workloadKind, Count: 1, LoadBalancers: evaluate(run, e.loadBalancers, toCount)}
	if e.count != nil {
		r.Count = evaluate(run, e.count, toCount)
	}
	// A part that is switched off often lacks the fields that describe it.
	if r.Count == 0 {
		return r
	}
	r.HasPod = e.cpu != nil || e.memory != nil
	r.CPU, r.Memory = evaluate(run, e.cpu, toCores), evaluate(run, e.memory, Bytes)
	if r.Storage = evaluate(run, e.storage, Bytes); !r.Storage.IsZero() {
		r.StorageClass, r.StorageClassField = evaluate(run, e.storageClass, toText), e.storageClass.Selected()
	}
	return r
}

// evaluate returns the zero value for an expression that was left out, or that fails.
func evaluate[T any](run *evaluation, e *speccel.Expression, convert func(any) (T, error)) (result T) {
	if e == nil || run.err != nil {
		return result
	}
	result, run.err = speccel.Evaluate(e, run.self, convert)
	return result
}
