// Package target finds the application that a backup or a restore names, and the container in which its commands run.
package target

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/controller-runtime/pkg/client"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/backup/job"
	"github.com/chandler-io/chandler/internal/definition"
	"github.com/chandler-io/chandler/internal/kube"
)

// Finder finds targets.
type Finder struct {
	Live *kube.Clients
	// Definitions may be a cache.
	Definitions client.Reader
	// Group is the API group of applications.
	Group string
}

// Target is the name of an application, which need not exist, of a kind that has backups.
type Target struct {
	Namespace string
	Ref       chandlerv1.ApplicationReference
	// Definition is in its served form.
	Definition *cozyv1.ApplicationDefinition
	Operation  *cozyv1.BackupOperation

	finder Finder
}

// Find returns a failure for a kind that is unknown, or has no backups.
func (f Finder) Find(ctx context.Context, namespace string, ref chandlerv1.ApplicationReference) (*Target, error) {
	var definitions cozyv1.ApplicationDefinitionList
	if err := f.Definitions.List(ctx, &definitions, client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	for i := range definitions.Items {
		served := definitions.Items[i].Served()
		if served == nil || served.Spec.Application.Kind != ref.Kind {
			continue
		}
		if served.Spec.Operations.Backup == nil {
			return nil, job.Fail(chandlerv1.ReasonNotSupported, "the kind %s has no backups: its definition lacks operations.backup", ref.Kind)
		}
		return &Target{Namespace: namespace, Ref: ref, Definition: served, Operation: served.Spec.Operations.Backup, finder: f}, nil
	}
	return nil, job.Fail(chandlerv1.ReasonApplicationNotFound, "spec.applicationRef.kind: there is no application kind %s", ref.Kind)
}

// Version returns the API version in which Get reads: the stored one, if that is served, since it loses nothing.
func (t *Target) Version() string {
	var first string
	for _, version := range definition.Versions(t.Definition) {
		if version.Served && version.Storage {
			return version.Name
		}
		if version.Served {
			first = cmp.Or(first, version.Name)
		}
	}
	return first
}

func (t *Target) resource(version string) dynamic.ResourceInterface {
	resource := schema.GroupVersionResource{Group: t.finder.Group, Version: version, Resource: t.Definition.Spec.Application.Plural}
	return t.finder.Live.Dynamic.Resource(resource).Namespace(t.Namespace)
}

// Get reads the application. IsMissing tells if there is none.
func (t *Target) Get(ctx context.Context) (*appsv1.Application, error) {
	object, err := t.resource(t.Version()).Get(ctx, t.Ref.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, job.Fail(chandlerv1.ReasonApplicationNotFound, "there is no %s", t.Ref)
	}
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", t.Ref, err)
	}
	return decode(object)
}

// IsMissing reports whether an error of Get means that the application does not exist.
func IsMissing(err error) bool {
	failure, ok := errors.AsType[*job.Failure](err)
	return ok && failure.Reason == chandlerv1.ReasonApplicationNotFound
}

// Create makes the application, neither paused nor protected, from what a backup has kept of one.
func (t *Target) Create(ctx context.Context, from chandlerv1.BackedUpApplication) (*appsv1.Application, error) {
	if !slices.Contains(definition.ServedVersions(t.Definition), from.Version) {
		return nil, job.Fail(chandlerv1.ReasonApplicationRefused,
			"the backup's spec is in %s, which is no longer served; create %s yourself, and restore with --overwrite", from.Version, t.Ref)
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&appsv1.Application{
		TypeMeta:   metav1.TypeMeta{APIVersion: t.finder.Group + "/" + from.Version, Kind: t.Ref.Kind},
		ObjectMeta: metav1.ObjectMeta{Namespace: t.Namespace, Name: t.Ref.Name},
		AppVersion: from.AppVersion, Spec: from.Spec,
	})
	if err != nil {
		return nil, err
	}
	options := metav1.CreateOptions{FieldValidation: metav1.FieldValidationStrict, FieldManager: "chandler-restore"}
	object, err := t.resource(from.Version).Create(ctx, &unstructured.Unstructured{Object: fields}, options)
	if err != nil {
		return nil, job.Fail(chandlerv1.ReasonApplicationRefused, "cannot create %s: %v", t.Ref, err)
	}
	return decode(object)
}

func decode(object *unstructured.Unstructured) (*appsv1.Application, error) {
	text, err := object.MarshalJSON()
	if err != nil {
		return nil, err
	}
	app := &appsv1.Application{}
	return app, json.Unmarshal(text, app)
}
