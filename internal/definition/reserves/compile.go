// Package reserves works out what an application will hold, from its spec and the CEL in its definition's
// spec.reserves. It talks to no cluster.
package reserves

import (
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/definition/speccel"
	"github.com/chandler-io/chandler/internal/values"
)

// Program is a definition's reserves, compiled. It never changes, and is safe for concurrent use.
type Program struct {
	env     *speccel.Env
	entries []entry
	// broken is why the program cannot be evaluated, if it did not compile.
	broken error
}

// entry is one item of reserves. An expression that was left out is nil.
type entry struct {
	workloadType, workloadKind                               string
	count, cpu, memory, storage, storageClass, loadBalancers *speccel.Expression
}

// Compile type-checks reserves against the schema of spec, and reports problems under path. It returns nil if there
// are no reserves. With problems it still returns a program, whose Evaluate fails, so that a kind can be served anyway.
func Compile(declared []cozyv1.Reservation, spec *structuralschema.Structural, path *field.Path) (*Program, field.ErrorList) {
	if len(declared) == 0 {
		return nil, nil
	}
	env, err := speccel.NewEnv(spec)
	if err != nil {
		return &Program{broken: err}, field.ErrorList{field.InternalError(path, err)}
	}
	p := &Program{env: env}
	var errs field.ErrorList
	for i, r := range declared {
		compile := func(name, source string, want speccel.Result) *speccel.Expression {
			e, err := env.Compile(source, want, path.Index(i).Child(name))
			if err != nil {
				errs = append(errs, err)
			}
			return e
		}
		p.entries = append(p.entries, entry{
			workloadType:  r.Type,
			workloadKind:  r.Kind,
			count:         compile("count", r.Count, speccel.WholeNumber),
			cpu:           compile("cpu", r.CPU, speccel.Quantity),
			memory:        compile("memory", r.Memory, speccel.Quantity),
			storage:       compile("storage", r.Storage, speccel.Quantity),
			storageClass:  compile("storageClass", r.StorageClass, speccel.Text),
			loadBalancers: compile("loadBalancers", r.LoadBalancers, speccel.WholeNumber),
		})
		if r.StorageClass != "" && r.Storage == "" {
			errs = append(errs, field.Required(path.Index(i).Child("storage"), "storageClass has no effect without it"))
		}
	}
	if len(errs) > 0 {
		return &Program{broken: errs.ToAggregate()}, errs
	}
	return p, nil
}

// VolumeField is a field of spec that is taken, as it is, for the size or the class of volumes.
type VolumeField struct {
	// Path leads from spec to the field.
	Path values.Path
	// IsClass is true for a storage class, and false for a size.
	IsClass bool
	// Type is the type of the workloads that have these volumes.
	Type string
}

// VolumeFields returns a field for each storage or storageClass expression that is a plain selection, as self.a.b is.
func (p *Program) VolumeFields() []VolumeField {
	var fields []VolumeField
	for _, e := range p.entries {
		if path := e.storage.Selected(); path != nil {
			fields = append(fields, VolumeField{Path: path, Type: e.workloadType})
		}
		if path := e.storageClass.Selected(); path != nil {
			fields = append(fields, VolumeField{Path: path, IsClass: true, Type: e.workloadType})
		}
	}
	return fields
}
