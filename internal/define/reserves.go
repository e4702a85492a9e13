package define

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/define/holds"
	"github.com/chandler-io/chandler/internal/define/render"
	"github.com/chandler-io/chandler/internal/define/schema"
	"github.com/chandler-io/chandler/internal/define/vary"
	"github.com/chandler-io/chandler/internal/definition/reserves"
	"github.com/chandler-io/chandler/internal/values"
)

// maxReserves is the limit of the ApplicationDefinition CRD.
const maxReserves = 32

const noReserves = "no reserves, and so no price before the order: "

func (d *draft) withoutReserves(format string, args ...any) {
	d.note(schema.LeftOut, "", noReserves+fmt.Sprintf(format, args...))
}

// proposeReserves gives the definition reserves, and its schema what they read, if they agree with every rendering.
// Prices are worked out from them, so any doubt leaves them out.
func (d *draft) proposeReserves(ctx context.Context, bench *render.Bench, study *vary.Study, parts schema.Chart, options *schema.Options) error {
	if held, err := holds.Held(study.Scenes[0].Steady); err != nil {
		d.withoutReserves("%v", err)
		return nil
	} else if len(held) == 0 && len(study.Scenes) == 1 {
		return nil
	}
	model := holds.NewModel(ctx, bench, study)
	items, reads, err := model.Reserves(d.def.Spec.Workloads)
	withReads := *options
	withReads.Reads = slices.Concat(options.Reads, reads)
	var program *reserves.Program
	if err == nil {
		program, err = compileReserves(items, parts, withReads)
	}
	if err != nil {
		d.withoutReserves("%.400s", err)
		return nil
	}
	if program == nil {
		return nil
	}
	if !d.agreesWithSingles(program, model) {
		return nil
	}
	if len(study.Failed)+len(study.Untried)+len(study.Unopened) > 0 {
		d.withoutReserves("some values were not tried")
		return nil
	}
	for sample, err := range model.Further(ctx) {
		if err != nil {
			return err
		}
		if wrong := disagreement(program, sample); wrong != nil {
			d.noteDisagreement(sample, wrong)
			return nil
		}
	}
	d.def.Spec.Reserves, *options = items, withReads
	return nil
}

// agreesWithSingles notes all the values whose effect the reserves miss.
func (d *draft) agreesWithSingles(program *reserves.Program, model *holds.Model) bool {
	agrees := true
	for _, sample := range model.Singles() {
		if wrong := disagreement(program, sample); wrong != nil {
			agrees = false
			d.noteDisagreement(sample, wrong)
			if sample.Changed == nil {
				break
			}
		}
	}
	return agrees
}

func (d *draft) noteDisagreement(sample holds.Sample, wrong error) {
	switch {
	case sample.Changed != nil:
		d.note(schema.LeftOut, sample.Changed.String(), noReserves+"what these values add cannot be foreseen; fix them with --set, or offer others with --expose")
	case len(sample.Spec) == 0:
		d.withoutReserves("they would be wrong for the defaults (%v)", wrong)
	default:
		d.withoutReserves("values in combination do what none does alone (%v); offer fewer with --expose", wrong)
	}
}

func compileReserves(items []cozyv1.Reservation, parts schema.Chart, options schema.Options) (*reserves.Program, error) {
	if len(items) > maxReserves {
		return nil, fmt.Errorf("they would have more than the limit of %d items", maxReserves)
	}
	result, err := schema.Build(parts, options)
	if err != nil {
		return nil, err
	}
	var internal apiextensions.JSONSchemaProps
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(&result.Schema, &internal, nil); err != nil {
		return nil, err
	}
	structural, err := structuralschema.NewStructural(&internal)
	if err != nil {
		return nil, err
	}
	program, errs := reserves.Compile(items, structural, field.NewPath("reserves"))
	if len(errs) > 0 {
		return nil, fmt.Errorf("%s: %s", errs[0].Field, errs[0].Detail)
	}
	return program, nil
}

// disagreement compares what reserves say of a spec with what the chart renders for it.
func disagreement(program *reserves.Program, sample holds.Sample) error {
	held, err := holds.Held(sample.Objects)
	if err != nil {
		return err
	}
	reserved, err := program.Evaluate(asStored(sample.Spec))
	if err != nil {
		return err
	}
	if difference := holds.Difference(holds.Reserved(reserved), held); difference != "" {
		return errors.New(difference)
	}
	return nil
}

// asStored copies a spec with the types that the API server gives its numbers.
func asStored(spec values.Tree) values.Tree {
	stored := values.Tree{}
	text, _ := json.Marshal(spec) // a tree can be written, and read again
	_ = json.Unmarshal(text, &stored)
	return stored
}
