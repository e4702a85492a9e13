package quote

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/warning"

	"github.com/chandler-io/chandler/internal/server/apps/capacity"
)

// rehearsal is the outcome of an order's dry run.
type rehearsal struct {
	capacity.Write
	warnings []string
	// overQuota is the refusal by a quota that counts objects, if there was one.
	overQuota string
}

// rehearse has the engine make a dry run of an order, so that it is defaulted, converted, admitted and validated by
// the code that would take the real one. That shows the application as it is, so the caller must be able to read it.
func (s *Service) rehearse(ctx context.Context, o order) (rehearsal, error) {
	name := o.manifest.GetName()
	allowed, err := s.may(ctx, "get", o.kind, name)
	if err != nil {
		return rehearsal{}, err
	}
	if !allowed {
		return rehearsal{}, apierrors.NewForbidden(o.resource().GroupResource(), name, errors.New("a quote needs the right to get it"))
	}
	var trial capacity.Trial
	var heard warnings
	err = s.dryRun(capacity.WithTrial(warning.WithWarningRecorder(ctx, &heard), &trial), o)
	overQuota := apierrors.IsForbidden(err) && strings.Contains(err.Error(), "exceeded quota")
	switch {
	case err == nil && trial.Write == nil:
		return rehearsal{}, errors.New("the application changed meanwhile; ask again")
	case err == nil:
		return rehearsal{Write: *trial.Write, warnings: heard.all()}, nil
	case overQuota && trial.Write != nil:
		return rehearsal{Write: *trial.Write, warnings: heard.all(), overQuota: err.Error()}, nil
	}
	return rehearsal{}, err
}

// dryRun refuses unknown fields, as kubectl does. A misspelt one would otherwise give the price of its default.
func (s *Service) dryRun(ctx context.Context, o order) error {
	apps, name := s.Rehearsals.Resource(o.resource()).Namespace(request.NamespaceValue(ctx)), o.manifest.GetName()
	var live *unstructured.Unstructured
	var err error
	if name != "" {
		if live, err = apps.Get(ctx, name, metav1.GetOptions{}); err != nil && !apierrors.IsNotFound(err) {
			return err
		}
	}
	if live == nil {
		_, err = apps.Create(ctx, o.manifest, metav1.CreateOptions{FieldValidation: metav1.FieldValidationStrict})
		return err
	}
	patch, err := o.patch(live)
	if err != nil {
		return apierrors.NewBadRequest("working out the edit: " + err.Error())
	}
	_, err = apps.Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{FieldValidation: metav1.FieldValidationStrict})
	return err
}

// patch returns the edit that kubectl apply would make: what the manifest leaves out stays, unless the last applied
// one had it. For a replacement, all that the application has beside its metadata counts as last applied.
func (o order) patch(live *unstructured.Unstructured) ([]byte, error) {
	applied := []byte(live.GetAnnotations()[corev1.LastAppliedConfigAnnotation])
	var appliedErr error
	if o.replace {
		own := maps.Clone(live.Object)
		delete(own, "metadata")
		delete(own, "status")
		applied, appliedErr = json.Marshal(own)
	}
	manifest := o.manifest.DeepCopy()
	manifest.SetNamespace(live.GetNamespace())
	wanted, wantedErr := manifest.MarshalJSON()
	current, currentErr := live.MarshalJSON()
	if err := errors.Join(appliedErr, wantedErr, currentErr); err != nil {
		return nil, err
	}
	return jsonmergepatch.CreateThreeWayJSONMergePatch(applied, wanted, current)
}
