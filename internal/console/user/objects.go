package user

import (
	"context"
	"encoding/json"
	"net/http"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/kube"
)

// The resources that the console reads and writes, besides applications.
var (
	Workloads   = cozyv1.GroupVersion.WithResource("workloads")
	monitors    = cozyv1.GroupVersion.WithResource("workloadmonitors")
	Definitions = cozyv1.GroupVersion.WithResource("applicationdefinitions")
	Backups     = chandlerv1.GroupVersion.WithResource("applicationbackups")
	Restores    = chandlerv1.GroupVersion.WithResource("applicationrestores")
	BackupPlans = chandlerv1.GroupVersion.WithResource("backupplans")
	Invoices    = chandlerv1.GroupVersion.WithResource("invoices")
	Quotas      = corev1.SchemeGroupVersion.WithResource("resourcequotas")
	Claims      = corev1.SchemeGroupVersion.WithResource("persistentvolumeclaims")
	Services    = corev1.SchemeGroupVersion.WithResource("services")
)

// request speaks JSON, so that long lists decode straight into Go types.
func (s *Scope) request(method string, resource schema.GroupVersionResource) *rest.Request {
	root := "/apis"
	if resource.Group == "" {
		root = "/api"
	}
	return s.Kube.Discovery().RESTClient().Verb(method).AbsPath(root, resource.Group, resource.Version).
		NamespaceIfScoped(s.Namespace, s.Namespace != "").Resource(resource.Resource).
		SetHeader("Accept", "application/json").SetHeader("Content-Type", "application/json")
}

func list[T any](ctx context.Context, s *Scope, resource schema.GroupVersionResource, selector string) ([]T, error) {
	var found struct {
		Items []T `json:"items"`
	}
	// Pages list many kinds, and that one of them is deprecated belongs on its own pages.
	request := s.request(http.MethodGet, resource).Param("labelSelector", selector).WarningHandlerWithContext(rest.NoWarnings{})
	err := kube.DecodeJSON(request.Do(ctx), &found)
	return found.Items, err
}

// All returns the namespace's objects of a resource.
func All[T any](ctx context.Context, s *Scope, resource schema.GroupVersionResource) ([]T, error) {
	return list[T](ctx, s, resource, "")
}

// One returns an object by its name.
func One[T any](ctx context.Context, s *Scope, resource schema.GroupVersionResource, name string) (*T, error) {
	object := new(T)
	return object, kube.DecodeJSON(s.request(http.MethodGet, resource).Name(name).Do(ctx), object)
}

// Put creates an object or, if it has a resource version, updates it. It must have its apiVersion and kind.
func (s *Scope) Put(ctx context.Context, resource schema.GroupVersionResource, object metav1.Object) error {
	body, err := json.Marshal(object)
	if err != nil {
		return err
	}
	request := s.request(http.MethodPost, resource)
	if object.GetResourceVersion() != "" {
		request = s.request(http.MethodPut, resource).Name(object.GetName())
	}
	return request.Param("fieldManager", fieldManager).Body(body).Do(ctx).Error()
}

// Delete deletes an object, unless another has taken its name.
func (s *Scope) Delete(ctx context.Context, resource schema.GroupVersionResource, name string, uid types.UID, dryRun bool) error {
	options := metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &uid}}
	if dryRun {
		options.DryRun = []string{metav1.DryRunAll}
	}
	return s.resource(resource).Delete(ctx, name, options)
}
