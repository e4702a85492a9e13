package storage

import (
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/chandler-io/chandler/internal/definition"
	"github.com/chandler-io/chandler/internal/release"
	"github.com/chandler-io/chandler/internal/values"
)

// notePricePlan records on next, which stores a change of hr, the plan that its spec asks for. A spec whose plan cannot
// be worked out is refused, since nobody could say what it costs. Other writes pass, a pause among them.
func (b *Backend) notePricePlan(kind *definition.Kind, hr, next *helmv2.HelmRelease, c change) error {
	if !c.touchesSpec() {
		return nil
	}
	name, err := release.PlanOf(next, kind, func() (values.Tree, error) {
		converted, err := b.versions.convert(c.after, kind.StorageVersion)
		return specOf(converted), err
	})
	if err != nil {
		return apierrors.NewInvalid(b.groupKind(), c.after.GetName(), field.ErrorList{field.Invalid(field.NewPath("spec"), field.OmitValueType{},
			"its plan cannot be worked out; choose one, or tell your provider that the definition's "+err.Error())})
	}
	had, _ := release.ReadPlan(hr) // a damaged record is replaced
	had.Edited(hr, name, time.Now()).Store(next)
	return nil
}
