package storage

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/warning"
	"k8s.io/utils/ptr"

	"github.com/chandler-io/chandler/internal/conversion"
	"github.com/chandler-io/chandler/internal/definition"
	"github.com/chandler-io/chandler/internal/release"
	"github.com/chandler-io/chandler/internal/values"
)

// change is a write as the engine hands it over, in the version of the request. Before is nil on create.
type change struct {
	before, after *unstructured.Unstructured
}

func (c change) touches(key string) bool {
	return c.before == nil || !reflect.DeepEqual(c.before.Object[key], c.after.Object[key])
}

func (c change) touchesSpec() bool { return c.touches("spec") || c.touches("appVersion") }

// touchesSwitches reports whether a write changes the fields beside spec that need no upgrade.
func (c change) touchesSwitches() bool { return c.touches("paused") || c.touches("protected") }

// switchAfter returns one of those fields. If the write leaves it alone, that is what is stored: a conversion webhook
// may have dropped it from what the client read.
func (c change) switchAfter(key string, stored *bool) *bool {
	if !c.touches(key) {
		return stored
	}
	if on, isSet := c.after.Object[key].(bool); isSet {
		return &on
	}
	return nil
}

// plan returns the release that stores a change, or hr itself if there is nothing to write.
//
// An edit of metadata, paused or protected leaves the values as they are, in their version. Any other write, one that
// changes nothing included, stores them with their defaults, in the version that they should be in.
func (b *Backend) plan(ctx context.Context, hr *helmv2.HelmRelease, c change) (*helmv2.HelmRelease, error) {
	kind := b.Kind()
	appVersion, _ := c.after.Object["appVersion"].(string)
	recorded := release.StoredVersion(hr, &kind.Settings)
	edit := release.Edit{Version: release.TargetVersion(hr, &kind.Settings, appVersion), AppVersion: appVersion}
	paused, protected := release.Switches(hr)
	edit.Paused, edit.Protected = c.switchAfter("paused", paused), c.switchAfter("protected", protected)
	if c.before != nil && c.before.GroupVersionKind().Version != recorded {
		// The request was defaulted in its own version, and what was read only in the stored one.
		defaulting.Default(c.before.Object, kind.Schemas[c.before.GroupVersionKind().Version])
	}
	switch {
	case c.touchesSpec():
		edit.NewGeneration = c.before != nil
	case c.touches("metadata") || c.touchesSwitches():
		edit.Version, edit.KeepValues, edit.NewGeneration = recorded, true, c.touchesSwitches()
	case edit.Version == recorded && (!release.LacksDefaults(hr, kind) || release.AwaitsChart(hr, &kind.Settings)):
		// A GitOps tool applies every application again and again, which must not upgrade them ahead of the rollout.
		return hr, nil
	}
	if appVersion != "" && hr.Spec.Chart == nil && c.touches("appVersion") {
		warning.AddWarning(ctx, "", "appVersion has no effect: this kind's chart is given by chartRef")
	}
	stored, err := b.inVersion(c, edit.Version)
	if err != nil {
		return nil, err
	}
	metadata, _, err := objectmeta.GetObjectMeta(stored.after.Object, false)
	if err != nil {
		return nil, err
	}
	edit.Metadata, edit.Spec = *metadata, specOf(stored.after)
	if err := b.check(ctx, hr, c, stored, edit); err != nil {
		return nil, err
	}
	next, err := release.Write(hr, kind, edit)
	if invalid, ok := errors.AsType[*field.Error](err); ok {
		return nil, apierrors.NewInvalid(b.groupKind(), c.after.GetName(), field.ErrorList{invalid})
	}
	if err != nil {
		return nil, apierrors.NewInternalError(fmt.Errorf("%s %q cannot be written: %w", b.groupKind().Kind, c.after.GetName(), err))
	}
	return next, b.notePricePlan(kind, hr, next, c)
}

