package credentials

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	"github.com/chandler-io/chandler/internal/kube/appkind"
)

const (
	exposurePoll  = 100 * time.Millisecond
	exposureDelay = 15 * time.Second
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
	request := client.Discovery().RESTClient().Get().AbsPath("/apis", group, found.Resource.Version).
		Namespace(namespace).Resource(found.Resource.Resource).Name(name)
	start := time.Now()
	var app *appsv1.Application
	err = wait.PollUntilContextCancel(ctx, exposurePoll, true, func(ctx context.Context) (bool, error) {
		app, err = read(ctx, request)
		return err == nil && !awaitsExposure(app, time.Since(start)), err
	})
	if err != nil {
		return nil, err
	}
	details, err := Read(ctx, client, app)
	if err == nil && len(details.Secrets)+len(details.Services)+len(details.Ingresses) == 0 {
		return nil, fmt.Errorf("%s exposes no credentials or endpoints; if it is new, wait until it is ready", reference)
	}
	return details, err
}

func read(ctx context.Context, request *rest.Request) (*appsv1.Application, error) {
	result := request.Do(ctx)
	if err := result.Error(); err != nil {
		return nil, err
	}
	raw, _ := result.Raw()
	app := &appsv1.Application{}
	if err := json.Unmarshal(raw, app); err != nil {
		return nil, fmt.Errorf("decoding %s: %w", request.URL().Path, err)
	}
	return app, nil
}

// awaitsExposure reports whether an application that lists nothing has only just become ready. One with no pod
// to wait for can be ready before the controller has listed what it exposes.
func awaitsExposure(app *appsv1.Application, waited time.Duration) bool {
	ready := apimeta.FindStatusCondition(app.Status.Conditions, appsv1.ConditionReady)
	return len(app.Status.Resources) == 0 && waited < exposureDelay &&
		ready != nil && ready.Status == metav1.ConditionTrue && time.Since(ready.LastTransitionTime.Time) < exposureDelay
}
