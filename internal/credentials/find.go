package credentials

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	"github.com/chandler-io/chandler/internal/kube/appkind"
)

// Find reads the details of the application that KIND/NAME refers to. KIND is any name that kubectl
// takes for a kind of the group. An application that exposes nothing is an error.
func Find(ctx context.Context, cfg *rest.Config, group, namespace, reference string) (*Details, error) {
	kind, name, _ := strings.Cut(reference, "/")
	if kind == "" || name == "" || strings.Contains(name, "/") {
		return nil, fmt.Errorf("%q is not of the form KIND/NAME, such as postgres/db", reference)
	}
	client, err := kubernetes.NewForConfig(cfg)
	if err != nil {
		return nil, err
	}
	found, err := appkind.Resolve(client.Discovery(), group, kind)
	if err != nil {
		return nil, err
	}
	result := client.Discovery().RESTClient().Get().AbsPath("/apis", group, found.Resource.Version).
		Namespace(namespace).Resource(found.Resource.Resource).Name(name).Do(ctx)
	if err := result.Error(); err != nil {
		return nil, err
	}
	raw, _ := result.Raw()
	var app appsv1.Application
	if err := json.Unmarshal(raw, &app); err != nil {
		return nil, fmt.Errorf("decoding %s: %w", reference, err)
	}
	details, err := Read(ctx, client, &app)
	if err == nil && len(details.Secrets)+len(details.Services)+len(details.Ingresses) == 0 {
		return nil, fmt.Errorf("%s exposes no credentials or endpoints; if it is new, wait until it is ready", reference)
	}
	return details, err
}