func (b *Backend) inVersion(c change, version string) (out change, err error) {
	if out.after, err = b.convertWritten(c.after, version); err != nil || c.before == nil {
		return out, err
	}
	// The write may be the very one that mends an object which cannot be converted.
	out.before, _ = b.versions.convert(c.before, version)
	return out, nil
}

// convertWritten converts what a client wrote. A rule that fails, or a webhook that refuses, is the
// object's fault; any other failure of a webhook is not.
func (b *Backend) convertWritten(app *unstructured.Unstructured, version string) (*unstructured.Unstructured, error) {
	converted, err := b.versions.convert(app, version)
	if err == nil {
		return converted, b.checkGrowth(converted.Object, version)
	}
	cause := err.Error()
	if b.Kind().Converter == nil {
		var refused bool
		if cause, refused = refusalIn(err); !refused {
			return nil, apierrors.NewInternalError(fmt.Errorf("%s %q cannot be converted to %s: %w", b.groupKind().Kind, app.GetName(), version, err))
		}
	}
	return nil, apierrors.NewInvalid(b.groupKind(), app.GetName(), field.ErrorList{
		field.Invalid(field.NewPath("spec"), field.OmitValueType{}, fmt.Sprintf("cannot be converted to %s: %s", version, cause)),
	})
}

// check refuses a write that the engine, which knows only the version of the request, has let through.
func (b *Backend) check(ctx context.Context, hr *helmv2.HelmRelease, request, stored change, edit release.Edit) error {
	kind := b.Kind()
	var errs field.ErrorList
	if !edit.KeepValues {
		errs = release.CheckEdit(hr, &kind.Settings, specOf(stored.before), edit)
		moves := edit.Version != release.StoredVersion(hr, &kind.Settings)
		invalid, err := b.validateStored(ctx, stored, stored.after != request.after, moves)
		if err != nil {
			return err
		}
		errs = append(errs, invalid...)
	}
	protects := ptr.Deref(edit.Protected, false) && !release.IsProtected(hr)
	if protects && (edit.Metadata.DeletionTimestamp != nil || b.namespaces.IsTerminating(ctx, hr.Namespace)) {
		errs = append(errs, field.Forbidden(field.NewPath("protected"), "it or its namespace is being deleted already, and that cannot be undone"))
	}
	if len(errs) > 0 {
		return apierrors.NewInvalid(b.groupKind(), request.after.GetName(), errs)
	}
	// One object that cannot be shown in a version would break every list in that version.
	if !edit.KeepValues || keptFields(request.before) != keptFields(request.after) {
		for _, version := range definition.ServedVersions(kind.Definition) {
			if _, err := b.convertWritten(stored.after, version); err != nil {
				return err
			}
		}
	}
	return nil
}

// validateStored validates the form that reaches the chart. Values that move to another version get no
// allowance for being unchanged, since what was kept aside for that version could have been forged.
func (b *Backend) validateStored(ctx context.Context, stored change, converted, moves bool) (field.ErrorList, error) {
	if !converted && !moves {
		return nil, nil
	}
	structural := b.Kind().Schemas[stored.after.GroupVersionKind().Version]
	defaulting.Default(stored.after.Object, structural)
	if moves {
		if errs, err := b.versions.validateSpec(ctx, stored.after, nil); err != nil || len(errs) > 0 || !converted {
			return errs, err
		}
	}
	if stored.before != nil {
		defaulting.Default(stored.before.Object, structural)
	}
	return b.versions.validateSpec(ctx, stored.after, stored.before)
}

func specOf(app *unstructured.Unstructured) values.Tree {
	if app == nil {
		return nil
	}
	spec, _ := app.Object["spec"].(values.Tree)
	return spec
}

func keptFields(app *unstructured.Unstructured) string {
	text, _, _ := unstructured.NestedString(app.Object, "metadata", "annotations", conversion.KeptAnnotation)
	return text
}
