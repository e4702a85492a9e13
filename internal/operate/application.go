// Package operate does the work of the commands that act on one application after its order: logs, port-forward,
// restart, rotate, pause and resume. Each acts with its user's own rights.
package operate

import (
	"context"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	"github.com/chandler-io/chandler/internal/kube"
	"github.com/chandler-io/chandler/internal/kube/appkind"
)

// Application is the way to one application.
type Application struct {
	// DryRun has each change checked, and not made.
	DryRun bool

	config          *rest.Config
	client          rest.Interface
	kind            appkind.Kind
	namespace, name string
}

// Find resolves KIND/NAME, where KIND is any name that kubectl takes for a kind of the group. It does not read the
// application, for which its caller may have no right.
func Find(config *rest.Config, group, namespace, reference string) (*Application, error) {
	kindName, name, _ := strings.Cut(reference, "/")
	if kindName == "" || name == "" || strings.Contains(name, "/") {
		return nil, fmt.Errorf("%q is not of the form KIND/NAME, such as postgres/db", reference)
	}
	kinds, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, err
	}
	kind, err := appkind.Resolve(kinds, group, kindName)
	if err != nil {
		return nil, err
	}
	return At(config, kind, namespace, name)
}

// At is Find for a caller that knows the kind. It sends no request.
func At(config *rest.Config, kind appkind.Kind, namespace, name string) (*Application, error) {
	// The client for discovery has a timeout, which would cut a log short.
	streaming := rest.CopyConfig(config)
	streaming.NegotiatedSerializer = scheme.Codecs.WithoutConversion()
	streaming.GroupVersion = &schema.GroupVersion{Version: "v1"}
	client, err := rest.UnversionedRESTClientFor(streaming)
	return &Application{config: config, client: client, kind: kind, namespace: namespace, name: name}, err
}

// String returns KIND/NAME.
func (a *Application) String() string { return a.kind.Singular + "/" + a.name }

// at points a request at the application, or at one of its subresources.
func (a *Application) at(request *rest.Request, subresource ...string) *rest.Request {
	resource := a.kind.Resource
	return request.AbsPath("/apis", resource.Group, resource.Version).Namespace(a.namespace).Resource(resource.Resource).Name(a.name).SubResource(subresource...)
}

func (a *Application) get(ctx context.Context) (*appsv1.Application, error) {
	app := &appsv1.Application{}
	return app, kube.DecodeJSON(a.at(a.client.Get()).Do(ctx), app)
}
