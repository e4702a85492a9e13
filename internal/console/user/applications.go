package user

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	"github.com/chandler-io/chandler/internal/console/directory"
	"github.com/chandler-io/chandler/internal/kube/appkind"
	"github.com/chandler-io/chandler/internal/operate"
)

const fieldManager = "chandler-console"

func (s *Scope) resource(resource schema.GroupVersionResource) dynamic.ResourceInterface {
	return s.objects.Resource(resource).Namespace(s.Namespace)
}

// List returns the namespace's applications of one kind.
func (s *Scope) List(ctx context.Context, kind *directory.Kind) ([]appsv1.Application, error) {
	return list[appsv1.Application](ctx, s, kind.Resource, "")
}

// Get returns an application, both whole and in the shape that all kinds share.
func (s *Scope) Get(ctx context.Context, kind *directory.Kind, name string) (*unstructured.Unstructured, *appsv1.Application, error) {
	object, err := s.resource(kind.Resource).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, nil, err
	}
	app := &appsv1.Application{}
	return object, app, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, app)
}

// Write creates an object or, if it has a resource version, updates it. A field that the schema
// does not have is an error.
func (s *Scope) Write(ctx context.Context, kind *directory.Kind, object *unstructured.Unstructured, dryRun bool) (*unstructured.Unstructured, error) {
	options := metav1.UpdateOptions{FieldManager: fieldManager, FieldValidation: metav1.FieldValidationStrict}
	if dryRun {
		options.DryRun = []string{metav1.DryRunAll}
	}
	if object.GetResourceVersion() == "" {
		return s.resource(kind.Resource).Create(ctx, object, metav1.CreateOptions(options))
	}
	return s.resource(kind.Resource).Update(ctx, object, options)
}

// Operate returns the way to an application's logs and operations.
func (s *Scope) Operate(kind *directory.Kind, name string) (*operate.Application, error) {
	return operate.At(s.Config, appkind.Kind{Name: kind.Kind, Singular: kind.Singular, Resource: kind.Resource}, s.Namespace, name)
}
